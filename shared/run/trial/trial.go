// Package trial runs an agent's tests, on the real engine and on the worker. A test run is one job:
// its attempts are shared among a few lanes, and each attempt is one run for each message of its test.
//
// What a test or a model said is kept only in those runs, so it goes when they are erased.
// Read [Runner.Start], then [Runner.Handler].
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bancada/shared/agent"
	"bancada/shared/agent/suite"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/run"
	"bancada/shared/tenancy/account"
)

// maxAttempts limits tests times repeats.
const maxAttempts = 1000

// Runner starts test runs, carries them out and reads them. It is safe for concurrent use.
type Runner struct {
	Engine *run.Engine
	Tests  suite.Store
}

// Order says what to test.
type Order struct {
	Version  int      `json:"version,omitempty" minimum:"1" doc:"Left out, the published one."`
	UseDraft bool     `json:"use_draft,omitempty"`
	Model    string   `json:"model,omitempty" maxLength:"200" doc:"In place of the agent's. Needs usage:read."`
	Repeat   int      `json:"repeat" minimum:"1" maximum:"20" default:"1" doc:"How often each test is tried. It passes if every attempt does."`
	TestIDs  []string `json:"test_ids,omitempty" minItems:"1" maxItems:"200" doc:"Left out, all of the agent's tests."`
}

// The statuses of a test run.
const (
	queued    = "queued"
	running   = "running"
	completed = "completed"
)

// head is a test run's own record.
type head struct {
	ID      string          `json:"id"`
	Account scope.AccountID `json:"account"`
	// Tenant is the agent's.
	Tenant  scope.TenantID `json:"tenant,omitempty"`
	AgentID string         `json:"agent_id"`
	Actor   scope.Actor    `json:"actor"`
	// Edition is a copy, so that editing the draft meanwhile changes nothing. Judge has only the published models.
	Edition   agent.Edition `json:"edition"`
	Judge     agent.Edition `json:"judge"`
	Model     string        `json:"model,omitempty"`
	Tests     []listed      `json:"tests"`
	Repeat    int           `json:"repeat"`
	PublicURL string        `json:"public_url"`

	Status string `json:"status"`
	// Totals is set at the end, so that a list need not read the attempts.
	Totals     *totals   `json:"totals,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Expires    time.Time `json:"expires"`
}

// listed names a test. One that is about a person has no Name here, since that may be theirs.
type listed struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

func (h *head) attempts() int { return len(h.Tests) * h.Repeat }

func (h *head) scope() scope.Scope { return scope.Tenant(h.Account, h.Tenant) }

const directory journal.Directory = "test runs"

const attemptPrefix = "attempt#"

// unfinished is the section of an account's test runs that are queued or running.
func unfinished() journal.Section { return journal.Section{"unfinished"} }

// keyOf takes a scope that is confined to the agent's tenant.
func keyOf(s scope.Scope, id, sort string) store.Key {
	tenant, _ := s.Confined()
	return store.Key{Table: store.Activity, Partition: s.Partition(tenant, "test run", id), Sort: sort}
}

func headKey(s scope.Scope, id string) store.Key { return keyOf(s, id, "head") }

func (h *head) attemptKey(n int) store.Key {
	return keyOf(h.scope(), h.ID, fmt.Sprintf("%s%04d", attemptPrefix, n))
}

func (t Runner) store() store.Store { return t.Engine.Journal.Store }

// Start queues a run of an agent's tests. The caller must own the agent.
func (t Runner) Start(ctx context.Context, c account.Caller, a agent.Agent, o Order, publicURL string) (TestRun, error) {
	if o.Model != "" && !c.Can(account.UsageRead) {
		return TestRun{}, fault.InvalidScope.Field("model", "needs a key with the scope usage:read")
	} else if err := a.Value.Status.CheckRuns(); err != nil {
		return TestRun{}, err
	}
	began, published := resource.Now(), a.Value.Configuration
	h := head{
		ID: ids.For(ctx, "trun"), Account: c.Account.ID, Tenant: a.Tenant, AgentID: a.ID, Actor: c.Scope.Actor(), Model: o.Model, Repeat: o.Repeat,
		Judge:     agent.Edition{Version: a.Value.Version, Configuration: agent.Configuration{Model: published.Model, FallbackModels: published.FallbackModels}},
		PublicURL: publicURL, Status: queued, CreatedAt: began, Expires: began.Add(t.Engine.Retention),
	}
	var err error
	if h.Edition, err = t.Engine.Agents.Edition(ctx, c.Scope, a, o.Version, o.UseDraft); err != nil {
		return TestRun{}, err
	}
	if o.Model != "" {
		if _, err := t.Engine.Catalog.Model(o.Model); err != nil {
			return TestRun{}, err
		}
	}
	if h.Tests, err = t.choose(ctx, c.Scope, a, o.TestIDs); err != nil {
		return TestRun{}, err
	} else if h.attempts() > maxAttempts {
		return TestRun{}, fault.ValidationFailed.Field("repeat", "makes %d attempts, over the limit of %d; lower it, or give test_ids", h.attempts(), maxAttempts)
	}
	if err := t.Engine.Workflow.Start(ctx, workflow.Job{Kind: Kind, Account: h.Account, Tenant: h.Tenant, ID: h.ID, At: began}); err != nil {
		return TestRun{}, fmt.Errorf("start the test run's job: %w", err)
	}
	entry := journal.Entry{ID: h.ID, Tenant: h.Tenant}
	err = t.Engine.Journal.Commit(ctx, slices.Concat(
		[]store.Op{store.Put(headKey(h.scope(), h.ID), h).IfAbsent().Until(h.Expires)},
		directory.Add(c.Scope, entry, h.Expires, journal.Sections(h.Tenant, a.ID)...),
		// If its job is ever lost, it holds the others up for no longer than this.
		directory.Add(c.Scope, entry, began.Add(12*time.Hour), unfinished()),
	)...)
	if errors.Is(err, store.ErrConflict) {
		err = nil // An earlier try with this Idempotency-Key made it.
	}
	return h.summary(totals{}, c.Can(account.UsageRead)), err
}

func (t Runner) choose(ctx context.Context, s scope.Scope, a agent.Agent, wanted []string) (tests []listed, err error) {
	all, err := t.Tests.Of(ctx, s, a)
	if err != nil {
		return nil, err
	}
	for _, id := range wanted {
		if !slices.ContainsFunc(all, func(e suite.Entry) bool { return e.ID == id }) {
			return nil, fault.TestNotFound.Field("test_ids", "the agent has no test %.100q", id)
		}
	}
	for _, e := range all {
		if len(wanted) > 0 && !slices.Contains(wanted, e.ID) {
			continue
		}
		if tests = append(tests, listed{ID: e.ID}); cmp.Or(e.Value.FromRunID, e.Value.UserID) == "" && e.Tenant == a.Tenant {
			tests[len(tests)-1].Name = e.Value.Name
		}
	}
	if len(tests) == 0 {
		return nil, fault.ValidationFailed.New("the agent has no tests; POST /v1/agents/{id}/tests makes one")
	}
	return tests, nil
}
