// Package asset owns uploaded files and generated images. Each is an [Asset]: a record in
// its tenant's partition and a blob behind signed links. Unlike other resources, an
// account-wide asset is hidden from tenants. Read [Store] first.
package asset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

const (
	// LinkLife is the longest that a signed link lasts.
	LinkLife = time.Hour
	// MaxBytes is the size of the largest file.
	MaxBytes = 50 << 20
	// Prefix starts every asset's id.
	Prefix = "ast"
)

// File is what is stored of an asset besides its bytes.
type File struct {
	MIMEType string `json:"mime_type"`
	ByteSize int    `json:"byte_size"`
	Filename string `json:"filename,omitempty"`
	UserID   string `json:"user_id,omitempty"`
	// ExpiresAt is zero for an image that stays until it is deleted.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Pending means that the bytes go to a signed address, and have not been checked.
	// MIMEType is then only what the caller said.
	Pending bool `json:"pending,omitempty"`
	// Problem is why those bytes were refused.
	Problem string `json:"problem,omitempty"`
	// Generation is nil for an upload.
	Generation *Generation `json:"generation,omitempty"`
}

// Ready reports whether the file's bytes are stored and accepted.
func (f File) Ready() bool { return !f.Pending && f.Problem == "" }

// Generation is how an image was made.
type Generation struct {
	Prompt        string     `json:"prompt"`
	RevisedPrompt string     `json:"revised_prompt,omitempty"`
	Provider      string     `json:"provider"`
	Size          string     `json:"size"`
	Quality       string     `json:"quality"`
	References    []string   `json:"reference_asset_ids,omitempty"`
	AgentID       string     `json:"agent_id,omitempty"`
	RunID         string     `json:"run_id,omitempty"`
	Charge        llm.Charge `json:"charge"`
}

// Asset is a stored file.
type Asset = resource.Entry[File]

// Group is a part of the assets that can be listed by itself.
type Group string

// The groups, besides those of [OfUser].
const (
	All       Group = ""
	Generated Group = "generated"
)

// OfUser is the group of a user's files. The id is hashed, since it can be longer than a key.
func OfUser(userID string) Group { return Group(fmt.Sprintf("user %x", sha256.Sum256([]byte(userID)))) }

var kind = resource.Kind[File]{
	Name: "asset", Prefix: Prefix, NotFound: fault.AssetNotFound,
	Groups: func(f File) (groups []string) {
		if f.Generation != nil {
			groups = append(groups, string(Generated))
		}
		if f.UserID != "" {
			groups = append(groups, string(OfUser(f.UserID)))
		}
		return groups
	},
	Weight:  func(File) int { return 2 << 10 }, // A link signed by S3.
	Expires: func(f File) time.Time { return f.ExpiresAt },
}

// Store keeps assets. It is safe for concurrent use.
type Store struct {
	assets    resource.Collection[File]
	blobs     blob.Store
	retention time.Duration
	// checking bounds the bytes of signed uploads that are in memory at once.
	checking *semaphore.Weighted
}

// NewStore does no I/O. retention is that of runs.
func NewStore(db store.Store, blobs blob.Store, retention time.Duration) *Store {
	return &Store{kind.In(db), blobs, retention, semaphore.NewWeighted(MaxBytes)}
}

// The blobs that an asset can have.
const (
	checked  = "file"
	incoming = "incoming"
	forModel = "model"
)

func blobKey(s scope.Scope, a Asset, which string) string {
	if which == checked && a.Value.ExpiresAt.IsZero() {
		return scope.Path("images", string(s.AccountID()), a.ID)
	}
	return blob.Expiring + scope.Path("assets", string(s.AccountID()), a.ID, which)
}

// New returns an asset for [Store.Save] to store.
func (st *Store) New(ctx context.Context, tenant scope.TenantID) Asset {
	return st.assets.New(ctx, tenant, File{})
}

// SaveBytes stores the bytes of an asset that is about to be saved.
func (st *Store) SaveBytes(ctx context.Context, s scope.Scope, a Asset, data []byte) error {
	return st.blobs.Put(ctx, blobKey(s, a, checked), data, a.Value.servedAs())
}

