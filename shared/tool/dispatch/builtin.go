package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/tool"
	"bancada/shared/tool/kind"
)

// Builtin is a tool that Bancada itself carries out. Its package hands it to [New].
type Builtin struct {
	Name        string
	Label       string
	Description string
	Schema      json.RawMessage
	// Zero in Timeout and MaxChars means the default.
	Timeout    time.Duration
	MaxChars   int
	Idempotent bool
	// Run gets arguments that match Schema, and the config that the tool was
	// mounted with. The model reads the text, or the code and message of a *fault.Error.
	// Any other error, and an internal or transient one, is a fault of the platform.
	Run func(ctx context.Context, call tool.Call, args tool.Arguments, config json.RawMessage) (string, error)
}

// Mount returns the built-in as a mounted tool, which may then be renamed. The config,
// which may be nil, is frozen with it and handed to Run.
func (b Builtin) Mount(config json.RawMessage) tool.Tool {
	return tool.Tool{
		Name: b.Name, Label: b.Label, Description: b.Description, Schema: b.Schema,
		Kind: tool.KindBuiltin, Config: ordered.Encode(kind.Builtin{Name: b.Name, Config: config}),
		TimeoutMS: b.Timeout.Milliseconds(), MaxChars: b.MaxChars, Idempotent: b.Idempotent,
	}
}

// RunBuiltin implements kind.Clients.
func (a *attempt) RunBuiltin(ctx context.Context, config kind.Builtin) (tool.Result, error) {
	i := slices.IndexFunc(a.d.builtins, func(b Builtin) bool { return b.Name == config.Name })
	if i < 0 {
		return tool.Result{}, fmt.Errorf("the built-in %q is not wired in", config.Name)
	}
	text, err := a.d.builtins[i].Run(ctx, a.Call, a.Args, config.Config)
	if err == nil {
		return tool.Success(text), nil
	}
	if ctx.Err() != nil {
		a.sent.Store(true) // It was stopped part of the way through.
		return tool.Result{}, err
	}
	if e, ok := fault.AsRefusal(err); ok {
		return tool.Failure(tool.Code(e.Code.Name), "%s: %s", e.Code.Name, e.Message), nil
	}
	return tool.Result{}, err
}
