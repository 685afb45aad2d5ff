// Package images serves image generation, its history, and uploaded files.
package images

import (
	"context"
	"net/http"
	"time"

	"bancada/shared/api/form"
	"bancada/shared/api/httpapi"
	"bancada/shared/models/asset"
	"bancada/shared/models/image"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
	"bancada/shared/wiring"
)

// Routes registers the family.
func Routes(r *httpapi.Router, p *wiring.Parts) {
	a := api{p.Images(), p.Assets()}
	op := func(id, method, path, summary string) httpapi.Op {
		return httpapi.Op{ID: id, Method: method, Path: path, Summary: summary, Tag: "Images", Need: account.AgentsQuery}
	}
	generate := op("generateImage", http.MethodPost, "/v1/images/generations", "Generate an image").Creates()
	generate.Long = true
	httpapi.Handle(r, generate, a.generate)
	httpapi.Handle(r, op("listImageGenerations", http.MethodGet, "/v1/images/generations", "List generated images, newest first").Pages(resource.Short), a.history)
	httpapi.Handle(r, op("getImageGeneration", http.MethodGet, "/v1/images/generations/{generation_id}", "Read a generation, with a fresh link"), a.generation)

	upload := op("uploadAsset", http.MethodPost, "/v1/assets", "Upload an image, audio or a document, or get an address for a large one").Creates()
	upload.MaxBody, upload.Accepts = httpapi.MaxUpload, append(asset.MediaTypes(), form.MediaType, "application/octet-stream")
	upload.Need |= account.UserToken
	httpapi.Handle(r, upload, a.upload)
	httpapi.Handle(r, op("listAssets", http.MethodGet, "/v1/assets", "List uploaded files and generated images, newest first").Pages(resource.Short), a.assets)
	httpapi.Handle(r, op("getAsset", http.MethodGet, "/v1/assets/{asset_id}", "Read an asset, with a fresh link"), a.asset)
	httpapi.Handle(r, op("deleteAsset", http.MethodDelete, "/v1/assets/{asset_id}", "Delete a file, or an image and its entry in the history"), a.delete)
}

type api struct {
	studio *image.Studio
	files  *asset.Store
}

// ImageGeneration is one generated image.
type ImageGeneration struct {
	ID string `json:"id"`
	image.Result
	Prompt     string   `json:"prompt"`
	References []string `json:"reference_asset_ids" nullable:"false"`
	Tenant     *string  `json:"tenant_external_id"`
	AgentID    string   `json:"agent_id,omitempty"`
	RunID      string   `json:"run_id,omitempty"`
	// The outer pointer is nil for a key that may not see it, the inner when it is unknown.
	Cost      **float64 `json:"total_cost_usd,omitempty" nullable:"true" doc:"Only for a key with usage:read. null when the price is unknown."`
	CreatedAt time.Time `json:"created_at"`
}

func (a api) showGeneration(ctx context.Context, c account.Caller, made asset.Asset) (ImageGeneration, error) {
	result, err := a.studio.Result(ctx, c.Scope, httpapi.PublicURL(ctx), made)
	g := made.Value.Generation
	shown := ImageGeneration{
		ID: image.GenerationID(made.ID), Result: result, Prompt: g.Prompt, References: append([]string{}, g.References...),
		Tenant: made.Tenant.Ptr(), AgentID: g.AgentID, RunID: g.RunID, CreatedAt: made.CreatedAt,
	}
	if c.Can(account.UsageRead) {
		if shown.Cost = new(*float64); g.Charge.Cost != nil {
			*shown.Cost = new(g.Charge.Cost.Dollars())
		}
	}
	return shown, err
}

func (a api) generate(ctx context.Context, c account.Caller, in struct{ Body image.GenerationRequest }) (ImageGeneration, error) {
	made, err := a.studio.Generate(ctx, image.Maker{Scope: c.Scope, Account: c.Account}, in.Body)
	if err != nil {
		return ImageGeneration{}, err
	}
	return a.showGeneration(ctx, c, made)
}

type generationInput struct {
	ID string `path:"generation_id"`
}

func (a api) generation(ctx context.Context, c account.Caller, in generationInput) (ImageGeneration, error) {
	made, err := a.studio.Generation(ctx, c.Scope, in.ID)
	if err != nil {
		return ImageGeneration{}, err
	}
	return a.showGeneration(ctx, c, made)
}

func (a api) history(ctx context.Context, c account.Caller, in resource.Filter) (resource.List[ImageGeneration], error) {
	page, err := a.files.List(ctx, c.Scope, in, asset.Generated)
	if err != nil {
		return resource.List[ImageGeneration]{}, err
	}
	return showPage(ctx, c, page, a.showGeneration)
}

// showPage is resource.Map for a view that signs links, which can fail.
func showPage[V any](ctx context.Context, c account.Caller, page resource.List[asset.Asset],
	show func(context.Context, account.Caller, asset.Asset) (V, error),
) (shown resource.List[V], err error) {
	shown = resource.Map(page, func(made asset.Asset) (v V) {
		if err == nil {
			v, err = show(ctx, c, made)
		}
		return v
	})
	return shown, err
}