// Save stores a new asset's record, with any further ops in the same transaction.
func (st *Store) Save(ctx context.Context, s scope.Scope, a Asset, also ...store.Op) (Asset, error) {
	return st.assets.Create(ctx, s, a, also...)
}

// Get returns an asset that s owns, or AssetNotFound. It checks a signed upload that has arrived.
func (st *Store) Get(ctx context.Context, s scope.Scope, id string) (Asset, error) {
	a, err := st.owned(ctx, s, id)
	if err == nil && a.Value.Pending {
		return st.checkUpload(ctx, s, a)
	}
	return a, err
}

func (st *Store) owned(ctx context.Context, s scope.Scope, id string) (Asset, error) {
	a, err := st.assets.Get(ctx, s, id)
	if err == nil && !s.Owns(a.Tenant) {
		return Asset{}, kind.Missing(id)
	}
	return a, err
}

// Open returns an asset that is fit to attach to a message of this tenant and user.
// Another tenant's or user's is AssetNotFound.
func (st *Store) Open(ctx context.Context, s scope.Scope, tenant scope.TenantID, userID, id string) (Asset, error) {
	a, err := st.Get(ctx, s, id)
	switch f := a.Value; {
	case err != nil:
		return Asset{}, err
	case a.Tenant != tenant || f.UserID != "" && f.UserID != userID:
		return Asset{}, kind.Missing(id)
	case !f.Ready():
		return Asset{}, notReady(a)
	case f.Kind() == Image && f.ExpiresAt.IsZero(): // Of these only the header has been checked.
		_, _, err = st.Read(ctx, s, a)
	}
	return a, err
}

func notReady(a Asset) error {
	if a.Value.Pending {
		return fault.ValidationFailed.Field("asset_id", "the file of %s has not been sent to its upload_url", a.ID)
	}
	return fault.ValidationFailed.Field("asset_id", "%s was refused: %s", a.ID, a.Value.Problem)
}

// Bytes returns the file as it was uploaded.
func (st *Store) Bytes(ctx context.Context, s scope.Scope, a Asset) ([]byte, error) {
	if !a.Value.Ready() {
		return nil, notReady(a)
	}
	data, err := st.blobs.Get(ctx, blobKey(s, a, checked))
	if errors.Is(err, blob.ErrNotFound) {
		return nil, kind.Missing(a.ID)
	}
	return data, err
}

// Read returns the file as a model should get it: a picture upright, and small enough for every provider.
func (st *Store) Read(ctx context.Context, s scope.Scope, a Asset) (mediaType string, data []byte, err error) {
	if a.Value.Kind() != Image {
		data, err = st.Bytes(ctx, s, a)
		return a.Value.MIMEType, data, err
	}
	if data, err = st.blobs.Get(ctx, blobKey(s, a, forModel)); errors.Is(err, blob.ErrNotFound) {
		if data, err = st.Bytes(ctx, s, a); err == nil {
			data, err = st.saveForModel(ctx, s, a, data)
		}
	}
	return sniff(data), data, err
}

// List returns a page of a group of what s owns, newest first.
func (st *Store) List(ctx context.Context, s scope.Scope, f resource.Filter, g Group) (resource.List[Asset], error) {
	if own, confined := s.Confined(); confined && f.Tenant == nil {
		f.Tenant = own.Ptr()
	}
	return st.assets.List(ctx, s, f, resource.Listing[File]{Descending: true, Group: string(g)})
}

// Delete removes an asset. The usage of a generated one stays counted.
func (st *Store) Delete(ctx context.Context, s scope.Scope, id string) error {
	a, err := st.owned(ctx, s, id)
	if err != nil {
		return err
	}
	// The bytes go first: a record that is left can be deleted again, a blob cannot be found.
	for _, which := range []string{checked, incoming, forModel} {
		if err := st.blobs.Delete(ctx, blobKey(s, a, which)); err != nil {
			return err
		}
	}
	_, err = st.assets.Delete(ctx, s, id, "", nil)
	return err
}

// Link signs a link to an asset's file, or returns "" if it has none.
func (st *Store) Link(ctx context.Context, s scope.Scope, publicURL string, a Asset) (string, error) {
	if !a.Value.Ready() {
		return "", nil
	}
	return st.blobs.SignedURL(ctx, publicURL, blobKey(s, a, checked), LinkLife)
}
