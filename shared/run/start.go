package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/gateway"
	"bancada/shared/platform/store"
	"bancada/shared/platform/telemetry"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/account"
)

// Start checks a request and begins or queues its run, which the caller must then [Session.Wait]
// on. If ctx reserves the id of a run that exists, the session follows that run instead.
func (e *Engine) Start(ctx context.Context, c account.Caller, req Request) (*Session, error) {
	if err := cmp.Or(e.holdToToken(ctx, c, &req), req.check(c)); err != nil {
		return nil, err
	}
	if req.Version != 0 {
		req.VersionOf = req.AgentID
	}
	s := &Session{engine: e, background: req.Background, began: time.Now()}
	err := store.Retry(ctx, func() error {
		id, earlier, err := e.reserve(ctx, c.Scope)
		if s.Run = earlier; earlier != nil || err != nil {
			return err
		}
		if refused := e.admit(ctx, c, &req, id); refused != nil {
			// A repeat of a message that was stored must not be refused: its sender would send it anew.
			if req.Queue && req.admitted != nil && ids.Reserved(ctx) {
				if s.Run, err = e.received(ctx, req.admitted.scope, id); !errors.Is(err, store.ErrNotFound) {
					return err
				}
			}
			return refused
		}
		if err := e.acceptAttachments(ctx, c, &req); err != nil {
			return err
		}
		if req.Queue {
			s.Run, err = e.queue(ctx, c, req, id)
		} else if s.driver, err = e.create(ctx, c, req, id); err == nil {
			s.Run = s.driver.run
		} else {
			s.driver = nil
		}
		return err
	})
	e.finishAdmission(ctx, req.admitted, err)
	return s, err
}

// reserve returns the id of the run to create, or the run that the Idempotency-Key has made.
func (e *Engine) reserve(ctx context.Context, s scope.Scope) (string, *Run, error) {
	id := ids.For(ctx, prefix)
	if !ids.Reserved(ctx) {
		return id, nil, nil
	}
	// An abandoned run had no effect, so the key may start another, under the next id.
	for ; ; id += "r" {
		r, err := e.Get(ctx, s, id)
		if errors.Is(err, errErased) {
			return id, nil, fault.IdempotencyConflict.Field("Idempotency-Key", "was used for a run that has since been erased").With(fault.Extras{Recorded: true})
		} else if errors.Is(err, fault.RunNotFound) {
			return id, nil, nil
		}
		if err != nil || r.Failure == nil || !r.Failure.Abandoned {
			return id, r, err
		}
	}
}

// findAgent returns the agent that a caller names, and the scope of a run of it.
func (e *Engine) findAgent(ctx context.Context, c account.Caller, agentID string, tenant *string) (agent.Agent, scope.Scope, error) {
	a, err := e.Agents.Runnable(ctx, c.Scope, agentID)
	if err != nil {
		return a, scope.Scope{}, err
	}
	t, err := c.Scope.Under(a.Tenant).Place(tenant)
	return a, c.Scope.Narrow(t), err
}

// newRun returns a request's run, which is not stored yet. conv is nil if the caller keeps the history.
func (e *Engine) newRun(ctx context.Context, s scope.Scope, req Request, id string, a agent.Agent, conv *conversation.Conversation) *Run {
	tenant, _ := s.Confined()
	began := now()
	r := &Run{calls: map[string]Call{}, input: input{message: message{req.Query, req.accepted}, Options: req.Options, Metadata: req.Metadata}, Head: Head{
		ID: id, Account: s.AccountID(), Tenant: tenant, UserID: req.UserID, Caller: caller{s.Actor().KeyID, s.Actor().KeyName},
		AskedAgent: req.AgentID, Agents: []participant{participantOf(a)}, Status: Running, Model: cmp.Or(req.Model, a.Value.Configuration.Model),
		PublicURL: req.PublicURL, Traceparent: telemetry.Traceparent(ctx), CreatedAt: began, Expires: began.Add(e.Retention),
	}}
	if conv != nil {
		r.ConversationID, r.ConversationKey = conv.ID, conv.Key
		r.input.Options.through(conv.Channel)
	}
	if t := req.Test; t != nil {
		if r.Test = &t.TestRef; !t.Expires.IsZero() && t.Expires.Before(r.Expires) {
			r.Expires = t.Expires
		}
	}
	return r
}

