package runs

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"bancada/shared/agent"
	"bancada/shared/agent/suite"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/run/trial"
	"bancada/shared/tenancy/account"
)

// tester serves an agent's tests, and their runs.
type tester struct{ trial.Runner }

func (t tester) routes(r *httpapi.Router) {
	op := func(id, method, path, summary string) httpapi.Op {
		return httpapi.Op{ID: id, Method: method, Path: "/v1/agents/{agent_id}" + path, Summary: summary, Tag: "Tests", Need: account.AgentsWrite}
	}
	httpapi.Handle(r, op("createTest", http.MethodPost, "/tests", "Create a test, or make one from a run").Creates(), t.create)
	httpapi.Handle(r, op("listTests", http.MethodGet, "/tests", "List an agent's tests, oldest first").Pages(resource.Medium), t.list)
	httpapi.Handle(r, op("getTest", http.MethodGet, "/tests/{test_id}", "Read a test"), t.get)
	httpapi.Handle(r, op("updateTest", http.MethodPatch, "/tests/{test_id}", "Change a test"), t.update)
	httpapi.Handle(r, op("deleteTest", http.MethodDelete, "/tests/{test_id}", "Delete a test"), t.remove)
	start := op("startTestRun", http.MethodPost, "/test-runs", "Run an agent's tests")
	start.Status = http.StatusAccepted
	httpapi.Handle(r, start, t.start)
	httpapi.Handle(r, op("listTestRuns", http.MethodGet, "/test-runs", "List an agent's test runs, newest first").Pages(resource.Short), t.listRuns)
	httpapi.Handle(r, op("getTestRun", http.MethodGet, "/test-runs/{test_run_id}", "Read a test run, with its results so far"), t.getRun)
}

type agentInput struct {
	AgentID string `path:"agent_id"`
}

type testInput struct {
	agentInput
	TestID string `path:"test_id"`
}

// agent returns an agent whose tests c may see. Those of an account-wide agent may be about any tenant.
func (t tester) agent(ctx context.Context, c account.Caller, in agentInput) (agent.Agent, error) {
	a, err := t.Engine.Agents.Get(ctx, c.Scope, in.AgentID)
	if err == nil && !c.Scope.Owns(a.Tenant) {
		err = fault.PermissionDenied.New("this agent belongs to the whole account, and so do its tests")
	}
	return a, err
}

func (t tester) find(ctx context.Context, c account.Caller, in testInput) (agent.Agent, suite.Entry, error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return a, suite.Entry{}, err
	}
	e, err := t.Tests.Get(ctx, c.Scope, in.TestID)
	if err == nil && e.Value.AgentID != a.ID {
		err = fault.TestNotFound.New("there is no test %.140q", in.TestID)
	}
	return a, e, err
}

// Test is a test as replies show it.
type Test struct {
	ID string `json:"id"`
	suite.Saved
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func showTest(e suite.Entry) Test { return Test{e.ID, e.Value, e.CreatedAt, e.UpdatedAt} }

// NewTest is a test, or the run to make one from.
type NewTest struct {
	suite.Test
	FromRunID string `json:"from_run_id,omitempty" maxLength:"100" doc:"Takes everything but name and expect from this run."`
}

func (t tester) create(ctx context.Context, c account.Caller, in struct {
	agentInput
	Body NewTest
}) (reply httpapi.Reply[Test], err error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return reply, err
	}
	test := suite.Saved{Test: in.Body.Test, AgentID: a.ID}
	if in.Body.FromRunID != "" {
		if stated := resource.ChangedFields(suite.Test{Name: test.Name, Expect: test.Expect}, test.Test); len(stated) > 0 {
			return reply, fault.ValidationFailed.Field(stated[0], "cannot be sent together with from_run_id; leave that out to save a copy")
		}
		if test, reply.Warnings, err = t.FromRun(ctx, c.Scope, a, in.Body.FromRunID); err != nil {
			return reply, err
		}
		if test.Name = in.Body.Name; len(resource.ChangedFields(suite.Expect{}, in.Body.Expect)) > 0 {
			test.Expect = in.Body.Expect
		}
	}
	tenant, err := c.Scope.Under(a.Tenant).Place(test.Tenant)
	if err != nil {
		return reply, err
	}
	test.Tenant = tenant.Ptr()
	e := t.Tests.New(ctx, tenant, test)
	if err = t.check(ctx, c, a, e); err == nil {
		e, err = t.Tests.Create(ctx, c.Scope, e)
	}
	reply.Body, reply.Rev = showTest(e), e.Rev
	return reply, err
}

