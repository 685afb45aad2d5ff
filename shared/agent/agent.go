// Package agent owns agents: their profile, their configuration with its draft and
// versions, and their life from creation to purge. Read [Definition], then [Store].
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// Agent is a stored agent.
type Agent = resource.Entry[Definition]

// Definition is all that is stored of an agent. It holds the model, so never send it as a reply.
type Definition struct {
	Profile
	// Configuration is the published one, which runs use. Version numbers it, from 1.
	Configuration Configuration  `json:"configuration"`
	Version       int            `json:"version"`
	Draft         *Configuration `json:"draft,omitempty"`
	Rollout       *Rollout       `json:"rollout,omitempty"`
	// LastUnpublished is the number of the latest version that was made for a rollout.
	LastUnpublished int `json:"last_unpublished,omitempty"`
	// SkillIDs are the plugged skills. Some may have been deleted since.
	SkillIDs []string `json:"skill_ids,omitempty"`
	Archive  *Archive `json:"archive,omitempty"`
}

// Edited returns the configuration as its editor sees it: the draft, if there is one.
func (d Definition) Edited() Configuration {
	if d.Draft != nil {
		return *d.Draft
	}
	return d.Configuration
}

// Status says whether an agent runs.
type Status string

// The statuses.
const (
	Active   Status = "active"
	Inactive Status = "inactive"
	Testing  Status = "testing"
	Archived Status = "archived"
)

// Runs reports whether an agent with this status answers queries.
func (s Status) Runs() bool { return s == Active || s == Testing }

// CheckRuns fails with AgentNotActive unless an agent with this status answers queries.
func (s Status) CheckRuns() error {
	if !s.Runs() {
		return fault.AgentNotActive.New("the agent is %s; only active and testing agents run", s)
	}
	return nil
}

// Profile is what PATCH /v1/agents/{id} edits.
type Profile struct {
	Name            string          `json:"name" minLength:"1" maxLength:"100"`
	Description     string          `json:"description,omitempty" maxLength:"500"`
	Status          Status          `json:"status" enum:"active,inactive,testing,archived" default:"active"`
	Language        string          `json:"language,omitempty" doc:"BCP 47. The language of answers; the account's when left out."`
	Timezone        string          `json:"timezone,omitempty" maxLength:"64" doc:"IANA. The zone in which the model is told the time, unless a query names another. UTC when left out."`
	ExternalID      string          `json:"external_id,omitempty" maxLength:"255" doc:"Your own id, unique in the account."`
	Tools           []string        `json:"tools,omitempty" maxItems:"1000" doc:"Names of built-in and account tools."`
	KnowledgeAccess KnowledgeAccess `json:"knowledge_access" required:"false"`
	Handoff         Handoff         `json:"handoff_config" required:"false"`
	WebhookURL      string          `json:"webhook_url,omitempty" maxLength:"2048" doc:"Needs tools:write."`
}

// KnowledgeAccess is the documents that an agent may read.
type KnowledgeAccess struct {
	retrieval.Access
	// Count is set only in replies, where it is counted afresh.
	Count *int `json:"document_count_cache,omitempty" readOnly:"true"`
}

// Handoff says to whom an agent may pass a conversation.
type Handoff struct {
	Enabled            bool     `json:"enabled" required:"false" doc:"Offers the transfer to a person."`
	AgentIDs           []string `json:"agent_ids,omitempty" maxItems:"100" doc:"The agents that it may transfer to."`
	ReturnAfterMinutes int      `json:"return_after_minutes,omitempty" minimum:"0" maximum:"43200" doc:"Gives a conversation that no attendant has answered for so long back to the agent."`
}

// Configuration is how an agent generates.
type Configuration struct {
	Settings
	Model          string   `json:"model,omitempty" maxLength:"200" doc:"Required, here or at the top of the request. Only an export returns it."`
	FallbackModels []string `json:"fallback_models,omitempty" maxItems:"10"`
}

// Continue is the on_wait with which a conversation goes on while a call waits.
const Continue = "continue"

// The response formats.
const (
	Conversational = "conversational"
	Structured     = "structured"
)

