package document

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/knowledge/index"
	"bancada/shared/knowledge/source"
	"bancada/shared/platform/isolate"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// IngestKind is the job that reads and indexes one version of a document.
const IngestKind workflow.Kind = "knowledge_ingest"

// Extract returns the text of a file, or an isolate.Refusal. The worker supplies it, so
// that no other function links what reads files.
type Extract func(context.Context, scope.AccountID, source.Source) (string, error)

// IngestHandler does the jobs of kind [IngestKind].
func (s *Store) IngestHandler(extract Extract) workflow.Handler {
	return workflow.Handler{
		Heavy: true,
		Step: func(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
			e, err := s.documentOf(ctx, job)
			// A write that is yet to commit looks the same as one that has been overtaken.
			if errors.Is(err, errOvertaken) {
				return workflow.Unwritten(job), nil
			}
			if err == nil && e.Value.Status == Processing {
				err = s.ingest(ctx, job, e, extract)
			}
			return workflow.Plan{Done: true}, err
		},
		GiveUp: func(ctx context.Context, job workflow.Job, reason string) error {
			e, err := s.documentOf(ctx, job)
			if err == nil {
				return s.finish(ctx, job, e.ID, e.Value.failed(reason), nil)
			}
			return ignoreOvertaken(err)
		},
	}
}

var errOvertaken = errors.New("the document changed while it was being indexed")

func ignoreOvertaken(err error) error {
	if errors.Is(err, errOvertaken) || errors.Is(err, fault.DocumentNotFound) {
		return nil
	}
	return err
}

// documentOf fails with errOvertaken if the job's document is gone, or has another job.
func (s *Store) documentOf(ctx context.Context, job workflow.Job) (Entry, error) {
	id, _, _ := strings.Cut(job.ID, ".")
	e, err := s.documents.Get(ctx, job.Scope(), id)
	if errors.Is(err, fault.DocumentNotFound) || err == nil && e.Value.Index.Job != job.ID {
		return e, errOvertaken
	}
	return e, err
}

func (s *Store) ingest(ctx context.Context, job workflow.Job, e Entry, extract Extract) error {
	reading, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { s.stopIfOvertaken(reading, job, stop) })
	done, drafts, err := s.read(reading, job, e, extract)
	stop(nil)
	watching.Wait()
	switch refusal, refused := errors.AsType[isolate.Refusal](err); {
	case errors.Is(context.Cause(reading), errOvertaken):
		return nil
	case refused:
		return s.finish(ctx, job, e.ID, e.Value.failed(string(refusal)), nil)
	case err != nil:
		return err
	}
	return s.finish(ctx, job, e.ID, done, drafts)
}

// stopIfOvertaken ends the reading of a document that is deleted or replaced. It has to
// poll, since on AWS that happens in another process.
func (s *Store) stopIfOvertaken(ctx context.Context, job workflow.Job, stop context.CancelCauseFunc) {
	for sleep.For(ctx, time.Second) == nil {
		if _, err := s.documentOf(ctx, job); errors.Is(err, errOvertaken) {
			stop(err)
		}
	}
}

// read returns the document as it is once its address, upload or text has been indexed.
func (s *Store) read(ctx context.Context, job workflow.Job, e Entry, extract Extract) (Document, []index.Draft, error) {
	file, err := s.extractText(ctx, job, e, extract)
	// A page that is down for a moment must not take its text out of searches.
	if refusal, refused := errors.AsType[isolate.Refusal](err); refused && e.Value.Fetch && !e.Value.Content.Raw {
		e.Value.Fetch, e.Value.Reason = false, string(refusal)
		file, err = s.extractText(ctx, job, e, extract)
	}
	d := e.Value
	if err != nil {
		return d, nil, err
	}
	var drafts []index.Draft
	next := content{Format: file.Format, Filename: file.Filename}
	if draft := next.hold(file.Data, false); d.Content.Raw || next.Digest != d.Content.Digest {
		d.Content, drafts = next, append(drafts, draft)
	}
	switch d.Fetch = false; {
	case d.Index.Of == d.indexedFrom():
		d.Status = Ready
	case len(file.Data) <= maxInline:
		drafts = append(drafts, d.build(string(file.Data)))
	default:
		built, err := longTextIndexing.Run(ctx, job.Account, len(file.Data), longText{d, file.Data})
		return built.Document, append(drafts, built.Draft), err
	}
	return d, drafts, nil
}

// extractText returns e's file, with its text in the place of its data.
func (s *Store) extractText(ctx context.Context, job workflow.Job, e Entry, extract Extract) (file source.Source, err error) {
	c := e.Value.Content
	if e.Value.Fetch {
		file, err = s.fetch(ctx, e.Value.URL)
		c.Raw = !file.Format.Plain()
	} else {
		file = source.Source{Format: c.Format, Filename: c.Filename}
		file.Data, err = s.readContent(ctx, job.Scope(), e)
	}
	if err == nil && c.Raw {
		var text string
		text, err = extract(ctx, job.Account, file)
		file.Data = []byte(text)
	}
	return file, err
}

type longText struct {
	Document Document
	Text     []byte
}

type indexed struct {
	Document Document
	Draft    index.Draft
}

// longTextIndexing takes many times the text in memory, so it shares the limits of reading files.
var longTextIndexing = isolate.Task[longText, indexed]{Name: "index-text", Do: func(in longText) (indexed, error) {
	draft := in.Document.build(string(in.Text))
	return indexed{in.Document, draft}, nil
}}

//nolint:gochecknoinits // Every binary that can start the child must be able to be it, test binaries too.
func init() { longTextIndexing.Serve() }

func (d Document) failed(reason string) Document {
	keepsText := d.Fetch && !d.Content.Raw
	if d.Status, d.Reason, d.Fetch = Ready, reason, false; !keepsText {
		d.Status, d.Content.Pack, d.Content.Raw = Failed, index.Pack{}, true
	}
	return d
}

// finish stores what became of a document, unless the job has been overtaken.
func (s *Store) finish(ctx context.Context, job workflow.Job, id string, done Document, drafts []index.Draft) error {
	w := &write{Store: s, scope: job.Scope()}
	_, err := s.documents.Update(ctx, w.scope, id, "", func(e *Entry) ([]store.Op, error) {
		was := e.Value
		if was.Index.Job != job.ID || was.Status != Processing {
			return nil, errOvertaken
		}
		// Only these can have changed without a new job.
		e.Value = done
		e.Value.FolderID, e.Value.TagIDs, e.Value.URL = was.FolderID, was.TagIDs, was.URL
		ops, err := w.stage(ctx, *e, was, drafts...)
		drafts = nil // They stay staged for a further attempt.
		return ops, err
	})
	if err != nil {
		w.abandon(ctx)
	}
	return ignoreOvertaken(err)
}
