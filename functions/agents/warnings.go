package agents

import (
	"context"
	"fmt"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
	"bancada/shared/tool/builtin"
)

// warnings lists what is legal in an agent but will not do what its author hopes.
func (a api) warnings(ctx context.Context, c account.Caller, e agent.Agent, documents int) ([]fault.Warning, error) {
	d, reach := e.Value, c.Scope.Under(e.Tenant)
	warnings := settingsWarnings(d.Configuration.Settings)

	tools, err := tool.Kind.In(a.store).Find(ctx, reach, d.Tools...)
	if err != nil {
		return nil, err
	}
	for _, name := range d.Tools {
		if _, found := tools[name]; !found && !builtin.Has(name) && !builtin.IsWhole(name) {
			warnings = append(warnings, fault.Warn("TOOL_NOT_FOUND", "tools: the agent can see no tool named %q, so the model is not offered one", name))
		}
	}
	_, unknown, err := tool.IntegrationsNamed(ctx, a.store, reach, d.Tools)
	if err != nil {
		return nil, err
	}
	for _, name := range unknown {
		warnings = append(warnings, fault.Warn("TOOL_NOT_FOUND", "tools: %q names no integration that the agent can see, so the model is offered none of its tools", name))
	}

	targets, err := a.agents.Find(ctx, reach, d.Handoff.AgentIDs...)
	if err != nil {
		return nil, err
	}
	for i, id := range d.Handoff.AgentIDs {
		if _, found := targets[id]; !found {
			which := fmt.Sprintf("%.60q", id)
			if _, confined := c.Scope.Confined(); confined {
				which = "with this id" // It may be another tenant's.
			}
			warnings = append(warnings, fault.Warn("AGENT_NOT_FOUND", "handoff_config.agent_ids[%d]: the agent can see no agent %s", i, which))
		}
	}
	if d.Handoff.Enabled && d.WebhookURL == "" {
		warnings = append(warnings, fault.Warn("WEBHOOK_MISSING", "handoff_config is enabled, but without a webhook_url nobody is told of a handoff"))
	}
	// An account-wide agent may list documents that only its tenants' runs reach.
	if !d.KnowledgeAccess.None() && documents == 0 && e.Tenant != scope.AccountWide {
		warnings = append(warnings, fault.Warn("KNOWLEDGE_EMPTY", "knowledge_access reaches no ready document yet"))
	}
	return warnings, nil
}

func settingsWarnings(s agent.Settings) []fault.Warning {
	if s.ResponseSchema != nil && s.ResponseFormat != agent.Structured {
		return []fault.Warning{fault.Warn("RESPONSE_SCHEMA_UNUSED", "response_schema has no effect unless response_format is structured")}
	}
	return nil
}
