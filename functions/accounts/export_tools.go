package accounts

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bancada/shared/agent/skill"
	"bancada/shared/api/manifest"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/tool"
	"bancada/shared/wiring/withtools"
)

func (x *exporter) skills(ctx context.Context, after string, emit func(string, part) bool) error {
	skills := skill.NewStore(x.parts.Store, nil) // The global ones are the operator's.
	list := func(f resource.Filter) (resource.List[skill.Skill], error) {
		page, _, err := skills.List(ctx, x.scope, f, "")
		return page, err
	}
	return fromList(after, emit, list, func(s skill.Skill) (string, *part) {
		d := skill.Definition{Name: s.Name, Description: s.Description, Body: s.Body, Tenant: s.Tenant}
		return s.ID, &part{Manifest: manifest.Manifest{Skills: []manifest.Skill{{Stored: x.stored(s.ID), Definition: d}}}}
	})
}

// readIntegrations reads every integration, less its tools and connections, once.
func (x *exporter) readIntegrations(ctx context.Context) error {
	if x.integrations != nil {
		return nil
	}
	st, projects := withtools.AccountTools(x.parts), map[string]string{}
	for p, err := range st.AllProjects(ctx, x.scope) {
		if err != nil {
			return err
		}
		projects[p.ID] = p.Value.Name
	}
	x.integrations = map[string]manifest.Integration{}
	for e, err := range st.AllIntegrations(ctx, x.scope, "") {
		if err != nil {
			return err
		}
		if project, ok := projects[e.Value.ProjectID]; ok && !e.Value.Deleting {
			e.Value.TenantExternalID = e.Tenant.Ptr()
			x.integrations[e.ID] = manifest.Integration{Stored: x.stored(e.ID), Project: project, IntegrationDefinition: e.Value.IntegrationDefinition}
		}
	}
	return nil
}

func integrationPart(i manifest.Integration) part {
	return part{Manifest: manifest.Manifest{Integrations: []manifest.Integration{i}}}
}

func (x *exporter) integrationHeads(ctx context.Context, after string, emit func(string, part) bool) error {
	if err := x.readIntegrations(ctx); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(x.integrations)) {
		if id > after && !emit(id, integrationPart(x.integrations[id])) {
			break
		}
	}
	return nil
}

func (x *exporter) tools(ctx context.Context, after string, emit func(string, part) bool) error {
	if err := x.readIntegrations(ctx); err != nil {
		return err
	}
	for row, err := range tool.Kind.In(x.parts.Store).Source(ctx, x.scope, scope.AccountWide, resource.Listing[tool.Stored]{})(after, resource.Long.Max) {
		if err != nil {
			return err
		}
		e := row.Value
		tools := []manifest.Tool{manifest.Tool{Stored: x.stored(e.ID), Definition: e.Value.Definition}.Normal()}
		p := part{Manifest: manifest.Manifest{Tools: tools}}
		if e.Value.IntegrationID == "" {
			tools[0].TenantExternalID = e.Tenant.Ptr()
		} else if parent, ok := x.integrations[e.Value.IntegrationID]; ok {
			if parent.PerTenant { // Each tenant's base_url takes the place of the server that it was imported with.
				tools[0].URL = strings.TrimPrefix(tools[0].URL, e.Value.Server)
			}
			parent.Tools = tools
			p = integrationPart(parent)
		} else {
			continue // Its integration is being deleted.
		}
		if !emit(row.Position, p) {
			break
		}
	}
	return nil
}

func (x *exporter) connections(ctx context.Context, after string, emit func(string, part) bool) error {
	if err := x.readIntegrations(ctx); err != nil {
		return err
	}
	st := withtools.AccountTools(x.parts)
	list := func(f resource.Filter) (resource.List[tool.ConnectionView], error) {
		return st.Connections(ctx, x.scope, "", f)
	}
	return fromList(after, emit, list, func(c tool.ConnectionView) (string, *part) {
		parent, ok := x.integrations[c.IntegrationID]
		if !ok {
			return "", nil
		}
		parent.Connections = []manifest.Connection{{Tenant: c.TenantExternalID, Endpoint: c.Endpoint}}
		return scope.Join(c.IntegrationID + "/" + c.TenantExternalID), new(integrationPart(parent))
	})
}
