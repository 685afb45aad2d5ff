// Package webhook tells an agent's webhook_url what happened: at least once, signed,
// through the egress guard, and always under the same id. Read [Enqueue] first.
package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/ids"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// Kind is the job that delivers one message.
const Kind workflow.Kind = "webhook"

// Text cuts what a model or a user wrote, so that a message fits one item of the store.
func Text(text string) string {
	const room = 256 << 10
	for limit := room; ; limit /= 2 {
		if cut := llm.CutText(text, limit); len(ordered.Encode(cut)) <= room {
			return cut
		}
	}
}

// Type says what happened.
type Type string

// The types.
const (
	HandoffRequested Type = "handoff.requested"
	EventDue         Type = "event.due"
	ApprovalRequired Type = "approval.required"
	RunFinished      Type = "run.finished"
	MessageReceived  Type = "message.received"
	BudgetReached    Type = "budget.reached"
	// MessageUndelivered is for an answer on a channel that failed, or whose fate is unknown.
	MessageUndelivered Type = "message.undelivered"
)

// Message is one thing to tell. What does not apply to its type stays empty.
type Message struct {
	Type Type
	// URL is the agent's webhook_url. With none, there is nobody to tell.
	URL string
	// PublicURL is the API's base, for the signature's issuer.
	PublicURL string
	Account   scope.AccountID
	Tenant    scope.TenantID
	Data      Data
}

// Data is the "data" of a delivery, apart from the tenant.
type Data struct {
	AgentID         string `json:"agent_id"`
	ConversationID  string `json:"conversation_id"`
	RunID           string `json:"run_id"`
	UserID          string `json:"user_id,omitempty"`
	ConversationKey string `json:"conversation_key,omitempty"`
	// Content is a finished run's answer, or what a user said to the person who has the conversation.
	Content *string `json:"content,omitempty"`
	// AssetIDs are the attachments of that message.
	AssetIDs []string `json:"asset_ids,omitempty"`
	// Status is how the run ended.
	Status string `json:"status,omitempty"`
	// Reason is why the agent asks for a person.
	Reason   string    `json:"reason,omitempty"`
	ToolCall *ToolCall `json:"tool_call,omitempty"`
	Event    *Event    `json:"event,omitempty"`
	Budget   *Budget   `json:"budget,omitempty"`
}

// Budget is the share of a monthly budget that has been spent.
type Budget struct {
	LimitOf  string  `json:"limit_of"`
	Percent  int     `json:"percent"`
	LimitUSD float64 `json:"monthly_budget_usd"`
	SpentUSD float64 `json:"spent_usd"`
}

// ToolCall is the call that awaits approval.
type ToolCall struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	// Truncated says that long values were cut. The run has them whole.
	Truncated bool `json:"arguments_truncated,omitempty"`
	// ExpiresAt is when the call is denied, if nobody has decided.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Event is the scheduled event that is due.
type Event struct {
	ID    string    `json:"id"`
	Title string    `json:"title"`
	At    time.Time `json:"at"`
	Notes string    `json:"notes,omitempty"`
}

// Body is what the endpoint receives.
type Body struct {
	ID        string    `json:"id"`
	Type      Type      `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	Data      Subject   `json:"data"`
}

// Subject is [Data] with its tenant, which is null when there is none.
type Subject struct {
	Tenant *string `json:"tenant_external_id"`
	Data
}

// delivery is the stored message.
type delivery struct {
	URL       string `json:"url"`
	PublicURL string `json:"public_url"`
	Delivery
}

// Enqueue starts a delivery, and returns the ops that make it real: put them in the write
// that records what happened, and write at once. If that write never commits, nothing is
// sent, so a caller that loses a race or dies simply enqueues again.
func Enqueue(ctx context.Context, db store.Store, w workflow.Workflow, m Message) ([]store.Op, error) {
	if m.URL == "" {
		return nil, nil
	}
	now := time.Now().UTC()
	body := Body{ID: ids.New("msg"), Type: m.Type, CreatedAt: now.Truncate(time.Millisecond), Data: Subject{m.Tenant.Ptr(), m.Data}}
	d := delivery{URL: m.URL, PublicURL: m.PublicURL, Delivery: Delivery{Message: body, Status: Retrying}}
	job := workflow.Job{Kind: Kind, Account: m.Account, Tenant: m.Tenant, ID: body.ID, At: now, Timer: true}
	// It is listed in a write of its own, since the caller's may hold fifty messages. The first attempt sets the true expiry.
	var listing errgroup.Group
	listing.Go(func() error { return db.Write(ctx, list(job.Scope(), job.ID, now.AddDate(1, 0, 0))...) })
	if err := cmp.Or(w.Start(ctx, job), listing.Wait()); err != nil {
		return nil, fmt.Errorf("start the delivery of %s: %w", m.Type, err)
	}
	return []store.Op{store.Put(key(job.Scope(), job.ID), d)}, nil
}

// key takes a scope that is confined to the message's tenant.
func key(s scope.Scope, id string) store.Key {
	tenant, _ := s.Confined()
	return store.Key{Table: store.Activity, Partition: s.Partition(tenant, "webhook", id), Sort: "delivery"}
}