func (t tester) check(ctx context.Context, c account.Caller, a agent.Agent, e suite.Entry) error {
	test := e.Value
	if err := cmp.Or(test.Check(), scope.CheckID("user_id", test.UserID)); err != nil {
		return err
	}
	if len(test.LiveTools) > 0 {
		if !c.Can(account.ToolsWrite) {
			return fault.InvalidScope.Field("live_tools", "saving a test that has any needs a key with the scope tools:write")
		}
		tools, err := t.Engine.ToolsOf(ctx, c.Scope.Narrow(e.Tenant), a, test.LiveTools, httpapi.PublicURL(ctx))
		if err != nil {
			return err
		}
		for _, mounted := range tools {
			if mounted.RequiresApproval && slices.Contains(test.LiveTools, mounted.Name) {
				return fault.ValidationFailed.Field("live_tools", "%s needs approval, so a test can only mock it", mounted.Name)
			}
		}
	}
	return t.Tests.CheckRoom(ctx, c.Scope, a, e)
}

func (t tester) list(ctx context.Context, c account.Caller, in struct {
	agentInput
	resource.Paging
}) (resource.List[Test], error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return resource.List[Test]{}, err
	}
	page, err := t.Tests.List(ctx, c.Scope.Under(a.Tenant), resource.Filter{Paging: in.Paging}, resource.Listing[suite.Saved]{Size: resource.Medium, Group: a.ID})
	return resource.Map(page, showTest), err
}

func (t tester) get(ctx context.Context, c account.Caller, in testInput) (httpapi.Reply[Test], error) {
	_, e, err := t.find(ctx, c, in)
	return httpapi.Tagged(showTest(e), e.Rev), err
}

func (t tester) update(ctx context.Context, c account.Caller, in struct {
	testInput
	IfMatch string `header:"If-Match"`
	Body    shape.Patch[suite.Test]
}) (httpapi.Reply[Test], error) {
	a, e, err := t.find(ctx, c, in.testInput)
	if err == nil {
		e, err = t.Tests.Update(ctx, c.Scope, e.ID, in.IfMatch, func(e *suite.Entry) (_ []store.Op, err error) {
			user := e.Value.UserID
			if e.Value.Test, err = in.Body.Apply(e.Value.Test); err != nil {
				return nil, err
			} else if e.Value.FromRunID != "" && e.Value.UserID != user {
				return nil, fault.ValidationFailed.Field("user_id", "a test that was made from a run stays its user's; save a copy without their details")
			} else if err := resource.CheckTenant(e.Tenant, e.Value.Tenant); err != nil {
				return nil, err
			}
			return nil, t.check(ctx, c, a, *e)
		})
	}
	return httpapi.Tagged(showTest(e), e.Rev), err
}

func (t tester) remove(ctx context.Context, c account.Caller, in struct {
	testInput
	IfMatch string `header:"If-Match"`
}) (httpapi.NoContent, error) {
	_, e, err := t.find(ctx, c, in.testInput)
	if err == nil {
		_, err = t.Tests.Delete(ctx, c.Scope, e.ID, in.IfMatch, nil)
	}
	return httpapi.NoContent{}, err
}

func (t tester) start(ctx context.Context, c account.Caller, in struct {
	agentInput
	Body trial.Order
}) (trial.TestRun, error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return trial.TestRun{}, err
	}
	return t.Start(ctx, c, a, in.Body, httpapi.PublicURL(ctx))
}

func (t tester) listRuns(ctx context.Context, c account.Caller, in struct {
	agentInput
	resource.Paging
}) (resource.List[trial.TestRun], error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return resource.List[trial.TestRun]{}, err
	}
	return t.List(ctx, c.Scope, a, in.Paging, billing(c))
}

func (t tester) getRun(ctx context.Context, c account.Caller, in struct {
	agentInput
	ID string `path:"test_run_id"`
}) (trial.TestRun, error) {
	a, err := t.agent(ctx, c, in.agentInput)
	if err != nil {
		return trial.TestRun{}, err
	}
	return t.Get(ctx, c.Scope, a, in.ID, billing(c))
}
