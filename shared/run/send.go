package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/ahead"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/platform/workflow"
	"bancada/shared/tool"
)

// sendClaimed sends the calls that this driver has just claimed.
func (d *driver) sendClaimed(ctx context.Context, su *setup, agentRuns func() error) error {
	var tasks []task
	for _, c := range d.run.open() {
		if c.Stage != claimed {
			continue
		}
		out := d.run.outgoing(su, c)
		// Losing the lease must not cut off a call in flight, so the task's own context is not used.
		tasks = append(tasks, func(context.Context) func() {
			// The next step's key is read while the result is stored.
			ready := make(chan *gateway.Credential, 1)
			outcome := d.send(ctx, out, c, agentRuns)
			go func() { ready <- d.Models.Ready(ctx, out.head.scope(), su.Model) }()
			after, err := d.storeOutcome(ctx, &out.head, outcome)
			key := <-ready
			return func() {
				d.ready = key
				if err != nil {
					// The call stays open, so the run goes to its job, which sees the claim lapse.
					slog.ErrorContext(ctx, "could not store a call's result", "call_id", c.ID, "error", err)
					return
				}
				if known := d.run.calls[c.ID]; !known.ended() {
					d.run.calls[c.ID] = after
				}
				d.emitter.update(d.run)
			}
		})
	}
	return d.during(ctx, tasks...)
}

func (r *Run) dispatchCall(request llm.ToolCall, hop int) tool.Call {
	return tool.Call{
		ID: request.ID, Arguments: json.RawMessage(request.Arguments), PublicURL: r.PublicURL, Context: r.input.Options.context(),
		Identity: tool.Identity{
			Account: r.Account, Tenant: r.Tenant, AgentID: r.Agents[hop].ID, UserID: r.UserID, SessionID: r.ConversationID, StreamID: r.ID,
		},
	}
}

// outgoing is all that sending a call needs, so that the rest of the run need not be held meanwhile.
type outgoing struct {
	head Head
	tool tool.Tool
	call tool.Call
}

func (e *Engine) outgoing(ctx context.Context, r *Run, c Call) (outgoing, error) {
	su, err := e.readSetup(ctx, &r.Head, r.request(c.ID).hop)
	if err != nil {
		return outgoing{}, err
	}
	out := r.outgoing(su, c)
	return out, e.addCallbackURL(ctx, &out)
}

func (r *Run) outgoing(su *setup, c Call) outgoing {
	request := r.request(c.ID)
	return outgoing{r.Head, su.Tools[c.Tool], r.dispatchCall(request.ToolCall, request.hop)}
}

// checkAgent begins to read whether the run's agent is still active, and returns what waits
// for the answer. Begun before a call is claimed, it adds no round trip.
func (e *Engine) checkAgent(ctx context.Context, s scope.Scope, id string) func() error {
	read := ahead.Start(func() (agent.Agent, error) { return e.Agents.Runnable(ctx, s, id) })
	return func() error {
		_, err := read()
		return err
	}
}

// send makes a call that the caller has claimed, and returns its record for [Engine.storeOutcome].
func (e *Engine) send(ctx context.Context, out outgoing, c Call, agentRuns func() error) Call {
	h, t := &out.head, out.tool
	// Once the claim has lapsed the call may be someone else's, so a process that stalled must not send it.
	work, stop := context.WithDeadline(ctx, c.Until)
	defer stop()
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		e.stopIfCancelled(work, h, c.ID, stop)
	}()
	var result tool.Result
	err := e.addCallbackURL(work, &out)
	if err = cmp.Or(err, agentRuns()); errors.Is(err, fault.AgentNotActive) || errors.Is(err, fault.AgentNotFound) {
		result, err = tool.Result{Status: tool.StatusError, Code: "AGENT_NOT_ACTIVE", Text: "The call was not sent, because the agent has been deactivated or archived."}, nil
	} else if err == nil {
		result, err = e.Tools.Do(work, t, out.call)
	}
	interrupted := work.Err() != nil && result.Code != ""
	stop()
	<-watched

	if err != nil {
		slog.ErrorContext(ctx, "could not make a call", "call_id", c.ID, "error", err)
	}
	switch {
	case err != nil && t.Kind == tool.KindBuiltin, interrupted && result.Status == tool.StatusUnknown:
		// The call may have been sent. Expire its claim now, so that recovery need not wait for the time-out.
		c.Until = now()
		c.expire()
	case err != nil, interrupted:
		c.retryUnsent()
	case result.Status == tool.StatusAccepted:
		c.Prepared.Warnings = result.Warnings
		c.await(awaitingCallback, c.deadline())
	default:
		c.settle(result)
	}
	return c
}

// storeOutcome saves how a call went. Only this process knows that, so if the store is down
// it tries again for about a minute, unless ctx ends first.
func (e *Engine) storeOutcome(ctx context.Context, h *Head, c Call) (Call, error) {
	const attempts = 7
	for n := 1; ; n++ {
		try, cancel := cleanupContext(ctx)
		stored, err := e.saveCall(try, h, c)
		if conflicted(err) {
			stored, err = e.readCall(try, h, c.ID) // A cancel, an early callback or an earlier try came first.
		}
		passing := errors.Is(err, fault.ServiceUnavailable) || try.Err() != nil
		if cancel(); err == nil || !passing || n == attempts {
			return stored, err
		}
		if sleep.For(ctx, workflow.Backoff(n)) != nil {
			return stored, err
		}
	}
}

func (e *Engine) addCallbackURL(ctx context.Context, out *outgoing) (err error) {
	if out.tool.Callback && out.call.CallbackURL == "" {
		out.call.CallbackURL, err = e.callbackURL(ctx, &out.head, out.call.ID)
	}
	return err
}

func (c *Call) settle(result tool.Result) {
	status := CallStatus(result.Status)
	if status == CallError && result.Code != "" && c.MaybeSent {
		// This try never reached the tool, but the one before it may have.
		status, result.Text = CallUnknown, result.Text+" An earlier attempt was interrupted."+unknownAdvice
	}
	c.Code, c.Prepared.Warnings = result.Code, appendNew(c.Prepared.Warnings, result.Warnings)
	c.end(status, result.Text)
}

// stopIfCancelled calls stop when the call is cancelled. It returns when ctx ends.
func (e *Engine) stopIfCancelled(ctx context.Context, h *Head, id string, stop func()) {
	ended, leave := e.watchers.watch(topic{run: h.ID, end: true})
	defer leave()
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ended:
		case <-tick.C:
		}
		if c, err := e.readCall(ctx, h, id); err == nil && c.Status == CallCancelled {
			stop()
		}
	}
}
