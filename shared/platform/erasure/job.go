package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

const (
	// settle is how long after the request the last pass begins. A run that was under way has been stored by then.
	settle   = 4 * time.Second
	stepTime = 20 * time.Second
)

// Eraser goes through every kind, again and again, until a pass finds nothing. So it also removes
// what stopping a run writes, and what arrived meanwhile.
type Eraser struct {
	Store store.Store
	// Kinds are erased in this order.
	Kinds []Kind
	// Mentions erases the stored replies that name a record. They go before it does.
	Mentions func(ctx context.Context, s Subject, id string) error
}

// progress is where a pass stands.
type progress struct {
	Subject Subject `json:"subject"`
	Kind    int     `json:"kind,omitempty"`
	Cursor  string  `json:"cursor,omitempty"`
	// Counted has the ids of the page under way, which a repeat after a crash must not count again.
	Counted []string `json:"counted,omitempty"`
	// Last says that this pass began late enough to be the last, and has found nothing so far.
	Last bool `json:"last,omitempty"`
	// Kinds is how many there were. A release that has others begins the pass again.
	Kinds int `json:"kinds,omitempty"`
}

// Handler does the jobs of kind [JobKind].
func (e Eraser) Handler() workflow.Handler {
	return workflow.Handler{Step: e.step, GiveUp: func(ctx context.Context, job workflow.Job, reason string) error {
		r, err := store.Read[stored](ctx, e.Store, key(job.Scope(), job.ID))
		if err != nil || r.Value.Progress == nil {
			return Gone(err, store.ErrNotFound)
		}
		r.Value.Status, r.Value.Error, r.Value.Progress = Failed, reason, nil
		return e.save(ctx, job.Scope(), &r)
	}}
}

func (e Eraser) save(ctx context.Context, s scope.Scope, r *store.Record[stored]) error {
	put := r.Value.put(s).IfRev(r.Rev)
	r.Rev = put.Rev
	return e.Store.Write(ctx, put)
}

func (e Eraser) step(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
	r, err := store.Read[stored](ctx, e.Store, key(job.Scope(), job.ID))
	if errors.Is(err, store.ErrNotFound) {
		return workflow.Unwritten(job), nil
	} else if err != nil || r.Value.Progress == nil {
		return workflow.Plan{Done: true}, err
	}
	p, until, settled := r.Value.Progress, time.Now().Add(stepTime), r.Value.CreatedAt.Add(settle)
	if p.Kinds != len(e.Kinds) {
		*p = progress{Subject: p.Subject, Kinds: len(e.Kinds)}
	}
	if p.Kind == 0 && p.Cursor == "" {
		if adopted, err := e.adopt(ctx, until); err != nil || !adopted {
			return workflow.Plan{}, err
		}
		p.Last = !time.Now().Before(settled)
	}
	for p.Kind < len(e.Kinds) {
		if time.Now().After(until) {
			return workflow.Plan{}, e.save(ctx, job.Scope(), &r)
		}
		if err := e.erasePage(ctx, &r); err != nil {
			return workflow.Plan{}, fmt.Errorf("erase %v: %w", e.Kinds[p.Kind].Places, err)
		}
	}
	plan := workflow.Plan{Done: p.Last, Until: settled}
	if p.Kind, p.Subject.Since = 0, r.Value.CreatedAt.Add(-ids.MaxAge); p.Last {
		r.Value.Status, r.Value.CompletedAt, r.Value.Progress = Completed, new(resource.Now()), nil
	}
	return plan, e.save(ctx, job.Scope(), &r)
}

// erasePage counts a page in the receipt before it erases it, so that a crash loses no count.
func (e Eraser) erasePage(ctx context.Context, r *store.Record[stored]) (err error) {
	p := r.Value.Progress
	kind, page := e.Kinds[p.Kind], Page{}
	if kind.Find != nil {
		if page, err = kind.Find(ctx, p.Subject, p.Cursor); err != nil {
			return err
		}
	}
	if len(page.Data) > 0 {
		counted := p.Counted
		p.Last, p.Counted = false, nil
		for _, record := range page.Data {
			if p.Counted = append(p.Counted, record.ID); kind.Name != "" && !slices.Contains(counted, record.ID) {
				r.Value.Counts[kind.Name]++
			}
		}
		if err := e.save(ctx, p.Subject.Scope(), r); err != nil {
			return err
		}
		if err := e.erase(ctx, p.Subject, page.Data); err != nil {
			return err
		}
	}
	if page.HasMore {
		p.Cursor = page.Next()
		return nil
	}
	if kind.Sweep != nil {
		if err := kind.Sweep(ctx, p.Subject); err != nil {
			return err
		}
	}
	p.Kind, p.Cursor, p.Counted = p.Kind+1, "", nil
	return nil
}

func (e Eraser) erase(ctx context.Context, s Subject, records []Record) error {
	for _, record := range records {
		err := e.Mentions(ctx, s, record.ID)
		if err == nil && record.Erase != nil {
			err = record.Erase(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
