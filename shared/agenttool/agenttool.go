// Package agenttool owns the tools that belong to one agent: their ten types, the rules
// of each type's config, and their storage. A stored tool never holds a credential,
// only a reference to one. Read [Tool] first.
package agenttool

import (
	"encoding/json"
	"time"

	"bancada/shared/scope"
	"bancada/shared/store"
)

// Type says what a tool does. The names are public and stored.
type Type string

// The types.
const (
	Search            Type = "search"
	MCP               Type = "mcp"
	REST              Type = "api_rest"
	Database          Type = "database"
	ContextAction     Type = "context_action"
	FirstMessage      Type = "first_message"
	ClarificationRule Type = "clarification_rule"
	TransferCall      Type = "transfer_call"
	TransferToAgent   Type = "transfer_to_agent"
	ScheduleEvent     Type = "schedule_event"
)

// Tool is one of an agent's own tools, as stored. It lives in its agent's tenant.
type Tool struct {
	ID          string `json:"id"`
	AgentID     string `json:"agent_id"`
	Type        Type   `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Active      bool   `json:"is_active"`
	// Config has the fields of the type, less its credential.
	Config    json.RawMessage `json:"config,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	UpdatedAt time.Time       `json:"updated_at"`
}

// An agent's tools have a partition to themselves, so a run reads them in one query.
func key(s scope.Scope, tenant scope.TenantID, agentID, id string) store.Key {
	return store.Key{Table: store.Resources, Partition: s.Partition(tenant, "agent-tools", agentID), Sort: id}
}
