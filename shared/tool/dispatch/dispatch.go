// Package dispatch executes one tool call, for runs, tests, MCP and the worker alike.
// Whatever the kind, the arguments are checked first, the deadline holds, and what comes
// back is scrubbed of the call's secrets and then cut. Read [Dispatcher.Do] first.
//
// It also holds the clients that kinds reach the outside with: HTTP, SQL and MCP.
package dispatch

import (
	"cmp"
	"context"
	"sync"

	"bancada/shared/base/cache"
	"bancada/shared/platform/config"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/telemetry"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch/database"
	"bancada/shared/tool/dispatch/mcpclient"
	"bancada/shared/tool/kind"
	"bancada/shared/tool/signature"
)

// Dispatcher executes calls. It is safe for concurrent use, and holds caches and
// connection pools: keep one.
type Dispatcher struct {
	config   config.Config
	guard    *egress.Guard
	vault    *vault.Vault
	signer   *signature.Signer
	builtins []Builtin
	schemas  *cache.Cache[string, *tool.Schema]
	configs  *cache.Cache[mountedConfig, opened]
	// tokenSlots keeps two calls from each making a slot for the same token.
	tokenSlots sync.Mutex
	tokens     *cache.Cache[grant, *tokenSlot]

	databases  *database.Client
	mcpServers *mcpclient.Client
	listings   *cache.Cache[string, listing]
}

// New does no I/O.
func New(settings config.Config, guard *egress.Guard, secrets *vault.Vault, signer *signature.Signer, builtins ...Builtin) *Dispatcher {
	return &Dispatcher{
		config: settings, guard: guard, vault: secrets, signer: signer, builtins: builtins,
		schemas: cache.New[string, *tool.Schema](32 << 20), tokens: cache.New[grant, *tokenSlot](32 << 20), listings: cache.New[string, listing](16 << 20),
		configs: cache.New[mountedConfig, opened](8 << 20), databases: database.New(guard.DialContext), mcpServers: mcpclient.New(guard.Once().Transport),
	}
}

// Check returns the arguments that [Dispatcher.Do] would use, or the reason that it would refuse
// them. It sends nothing, so nobody is asked to approve a call that cannot be made.
func (d *Dispatcher) Check(t tool.Tool, c tool.Call) (tool.Arguments, error) {
	args, err := d.parse(t, c)
	// A config that cannot be read is not the model's mistake: Do reports it.
	if a, unreadable := d.begin(t, c); err == nil && unreadable == nil {
		a.Args = args
		err = a.callable.Check(a.Attempt)
	}
	return args, err
}

// Do makes the call. A call that fails is a result for the model to read. An error is a
// fault of the platform; unless the tool is a built-in, the call then had no effect.
func (d *Dispatcher) Do(ctx context.Context, t tool.Tool, c tool.Call) (tool.Result, error) {
	return d.DoIf(ctx, t, c, nil)
}

// DoIf is [Dispatcher.Do] for a tool that was mounted some time ago. allowed runs beside the
// read of the call's secrets, and again after any wait. A [tool.Revocation] from it stops the call.
func (d *Dispatcher) DoIf(ctx context.Context, t tool.Tool, c tool.Call, allowed func(context.Context) error) (result tool.Result, err error) {
	ctx, end := telemetry.Tool(ctx, t.Name, t.Kind, c.ID)
	defer func() { end(string(cmp.Or(result.Status, tool.StatusError))) }()
	a, err := d.begin(t, c)
	if err != nil {
		return tool.Result{}, err
	}
	a.allowed = allowed
	return a.run(ctx)
}

func (d *Dispatcher) parse(t tool.Tool, c tool.Call) (_ tool.Arguments, err error) {
	schema, ok := d.schemas.Get(string(t.Schema))
	if !ok {
		if schema, err = tool.CompileSchema(t.Schema); err != nil {
			return tool.Arguments{}, err
		}
		d.schemas.Put(string(t.Schema), schema, len(t.Schema)+schema.Bytes)
	}
	return schema.Parse(c.Arguments)
}

type mountedConfig struct{ kind, text string }

// opened is a tool's config as its kind reads it, with the secrets that it names. Calls share it.
type opened struct {
	callable kind.Callable
	refs     map[string]vault.Ref
}

func (d *Dispatcher) open(t tool.Tool) (o opened, err error) {
	key := mountedConfig{t.Kind, string(t.Config)}
	o, ok := d.configs.Get(key)
	if !ok {
		if o.callable, err = kind.Open(t); err != nil {
			return o, err
		}
		o.refs = o.callable.Secrets()
		d.configs.Put(key, o, 1024+8*len(t.Config))
	}
	return o, nil
}
