package tool

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/vault"
)

// Stored is an account tool as it is stored. Its tenant is its entry's, so Definition has none.
type Stored struct {
	Definition
	ProjectID     string `json:"project_id,omitempty"`
	IntegrationID string `json:"integration_id,omitempty"`
	// Server is the start of URL that came from an OpenAPI document's servers. If the integration
	// becomes per tenant, each tenant's base_url takes its place.
	Server string `json:"server,omitempty"`
}

// from returns t as a tool that came from server, if its URL still starts with that.
func (t Stored) from(server string) Stored {
	if server != "" && strings.HasPrefix(t.URL, server+"/") {
		t.Server = server
	}
	return t
}

// Entry is a stored tool with its id and tenant.
type Entry = resource.Entry[Stored]

// Kind is how tools are stored: by name. Write them only through a [Store].
var Kind = resource.Kind[Stored]{
	Name: "tool", Prefix: "tool", NotFound: fault.ToolNotFound,
	NameOf:   func(t Stored) string { return t.Name },
	Conflict: nameTaken,
	Groups: func(t Stored) []string {
		if t.IntegrationID == "" {
			return nil
		}
		return []string{t.IntegrationID}
	},
}

func nameTaken(t Stored) *fault.Error {
	return fault.ToolNameConflict.New("a tool named %s already exists in this account; PATCH /v1/tools/{id} to update it", t.Name).
		With(fault.Extras{Name: t.Name})
}

// Store keeps tools, and the projects, integrations and connections around them. Every
// write applies all the rules, whichever route it came by. It is safe for concurrent use.
type Store struct {
	tools        resource.Collection[Stored]
	projects     resource.Collection[Project]
	integrations resource.Collection[Integration]
	connections  resource.Collection[Connection]
	guard        *egress.Guard
	vault        *vault.Vault
	maxHold      time.Duration
	agents       Agents
}

// Agents is an agent.Store.
type Agents interface {
	// Detached returns a warning for each of these names that agents list. The map gives each tool's tenant.
	Detached(ctx context.Context, s scope.Scope, tools map[string]scope.TenantID) (map[string]fault.Warning, error)
}

// NewStore does no I/O.
func NewStore(db store.Store, secrets *vault.Vault, guard *egress.Guard, maxHold time.Duration, agents Agents) *Store {
	return &Store{
		tools: Kind.In(db), projects: projectKind.In(db),
		integrations: integrationKind.In(db), connections: connectionKind.In(db),
		guard: guard, vault: secrets, maxHold: maxHold, agents: agents,
	}
}

// Submission is a new tool as a request carries it.
type Submission struct {
	Definition
	// Ignoring it as read-only would silently give one tenant's tool to all of them.
	TenantID *string `json:"tenant_id,omitempty" doc:"Only as a reply echoes it. Set tenant_external_id."`
}

// Unwrap returns the definition, unless the tenant was named by the wrong field.
func (s Submission) Unwrap() (Definition, error) {
	if s.TenantID != nil && s.TenantExternalID == nil {
		return s.Definition, fault.ValidationFailed.Field("tenant_id", "is read-only; name the tenant in tenant_external_id")
	}
	return s.Definition, nil
}

// Get returns one tool, or fault.ToolNotFound.
func (st *Store) Get(ctx context.Context, s scope.Scope, id string) (Entry, error) {
	return st.tools.Get(ctx, s, id)
}

// Find returns the tools that s reads among any number of names. The caller must not change them.
func (st *Store) Find(ctx context.Context, s scope.Scope, names ...string) (map[string]Entry, error) {
	return st.tools.ReadOnly().Find(ctx, s, names...)
}

// Selection narrows a list of tools.
type Selection struct {
	IntegrationID string
	Search        string
	ActiveOnly    bool
}

func (sel Selection) listing() resource.Listing[Stored] {
	return resource.Listing[Stored]{Size: resource.Long, Group: sel.IntegrationID, Match: func(e Entry) bool {
		t := e.Value
		return (t.Active() || !sel.ActiveOnly) && resource.Matches(sel.Search, t.Name, t.Label, t.Description)
	}}
}

// List returns a page of the tools that s reads, by name.
func (st *Store) List(ctx context.Context, s scope.Scope, f resource.Filter, sel Selection) (Page, error) {
	page, err := st.tools.List(ctx, s, f, sel.listing())
	views := resource.Map(page, func(e Entry) View { return ViewOf(s, e) })
	return Page{views.Data, views.More}, err
}

// All yields every tool that s reads, by name. Nothing follows an error.
func (st *Store) All(ctx context.Context, s scope.Scope, sel Selection) iter.Seq2[Entry, error] {
	return st.tools.All(ctx, s, sel.listing())
}

// Create stores a tool, in the integration if there is one.
func (st *Store) Create(ctx context.Context, s scope.Scope, parent *IntegrationEntry, submitted Submission) (View, error) {
	d, err := submitted.Unwrap()
	if err != nil {
		return View{}, err
	}
	if err := checkOpen(parent); err != nil {
		return View{}, err
	}
	r, err := st.vet(ctx, s, parent, d)
	if err != nil {
		return View{}, err
	}
	e, err := st.tools.Create(ctx, s, st.tools.New(ctx, r.tenant, r.tool))
	if err == nil && parent != nil {
		err = st.removeIfOrphaned(ctx, s, parent.ID)
	}
	return ViewOf(s, e, r.warnings...), err
}

