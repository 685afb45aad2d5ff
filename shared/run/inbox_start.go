package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/journal"
	"bancada/shared/run/conversation"
	"bancada/shared/run/webhook"
)

// errLeftQueue means that a run has ended without starting, and is no longer in the queue.
var errLeftQueue = errors.New("the run has left the queue")

// begin starts a queued run if its turn has come, or takes over one that died before its first
// call. It returns nil if there is nothing to drive. before, if not nil, precedes taking the lease.
func (e *Engine) begin(ctx context.Context, r *Run, before func() error) (*driver, error) {
	var conv conversation.Conversation
	if r.Supervised || r.leased() || e.stopped() || r.Over() && r.started() {
		return nil, nil
	}
	if !r.started() {
		var err error
		conv, err = e.Conversation(ctx, r.scope(), r.ConversationID)
		switch place := conv.Place(r.ID); {
		case errors.Is(err, fault.ConversationNotFound):
			return nil, cmp.Or(e.interrupt(ctx, r, func(h *Head) { h.Status = Cancelled }), errLeftQueue)
		case err != nil:
			return nil, err
		case place < 0 && r.Over():
			return nil, errLeftQueue
		case conv.RunID != "" || place != 0:
			return nil, nil
		case r.Over():
			return nil, cmp.Or(e.apply(ctx, r, func(c *change) error { return e.recordTurn(ctx, c, &conv) }), errLeftQueue)
		case conv.Status == conversation.Human:
			return nil, cmp.Or(e.passToPerson(ctx, r, conv), errLeftQueue)
		case time.Now().Before(r.StartAt):
			return nil, nil
		}
	}
	d, err := e.takeLease(ctx, r, func(c *change) error {
		if before != nil {
			if err := before(); err != nil {
				return err
			}
		}
		if c.Status != Queued {
			return nil
		}
		conv.Dequeue(c.ID)
		c.Status, conv.RunID = Running, c.ID
		return e.putConversation(ctx, c, conv)
	})
	if d != nil {
		d.inline = true
	}
	return d, err
}

// passToPerson ends a queued run whose conversation was handed off, and passes its messages on.
func (e *Engine) passToPerson(ctx context.Context, r *Run, conv conversation.Conversation) error {
	return e.apply(ctx, r, func(c *change) error {
		if c.Status = Cancelled; c.Outcome == nil {
			conv.Heard(llm.RoleUser)
			for _, m := range c.input.messages() {
				if err := e.notify(ctx, c, webhook.MessageReceived, m.received()); err != nil {
					return err
				}
			}
		}
		return e.end(ctx, c, &conv)
	})
}

// prepareQueued freezes the agent of a run that came through the inbox, as the agent is now.
// Its caller has long been answered, so what would have been a refusal fails the run.
func (d *driver) prepareQueued(ctx context.Context) error {
	conv, err := d.readConversation(ctx)
	if err != nil {
		return err
	}
	s, agentID, in, by := d.run.scope(), d.run.AgentID(), d.run.input, d.run.lot()
	var a agent.Agent
	var first chosen
	var su *setup
	lost := d.during(ctx, func(ctx context.Context) func() {
		var warnings []fault.Warning
		if a, err = d.Agents.Runnable(ctx, s, agentID); err == nil {
			a, warnings, err = d.answeringAgent(ctx, s, a, conv)
		}
		if err == nil {
			first, err = d.choose(ctx, s, a, d.options, by)
		}
		if err == nil {
			su, in.prepared, err = d.prepareFirst(ctx, s, first, in.words(), nil)
			in.Warnings = append(warnings, in.Warnings...)
		}
		return func() {}
	})
	if refusal, ok := fault.AsRefusal(err); ok && lost == nil {
		class := llm.ClassInvalidRequest
		if errors.Is(err, fault.TierLimit) {
			class = llm.ClassBudget
		}
		return d.fail(ctx, nil, "", failure{Class: class, Message: "the run could not start (" + refusal.Code.Name + ")", Detail: refusal.Message})
	}
	if err := cmp.Or(lost, err); err != nil {
		return err
	}
	err = d.commit(ctx, func(ctx context.Context, c *change) error {
		if a.ID != agentID {
			c.ops = append(c.ops, c.addToLists(journal.OfAgent(a.ID))...)
		}
		c.Agents, c.Model, c.input.prepared = []participant{first.participant()}, su.Model, in.prepared
		return d.putInput(ctx, c)
	})
	if err == nil {
		d.setups[0] = su
	}
	return err
}
