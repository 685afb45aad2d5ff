// Package document owns documents, and the folders and tags that group them. Read [Store] first.
//
// A document's record and its entry in the index change in one transaction, so a search
// never disagrees with a read. Short plain text is indexed during the request; anything
// else is stored as it came, and left to the worker.
package document

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/knowledge/index"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/knowledge/source"
	"bancada/shared/models/asset"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/tenancy/account"
)

// Status says how far a document has come.
type Status string

// The statuses.
const (
	Processing Status = "processing"
	Ready      Status = "ready"
	Failed     Status = "failed"
)

// Definition is a document as callers write it.
type Definition struct {
	Title    string   `json:"title,omitempty" maxLength:"300" doc:"Searched along with the text. It defaults to a file's name, or to the url."`
	Content  *string  `json:"content,omitempty" doc:"Text or Markdown. A new document needs this, url, asset_id or a multipart file."`
	URL      string   `json:"url,omitempty" maxLength:"2000" doc:"A page or a file to fetch, now and at each refresh."`
	AssetID  string   `json:"asset_id,omitempty" maxLength:"100" doc:"A file from /v1/assets, which is copied. That is the way for one over 4 MiB."`
	FolderID string   `json:"folder_id,omitempty" maxLength:"100"`
	TagIDs   []string `json:"tag_ids,omitempty" maxItems:"20"`
	Language string   `json:"language,omitempty" doc:"BCP 47. The default is the account's, or else told from the text."`
	Tenant   *string  `json:"tenant_external_id,omitempty"`
}

// Document is a stored document.
type Document struct {
	Title    string   `json:"title"`
	FolderID string   `json:"folder_id,omitempty"`
	TagIDs   []string `json:"tag_ids,omitempty"`
	Language string   `json:"language,omitempty"`
	Status   Status   `json:"status"`
	URL      string   `json:"url,omitempty"`
	// Fetch says that the job must read URL first.
	Fetch bool `json:"fetch,omitempty"`
	// Reason says why it failed, or why it still has the text from before its last refresh.
	Reason  string   `json:"reason,omitempty"`
	Content content  `json:"content"`
	Index   indexing `json:"index"`
}

type content struct {
	Format   source.Format `json:"format"`
	Filename string        `json:"filename,omitempty"`
	// Pack holds the upload for as long as Raw is set, and then its text. A failed document has none.
	Pack   index.Pack `json:"pack,omitzero"`
	Raw    bool       `json:"raw,omitempty"`
	Bytes  int        `json:"bytes"`
	Digest string     `json:"digest,omitempty"`
}

type indexing struct {
	Body index.Body `json:"body,omitzero"`
	// Of is a digest of all that Body was built from, so that a refresh that changes nothing embeds nothing.
	Of string `json:"of,omitempty"`
	// Job is the only one whose result counts. Each change that needs the worker names a new one.
	Job string `json:"job,omitempty"`
}

// Entry is a stored document with its id.
type Entry = resource.Entry[Document]

// Kind describes documents to package resource.
var Kind = resource.Kind[Document]{Name: "document", Prefix: "doc", NotFound: fault.DocumentNotFound, Groups: Document.labels}

// labels returns the ids of the document's folder and tags.
func (d Document) labels() []string {
	if d.FolderID == "" {
		return d.TagIDs
	}
	return append([]string{d.FolderID}, d.TagIDs...)
}

// View is a document as replies show it.
type View struct {
	ID         string        `json:"id"`
	Title      string        `json:"title"`
	Status     Status        `json:"status" enum:"processing,ready,failed"`
	Error      *Failure      `json:"error" doc:"Why it, or its last refresh, failed."`
	Format     source.Format `json:"format" enum:"text,markdown,html,pdf,docx,csv,xlsx"`
	Filename   *string       `json:"filename"`
	URL        *string       `json:"url"`
	ByteSize   int           `json:"byte_size" doc:"Of its text, or of the upload until that has been read."`
	ChunkCount int           `json:"chunk_count"`
	Language   *string       `json:"language"`
	FolderID   *string       `json:"folder_id"`
	TagIDs     []string      `json:"tag_ids" nullable:"false"`
	Tenant     *string       `json:"tenant_external_id"`
	CreatedAt  time.Time     `json:"created_at"`
	UpdatedAt  time.Time     `json:"updated_at"`
	Content    string        `json:"content,omitempty" doc:"Its text. Left out of lists, before a file has been read, and over 1 MiB."`
	Rev        string        `json:"-"`
}