// Draft checks a tool as Create does, and returns it without storing it.
func (st *Store) Draft(ctx context.Context, s scope.Scope, d Definition) (Entry, []fault.Warning, error) {
	r, err := st.vet(ctx, s, nil, d)
	return Entry{Tenant: r.tenant, Value: r.tool}, r.warnings, err
}

// Update patches a tool. Its tenant and integration stay.
func (st *Store) Update(ctx context.Context, s scope.Scope, id, ifMatch string, patch shape.Patch[Definition]) (View, error) {
	var warnings []fault.Warning
	e, err := st.tools.Update(ctx, s, id, ifMatch, func(e *Entry) ([]store.Op, error) {
		was := e.Value.Definition
		was.TenantExternalID = e.Tenant.Ptr()
		d, err := patch.Apply(was)
		if err != nil {
			return nil, err
		}
		if err := resource.CheckTenant(e.Tenant, d.TenantExternalID); err != nil {
			return nil, err
		}
		parent, err := st.parent(ctx, s, e.Value)
		if err != nil {
			return nil, err
		}
		r, err := st.review(s, parent, d, new(SchemaBudget))
		if err != nil {
			return nil, err
		}
		// A deleted secret must not stand in the way of, say, switching the tool off.
		r.authKept = sameJSON(was.Auth, d.Auth)
		if err := st.checkSecrets(ctx, s, &r); err != nil {
			return nil, err
		}
		if warnings = r.warnings; was.Idempotent == nil && was.Repeatable() && r.tool.writes() && r.tool.Repeatable() {
			warnings = append(warnings, fault.Warn("STILL_IDEMPOTENT", `the method is now %s, and "idempotent": true lets a call be sent again`, r.tool.Method))
		}
		if d.Name != was.Name {
			detached, err := st.detached(ctx, s, *e)
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, detached...)
		}
		e.Value = r.tool.from(e.Value.Server)
		return nil, nil
	})
	return ViewOf(s, e, warnings...), err
}

// Delete removes a tool. The warning names the agents that listed it.
func (st *Store) Delete(ctx context.Context, s scope.Scope, id, ifMatch string) (warnings []fault.Warning, err error) {
	_, err = st.tools.Delete(ctx, s, id, ifMatch, func(e *Entry) (_ []store.Op, err error) {
		warnings, err = st.detached(ctx, s, *e)
		return nil, err
	})
	return warnings, err
}

// detached returns a warning for each of the tools that agents list, by name.
func (st *Store) detached(ctx context.Context, s scope.Scope, tools ...Entry) (warnings []fault.Warning, err error) {
	byName, err := st.detachedByName(ctx, s, tools)
	for _, name := range sortedKeys(byName) {
		warnings = append(warnings, byName[name])
	}
	return warnings, err
}

func (st *Store) detachedByName(ctx context.Context, s scope.Scope, tools []Entry) (map[string]fault.Warning, error) {
	if len(tools) == 0 {
		return nil, nil
	}
	tenants := make(map[string]scope.TenantID, len(tools))
	for _, e := range tools {
		tenants[e.Value.Name] = e.Tenant
	}
	return st.agents.Detached(ctx, s, tenants)
}

// toolsOf returns those of an integration's tools that match. Only their names, ids and tenants are kept.
func (st *Store) toolsOf(ctx context.Context, s scope.Scope, integrationID string, match func(Stored) bool) (tools []Entry, err error) {
	for e, err := range st.All(ctx, s, Selection{IntegrationID: integrationID}) {
		if err != nil {
			return nil, err
		}
		if match(e.Value) {
			e.Value = Stored{Definition: Definition{Name: e.Value.Name}}
			tools = append(tools, e)
		}
	}
	return tools, nil
}

// parent returns nil for a tool that is in no integration.
func (st *Store) parent(ctx context.Context, s scope.Scope, t Stored) (*IntegrationEntry, error) {
	if t.IntegrationID == "" {
		return nil, nil
	}
	e, err := st.integrations.Get(ctx, s, t.IntegrationID)
	return &e, err
}

// removeIfOrphaned follows the creation of an integration's tools or connections, and removes them
// if it was deleted meanwhile. A condition on the integration in each write would do,
// but on DynamoDB it would make a sync's parallel writes cancel each other.
func (st *Store) removeIfOrphaned(ctx context.Context, s scope.Scope, integrationID string) error {
	e, err := st.integrations.Get(ctx, s, integrationID)
	if err == nil {
		err = checkOpen(&e)
	}
	if errors.Is(err, fault.IntegrationNotFound) {
		if err := st.deleteMembers(ctx, s, integrationID); err != nil {
			return err
		}
	}
	return err
}

// sameJSON reports whether a and b would be stored alike.
func sameJSON[T any](a, b T) bool { return bytes.Equal(ordered.Encode(a), ordered.Encode(b)) }
