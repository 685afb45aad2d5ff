package kind

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
)

var mcpKind = Kind{
	Name: "mcp", Label: "MCP server", About: "Mounts the tools of a server.", Lists: true,
	config:   func() Config { return new(mcpConfig) },
	callable: func() Callable { return new(MCPServer) },
	Form: []Field{
		{Name: "server_url", Label: "Server URL", Control: "text", Required: true, Mono: true},
		{Name: "server_name", Label: "Server name", Control: "text", Beside: true},
		{Name: "auth_token", Label: "Bearer token", Control: "password", Hint: vaultedHint},
		{Name: "headers", Label: "Headers", Control: "headers"},
		{Name: "auth", Label: "Other authentication", Control: "json", Rows: 2, Placeholder: `{"type": "api_key", "header": "X-API-Key", "secret": "CRM_KEY"}`, Hint: "In place of a bearer token. It names a secret of the vault."},
		{Name: "allowed_tools", Label: "Only these tools", Control: "json", Rows: 2, Placeholder: `["search", "create_ticket"]`, Hint: "Empty mounts them all."},
	},
}

type mcpConfig struct {
	defaults
	ServerURL  string            `json:"server_url" minLength:"1" maxLength:"8192"`
	ServerName string            `json:"server_name,omitempty" maxLength:"255"`
	AuthToken  string            `json:"auth_token,omitempty"`
	Headers    map[string]string `json:"headers,omitzero"`
	Auth       *tool.Auth        `json:"auth,omitempty"`
	// AllowedTools is nil for every tool. An empty list allows none.
	AllowedTools []string `json:"allowed_tools,omitzero" maxItems:"1000"`
}

func (c *mcpConfig) check(guard *egress.Guard) error {
	if err := guard.CheckURL(c.ServerURL); err != nil {
		return fault.ToolURLInvalid.Field("server_url", "%v", err)
	}
	if strings.Contains(c.ServerURL, "{{") || strings.Contains(c.ServerURL, "${") {
		return fault.ToolURLInvalid.Field("server_url", "is not a template; a credential goes in auth_token, auth or headers")
	}
	if c.Auth != nil && c.AuthToken != "" {
		return fault.ValidationFailed.Field("auth", "cannot be combined with auth_token")
	}
	if c.Auth != nil && !vault.ValidName(c.Auth.Secret) {
		return fault.SecretMissing.Field("auth.secret", "must be just the name of a secret, such as CRM_KEY")
	}
	for name, value := range c.Headers {
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "mcp-") || lower == "accept" || lower == "content-type" {
			return fault.ValidationFailed.Field("headers."+name, "belongs to the protocol, and cannot be set")
		} else if strings.Contains(value, "{{") {
			return fault.ValidationFailed.Field("headers."+name, "is sent with every tool of the server, so it cannot name an {{argument}}")
		}
	}
	return cmp.Or(renamed(c.request().Check(guard), "url", "server_url"), checkToken("auth_token", c.AuthToken))
}

// request has what is added to each of the protocol's requests.
func (c *mcpConfig) request() tool.Request {
	return tool.Request{Method: http.MethodGet, URL: c.ServerURL, Headers: c.Headers, Auth: c.Auth}
}

func (c *mcpConfig) Warnings(Own) []fault.Warning { return c.request().Warnings(nil) }

func (c *mcpConfig) Credential() Credential {
	return Credential{"auth_token", &c.AuthToken, origin(c.ServerURL)}
}

// Mount returns the tool that lists the server's tools.
func (c *mcpConfig) Mount(o Own) Offer {
	return Offer{Tool: tool.Tool{Kind: "mcp", Config: ordered.Encode(MCPServer{*c, Vaulted{o.Credential}, o.Tenant, o.Revision, ""})}}
}

// MCPServer is the config of a mounted MCP server, or of one of its tools.
type MCPServer struct {
	mcpConfig
	Vaulted
	// Tenant owns the tool, as in [tool.HTTP].
	Tenant scope.TenantID `json:"tenant,omitempty"`
	// Revision changes whenever the agent's tool does, which ends its sessions and its cached list.
	Revision string `json:"revision"`
	// Tool is the server's name for what to call. Without it, a call lists the server's tools.
	Tool string `json:"tool,omitempty"`
}

// Outgoing returns the server's address, headers and auth as an HTTP tool would have them.
func (s MCPServer) Outgoing() tool.HTTP {
	h := tool.HTTP{Request: s.request(), Tenant: s.Tenant, Secrets: s.Vaulted.Secrets()}
	if h.Secrets != nil {
		h.Request.Auth = &tool.Auth{Type: tool.Bearer, Secret: OwnSecret}
	}
	return h
}

// Secrets returns those of the headers and the auth.
func (s MCPServer) Secrets() map[string]vault.Ref { return s.Outgoing().Refs() }

// Call calls the tool, or lists the server's.
func (s MCPServer) Call(ctx context.Context, a Attempt) (tool.Result, error) {
	return a.CallMCP(ctx, s)
}
