package run

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/asset"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// erasedSort marks a run as erased. It is written first, so that no reader meets half a run, and it
// stays for as long as an Idempotency-Key lasts, so that a retry does not run the query again.
const erasedSort = "log#annulled" // It sorts before the rest of the log.

var errErased = errors.New("the run was erased")

func erased() error { return fault.RunNotFound.New("the run has been erased").Because(errErased) }

// Erasure declares runs.
func (e *Engine) Erasure() erasure.Kind {
	return erasure.Kind{Name: "runs", Places: []string{"run", string(directory), "records"}, Find: e.findRuns}
}

// Subject returns a run that s owns as the subject of an erasure, also one whose erasure was cut short.
func (e *Engine) Subject(ctx context.Context, s scope.Scope, id string) (erasure.Subject, error) {
	var head store.Record[Head]
	s, err := directory.Locate(ctx, e.Journal.Store, s, id)
	if err == nil {
		head, err = store.Read[Head](ctx, e.Journal.Store, headKey(s, id))
	}
	if errors.Is(err, store.ErrNotFound) {
		err = notFound()
	}
	return erasure.Subject{Account: head.Value.Account, Tenant: head.Value.Tenant, RunID: id}, err
}

// Stopping declares the first step of an erasure, which cancels the subject's runs. It takes the
// newest first, so a queued run is stopped before the run that it waits behind.
func (e *Engine) Stopping() erasure.Kind {
	return erasure.Kind{Find: func(ctx context.Context, s erasure.Subject, cursor string) (erasure.Page, error) {
		heads, err := e.headsOf(ctx, s, cursor, func(h *Head) bool { return !h.Over() || h.MayDefer })
		return resource.Map(heads, func(h Head) erasure.Record {
			return erasure.Record{ID: h.ID, Erase: func(ctx context.Context) error { return e.stopRun(ctx, h) }}
		}), err
	}}
}

func (e *Engine) stopRun(ctx context.Context, h Head) error {
	if h.Over() && !h.MayDefer {
		return nil
	}
	_, err := e.Cancel(ctx, h.scope(), h.ID)
	return erasure.Gone(err, fault.RunNotFound)
}

func (e *Engine) headsOf(ctx context.Context, s erasure.Subject, cursor string, match func(*Head) bool) (resource.List[Head], error) {
	l := s.Listing(cursor)
	if s.UserID != "" {
		if indexed, err := e.listedByUser(ctx, s.Scope(), s.Listing("")); err != nil {
			return resource.List[Head]{}, err
		} else if indexed {
			l.Section = ofUser(s.UserID)
		}
	}
	if s.RunID != "" {
		l.From, l.Before = s.RunID, s.RunID+" "
	} else if !s.Since.IsZero() {
		l.From = ids.Floor(prefix, s.Since)
	}
	return journal.List(ctx, e.Journal.Store, directory, s.Scope(), l, headKey, func(h *Head) bool { return s.Has(h.UserID, h.ID) && match(h) })
}

func (e *Engine) findRuns(ctx context.Context, s erasure.Subject, cursor string) (erasure.Page, error) {
	heads, err := e.headsOf(ctx, s, cursor, func(*Head) bool { return true })
	return resource.Map(heads, func(h Head) erasure.Record {
		return erasure.Record{
			ID:    h.ID,
			Erase: func(ctx context.Context) error { return e.erase(ctx, s, h) },
			Export: func(ctx context.Context) (any, error) {
				r, err := e.load(ctx, h.scope(), h.ID)
				if err != nil {
					return nil, erasure.Gone(err, fault.RunNotFound)
				}
				return r.View(false), nil
			},
		}
	}), err
}

// erase deletes the head last, since that is how the run is found again after a crash.
func (e *Engine) erase(ctx context.Context, s erasure.Subject, h Head) error {
	db, markedUntil := e.Journal.Store, now().Add(ids.MaxAge)
	if err := e.stopRun(ctx, h); err != nil { // It may have begun since the others were stopped.
		return err
	}
	r, err := e.load(ctx, h.scope(), h.ID)
	if err == nil && !s.IsTenant() {
		err = e.eraseFiles(ctx, r)
	}
	if err == nil && s.RunID != "" && h.ConversationID != "" {
		err = e.Conversations.Unsay(ctx, h.scope(), h.ConversationID, h.ID)
	}
	if err = erasure.Gone(err, fault.RunNotFound); err == nil {
		err = db.Write(ctx, store.Put(h.key(erasedSort), true).Until(later(h.Expires, markedUntil)))
	}
	if err != nil {
		return err
	}
	e.recent.Remove(h.key(headSort))
	e.wake(ctx, &h)
	err = e.Journal.Clear(ctx, store.Query{Table: store.Activity, Partition: h.key("").Partition}, func(item store.Item) bool {
		return item.Key.Sort == headSort || item.Key.Sort == erasedSort || item.Key == receiptKey(h.scope(), h.ID)
	})
	if err != nil {
		return err
	}
	ops := []store.Op{store.Delete(h.key(headSort)), store.Put(h.key(erasedSort), true).Until(markedUntil)}
	ops = append(ops, directory.Add(h.scope(), journal.Entry{ID: h.ID, Tenant: h.Tenant}, markedUntil, journal.Everything())...)
	sections := slices.DeleteFunc(append(h.sections(), h.approvalLists()...), func(in journal.Section) bool {
		return slices.Equal(in, journal.Everything())
	})
	return db.Write(ctx, append(ops, directory.Remove(h.scope(), h.ID, sections...)...)...)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

var assetID = regexp.MustCompile(asset.Prefix + `_[0-9a-z]{26}`)

// eraseFiles deletes the files that only the run ties to its user: the attachments that were uploaded
// with no user_id, and the images that it generated. A picture that stays until it is deleted is the company's.
func (e *Engine) eraseFiles(ctx context.Context, r *Run) error {
	attached := func(f asset.File) bool { return f.UserID != "" || !f.ExpiresAt.IsZero() }
	for _, a := range r.input.assets() {
		if err := e.Attachments.Assets.DeleteIf(ctx, r.scope(), a.ID, attached); err != nil {
			return err
		}
	}
	generated := func(f asset.File) bool { return f.Generation != nil && f.Generation.RunID == r.ID }
	for _, c := range r.calls {
		if id := assetID.FindString(c.Result); id != "" {
			if err := e.Attachments.Assets.DeleteIf(ctx, r.scope(), id, generated); err != nil {
				return err
			}
		}
	}
	return nil
}
