package activity

import (
	"context"
	"net/http"

	"bancada/shared/agent"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/platform/resource"
	"bancada/shared/run/memory"
	"bancada/shared/tenancy/account"
)

type memories struct {
	notes  memory.Store
	agents agent.Store
}

func (m memories) routes(r *httpapi.Router) {
	op := func(id, method, path, summary string) httpapi.Op {
		return httpapi.Op{ID: id, Method: method, Path: "/v1/users/{user_id}/memories" + path, Summary: summary, Tag: "Memory", Need: account.AgentsQuery}
	}
	httpapi.Handle(r, op("listMemories", http.MethodGet, "", "List the notes about a user").Pages(resource.Medium), m.list)
	httpapi.Handle(r, op("createMemory", http.MethodPost, "", "Give an agent a note about a user").Creates(), m.create)
	httpapi.Handle(r, op("deleteMemory", http.MethodDelete, "/{memory_id}", "Delete a note"), m.delete)
}

type aboutUser struct {
	UserID string  `path:"user_id" maxLength:"255"`
	Tenant *string `query:"tenant_external_id" doc:"The user's tenant, when neither the key nor the agent has one."`
}

// user finds the tenant as a run does: the agent's, else the key's, else the request's. a may be the zero Agent.
func (in aboutUser) user(c account.Caller, a agent.Agent) (memory.User, error) {
	reach := c.Scope.Under(a.Tenant)
	tenant, err := reach.Place(in.Tenant)
	return memory.User{Scope: reach.Narrow(tenant), ID: in.UserID}, err
}

func (m memories) list(ctx context.Context, c account.Caller, in struct {
	aboutUser
	resource.Paging
	AgentID string `query:"agent_id" doc:"Only this agent's."`
}) (page resource.List[memory.Note], err error) {
	var a agent.Agent
	if in.AgentID != "" {
		if a, err = m.agents.Get(ctx, c.Scope, in.AgentID); err != nil {
			return page, err
		}
	}
	u, err := in.user(c, a)
	if err != nil {
		return page, err
	}
	return m.notes.List(ctx, u, a.ID, in.Paging)
}

// NewMemory is a note that a request writes.
type NewMemory struct {
	AgentID string `json:"agent_id" minLength:"1" maxLength:"100"`
	Text    string `json:"text" minLength:"1" maxLength:"500"`
}

// SavedMemory is a note that was just written.
type SavedMemory struct {
	memory.Note
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

func (m memories) create(ctx context.Context, c account.Caller, in struct {
	aboutUser
	Body NewMemory
}) (saved SavedMemory, err error) {
	a, err := m.agents.Get(ctx, c.Scope, in.Body.AgentID)
	if err != nil {
		return saved, err
	}
	u, err := in.user(c, a)
	if err != nil {
		return saved, err
	}
	if !a.Value.Configuration.Memory {
		saved.Warnings = []fault.Warning{fault.Warn("MEMORY_OFF", "the agent is not shown its notes until its configuration.memory is true")}
	}
	saved.Note, err = m.notes.Add(ctx, u, memory.Note{ID: ids.For(ctx, memory.Prefix), AgentID: a.ID, Text: in.Body.Text, Author: memory.ByAPI})
	return saved, err
}

func (m memories) delete(ctx context.Context, c account.Caller, in struct {
	aboutUser
	ID string `path:"memory_id"`
}) (none httpapi.NoContent, err error) {
	u, err := in.user(c, agent.Agent{})
	if err != nil {
		return none, err
	}
	n, err := m.notes.Find(ctx, u, in.ID)
	if err != nil {
		return none, err
	}
	return none, m.notes.Remove(ctx, u, n.AgentID, n.ID)
}
