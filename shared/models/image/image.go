// Package image draws images, and keeps each as an asset. Read [Studio] first.
package image

import (
	"context"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/models/asset"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/tenant"
)

// GenerationID returns the id of the generation that made an asset. The two share a record.
func GenerationID(assetID string) string { return "gen" + strings.TrimPrefix(assetID, asset.Prefix) }

// Studio makes images. It is safe for concurrent use.
type Studio struct {
	gateway *gateway.Gateway
	store   store.Store
	assets  *asset.Store
	tenants tenant.Store
}

// New does no I/O.
func New(g *gateway.Gateway, db store.Store, assets *asset.Store) *Studio {
	return &Studio{g, db, assets, tenant.NewStore(db)}
}

// Generation returns the asset that a generation made, or GenerationNotFound.
func (st *Studio) Generation(ctx context.Context, s scope.Scope, id string) (asset.Asset, error) {
	a, err := st.assets.Get(ctx, s, asset.Prefix+strings.TrimPrefix(id, "gen"))
	if err == nil && a.Value.Generation == nil || err != nil && fault.From(err).Code == fault.AssetNotFound {
		return asset.Asset{}, fault.GenerationNotFound.New("there is no generation %.100q", id)
	}
	return a, err
}

// Image is an asset with a fresh link.
type Image struct {
	URL      string `json:"url" doc:"Needs no key, and lasts up to an hour. Read the resource again for a fresh one."`
	AssetID  string `json:"asset_id"`
	MIMEType string `json:"mime_type"`
	ByteSize int    `json:"byte_size"`
}

// Result is a generation as a model reads it, and the core of the routes' reply.
type Result struct {
	Images        []Image       `json:"images" nullable:"false"`
	ModelUsed     string        `json:"model_used"`
	RevisedPrompt *string       `json:"revised_prompt" doc:"null unless the provider rewrote the prompt."`
	Provider      string        `json:"provider"`
	KeySource     llm.KeySource `json:"key_source" enum:"vault,platform,subscription"`
	Size          string        `json:"size" doc:"What was made, which a subscription decides for itself."`
	Quality       string        `json:"quality"`
}

// Result shows a generated asset.
func (st *Studio) Result(ctx context.Context, s scope.Scope, publicURL string, a asset.Asset) (Result, error) {
	url, err := st.assets.Link(ctx, s, publicURL, a)
	image := Image{url, a.ID, a.Value.MIMEType, a.Value.ByteSize}
	g := a.Value.Generation
	return Result{
		Images: []Image{image}, ModelUsed: g.Charge.Model, RevisedPrompt: shape.OrNull(g.RevisedPrompt),
		Provider: g.Provider, KeySource: g.Charge.KeySource, Size: g.Size, Quality: g.Quality,
	}, err
}
