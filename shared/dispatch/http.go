package dispatch

import (
	"context"
	"encoding/json"
	"errors"

	"bancada/shared/scope"
	"bancada/shared/tool"
	"bancada/shared/vault"
)

// HTTP is the configuration of a tool of [KindHTTP].
type HTTP struct {
	// Request has an absolute URL.
	Request tool.Request `json:"request"`
	// Tenant owns the tool: the names in Request are its secrets, or account-wide ones.
	Tenant scope.TenantID `json:"tenant,omitempty"`
	// Secrets points some of those names elsewhere, such as at an unnamed value.
	Secrets map[string]vault.Ref `json:"secrets,omitempty"`
	// Spread names an object argument whose members, in place of the declared arguments,
	// go to the query or form the body.
	Spread string `json:"spread,omitempty"`
}

// Config returns h as a [Tool]'s Config.
func (h HTTP) Config() json.RawMessage { return encodeConfig(h) }

func callHTTP(context.Context, *attempt) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
