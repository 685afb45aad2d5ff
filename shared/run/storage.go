package run

import (
	"context"
	"errors"
	"fmt"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/store"
	"bancada/shared/run/conversation"
)

// A run has a partition of its own. One query of the log reads all that callers see;
// setups, which are large, and the token of the job's wait lie outside it.
const (
	logPrefix  = "log#"
	headSort   = "log#head"
	inputSort  = "log#input"
	stepPrefix = "log#step#"
	callPrefix = "log#call#"
	waitSort   = "wait"
)

func stepSort(n int) string    { return fmt.Sprintf("%s%04d", stepPrefix, n) }
func setupSort(hop int) string { return fmt.Sprintf("setup#%d", hop) }

const (
	prefix                      = "run"
	directory journal.Directory = "runs"
)

// approvals is the section of a tenant's unfinished runs that have asked for an approval,
// or of the whole account's.
func approvals(t scope.TenantID) journal.Section { return journal.Section{"approvals", string(t)} }

func ofConversation(id string) journal.Section { return journal.Section{"conversation", id} }

// ofUser is one section for all tenants, which costs each run a single entry.
func ofUser(id string) journal.Section {
	return journal.Section{"user", ids.Digest(id, 16)}
}

// replaying lists the runs of the tests that were made from a run.
func replaying(id string) journal.Section { return journal.Section{"replaying", id} }

func rated(rating string) func(scope.TenantID) journal.Section {
	return func(t scope.TenantID) journal.Section { return journal.Section{"rated", rating, string(t)} }
}

// sections returns where a run is listed from its start, and for its rating.
func (h *Head) sections() []journal.Section {
	sections := journal.Sections(h.Tenant, h.Agents[0].ID)
	if h.ConversationID != "" {
		sections = append(sections, ofConversation(h.ConversationID))
	}
	if h.UserID != "" {
		sections = append(sections, ofUser(h.UserID))
	}
	if h.Test != nil {
		for _, id := range h.Test.Replays {
			sections = append(sections, replaying(id))
		}
	}
	if h.Feedback != nil {
		sections = append(sections, forEachReader(h.Tenant, rated(h.Feedback.Rating))...)
	}
	return sections
}

func (h *Head) approvalLists() []journal.Section { return forEachReader(h.Tenant, approvals) }

// forEachReader returns the whole account's section, and the tenant's own.
func forEachReader(t scope.TenantID, section func(scope.TenantID) journal.Section) []journal.Section {
	if t == scope.AccountWide {
		return []journal.Section{section(t)}
	}
	return []journal.Section{section(scope.AccountWide), section(t)}
}

// keyOf takes a scope that is confined to the run's tenant.
func keyOf(s scope.Scope, id, sort string) store.Key {
	tenant, _ := s.Confined()
	return store.Key{Table: store.Activity, Partition: s.Partition(tenant, "run", id), Sort: sort}
}

func headKey(s scope.Scope, id string) store.Key { return keyOf(s, id, headSort) }

func (h *Head) key(sort string) store.Key { return keyOf(h.scope(), h.ID, sort) }

func (h *Head) addToLists(sections ...journal.Section) []store.Op {
	return directory.Add(h.scope(), journal.Entry{ID: h.ID, Tenant: h.Tenant}, h.Expires, sections...)
}

func notFound() error { return fault.RunNotFound.New("no such run") }

// change is a copy of a run that is being edited, and the ops that will store the edit.
type change struct {
	Run
	ops []store.Op
	// next is the queued run that can start once the edit is stored.
	next string
}

func (c *change) headOp() store.Op {
	return store.Put(c.key(headSort), c.Head).IfRev(c.rev).Until(c.Expires)
}

// apply writes an edit of r, on condition that the head and the calls that the edit touches
// are as r has them; otherwise it fails with store.ErrConflict. Only success changes r.
func (e *Engine) apply(ctx context.Context, r *Run, edit func(*change) error) error {
	c := &change{Run: *r.clone(), ops: make([]store.Op, 1, 16)}
	if err := edit(c); err != nil {
		return err
	}
	if c.ListedAsWaiting && c.finished() {
		c.ListedAsWaiting, c.ops = false, append(c.ops, directory.Remove(c.scope(), c.ID, c.approvalLists()...)...)
	}
	c.ops[0] = c.headOp()
	if err := e.Journal.Commit(ctx, c.ops...); err != nil {
		return err
	}
	justEnded := c.Over() && !r.Over()
	*r = c.Run
	r.rev = c.ops[0].Rev
	if justEnded {
		e.recent.Remove(r.key(headSort))
		e.announceEnd(ctx, &r.Head)
	}
	e.watchers.notify(topic{run: r.ID})
	if c.next != "" {
		e.startNext(ctx, &r.Head, c.next)
	}
	return nil
}

// put adds a record of the run to a change.
func (e *Engine) put(ctx context.Context, c *change, sort string, v any) error {
	op, err := e.Journal.Put(ctx, c.Account, c.key(sort), v, c.Expires)
	c.ops = append(c.ops, op)
	return err
}

func (e *Engine) putConversation(ctx context.Context, c *change, conv conversation.Conversation, turns ...conversation.Turn) error {
	_, ops, err := e.Conversations.Save(ctx, conv, turns...)
	c.ops = append(c.ops, ops...)
	return err
}

func (e *Engine) putCall(ctx context.Context, c *change, call Call) error {
	op, err := e.callOp(ctx, &c.Head, &call)
	c.ops, c.calls[call.ID] = append(c.ops, op), call
	return err
}

func (e *Engine) callOp(ctx context.Context, h *Head, c *Call) (store.Op, error) {
	op, err := e.Journal.Put(ctx, h.Account, h.key(callPrefix+c.ID), c, h.Expires)
	op, c.rev = op.IfRev(c.rev), op.Rev
	return op, err
}

// saveCall writes a call by itself. That needs no lease, and the head need not be checked:
// whoever ends the run ends its open calls in the same write.
func (e *Engine) saveCall(ctx context.Context, h *Head, c Call) (Call, error) {
	op, err := e.callOp(ctx, h, &c)
	if err == nil {
		err = e.Journal.Commit(ctx, op)
	}
	if err == nil {
		e.watchers.notify(topic{run: h.ID})
	}
	return c, err
}

func conflicted(err error) bool { return errors.Is(err, store.ErrConflict) }
