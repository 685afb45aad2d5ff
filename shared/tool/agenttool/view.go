package agenttool

import (
	"encoding/json"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/tool/kind"
)

// View is a tool as replies show it. It can be sent back as an update.
type View struct {
	ID                string          `json:"id"`
	AgentID           string          `json:"agent_id"`
	Type              kind.Name       `json:"type"`
	Name              string          `json:"name"`
	Description       *string         `json:"description"`
	IsActive          bool            `json:"is_active"`
	Config            json.RawMessage `json:"config" doc:"Its credential is asterisks, as many as the value has characters."`
	TimeoutMS         int64           `json:"timeout_ms"`
	Idempotent        bool            `json:"idempotent"`
	RequiresApproval  bool            `json:"requires_approval"`
	ApprovalTimeoutMS int64           `json:"approval_timeout_ms,omitempty"`
	MaxResponseChars  int             `json:"max_response_chars,omitempty"`
	ResponseSelect    string          `json:"response_select,omitempty"`
	CreatedAt         time.Time       `json:"created_at"`
	UpdatedAt         time.Time       `json:"updated_at"`
	Warnings          []fault.Warning `json:"warnings,omitempty"`
}

// View returns the tool as s may see it. A tenant's key uses an account-wide agent's
// tools, but is not shown where they go.
func (t Stored) View(s scope.Scope, o Owner, warnings ...fault.Warning) View {
	v := View{
		ID: t.ID, AgentID: t.AgentID, Type: t.Type, Name: t.Name, Description: shape.OrNull(t.Description), IsActive: t.IsActive, Config: json.RawMessage("{}"),
		TimeoutMS: t.TimeoutMS, Idempotent: t.Repeatable(), RequiresApproval: t.RequiresApproval,
		ApprovalTimeoutMS: t.ApprovalTimeoutMS, MaxResponseChars: t.MaxResponseChars, ResponseSelect: t.ResponseSelect,
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Warnings: warnings,
	}
	if s.Owns(o.Tenant) || kind.Of(t.ConfigType).Automatic {
		v.Config = t.masked()
	}
	return v
}

func (t Stored) masked() json.RawMessage {
	c := kind.Of(t.ConfigType).Decode(t.Config)
	if value := c.Credential().Value; value != nil {
		*value = strings.Repeat("*", t.Credential.Length)
	}
	return ordered.Encode(c)
}

func isMask(value string) bool { return value != "" && strings.Trim(value, "*") == "" }
