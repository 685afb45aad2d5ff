// Package mcp serves an account's tools, or an agent's, to MCP clients over stateless
// Streamable HTTP. A call goes through package dispatch like any other.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"bancada/shared/agent"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/run/toolbox"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/tenant"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
	"bancada/shared/wiring"
	"bancada/shared/wiring/withcalls"
	"bancada/shared/wiring/withtools"
)

// maxBatch bounds the calls that one request starts at once, and that the rate limit counts as one.
const maxBatch = 16

type routes struct {
	box        *toolbox.Toolbox
	tools      *tool.Store
	dispatcher *dispatch.Dispatcher
	agents     agent.Store
	accounts   account.Store
	origins    []string
	handler    http.Handler
}

// Routes registers the family's routes.
func Routes(r *httpapi.Router, p *wiring.Parts) {
	h := routes{withcalls.Toolbox(p), withtools.AccountTools(p), withcalls.Dispatcher(p), p.Agents(), p.Accounts(), p.Config.CORSOrigins, newHandler()}
	op := httpapi.Op{Method: http.MethodPost, Tag: "MCP", Need: account.ToolsCall, Long: true, Admits: true}
	const refused = "A JSON-RPC error, or the usual error body."
	op.Outcomes = []httpapi.Outcome{
		httpapi.JSON(http.StatusOK, "The JSON-RPC response."), httpapi.Empty(http.StatusAccepted, "A notification was taken."),
		httpapi.JSON(http.StatusBadRequest, refused), httpapi.JSON(http.StatusNotFound, refused),
	}

	op.ID, op.Path, op.Summary = "accountMCP", "/v1/mcp", "Serve the account's tools over MCP"
	httpapi.Handle(r, op, h.account)
	op.ID, op.Path, op.Summary = "agentMCP", "/v1/agents/{agent_id}/mcp", "Serve an agent's tools over MCP"
	httpapi.Handle(r, op, h.agent)
}

// Message is a JSON-RPC request. It is here for the OpenAPI document: the SDK reads the body.
type Message struct {
	JSONRPC string          `json:"jsonrpc" enum:"2.0"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params,omitempty"`
}

// As says who calls. It is in the URL because that and a key are all that an MCP client is given.
type As struct {
	Tenant *string `query:"tenant_external_id" doc:"The tenant to call as, when neither the key nor the agent has one."`
	UserID string  `query:"user_id" maxLength:"255" doc:"The user to call as."`
}

type input struct {
	As
	Body    httpapi.Content[Message]
	Request *http.Request
}

type reply = httpapi.Reply[json.RawMessage]

func (h routes) account(ctx context.Context, c account.Caller, in input) (reply, error) {
	_, t, err := h.admit(ctx, c, "", in.As)
	if err != nil {
		return reply{}, err
	}
	return h.serve(ctx, c, in, "", t, func(s scope.Scope, name string) (tools []tool.Tool, err error) {
		if name == "" {
			return h.tools.MountAll(ctx, s)
		}
		tools, _, err = h.tools.Mount(ctx, s, []string{name}) // Its warning would say "unknown tool" again.
		return tools, err
	})
}

func (h routes) agent(ctx context.Context, c account.Caller, in struct {
	AgentID string `path:"agent_id"`
	As
	Body    httpapi.Content[Message]
	Request *http.Request
}) (reply, error) {
	a, t, err := h.admit(ctx, c, in.AgentID, in.As)
	if err != nil {
		return reply{}, err
	}
	return h.serve(ctx, c, input{in.As, in.Body, in.Request}, a.ID, t, func(s scope.Scope, _ string) ([]tool.Tool, error) {
		m, err := h.box.Mount(ctx, s, a, toolbox.Request{NoModel: true, Call: tool.Call{PublicURL: httpapi.PublicURL(ctx), Context: t.Context, Identity: tool.Identity{UserID: in.UserID}}})
		for i, name := range m.Names {
			if t := &m.Tools[i]; t.Name != name {
				t.Label, t.Name = t.Name, name
			}
		}
		for _, w := range m.Warnings { // MCP has no place for them.
			slog.WarnContext(ctx, "tool not offered over MCP", "code", w.Code, "reason", w.Message)
		}
		return m.Tools, err
	})
}

// admit finds the request's agent, if it names one, and its tenant, and holds it to the tenant's limits.
func (h routes) admit(ctx context.Context, c account.Caller, agentID string, as As) (a agent.Agent, t tenant.Tenant, err error) {
	t, err = h.accounts.TenantFor(ctx, c, agentID, as.Tenant, func() (_, id scope.TenantID, err error) {
		if agentID != "" {
			a, err = h.agents.Runnable(ctx, c.Scope, agentID)
		}
		if err == nil {
			id, err = c.Scope.Under(a.Tenant).Place(as.Tenant)
		}
		return a.Tenant, id, err
	})
	if err == nil {
		err = c.Admit(ctx, t, as.UserID, nil)
	}
	return a, t, err
}

// serve answers one request. agentID is empty for the account's own tools.
func (h routes) serve(ctx context.Context, c account.Caller, in input, agentID string, t tenant.Tenant, mount func(scope.Scope, string) ([]tool.Tool, error)) (reply, error) {
	if err := cmp.Or(h.checkOrigin(ctx, in.Request.Header.Get("Origin")), scope.CheckID("user_id", in.UserID)); err != nil {
		return reply{}, err
	}
	if depth := shape.Depth(in.Body.Data); depth > shape.MaxDepth {
		return reply{}, fault.ValidationFailed.New("the body nests %d levels deep, over the limit of %d", depth, shape.MaxDepth)
	}
	var batch []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(in.Body.Data), []byte("[")) && json.Unmarshal(in.Body.Data, &batch) == nil && len(batch) > maxBatch {
		return reply{}, fault.ValidationFailed.New("the batch has %d messages, over the limit of %d", len(batch), maxBatch)
	}
	o := &offer{
		ctx: ctx, dispatcher: h.dispatcher,
		mount: func(name string) ([]tool.Tool, error) { return mount(c.Scope.Narrow(t.ID), name) },
		as: tool.Call{
			Identity:  tool.Identity{Account: c.Account.ID, Tenant: t.ID, AgentID: agentID, UserID: in.UserID},
			PublicURL: httpapi.PublicURL(ctx), Context: t.Context,
		},
	}
	if plain, ok := asPlainCall(in.Request.Header, in.Body.Data); ok {
		return plain.answer(o)
	}
	return exchange(h.handler, o, in.Request, in.Body.Data)
}

// checkOrigin is MCP's rule against DNS rebinding: a page may call only from a known origin.
func (h routes) checkOrigin(ctx context.Context, origin string) error {
	if origin == "" || origin == httpapi.PublicURL(ctx) || slices.Contains(h.origins, origin) || slices.Contains(h.origins, "*") {
		return nil
	}
	if u, err := url.Parse(origin); err == nil {
		if ip, _ := netip.ParseAddr(u.Hostname()); ip.IsLoopback() || u.Hostname() == "localhost" {
			return nil
		}
	}
	return fault.PermissionDenied.New("a page at %.200q may not call MCP; the operator lists origins in BANCADA_CORS_ORIGINS", origin)
}