// Failure says why a document could not be read.
type Failure struct {
	Code    string `json:"code" enum:"DOCUMENT_UNREADABLE"`
	Message string `json:"message"`
}

// maxShown keeps a reply inside Lambda's limit, however much its text must be escaped.
const maxShown = 1 << 20

func show(e Entry) View {
	d := e.Value
	v := View{
		ID: e.ID, Title: d.Title, Status: d.Status, Format: d.Content.Format, Filename: shape.OrNull(d.Content.Filename),
		URL: shape.OrNull(d.URL), ByteSize: d.Content.Bytes, ChunkCount: d.Index.Body.Chunks, Language: shape.OrNull(d.Language), FolderID: shape.OrNull(d.FolderID),
		TagIDs: append([]string{}, d.TagIDs...), Tenant: e.Tenant.Ptr(), CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt, Rev: e.Rev,
	}
	if d.Reason != "" {
		v.Error = &Failure{"DOCUMENT_UNREADABLE", d.Reason}
	}
	return v
}

// Store keeps documents, folders and tags. It is safe for concurrent use.
type Store struct {
	Folders, Tags Labels

	documents resource.Collection[Document]
	index     *index.Index
	Uses
}

// Uses is what a [Store] is built on.
type Uses struct {
	DB       store.Store
	Library  *retrieval.Library
	Workflow workflow.Workflow
	Accounts account.Store
	Assets   *asset.Store
	Guard    *egress.Guard
}

// NewStore does no I/O.
func NewStore(u Uses) *Store {
	return &Store{Folders: folders(u.DB), Tags: tags(u.DB), documents: Kind.In(u.DB), index: u.Library.Index(), Uses: u}
}

// Get returns a document with its text, or fails with fault.DocumentNotFound.
func (s *Store) Get(ctx context.Context, sc scope.Scope, id string) (v View, err error) {
	err = store.Retry(ctx, func() error {
		e, err := s.documents.Get(ctx, sc, id)
		if err != nil {
			return err
		}
		v, err = s.withText(ctx, sc, e)
		return err
	})
	return v, err
}

func (s *Store) withText(ctx context.Context, sc scope.Scope, e Entry) (View, error) {
	v := show(e)
	if c := e.Value.Content; c.Raw || c.Pack.ID == "" || c.Bytes > maxShown {
		return v, nil
	}
	text, err := s.readContent(ctx, sc, e)
	v.Content = source.Unpaged(string(text))
	return v, err
}

// readContent returns e's upload or text. It fails with store.ErrConflict if that has been replaced since e was read.
func (s *Store) readContent(ctx context.Context, sc scope.Scope, e Entry) ([]byte, error) {
	data, err := s.index.Corpus(sc, e.Tenant).Read(ctx, e.Value.Content.Pack)
	if errors.Is(err, blob.ErrNotFound) {
		return nil, store.ErrConflict
	}
	return data, err
}

// Filter is the query parameters of a list of documents.
type Filter struct {
	resource.Filter
	FolderID string `query:"folder_id" maxLength:"100"`
	TagID    string `query:"tag_id" maxLength:"100"`
	Status   string `query:"status" enum:"processing,ready,failed"`
	Search   string `query:"search" doc:"Text in the title or the file name."`
}

// List returns a page of documents without their text, newest first.
func (s *Store) List(ctx context.Context, sc scope.Scope, f Filter) (resource.List[View], error) {
	page, err := s.documents.List(ctx, sc, f.Filter, resource.Listing[Document]{
		Size: resource.Medium, Group: cmp.Or(f.FolderID, f.TagID), Descending: true,
		Match: func(e Entry) bool {
			d := e.Value
			return (f.FolderID == "" || d.FolderID == f.FolderID) && (f.TagID == "" || slices.Contains(d.TagIDs, f.TagID)) &&
				(f.Status == "" || d.Status == Status(f.Status)) && resource.Matches(f.Search, d.Title, d.Content.Filename)
		},
	})
	return resource.Map(page, show), err
}
