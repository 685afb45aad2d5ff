package tool

import (
	"context"
	"errors"

	"bancada/shared/base/distinct"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
)

// Mount returns the account tools with these names, in their order, as the scope's
// tenant uses them. A name that the tenant cannot use gives a warning, unless its tool is
// merely inactive. However many names there are, it takes two round trips at most.
func (st *Store) Mount(ctx context.Context, s scope.Scope, names []string) ([]Tool, []fault.Warning, error) {
	s = confine(s)
	found, err := st.Find(ctx, s, names...)
	if err != nil {
		return nil, nil, err
	}
	var entries []Entry
	var warnings []fault.Warning
	for _, name := range distinct.Of(names) {
		switch e, ok := found[name]; {
		case !ok:
			// It may be another tenant's, so its name is not for whoever reads the run.
			warnings = []fault.Warning{notMounted("a tool that the agent names", "there is no such tool for this tenant")}
		case e.Value.Active():
			entries = append(entries, e)
		}
	}
	tools, unusable, err := st.mountEach(ctx, s, entries)
	return tools, append(warnings, unusable...), err
}

// MountAll returns every account tool that the scope's tenant can use, by name.
func (st *Store) MountAll(ctx context.Context, s scope.Scope) ([]Tool, error) {
	s = confine(s)
	var entries []Entry
	for e, err := range st.All(ctx, s, Selection{ActiveOnly: true}) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	tools, _, err := st.mountEach(ctx, s, entries)
	return tools, err
}

// MountOne returns a tool, active or not, as the scope's tenant would use it, or the fault that prevents that.
func (st *Store) MountOne(ctx context.Context, s scope.Scope, e Entry) (Tool, error) {
	bound, err := st.Bind(ctx, confine(s), e)
	if err != nil {
		return Tool{}, err
	}
	return mounted(bound[0]), bound[0].Unusable
}

// Allowed fails with a [Revocation] if the scope's tenant can no longer use an account tool that
// was mounted earlier. Any other change to the tool, a new name included, is for later runs only.
func (st *Store) Allowed(ctx context.Context, s scope.Scope, t Tool) error {
	found, err := st.Find(ctx, s, t.Name)
	e, ok := found[t.Name]
	if err == nil && t.Source.ID != "" && e.ID != t.Source.ID {
		e, err = st.Get(ctx, s, t.Source.ID)
		ok = err == nil
	}
	switch {
	case err != nil && !errors.Is(err, fault.ToolNotFound):
		return err
	case !ok:
		return ErrDeleted
	case !e.Value.Active():
		return ErrInactive
	}
	bound, err := st.Bind(ctx, s, e)
	switch {
	case err != nil:
		return err
	case bound[0].Unusable != nil:
		return Revocation(fault.From(bound[0].Unusable).Message)
	case t.Source.ID != "" && bound[0].Connection != t.Source.Connection:
		return Revocation("the tenant's connection was replaced")
	}
	return nil
}

// confine makes a scope that reaches every tenant reach none: a call is for one tenant at most.
func confine(s scope.Scope) scope.Scope {
	tenant, _ := s.Confined()
	return s.Narrow(tenant)
}

func (st *Store) mountEach(ctx context.Context, s scope.Scope, entries []Entry) (tools []Tool, warnings []fault.Warning, err error) {
	bound, err := st.Bind(ctx, s, entries...)
	for _, b := range bound {
		if b.Unusable != nil {
			warnings = append(warnings, notMounted(b.Value.Name, b.Unusable.Error()))
		} else {
			tools = append(tools, mounted(b))
		}
	}
	return tools, warnings, err
}

func notMounted(name, reason string) fault.Warning {
	return fault.Warn("TOOL_NOT_MOUNTED", "%s is not mounted: %s", name, reason)
}

func mounted(b Bound) Tool {
	t := b.Value
	return Tool{
		Name: t.Name, Label: t.Label, Description: t.Description, Schema: t.InputSchema,
		Kind: KindHTTP, Config: HTTP{Request: b.Request, Tenant: b.Tenant, Secrets: b.Secrets}.Config(),
		TimeoutMS: t.Timeout(), Idempotent: t.Repeatable(), Callback: t.Callback, MaxChars: t.MaxResponseChars, Select: t.ResponseSelect,
		RequiresApproval: t.NeedsApproval(), ApprovalTimeoutMS: t.ApprovalTimeoutMS, Source: Source{ID: b.ID, Connection: b.Connection},
	}
}
