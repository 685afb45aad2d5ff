package accounts

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/runcontext"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
)

func (a api) tokenRoutes(r *httpapi.Router) {
	httpapi.Handle(r, httpapi.Op{
		ID: "createUserToken", Method: http.MethodPost, Path: "/v1/user-tokens", Need: account.AgentsQuery, Once: httpapi.Never,
		Tag: "Keys", Summary: "Create a credential that is safe in a browser, for one user and one agent",
	}.Creates(), a.createToken)
}

// UserTokenRequest asks for a user token.
type UserTokenRequest struct {
	AgentID   string            `json:"agent_id" minLength:"1" maxLength:"100"`
	UserID    string            `json:"user_id" minLength:"1" maxLength:"255"`
	Tenant    *string           `json:"tenant_external_id,omitempty"`
	Context   runcontext.Values `json:"context,omitempty" doc:"The context of every query that the token makes. Its holder can neither read nor change it."`
	ExpiresIn int               `json:"expires_in,omitempty" minimum:"1" maximum:"86400" default:"900" doc:"Seconds."`
	Origins   []string          `json:"allowed_origins,omitempty" minItems:"1" maxItems:"20" doc:"The pages that may use it, such as https://app.example.com. Left out, any may."`
}

// UserToken is the one reply that shows a user token.
type UserToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (req UserTokenRequest) token() (account.Token, error) {
	t := account.Token{
		AgentID: req.AgentID, UserID: req.UserID, Context: req.Context,
		ExpiresAt: resource.Now().Add(time.Duration(req.ExpiresIn) * time.Second),
	}
	for i, text := range req.Origins {
		origin, ok := account.ParseOrigin(text)
		if !ok || len(origin) > 255 {
			return t, fault.ValidationFailed.Field(fmt.Sprintf("allowed_origins[%d]", i), "must be a scheme and a host in ASCII, such as https://app.example.com, with no path or *")
		}
		t.Origins = append(t.Origins, origin)
	}
	return t, cmp.Or(scope.CheckID("user_id", req.UserID), req.Context.Check())
}

func (a api) createToken(ctx context.Context, c account.Caller, in struct{ Body UserTokenRequest }) (UserToken, error) {
	token, err := in.Body.token()
	if err != nil {
		return UserToken{}, err
	}
	t, err := a.accounts.TenantFor(ctx, c, token.AgentID, in.Body.Tenant, func() (_, id scope.TenantID, _ error) {
		agent, err := a.agents.Runnable(ctx, c.Scope, token.AgentID)
		if err == nil {
			id, err = c.Scope.Under(agent.Tenant).Place(in.Body.Tenant)
		}
		return agent.Tenant, id, err
	})
	if err := cmp.Or(err, t.CheckActive(), t.CheckContext(token.Context)); err != nil {
		return UserToken{}, err
	}
	value, expires, err := a.accounts.IssueToken(ctx, c, t.ID, token)
	return UserToken{value.Reveal(), expires}, err
}