// Settings is the part of a configuration that replies show.
type Settings struct {
	SystemPrompt       string          `json:"system_prompt,omitempty" required:"true" minLength:"1" maxLength:"10000" doc:"Left out of lists."`
	Temperature        float64         `json:"temperature" minimum:"0" maximum:"2" default:"0.7"`
	MaxTokens          int             `json:"max_tokens" minimum:"100" maximum:"4000" default:"1500"`
	ResponseFormat     string          `json:"response_format" enum:"conversational,structured" default:"conversational"`
	TopP               float64         `json:"top_p" minimum:"0" maximum:"1" default:"1"`
	FrequencyPenalty   float64         `json:"frequency_penalty" minimum:"-2" maximum:"2" default:"0"`
	PresencePenalty    float64         `json:"presence_penalty" minimum:"-2" maximum:"2" default:"0"`
	StreamingEnabled   bool            `json:"streaming_enabled" default:"true"`
	MaxRetrievedChunks int             `json:"max_retrieved_chunks" minimum:"5" maximum:"20" default:"10"`
	ShowCitations      bool            `json:"show_citations" default:"false"`
	MaxSteps           int             `json:"max_steps" minimum:"1" maximum:"100" default:"20"`
	ReasoningEffort    string          `json:"reasoning_effort,omitempty" doc:"One of the model's thinking_efforts."`
	ResponseSchema     json.RawMessage `json:"response_schema,omitempty" doc:"A JSON Schema that a structured answer must match."`
	ReplyDelayMS       int             `json:"reply_delay_ms,omitempty" minimum:"0" maximum:"30000" doc:"How long a person must be quiet before their queued messages are answered."`
	IdleHours          float64         `json:"idle_hours,omitempty" minimum:"0" maximum:"87600" doc:"The silence after which a conversation_key begins a new conversation. No limit when left out."`
	OnWait             string          `json:"on_wait,omitempty" enum:"block,continue" doc:"With continue, a call that awaits approval or a callback does not hold the conversation. Unset, it is continue on a channel and block elsewhere."`
	Memory             bool            `json:"memory,omitempty" doc:"Lets the model keep notes about each user_id."`
}

// Archive records an archiving.
type Archive struct {
	RestoreBefore time.Time `json:"restore_before"`
	// Status is the one that restoring brings back.
	Status Status `json:"status"`
}

var kind = resource.Kind[Definition]{
	Name: "agent", Prefix: "agt", NotFound: fault.AgentNotFound,
	Claims: func(d Definition) []string {
		if d.ExternalID == "" {
			return nil
		}
		return []string{d.ExternalID}
	},
	Conflict: func(d Definition) *fault.Error {
		return fault.AgentExternalIDConflict.Field("external_id", "an agent with %q already exists, perhaps archived; PATCH /v1/agents/{id} to update it", d.ExternalID)
	},
}

// Store reads agents, with the methods of a resource.Collection. Change them through an [Editor].
type Store struct {
	resource.Collection[Definition]
}

// NewStore returns the agents in s.
func NewStore(s store.Store) Store { return Store{kind.In(s)} }

// Runnable returns an agent that answers queries, or AgentNotFound or AgentNotActive.
func (s Store) Runnable(ctx context.Context, sc scope.Scope, id string) (Agent, error) {
	a, err := s.ReadOnly().Get(ctx, sc, id)
	return a, cmp.Or(err, a.Value.Status.CheckRuns())
}

// WebhookURL returns an agent's webhook_url, or "" if it has none or has been purged.
func (s Store) WebhookURL(ctx context.Context, sc scope.Scope, id string) (string, error) {
	a, err := s.Get(ctx, sc, id)
	if errors.Is(err, fault.AgentNotFound) {
		return "", nil
	}
	return a.Value.WebhookURL, err
}

// Page lists the agents that match, newest first. With an external id it looks that one up instead of walking.
func (s Store) Page(ctx context.Context, sc scope.Scope, f resource.Filter, externalID string, match func(Agent) bool) (resource.List[Agent], error) {
	if externalID == "" {
		return s.List(ctx, sc, f, resource.Listing[Definition]{Descending: true, Match: match})
	}
	var page resource.List[Agent]
	only, err := scope.ParseTenant(f.Tenant)
	if err != nil {
		return page, err
	}
	a, err := s.Claimed(ctx, sc, externalID)
	if err == nil && match(a) && (f.Tenant == nil || a.Tenant == only) {
		page.Data = append(page.Data, a)
	} else if !errors.Is(err, fault.AgentNotFound) {
		return page, err
	}
	return page, nil
}
