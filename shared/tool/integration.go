package tool

import (
	"context"
	"errors"
	"iter"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/tool/builtin"
)

// parallelWrites is how many of an integration's tools are written at once.
const parallelWrites = 16

// IntegrationDefinition is an integration as callers write it.
type IntegrationDefinition struct {
	Name        string `json:"name" minLength:"1" maxLength:"128" doc:"Unique in the project."`
	Description string `json:"description,omitempty" maxLength:"1000"`
	Endpoint
	PerTenant        bool    `json:"per_tenant,omitempty" doc:"Its tools are mounted only for tenants that have a connection."`
	TenantExternalID *string `json:"tenant_external_id,omitempty" doc:"The tenant of the integration and of its tools. It cannot change."`
}

// Integration is a stored integration: the tools of one system, and what they share.
type Integration struct {
	IntegrationDefinition
	ProjectID string `json:"project_id"`
	// Deleting unmounts its tools at once, and keeps new ones out while they are removed.
	Deleting bool `json:"deleting,omitempty"`
}

// IntegrationEntry is a stored integration with its id and tenant.
type IntegrationEntry = resource.Entry[Integration]

var integrationKind = resource.Kind[Integration]{
	Name: "integration", Prefix: "int", NotFound: fault.IntegrationNotFound,
	Claims: func(i Integration) []string { return []string{scope.Join(i.ProjectID, i.Name)} },
	Groups: func(i Integration) []string { return []string{i.ProjectID} },
	Conflict: func(i Integration) *fault.Error {
		return fault.IntegrationNameConflict.New("an integration named %q already exists in this project", i.Name).With(fault.Extras{Name: i.Name})
	},
}

func checkOpen(e *IntegrationEntry) error {
	if e != nil && e.Value.Deleting {
		return fault.IntegrationNotFound.New("the integration is being deleted; if that was interrupted, repeat the DELETE")
	}
	return nil
}

// Integration returns one of a project's integrations, or fault.ProjectNotFound or fault.IntegrationNotFound.
func (st *Store) Integration(ctx context.Context, s scope.Scope, projectID, id string) (IntegrationEntry, error) {
	e, err := st.integrations.Get(ctx, s, id)
	if err == nil && e.Value.ProjectID == projectID || err != nil && !errors.Is(err, fault.IntegrationNotFound) {
		return e, err
	}
	if _, err := st.Project(ctx, s, projectID); err != nil {
		return IntegrationEntry{}, err
	}
	return IntegrationEntry{}, fault.IntegrationNotFound.New("this project has no integration %.140q", id)
}

// Integrations returns a page of a project's integrations, oldest first.
func (st *Store) Integrations(ctx context.Context, s scope.Scope, projectID string, f resource.Filter) (resource.List[IntegrationView], error) {
	if _, err := st.Project(ctx, s, projectID); err != nil {
		return resource.List[IntegrationView]{}, err
	}
	page, err := st.integrations.List(ctx, s, f, resource.Listing[Integration]{Size: resource.Medium, Group: projectID})
	return resource.Map(page, IntegrationViewOf), err
}

// AllIntegrations yields a project's integrations, or with no id every project's. Nothing follows an error.
func (st *Store) AllIntegrations(ctx context.Context, s scope.Scope, projectID string) iter.Seq2[IntegrationEntry, error] {
	return st.integrations.All(ctx, s, resource.Listing[Integration]{Group: projectID})
}

func (st *Store) vetIntegration(ctx context.Context, s scope.Scope, d IntegrationDefinition, r review) ([]fault.Warning, error) {
	if err := checkBlank(d.Name); err != nil {
		return nil, err
	}
	if d.PerTenant && r.tenant != scope.AccountWide {
		return nil, fault.ValidationFailed.Field("per_tenant", "is for an account-wide integration, and this one belongs to a tenant")
	}
	return st.vetEndpoint(ctx, s, d.Endpoint, r)
}

// CreateIntegration stores an integration in a project.
func (st *Store) CreateIntegration(ctx context.Context, s scope.Scope, projectID string, d IntegrationDefinition) (view IntegrationView, err error) {
	err = store.Retry(ctx, func() error {
		project, err := st.Project(ctx, s, projectID)
		if err != nil {
			return err
		}
		if project.Value.Deleting {
			return fault.ProjectNotFound.New("the project is being deleted; if that was interrupted, repeat the DELETE")
		}
		tenant, err := s.Place(d.TenantExternalID)
		if err != nil {
			return err
		}
		warnings, err := st.vetIntegration(ctx, s, d, review{tenant: tenant})
		if err != nil {
			return err
		}
		e := st.integrations.New(ctx, tenant, Integration{IntegrationDefinition: d, ProjectID: projectID})
		e.Value.TenantExternalID = nil
		e, err = st.integrations.Create(ctx, s, e, store.Check(st.projects.Key(s, project)).IfRev(project.Rev))
		view = IntegrationViewOf(e)
		view.Warnings = warnings
		return err
	})
	return view, err
}

