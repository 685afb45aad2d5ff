package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/distinct"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/language"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/knowledge/chunk"
	"bancada/shared/knowledge/index"
	"bancada/shared/knowledge/source"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/tenancy/account"
)

// maxInline is the most text that a request indexes itself.
const maxInline = 256 << 10

// Create stores a new document, whose content is d's or else the file.
func (s *Store) Create(ctx context.Context, c account.Caller, d Definition, file *source.Source) (View, error) {
	tenant, err := c.Scope.Place(d.Tenant)
	if err != nil {
		return View{}, err
	}
	if d.Content == nil && file == nil && d.URL == "" && d.AssetID == "" {
		return View{}, fault.ValidationFailed.Field("content", "is required, unless there is a url, an asset_id, or a file in a multipart form")
	}
	var e Entry
	w := &write{Store: s, scope: c.Scope}
	err = store.Retry(ctx, func() error {
		e = s.documents.New(ctx, tenant, Document{Content: content{Format: source.Text, Raw: true}})
		ops, err := w.define(ctx, &e, d, file, c.Account.Language)
		if err == nil {
			e, err = s.documents.Create(ctx, c.Scope, e, ops...)
		}
		return err
	})
	return w.reply(ctx, e, err)
}

// Update patches a document. New content, in the patch or as a file, takes the old out of searches at once.
func (s *Store) Update(ctx context.Context, c account.Caller, id, ifMatch string, patch shape.Patch[Definition], file *source.Source) (View, error) {
	w := &write{Store: s, scope: c.Scope}
	e, err := s.documents.Update(ctx, c.Scope, id, ifMatch, func(e *Entry) ([]store.Op, error) {
		was := e.Value
		d, err := patch.Apply(Definition{Title: was.Title, FolderID: was.FolderID, TagIDs: was.TagIDs, Language: was.Language, URL: was.URL, Tenant: e.Tenant.Ptr()})
		if err == nil {
			err = resource.CheckTenant(e.Tenant, d.Tenant)
		}
		if err != nil {
			return nil, err
		}
		return w.define(ctx, e, d, file, c.Account.Language)
	})
	return w.reply(ctx, e, err)
}

// Delete removes a document, which leaves searches at once.
func (s *Store) Delete(ctx context.Context, sc scope.Scope, id, ifMatch string) error {
	w := &write{Store: s, scope: sc}
	_, err := s.documents.Delete(ctx, sc, id, ifMatch, func(e *Entry) ([]store.Op, error) {
		return w.stage(ctx, Entry{ID: e.ID, Tenant: e.Tenant}, e.Value)
	})
	return err
}

// write is one change to a document, over the attempts that it takes.
type write struct {
	*Store
	scope scope.Scope
	// staged is what the latest attempt stored.
	staged index.Staged
	// text is the document's, if the write has had it in hand.
	text string
}

// define makes e what d says, and returns the rest of the transaction.
func (w *write) define(ctx context.Context, e *Entry, d Definition, file *source.Source, accountLanguage string) ([]store.Op, error) {
	w.abandon(ctx)
	was, now := e.Value, &e.Value
	file, err := w.newContent(ctx, e, d, file)
	if err != nil {
		return nil, err
	}
	if was.Title == "" && d.Title == "" {
		d.Title = defaultTitle(file, d.URL)
	}
	now.Title, now.Language = strings.Join(strings.Fields(source.Clean(d.Title)), " "), cmp.Or(d.Language, accountLanguage)
	now.FolderID, now.TagIDs = d.FolderID, distinct.Of(d.TagIDs)
	if now.Title == "" {
		return nil, fault.ValidationFailed.Field("title", "must not be blank")
	}
	if err := language.Check(now.Language); err != nil {
		return nil, err
	}
	joins, err := w.join(ctx, *e, was)
	if err != nil {
		return nil, err
	}

	var drafts []index.Draft
	if file != nil {
		now.Content, now.Index, now.Reason = content{Format: file.Format, Filename: file.Filename}, indexing{}, ""
		drafts = append(drafts, now.Content.hold(file.Data, !file.Format.Plain()))
	}
	// The title is searched with every chunk, so a new one needs them indexed again.
	stale := file != nil || now.Fetch && now.URL != was.URL || was.Status != Failed && (now.Title != was.Title || now.Language != was.Language)
	switch {
	case !stale:
	case now.Fetch || now.Content.Raw || now.Content.Bytes > maxInline:
		now.leaveToJob(e.ID)
	case file != nil:
		w.text = string(file.Data)
		drafts = append(drafts, now.build(w.text))
	default:
		text, err := w.readContent(ctx, w.scope, *e)
		if err != nil {
			return nil, err
		}
		w.text = string(text)
		drafts = append(drafts, now.build(w.text))
	}
	ops, err := w.stage(ctx, *e, was, drafts...)
	return append(ops, joins...), err
}

