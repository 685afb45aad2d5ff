package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/store"
	"bancada/shared/run/attachment"
	"bancada/shared/run/conversation"
	"bancada/shared/run/webhook"
	"bancada/shared/tenancy/account"
)

// The inbox holds messages that come while their conversation is busy. A message is stored in a
// queued run, in the same write that puts that run in the conversation's queue. A timer, started
// before that write, sees to it that the run starts whatever becomes of the request.

// maxQueuedBytes limits the text of the messages that share a run.
const maxQueuedBytes = 200 << 10

// receipt is stored for a message that has an Idempotency-Key, because the message may have
// joined a run that is named after another. It has no run if a person had the conversation.
type receipt struct {
	RunID string `json:"run_id,omitempty"`
}

func receiptKey(s scope.Scope, id string) store.Key { return keyOf(s, id, "receipt") }

// received answers a repeat as its message was answered. It fails with store.ErrNotFound if that was not stored.
func (e *Engine) received(ctx context.Context, s scope.Scope, id string) (*Run, error) {
	earlier, err := store.Read[receipt](ctx, e.Journal.Store, receiptKey(s, id))
	if err != nil {
		return nil, err
	} else if earlier.Value.RunID == "" {
		return nil, handedOff(true)
	}
	return e.load(ctx, s, earlier.Value.RunID)
}

// queue stores a message, and returns the run that will answer it. id is that run's, if it
// is a new one. It fails with store.ErrConflict if the conversation changed meanwhile.
func (e *Engine) queue(ctx context.Context, c account.Caller, req Request, id string) (*Run, error) {
	asked, s, t := req.admitted.agent, req.admitted.scope, req.admitted.tenant
	withReceipt := func(ops []store.Op, _ string) []store.Op { return ops }
	if ids.Reserved(ctx) {
		if r, err := e.received(ctx, s, id); !errors.Is(err, store.ErrNotFound) {
			return r, err
		}
		withReceipt = func(ops []store.Op, runID string) []store.Op {
			return append(ops, store.Put(receiptKey(s, id), receipt{runID}).IfAbsent().Until(now().Add(e.Retention)))
		}
	}
	conv, err := e.findConversation(ctx, s, asked, req)
	if err != nil {
		return nil, err
	}
	a, _, err := e.answeringAgent(ctx, s, asked, &conv)
	if err != nil {
		return nil, err
	}
	fresh := e.newRun(ctx, s, req, id, a, &conv)
	// Once the write is sent the message may be stored, so the caller's leaving must not cut it short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer cancel()
	if conv.Status == conversation.Human {
		return nil, e.recordForPerson(ctx, conv, fresh, withReceipt(nil, ""))
	}
	first, err := e.settle(ctx, s, fresh, a, req)
	if err == nil {
		err = c.Account.Budget(e.Journal.Store, t).Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	if conv.Full() {
		return nil, fault.ConversationFull.New("the conversation has %d messages waiting, which is the limit", conversation.MaxQueued)
	}

	r, err := e.runToJoin(ctx, &conv, fresh, req.match())
	if err != nil {
		return nil, err
	}
	delay := time.Duration(first.Value.Configuration.ReplyDelayMS) * time.Millisecond
	if !r.stored() {
		wake := delay
		if delay == 0 && !req.Background && conv.RunID == "" && len(conv.Queue) == 1 {
			wake = leaseTime // The request will start the run itself, so the timer need only see that it did.
			if t.Limits.ConcurrentRuns != nil {
				wake = 2 * time.Second // It may find no free slot.
			}
		}
		if err := e.startTimer(ctx, &r.Head, r.ID, wake); err != nil {
			return nil, err
		}
	}
	return r, e.apply(ctx, r, func(c *change) error {
		if c.stored() {
			c.input.More = append(slices.Clip(c.input.More), fresh.input.message)
			c.input.Metadata = merged(c.input.Metadata, req.Metadata)
		} else {
			c.ops = append(c.ops, c.addToLists(c.sections()...)...)
		}
		// A person who never pauses still gets an answer.
		c.StartAt = c.CreatedAt.Add(min(time.Since(c.CreatedAt)+delay, 3*delay))
		c.Detached = c.Detached || req.Background
		c.ops = withReceipt(c.ops, c.ID)
		return errors.Join(e.putInput(ctx, c), e.putConversation(ctx, c, conv))
	})
}

// runToJoin counts a message in the conversation's queue. It returns the last queued run if the
// message can share it, and otherwise fresh, as a queued run that is not stored yet.
func (e *Engine) runToJoin(ctx context.Context, conv *conversation.Conversation, fresh *Run, match string) (*Run, error) {
	if n := len(conv.Queue) - 1; n >= 0 && conv.Queue[n].Match == match {
		last, err := e.load(ctx, fresh.scope(), conv.Queue[n].RunID)
		switch {
		case errors.Is(err, fault.RunNotFound), err == nil && last.Status != Queued:
			return nil, store.ErrConflict // It is just being stored, or has just started.
		case err != nil:
			return nil, err
		case len(last.input.text())+len(fresh.input.Text) <= maxQueuedBytes && len(last.input.assets())+len(fresh.input.Attachments) <= attachment.MaxPerRun:
			conv.Queue[n].Messages++
			return last, nil
		}
	}
	fresh.Status, fresh.Inbox = Queued, true
	conv.Queue = append(conv.Queue, conversation.Queued{RunID: fresh.ID, Messages: 1, Match: match})
	return fresh, nil
}

func merged(older, newer map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, older)
	maps.Copy(all, newer)
	return all
}

// recordForPerson keeps a message for the person who has the conversation, and returns the
// error that says so. r is the run that the message would have had, and is never stored.
func (e *Engine) recordForPerson(ctx context.Context, conv conversation.Conversation, r *Run, also []store.Op) error {
	// Messages that were queued before the hand-off come first.
	for _, q := range conv.Queue {
		earlier, err := e.load(ctx, r.scope(), q.RunID)
		if err == nil {
			_, err = e.begin(ctx, earlier, nil)
		}
		if err != nil && !errors.Is(err, errLeftQueue) {
			return err
		}
	}
	if len(conv.Queue) > 0 {
		return store.ErrConflict
	}
	r.ID = ""
	conv.Heard(llm.RoleUser)
	_, ops, err := e.Conversations.Save(ctx, conv, conversation.Said(r.input.userMessages()[0]))
	if err != nil {
		return err
	}
	posted, err := e.post(ctx, &r.Head, webhook.MessageReceived, r.input.received())
	if err == nil {
		err = e.Journal.Commit(ctx, slices.Concat(ops, posted, also)...)
	}
	return cmp.Or(err, handedOff(true))
}

func (m message) received() webhook.Data {
	data := webhook.Data{Content: new(webhook.Text(m.Text))}
	for _, a := range m.Attachments {
		data.AssetIDs = append(data.AssetIDs, a.ID)
	}
	return data
}
