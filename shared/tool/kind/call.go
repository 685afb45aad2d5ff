package kind

import (
	"context"
	"net/http"

	"bancada/shared/platform/config"
	"bancada/shared/platform/secret"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
)

// Callable is a pointer to the config of a mounted tool. Runs store it, so it holds no secret,
// and calls share it, so none may change it.
// A kind embeds [Vaulted], and writes Call.
type Callable interface {
	// Secrets returns, by name, what dispatch must read from the vault before a call.
	Secrets() map[string]vault.Ref
	// Check refuses arguments that fit the schema and still cannot be sent. It does no I/O.
	Check(Attempt) error
	// Call gets a context with the tool's deadline, and returns text that dispatch then scrubs
	// and cuts. What the tool or the model got wrong is a result. An error is the platform's fault.
	Call(context.Context, Attempt) (tool.Result, error)
}

// OwnSecret is the name under which a tool's own credential is read. No secret can have this name.
const OwnSecret = "#own"

// Vaulted points to a mounted tool's own credential, if it has one.
type Vaulted struct {
	Ref vault.Ref `json:"credential,omitzero"`
}

// Secrets returns the credential's reference.
func (v Vaulted) Secrets() map[string]vault.Ref {
	if v.Ref.ID == "" {
		return nil
	}
	return map[string]vault.Ref{OwnSecret: v.Ref}
}

// Check accepts whatever fits the schema.
func (Vaulted) Check(Attempt) error { return nil }

// Attempt is one call in progress.
type Attempt struct {
	Tool tool.Tool
	Call tool.Call
	// Args have been checked against the tool's schema.
	Args tool.Arguments
	// Credential is the value that [Vaulted] points to.
	Credential secret.Secret
	// Search is the operator's settings.
	Search config.Search
	Clients
}

// Clients are a call's ways out, which package dispatch hands in. Each records whether the
// call has left, so that a time-out is reported as "not sent" or "may have taken effect".
type Clients interface {
	SendHTTP(context.Context, tool.HTTP) (tool.Result, error)
	QuerySQL(context.Context, Query) (tool.Result, error)
	CallMCP(context.Context, MCPServer) (tool.Result, error)
	RunBuiltin(context.Context, Builtin) (tool.Result, error)
	// Fetch sends a request that has no body, and hands the reply to read. It bypasses the
	// egress guard, so the address must be one that the operator chose.
	Fetch(r *http.Request, read func(status int, body []byte) tool.Result) tool.Result
	// ProviderKey returns the account's key for a service, else the platform's, else an empty one.
	ProviderKey(context.Context, vault.KeyName) (secret.Secret, error)
}
