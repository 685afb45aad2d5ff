package tools

import (
	"cmp"
	"context"
	"encoding/json"

	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/runcontext"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
)

// Draft is a tool that is not saved, with the call to try it on.
type Draft struct {
	tool.Definition
	Name     string            `json:"name,omitempty" doc:"A draft needs none."`
	Args     json.RawMessage   `json:"args,omitempty" doc:"The arguments, as a model would write them."`
	AsTenant *string           `json:"as_tenant,omitempty" doc:"The tenant to call an account-wide draft as. tenant_external_id makes the draft that tenant's own."`
	UserID   string            `json:"user_id,omitempty" maxLength:"255" doc:"The user to call as."`
	Context  runcontext.Values `json:"context,omitempty" doc:"The values of ${context:name}, as in a query."`
}

// DraftReport is a test's report, with the warnings that saving the tool would give.
type DraftReport struct {
	dispatch.Report
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

func (a api) test(ctx context.Context, c account.Caller, in struct {
	ToolPath
	Body dispatch.Trial
}) (dispatch.Report, error) {
	e, err := a.tools.Get(ctx, c.Scope, in.ID)
	if err != nil {
		return dispatch.Report{}, err
	}
	return a.try(ctx, c.Scope, e, in.Body)
}

func (a api) testDraft(ctx context.Context, c account.Caller, in struct{ Body httpapi.Content[Draft] }) (DraftReport, error) {
	// A draft is often a saved tool, read and then edited, so its read-only fields are ignored.
	draft, err := shape.DecodeEcho[Draft, tool.View](in.Body.Data)
	if err != nil {
		return DraftReport{}, err
	}
	draft.Definition.Name = cmp.Or(draft.Name, "http_draft")
	e, warnings, err := a.tools.Draft(ctx, c.Scope, draft.Definition)
	if err != nil {
		return DraftReport{}, err
	}
	report, err := a.try(ctx, c.Scope, e, dispatch.Trial{Args: draft.Args, TenantExternalID: draft.AsTenant, UserID: draft.UserID, Context: draft.Context})
	return DraftReport{report, warnings}, err
}

// try calls a tool as its own tenant, or else as the one that the trial names.
func (a api) try(ctx context.Context, s scope.Scope, e tool.Entry, trial dispatch.Trial) (dispatch.Report, error) {
	tenant, err := s.Under(e.Tenant).Place(trial.TenantExternalID)
	if err != nil {
		return dispatch.Report{}, err
	}
	mounted, err := a.tools.MountOne(ctx, s.Narrow(tenant), e)
	if err != nil {
		return dispatch.Report{}, err
	}
	return a.dispatcher.Test(ctx, mounted, tool.Call{
		Arguments: trial.Args, Context: trial.Context, PublicURL: httpapi.PublicURL(ctx),
		Identity: tool.Identity{Account: s.AccountID(), Tenant: tenant, UserID: trial.UserID},
	})
}
