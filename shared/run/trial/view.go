package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bancada/shared/agent"
	"bancada/shared/agent/suite"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/run"
	"bancada/shared/tenancy/usage"
)

// TestRun is one running of an agent's tests, as callers see it.
type TestRun struct {
	ID           string     `json:"id"`
	Status       string     `json:"status" enum:"queued,running,completed"`
	AgentID      string     `json:"agent_id"`
	AgentVersion *int       `json:"agent_version" doc:"null for a draft."`
	Draft        bool       `json:"draft"`
	Model        string     `json:"model,omitempty" doc:"The one that was asked for. Only for a key with usage:read."`
	Repeat       int        `json:"repeat"`
	Total        int        `json:"total" doc:"How many tests it has."`
	Passed       int        `json:"passed"`
	Failed       int        `json:"failed"`
	Results      []Result   `json:"results,omitzero" required:"false" doc:"One for each test that has ended. Left out of lists."`
	CostUSD      *float64   `json:"total_cost_usd,omitempty" doc:"Only for a key with usage:read, and only if every price is known."`
	LatencyMS    int64      `json:"latency_ms" doc:"The mean of its attempts."`
	CreatedAt    time.Time  `json:"created_at"`
	FinishedAt   *time.Time `json:"finished_at"`
}

// Result is how one test went.
type Result struct {
	TestID   string    `json:"test_id"`
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one playing of a test.
type Attempt struct {
	Passed bool `json:"passed"`
	run.Verdict
	RunIDs     []string `json:"run_ids" doc:"One for each message that was sent."`
	JudgeRunID string   `json:"judge_run_id,omitempty"`
	CostUSD    *float64 `json:"total_cost_usd,omitempty" doc:"With the judge's. Only for a key with usage:read, and only if every price is known."`
	LatencyMS  int64    `json:"latency_ms" doc:"Of its runs together, without the judge's."`
}

type totals struct {
	Passed    int         `json:"passed"`
	Failed    int         `json:"failed"`
	Cost      usage.Money `json:"cost"`
	Unpriced  bool        `json:"unpriced,omitempty"`
	LatencyMS int64       `json:"latency_ms"`
}

// ended returns the attempts of test i, and whether they all passed. It returns none while any is to come.
func (h *head) ended(i int, all []store.Record[attempt]) (attempts []store.Record[attempt], passed bool) {
	attempts = all[i*h.Repeat : (i+1)*h.Repeat]
	if h.Status != completed && slices.ContainsFunc(attempts, func(a store.Record[attempt]) bool { return !a.Value.Done }) {
		return nil, false
	}
	return attempts, !slices.ContainsFunc(attempts, func(a store.Record[attempt]) bool { return !a.Value.Passed })
}

func (h *head) sum(all []store.Record[attempt]) (t totals) {
	for i := range h.Tests {
		if attempts, passed := h.ended(i, all); passed {
			t.Passed++
		} else if attempts != nil {
			t.Failed++
		}
	}
	timed := int64(0)
	for _, a := range all {
		if t.Cost, t.Unpriced = t.Cost+a.Value.Cost, t.Unpriced || a.Value.Unpriced; len(a.Value.RunIDs) > 0 {
			t.LatencyMS, timed = t.LatencyMS+a.Value.LatencyMS, timed+1
		}
	}
	t.LatencyMS /= max(timed, 1)
	return t
}

func dollars(cost usage.Money, shown bool) *float64 {
	if !shown {
		return nil
	}
	return new(cost.Dollars())
}

func (h *head) summary(t totals, billing bool) TestRun {
	v := TestRun{
		ID: h.ID, Status: h.Status, AgentID: h.AgentID, AgentVersion: shape.OrNull(h.Edition.Version), Draft: h.Edition.Version == 0,
		Repeat: h.Repeat, Total: len(h.Tests), Passed: t.Passed, Failed: t.Failed, CostUSD: dollars(t.Cost, billing && !t.Unpriced),
		LatencyMS: t.LatencyMS, CreatedAt: h.CreatedAt, FinishedAt: shape.OrNull(h.FinishedAt),
	}
	if billing {
		v.Model = h.Model
	}
	return v
}

// List returns a page of an agent's test runs, newest first, without their results.
func (t Runner) List(ctx context.Context, s scope.Scope, a agent.Agent, p resource.Paging, billing bool) (resource.List[TestRun], error) {
	heads, err := journal.List(ctx, t.store(), directory, s, journal.Listing{Section: journal.OfAgent(a.ID), Paging: p}, headKey, func(*head) bool { return true })
	page := resource.Map(heads, func(h head) TestRun {
		if h.Status == running && err == nil {
			var attempts []store.Record[attempt]
			if _, attempts, err = t.read(ctx, h.scope(), h.ID); err == nil {
				h.Totals = new(h.sum(attempts))
			}
		}
		return h.summary(*cmp.Or(h.Totals, &totals{}), billing)
	})
	return page, err
}

// Get returns one of an agent's test runs, or fails with TestRunNotFound.
func (t Runner) Get(ctx context.Context, s scope.Scope, a agent.Agent, id string, billing bool) (TestRun, error) {
	record, all, err := t.read(ctx, s.Narrow(a.Tenant), id)
	h := &record.Value
	if errors.Is(err, store.ErrNotFound) || err == nil && h.AgentID != a.ID {
		return TestRun{}, fault.TestRunNotFound.New("the agent has no such test run")
	} else if err != nil {
		return TestRun{}, err
	}
	reach := suite.Reach(h.Account, h.Tenant)
	var unnamed []string
	for _, test := range h.Tests {
		if test.Name == "" {
			unnamed = append(unnamed, test.ID)
		}
	}
	named, err := t.Tests.Find(ctx, reach, unnamed...)
	if err != nil {
		return TestRun{}, err
	}
	lastRuns := map[string]scope.TenantID{}
	for _, each := range all {
		if n := len(each.Value.RunIDs); n > 0 {
			lastRuns[each.Value.RunIDs[n-1]] = each.Value.Tenant
		}
	}
	verdicts, err := t.Engine.Verdicts(ctx, reach, lastRuns)
	v, room := h.summary(h.sum(all), billing), 3<<20
	v.Results = []Result{}
	for i, test := range h.Tests {
		attempts, passed := h.ended(i, all)
		result := Result{TestID: test.ID, Name: cmp.Or(test.Name, named[test.ID].Value.Name, "(deleted)"), Passed: passed}
		for _, each := range attempts {
			result.Attempts = append(result.Attempts, each.Value.show(verdicts, billing, &room))
		}
		if attempts != nil {
			v.Results = append(v.Results, result)
		}
	}
	return v, err
}

// show subtracts its verdict's size from room, and leaves the verdict out once that is spent: a Lambda's reply has a limit.
func (a attempt) show(verdicts map[string]run.Verdict, billing bool, room *int) Attempt {
	v := Attempt{Passed: a.Passed, RunIDs: append([]string{}, a.RunIDs...), JudgeRunID: a.JudgeRunID, CostUSD: dollars(a.Cost, billing && !a.Unpriced), LatencyMS: a.LatencyMS}
	why := cmp.Or(a.Problem, "the attempt was not made, because the test run was interrupted too many times")
	if n := len(a.RunIDs); n > 0 && a.Problem == "" {
		v.Verdict, why = verdicts[a.RunIDs[n-1]], "the run that says why has expired or been erased"
		data, _ := shape.Marshal(v.Verdict) // It holds only strings.
		if *room -= len(data); *room < 0 {
			v.Verdict, why = run.Verdict{}, "this reply has no room for more; the last run says why"
		}
	}
	if v.Failures = append([]string{}, v.Failures...); !a.Passed && len(v.Failures) == 0 {
		v.Failures = []string{why}
	}
	return v
}
