package agents

import (
	"cmp"
	"context"
	"time"

	"bancada/shared/agent"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/ahead"
	"bancada/shared/base/fault"
	"bancada/shared/base/shape"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/usage"
)

// Agent is an agent as replies show it. It lists its fields one by one, so that the
// model and the bookkeeping stay out by default.
type Agent struct {
	ID              string                `json:"id"`
	Name            string                `json:"name"`
	Description     *string               `json:"description"`
	Status          agent.Status          `json:"status" enum:"active,inactive,testing,archived"`
	Language        *string               `json:"language"`
	Timezone        *string               `json:"timezone"`
	Type            string                `json:"type" enum:"custom"`
	Tenant          *string               `json:"tenant_external_id"`
	ExternalID      *string               `json:"external_id"`
	Configuration   agent.Settings        `json:"configuration"`
	Version         int                   `json:"version" doc:"The published version."`
	Rollout         *Share                `json:"rollout"`
	Tools           []string              `json:"tools" nullable:"false"`
	KnowledgeAccess agent.KnowledgeAccess `json:"knowledge_access"`
	Handoff         agent.Handoff         `json:"handoff_config"`
	WebhookURL      *string               `json:"webhook_url"`
	Month           usage.Month           `json:"current_month_usage"`
	RestoreBefore   *time.Time            `json:"restore_before,omitempty" doc:"Only for an archived agent."`
	CreatedAt       time.Time             `json:"created_at"`
	UpdatedAt       time.Time             `json:"updated_at"`
	Warnings        []fault.Warning       `json:"warnings,omitempty"`
}

type pendingMonths func() (map[string]usage.Month, error)

// months starts reading agents' usage. Its result must be called.
func (a api) months(ctx context.Context, c account.Caller, ids ...string) pendingMonths {
	return ahead.Start(func() (map[string]usage.Month, error) { return usage.Months(ctx, a.store, c.Account.ID, ids...) })
}

// show returns agents as c may see them. months may be nil.
func (a api) show(ctx context.Context, c account.Caller, agents []agent.Agent, months pendingMonths) ([]Agent, error) {
	own, _ := c.Scope.Confined()
	ids, reaches := make([]string, len(agents)), make([]retrieval.Reach, len(agents))
	for i, e := range agents {
		ids[i], reaches[i] = e.ID, retrieval.Reach{Tenant: cmp.Or(e.Tenant, own), Access: e.Value.KnowledgeAccess.Access}
	}
	if months == nil {
		months = a.months(ctx, c, ids...)
	}
	counts, countErr := a.library.Count(ctx, c.Scope, reaches...)
	used, monthsErr := months()
	if err := cmp.Or(countErr, monthsErr); err != nil {
		return nil, err
	}

	shown := make([]Agent, len(agents))
	for i, e := range agents {
		d := e.Value
		v := Agent{
			ID: e.ID, Name: d.Name, Description: shape.OrNull(d.Description), Status: d.Status, Language: shape.OrNull(d.Language), Timezone: shape.OrNull(d.Timezone), Type: "custom",
			Tenant: e.Tenant.Ptr(), ExternalID: shape.OrNull(d.ExternalID), Configuration: d.Configuration.Settings, Version: d.Version, Rollout: shareOf(d.Rollout),
			Tools: append([]string{}, d.Tools...), KnowledgeAccess: agent.KnowledgeAccess{Access: d.KnowledgeAccess.Filled(), Count: &counts[i]},
			Handoff: d.Handoff, WebhookURL: shape.OrNull(d.WebhookURL), Month: used[e.ID], CreatedAt: e.CreatedAt, UpdatedAt: e.UpdatedAt,
		}
		if d.Archive != nil {
			v.RestoreBefore = &d.Archive.RestoreBefore
		}
		shown[i] = v
	}
	return shown, a.hideOtherTenants(ctx, c.Scope, shown)
}

// written is the reply to a write that gave e and err.
func (a api) written(ctx context.Context, c account.Caller, e agent.Agent, err error) (httpapi.Reply[Agent], error) {
	if err != nil {
		return httpapi.Reply[Agent]{}, err
	}
	shown, err := a.show(ctx, c, []agent.Agent{e}, nil)
	if err != nil {
		return httpapi.Reply[Agent]{}, err
	}
	shown[0].Warnings, err = a.warnings(ctx, c, e, *shown[0].KnowledgeAccess.Count)
	return httpapi.Tagged(shown[0], e.Rev), err
}
