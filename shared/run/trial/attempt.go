package trial

import (
	"context"
	"errors"
	"fmt"

	"bancada/shared/agent/suite"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/run"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/usage"
)

// attempt is the record of one playing of a test.
type attempt struct {
	// Suffix starts the ids of its runs.
	Suffix string `json:"suffix"`
	Tries  int    `json:"tries"`
	Done   bool   `json:"done,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	// Problem is a failure that quotes nobody. Any other is kept on the last of RunIDs.
	Problem    string         `json:"problem,omitempty"`
	Tenant     scope.TenantID `json:"tenant,omitempty"`
	RunIDs     []string       `json:"run_ids,omitempty"`
	JudgeRunID string         `json:"judge_run_id,omitempty"`
	Cost       usage.Money    `json:"cost,omitempty"`
	Unpriced   bool           `json:"unpriced,omitempty"`
	LatencyMS  int64          `json:"latency_ms,omitempty"`
}

// playing is an attempt under way.
type playing struct {
	Runner
	*attempt
	head   *head
	test   suite.Entry
	caller account.Caller
	// runs has one for each message that has been sent.
	runs []*run.Run
}

// play fills in how an attempt went. An error means that it must be tried again.
func (t Runner) play(ctx context.Context, h *head, testID string, a *attempt) error {
	test, err := t.Tests.Get(ctx, suite.Reach(h.Account, h.Tenant), testID)
	if errors.Is(err, fault.TestNotFound) {
		a.Problem = "the test was deleted before it ran"
		return nil
	} else if err != nil {
		return err
	}
	owner, err := t.Engine.Accounts.Get(ctx, h.Account)
	if err != nil {
		return err
	}
	a.Tenant = test.Tenant
	p := &playing{t, a, h, test, account.Caller{Account: owner.Value, Scope: scope.Tenant(h.Account, test.Tenant).By(h.Actor)}, nil}
	var verdict run.Verdict
	if err = p.converse(ctx); err == nil {
		verdict, err = p.check(ctx)
	}
	if refusal, ok := fault.AsRefusal(err); ok {
		a.Problem = fmt.Sprintf("a run could not start: %s (%s)", refusal.Message, refusal.Code.Name)
		return nil
	} else if err != nil {
		return err
	}
	a.Passed = len(verdict.Failures) == 0
	return t.Engine.Judged(ctx, p.runs[len(p.runs)-1], verdict)
}

// converse sends the test's messages for as long as an agent answers them.
func (p *playing) converse(ctx context.Context) error {
	test, agentID := p.test.Value, p.head.AgentID
	var history []llm.Message
	var found []string
	for i, message := range test.Messages {
		req := p.request(agentID, message, run.Staged{Stage: test.Stage, Edition: p.head.Edition, Named: test.Tools(), Found: found})
		req.Transcript.Messages, req.Context, req.Instructions, req.Timezone = history, test.Context, test.Instructions, test.Timezone
		if agentID == p.head.AgentID {
			req.Model = p.head.Model
		}
		r, err := p.ask(ctx, i, req)
		if err != nil {
			return err
		}
		p.runs, p.RunIDs, p.LatencyMS = append(p.runs, r), append(p.RunIDs, r.ID), p.LatencyMS+r.FinishedAt.Sub(r.CreatedAt).Milliseconds()
		if r.Status != run.Completed || r.Finish == run.FinishTransfer {
			break
		}
		history, found, agentID = append(history, r.Messages()...), r.Found(), r.AgentID()
	}
	return nil
}

func (p *playing) request(agentID, query string, staged run.Staged) run.Request {
	staged.TestRunID, staged.TestID, staged.Replays, staged.Expires = p.head.ID, p.test.ID, p.test.Value.RunIDs(), p.test.Value.ExpiresAt
	return run.Request{
		AgentID: agentID, Query: query, UserID: p.test.Value.UserID, PublicURL: p.head.PublicURL, Transcript: &run.Transcript{},
		Options: run.Options{VersionOf: p.head.AgentID, Test: &staged},
	}
}

var errUnfinished = errors.New("a test's run has not ended, or was interrupted")

// ask returns the attempt's nth run once it is over. If an earlier try began that run, it follows it.
func (p *playing) ask(ctx context.Context, n int, req run.Request) (*run.Run, error) {
	session, err := p.Engine.Start(ids.Reserve(ctx, fmt.Sprintf("%s%02d", p.Suffix, n)), p.caller, req)
	if err == nil {
		err = session.Wait(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	r := session.Run
	if p.Tries < maxTries && (!r.Over() || r.Failure != nil && r.Failure.Abandoned) {
		return nil, errUnfinished
	} else if !r.Over() {
		if r, err = p.Engine.Cancel(ctx, p.caller.Scope, r.ID); err != nil {
			return nil, err
		}
	}
	for _, c := range r.Charges {
		p.Cost, p.Unpriced = p.Cost+c.KnownCost(), p.Unpriced || c.Cost == nil
	}
	return r, nil
}