// leaveToJob leaves the document with this id to a new job.
func (d *Document) leaveToJob(id string) {
	d.Status, d.Reason, d.Index.Job = Processing, "", id+"."+ids.Suffix()
}

func (d Document) indexedFrom() string {
	return digest([]byte(d.Title + "\n" + d.Language + "\n" + d.Content.Digest))
}

func (c *content) hold(data []byte, raw bool) index.Draft {
	draft := index.NewDraft(data)
	c.Pack, c.Raw, c.Bytes, c.Digest = draft.Pack, raw, len(data), digest(data)
	if !raw {
		c.Digest = digest([]byte(source.Unpaged(string(data)))) // As a caller would send it back.
	}
	return draft
}

func digest(data []byte) string { return ids.Digest(data, 16) }

// build makes the document ready, with this text.
func (d *Document) build(text string) (draft index.Draft) {
	d.Status, d.Index.Of = Ready, d.indexedFrom()
	chunks, pages := chunk.Split(text)
	d.Index.Body, draft = index.Build(d.Title, d.Language, chunks, pages)
	return draft
}

// stage stores the drafts and starts the jobs that e needs. It returns the ops that take
// the index and the blobs from was to e.
func (w *write) stage(ctx context.Context, e Entry, was Document, drafts ...index.Draft) ([]store.Op, error) {
	corpus, now := w.index.Corpus(w.scope, e.Tenant), e.Value
	var ops []store.Op
	if now.Index.Body != was.Index.Body || now.Index.Body.Chunks > 0 && !slices.Equal(now.labels(), was.labels()) {
		ops = corpus.Set(index.Entry{Document: e.ID, Folder: now.FolderID, Tags: now.TagIDs, Body: now.Index.Body})
	}
	for _, pack := range was.packs() {
		if !slices.Contains(now.packs(), pack) {
			ops = append(ops, corpus.Discard(pack)...)
		}
	}
	if len(ops)+len(drafts) > 0 {
		upkeep := corpus.Upkeep()
		err := w.Workflow.Start(ctx, upkeep)
		if err == nil && len(drafts) > 0 {
			w.staged, err = corpus.Stage(ctx, upkeep.ID, drafts...)
		}
		if err != nil {
			return nil, fmt.Errorf("store the document's content: %w", err)
		}
	}
	if now.Status == Processing && now.Index.Job != was.Index.Job {
		job := workflow.Job{Kind: IngestKind, Account: w.scope.AccountID(), Tenant: e.Tenant, ID: now.Index.Job, At: time.Now().UTC()}
		if err := w.Workflow.Start(ctx, job); err != nil {
			return nil, fmt.Errorf("start the document's job: %w", err)
		}
	}
	return append(ops, w.staged.Claim()...), nil
}

func (d Document) packs() []index.Pack { return []index.Pack{d.Content.Pack, d.Index.Body.Pack} }

// abandon lets go of what an attempt stored and did not commit.
func (w *write) abandon(ctx context.Context) {
	w.staged.Abandon(ctx)
	w.staged, w.text = index.Staged{}, ""
}

// reply ends a write that gave e and err.
func (w *write) reply(ctx context.Context, e Entry, err error) (View, error) {
	if err != nil {
		w.abandon(ctx)
		return View{}, err
	}
	v := show(e)
	if v.Content = source.Unpaged(w.text); v.Content != "" {
		return v, nil
	}
	if v, err = w.withText(ctx, w.scope, e); errors.Is(err, store.ErrConflict) {
		return v, nil // A later write has replaced the text, but this one did succeed.
	}
	return v, err
}
