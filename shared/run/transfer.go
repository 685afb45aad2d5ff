package run

import (
	"context"
	"fmt"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/journal"
)

const maxHops = 3

// doInternal does a transfer, a withdrawal or a search for tools, once the step's other calls have ended. One that cannot be
// done is a failed call, so the agent that asked for it goes on answering.
func (d *driver) doInternal(ctx context.Context, call Call) error {
	r := d.run
	from, err := d.setup(ctx, r.last().Hop)
	if err != nil {
		return err
	}
	t := from.Tools[call.Tool]
	if isWithdraw(t) {
		return d.doWithdraw(ctx, call)
	} else if t.Finds() {
		return d.doFind(ctx, from, call)
	}
	result, err := d.Tools.Do(ctx, t, r.outgoing(from, call).call)
	if err != nil {
		return err
	}
	args := result.Transfer
	var to *setup
	call.StartedAt = now()
	switch {
	case args == nil:
		call.settle(result)
	case r.transfer(r.last()) != nil:
		call.end(CallError, "The conversation has been transferred already.")
	case args.AgentID == "":
		call.Transfer = &Transfer{Type: toHuman, Reason: args.Reason}
		call.end(CallComplete, "The conversation was handed to a person.")
	case r.Involves(args.AgentID):
		call.end(CallError, "That agent has already had this question. Answer it yourself.")
	case r.hop() == maxHops:
		call.end(CallError, fmt.Sprintf("The question has been transferred %d times, which is the limit. Answer it yourself.", maxHops))
	default:
		if to, err = d.prepareTransfer(ctx, from, args.AgentID, &call); err != nil {
			return err
		}
	}
	err = d.commit(ctx, func(ctx context.Context, c *change) error {
		if c.Lease.Tries = 0; to != nil {
			c.Agents = append(c.Agents, to.agent)
			c.ops = append(c.ops, c.addToLists(journal.OfAgent(args.AgentID))...)
			if err := d.put(ctx, c, setupSort(c.hop()), to); err != nil {
				return err
			}
		}
		return d.putCall(ctx, c, call)
	})
	if err != nil {
		return err
	}
	if to != nil {
		d.setups[r.hop()] = to
	}
	d.emitter.update(r)
	return nil
}

// prepareTransfer prepares the agent that a call transfers to, and ends the call. It returns nil
// if that agent cannot take the run.
func (d *driver) prepareTransfer(ctx context.Context, from *setup, agentID string, call *Call) (to *setup, err error) {
	s, query, by := d.run.scope(), d.run.input.words(), d.run.lot()
	lost := d.during(ctx, func(ctx context.Context) func() {
		to, call.Prepared, err = d.prepareNext(ctx, s, agentID, query, by, from)
		return func() {}
	})
	if lost != nil {
		return nil, lost
	}
	if refusal, ok := fault.AsRefusal(err); ok {
		// Only the code is told: the message could name the agent's model.
		call.end(CallError, fmt.Sprintf("That agent cannot take the conversation (%s). Answer it yourself.", refusal.Code.Name))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	call.Transfer = &Transfer{Type: toAgent, AgentID: agentID}
	call.end(CallComplete, "The conversation was transferred. You are the agent that received it: answer the user.")
	return to, nil
}

// prepareNext freezes the agent that a run is transferred to. The run's scope keeps it inside the tenant.
func (d *driver) prepareNext(ctx context.Context, s scope.Scope, agentID, query string, by lot, from *setup) (*setup, prepared, error) {
	a, err := d.Agents.Runnable(ctx, s, agentID)
	if err != nil {
		return nil, prepared{}, err
	}
	// A draft and a model are for the run's first agent only.
	next, err := d.choose(ctx, s, a, Options{Version: d.options.Version, VersionOf: d.options.VersionOf, Test: d.options.Test}, by)
	if err != nil {
		return nil, prepared{}, err
	}
	su, p, err := d.prepare(ctx, s, next.Agent, query, from.terms)
	if err == nil {
		su.agent = next.participant()
	}
	return su, p, err
}