// UpdateIntegration patches an integration. Its tools follow from their next mounting.
func (st *Store) UpdateIntegration(ctx context.Context, s scope.Scope, id, ifMatch string, patch shape.Patch[IntegrationDefinition]) (IntegrationView, error) {
	var warnings []fault.Warning
	e, err := st.integrations.Update(ctx, s, id, ifMatch, func(e *IntegrationEntry) ([]store.Op, error) {
		was := e.Value.IntegrationDefinition
		was.TenantExternalID = e.Tenant.Ptr()
		d, err := patch.Apply(was)
		if err != nil {
			return nil, err
		}
		if err := resource.CheckTenant(e.Tenant, d.TenantExternalID); err != nil {
			return nil, err
		}
		if warnings, err = st.vetIntegration(ctx, s, d, review{tenant: e.Tenant, authKept: sameJSON(was.Auth, d.Auth)}); err != nil {
			return nil, err
		}
		if d.BaseURL == "" && !d.PerTenant && (was.BaseURL != "" || was.PerTenant) {
			if err := st.checkNoRelative(ctx, s, id); err != nil {
				return nil, err
			}
		}
		if d.PerTenant && !was.PerTenant {
			absolute, err := st.absoluteWarnings(ctx, s, id)
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, absolute...)
		}
		if d.Name != was.Name {
			detached, err := st.detached(ctx, s, asTools(e.Tenant, builtin.WholeIntegration+was.Name)...)
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, detached...)
		}
		d.TenantExternalID = nil
		e.Value.IntegrationDefinition = d
		return nil, nil
	})
	view := IntegrationViewOf(e)
	view.Warnings = warnings
	return view, err
}

func (st *Store) checkNoRelative(ctx context.Context, s scope.Scope, integrationID string) error {
	found, err := st.toolsOf(ctx, s, integrationID, func(t Stored) bool { return relative(t.URL) })
	if len(found) > 0 {
		return fault.ToolURLInvalid.Field("base_url", "is needed by %s, whose url is relative", found[0].Value.Name)
	}
	return err
}

// absoluteWarnings is for an integration that becomes per tenant. A tool that was saved before
// that has not been told that tenants' credentials will go to its own host.
func (st *Store) absoluteWarnings(ctx context.Context, s scope.Scope, integrationID string) ([]fault.Warning, error) {
	found, err := st.toolsOf(ctx, s, integrationID, func(t Stored) bool { return !relative(t.URL) && t.Server == "" })
	if len(found) == 0 {
		return nil, err
	}
	return []fault.Warning{fault.Warn("URL_ABSOLUTE", "%d of its tools, such as %s, have an absolute url, so every tenant's calls and credentials go there, "+
		"whatever its connection's base_url; make the urls relative, or import the document again", len(found), found[0].Value.Name)}, nil
}

// DeleteIntegration removes an integration with its tools and connections. If it fails part of
// the way, repeating it finishes. The warnings name the agents that listed its tools.
func (st *Store) DeleteIntegration(ctx context.Context, s scope.Scope, id, ifMatch string) ([]fault.Warning, error) {
	e, err := st.integrations.Update(ctx, s, id, ifMatch, func(e *IntegrationEntry) ([]store.Op, error) {
		e.Value.Deleting = true
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	tools, err := st.toolsOf(ctx, s, id, func(Stored) bool { return true })
	if err != nil {
		return nil, err
	}
	warnings, err := st.detached(ctx, s, append(tools, asTools(e.Tenant, listedAs(e)...)...)...)
	if err == nil {
		err = st.deleteMembers(ctx, s, id)
	}
	if err == nil {
		_, err = st.integrations.Delete(ctx, s, id, "", nil)
	}
	return warnings, err
}

// asTools lets the names of a whole integration be looked for in agents' lists, as those of tools are.
func asTools(tenant scope.TenantID, names ...string) (tools []Entry) {
	for _, name := range names {
		tools = append(tools, Entry{Tenant: tenant, Value: Stored{Definition: Definition{Name: name}}})
	}
	return tools
}

func (st *Store) deleteMembers(ctx context.Context, s scope.Scope, integrationID string) error {
	if err := deleteGroup(ctx, s, st.tools, integrationID); err != nil {
		return err
	}
	return deleteGroup(ctx, s, st.connections, integrationID)
}

func deleteGroup[T any](ctx context.Context, s scope.Scope, c resource.Collection[T], parent string) error {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for e, err := range c.All(ctx, s, resource.Listing[T]{Group: parent}) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			return deleteIfThere(ctx, s, c, e.ID)
		})
	}
	return group.Wait()
}

func deleteIfThere[T any](ctx context.Context, s scope.Scope, c resource.Collection[T], id string) error {
	_, err := c.Delete(ctx, s, id, "", nil)
	return erasure.Gone(err, c.Kind.NotFound)
}
