package agenttools

import (
	"context"
	"slices"

	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
	"bancada/shared/tool/kind"
)

// Trial is the body of the test route.
type Trial struct {
	dispatch.Trial
	Tool string `json:"tool,omitempty" doc:"For an MCP server: which of its tools to call. Without it, the test lists them."`
}

// test calls an inactive tool too, and asks for no approval: whoever may test may also change both.
func (h routes) test(ctx context.Context, c account.Caller, in struct {
	OneTool
	Body Trial
}) (dispatch.Report, error) {
	o, t, err := h.find(ctx, c, in.OneTool)
	if err == nil {
		err = o.Check(c.Scope)
	}
	if err != nil {
		return dispatch.Report{}, err
	}
	tenant, err := c.Scope.Under(o.Tenant).Place(in.Body.TenantExternalID)
	if err != nil {
		return dispatch.Report{}, err
	}
	offer, unconfigured := t.Mount(o, kind.Own{})
	if kind.Of(t.Type).Automatic {
		return dispatch.Report{}, fault.ValidationFailed.New("a %s tool acts only within a run; query the agent to try it", t.Type)
	} else if unconfigured != nil {
		return dispatch.Report{}, fault.ValidationFailed.Field("config", "was written for the type %s; send one for %s", t.ConfigType, t.Type)
	}
	mounted := offer.Tool
	call := tool.Call{
		Arguments: in.Body.Args, Context: in.Body.Context, PublicURL: httpapi.PublicURL(ctx),
		Identity: tool.Identity{Account: c.Account.ID, Tenant: tenant, AgentID: o.AgentID, UserID: in.Body.UserID},
	}
	if in.Body.Tool == "" {
		return h.dispatcher.Test(ctx, mounted, call)
	}
	if !kind.Of(t.Type).Lists {
		return dispatch.Report{}, fault.ValidationFailed.Field("tool", "is only for a tool of the type mcp")
	}
	offered, _, err := h.dispatcher.Discover(ctx, mounted, tool.Call{
		PublicURL: call.PublicURL, Identity: tool.Identity{Account: call.Account, Tenant: tenant, AgentID: o.AgentID},
	})
	if err != nil {
		return dispatch.Report{}, err
	}
	if i := slices.IndexFunc(offered, func(m tool.Tool) bool { return m.Name == in.Body.Tool }); i >= 0 {
		return h.dispatcher.Test(ctx, offered[i], call)
	}
	// The list, or the reason that there is none, is the best account of what went wrong.
	report, err := h.dispatcher.Test(ctx, mounted, call)
	if report.OK {
		report.OK, report.Error = false, &dispatch.Failure{Code: tool.ArgumentsInvalid, Message: "the server offers no such tool; the response lists its tools"}
	}
	return report, err
}