// settle chooses the version of a run that is not stored yet, and checks its request against that.
func (e *Engine) settle(ctx context.Context, s scope.Scope, r *Run, a agent.Agent, req Request) (chosen, error) {
	c, err := e.choose(ctx, s, a, req.Options, r.lot())
	if err != nil {
		return c, err
	}
	r.Agents, r.Model = []participant{c.participant()}, c.model.ID
	return c, e.checkRequest(c, req)
}

// create makes a run that starts at once, with its lease and its conversation's lock. It fails
// with store.ErrConflict when another request got to the run or the conversation first.
func (e *Engine) create(ctx context.Context, c account.Caller, req Request, id string) (*driver, error) {
	a, s := req.admitted.agent, req.admitted.scope
	var err error
	var conv *conversation.Conversation
	var warnings []fault.Warning
	if req.Transcript == nil {
		if conv, err = e.lockConversation(ctx, s, a, req, id); err != nil {
			return nil, err
		}
		if a, warnings, err = e.answeringAgent(ctx, s, a, conv); err != nil {
			return nil, err
		}
	}
	r := e.newRun(ctx, s, req, id, a, conv)
	first, err := e.settle(ctx, s, r, a, req)
	if err != nil {
		return nil, err
	}
	r.Lease.Epoch, r.Slot = 1, req.admitted.slot
	d := e.newDriver(r, c.Account, req.admitted.tenant)
	if d.inline = true; conv != nil {
		d.hold(*conv)
	}
	su, p, err := d.prepareFirst(ctx, s, first, req.Query, req.Transcript)
	if err != nil {
		return nil, err
	}
	su.NoRetract = req.Stream && req.Transcript != nil
	p.Warnings = append(warnings, p.Warnings...)
	d.setups[0], r.Model, r.input.prepared = su, su.Model, p

	if req.ConversationID == "" && req.ConversationKey == "" && !req.Stream && !ids.Reserved(ctx) {
		// Nobody can name this run or race for it before it is answered, so storing it waits
		// for its first step or the lease's first renewal. A quick turn is then one write.
		return d, nil
	}
	// Once the write is sent the run may exist, so the caller's leaving must not cut it short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer cancel()
	return d, d.write(ctx, unchanged)
}

// prepareFirst freezes the run's first agent, and meanwhile reads the budget and the history.
func (d *driver) prepareFirst(ctx context.Context, s scope.Scope, a chosen, query string, before *Transcript) (*setup, prepared, error) {
	test := d.options.Test
	if test != nil && test.Judge {
		return judgeSetup(a, d.options), prepared{}, nil
	}
	t := terms{Language: d.language, Timezone: cmp.Or(d.options.Timezone, a.Value.Timezone), NoFallback: d.options.NoFallback, Instructions: d.options.Instructions}
	reads := []func(context.Context) error{func(ctx context.Context) error {
		d.ready = d.Models.Ready(ctx, s, a.model.ID)
		return nil
	}}
	if d.budget != nil {
		reads = append(reads, d.budget.Check)
	}
	if before != nil {
		t.Prior, t.Instructions = before.Messages, instructions(before.Instructions, t.Instructions)
	} else if d.past.conversation.Turns > 0 {
		reads = append(reads, func(ctx context.Context) error {
			_, err := d.past.read(ctx, gateway.Window(a.model))
			return err
		})
	}
	su, p, err := d.prepare(ctx, s, a.Agent, query, t, reads...)
	if err != nil {
		return nil, p, err
	}
	su.template, su.MaxPassages = a.Value.Configuration.SystemPrompt, a.Value.Configuration.MaxRetrievedChunks
	if test != nil {
		p.Warnings = append(p.Warnings, test.absent(su.Tools)...)
	}
	return su, p, su.choose(d.options.ToolChoice)
}
