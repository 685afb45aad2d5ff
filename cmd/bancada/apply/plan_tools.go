package apply

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/tool"
	"bancada/shared/tool/builtin"
)

func index[K comparable, T any](items []T, key func(T) K) map[K]T {
	byKey := make(map[K]T, len(items))
	for _, item := range items {
		byKey[key(item)] = item
	}
	return byKey
}

func (p *planner) planSkills(ctx context.Context) {
	left := index(p.have.Skills, func(s manifest.Skill) string { return s.Name })
	for _, e := range p.file.skills {
		have, found := left[e.want.Name]
		delete(left, e.want.Name)
		r := &ref{collection: "skills", id: have.ID}
		p.reconcile(e.place, r, fieldsIf(found, have), fieldsOf(e.want))
		if !found {
			p.lists["skills"] = append(p.listed(ctx, "skills"), &named{Name: e.want.Name, Tenant: manifest.Tenant(e.want.Tenant), ref: r})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		p.prune(hasList(p.file.root, "skills") && !p.isTenantSkill(name), deletion, place{kind: "skill", name: name}, &ref{collection: "skills", id: left[name].ID})
	}
}

func fieldsIf(found bool, v any, without ...string) fields {
	if !found {
		return nil
	}
	return fieldsOf(v, without...)
}

func (p *planner) planTools(ctx context.Context) {
	p.reconcileTools(ctx, hasList(p.file.root, "tools"), nil, p.have.Tools, p.file.tools)
}

// reconcileTools plans the account's own tools, or with a parent, an integration's.
func (p *planner) reconcileTools(ctx context.Context, listed bool, parent *ref, have []manifest.Tool, want []entry[manifest.Tool]) {
	left := index(have, func(t manifest.Tool) string { return t.Name })
	for _, e := range want {
		old, found := left[e.want.Name]
		delete(left, e.want.Name)
		from, to := fieldsIf(found, old), fieldsOf(e.want)
		if p.keepApproval(e.place, from, to); !found {
			p.checkNameIsFree(e.place)
		}
		p.checkSecrets(ctx, e.place, e.want.Request)
		p.reconcile(e.place, parent.child("tools", old.ID), from, to)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		p.prune(listed, deletion, place{kind: "tool", name: name}, parent.child("tools", left[name].ID))
	}
}

func (p *planner) checkNameIsFree(at place) {
	named := func(t manifest.Tool) bool { return t.Name == at.name }
	if slices.ContainsFunc(p.have.Tools, named) {
		p.addf(at, "name", "belongs to a tool outside any integration; a tool cannot move, so remove that one first")
	}
	for _, i := range p.have.Integrations {
		if slices.ContainsFunc(i.Tools, named) {
			p.addf(at, "name", "belongs to a tool of the integration %q; a tool cannot move, so remove that one first", i.Name)
		}
	}
}

// checkSecrets says now what the API would say only after earlier changes were made.
func (p *planner) checkSecrets(ctx context.Context, at place, r tool.Request) {
	for _, name := range r.Secrets() {
		switch {
		case slices.ContainsFunc(p.listed(ctx, "tool-secrets"), func(s *named) bool { return s.Name == name }):
		case r.Auth != nil && r.Auth.Secret == name:
			p.addf(at, "auth.secret", "the vault has no secret %s; store it first, with PUT /v1/tool-secrets", name)
		case !p.missingSecrets[name] && slices.Contains(r.OptionalSecrets, name):
			p.missingSecrets[name] = true
			p.warn(at, fault.SecretMissing.New("the vault has no secret %s, so calls are made without it until you store it", name))
		case !p.missingSecrets[name]:
			p.missingSecrets[name] = true
			p.warn(at, fault.SecretMissing.New("the vault has no secret %s, so it is sent as empty text until you store it", name))
		}
	}
}

func (p *planner) planIntegrations(ctx context.Context) {
	left := index(p.have.Integrations, manifest.Integration.Key)
	for _, e := range p.file.integrations {
		have, found := left[e.want.Key()]
		delete(left, e.want.Key())
		r := p.ensure(ctx, place{"project", e.want.Project, e.node}, "projects").child("integrations", have.ID)
		nested := []string{"project", "tools", "connections"}
		p.checkSecrets(ctx, e.place, tool.Request{Headers: e.want.Headers, Auth: e.want.Auth})
		p.reconcile(e.place, r, fieldsIf(found, have, nested...), fieldsOf(e.want, nested...))
		imported, old := p.imported(ctx, e, have.Tools)
		p.reconcileTools(ctx, hasList(e.node, "tools") || e.document != nil, r, old, append(imported, e.tools...))
		p.reconcileConnections(ctx, hasList(e.node, "connections"), r, e, have.Connections)
	}
	listed := hasList(p.file.root, "integrations")
	for _, have := range p.have.Integrations {
		if _, unlisted := left[have.Key()]; unlisted {
			r := p.ensure(ctx, place{kind: "project", name: have.Project}, "projects").child("integrations", have.ID)
			p.prune(listed, deletion, place{kind: "integration", name: have.Name}, r)
			// One by one, so that the plan shows all that goes with it.
			p.reconcileTools(ctx, listed, r, have.Tools, nil)
			p.reconcileConnections(ctx, listed, r, integrationEntry{entry: entry[manifest.Integration]{want: have}}, have.Connections)
		}
	}
}

func (p *planner) reconcileConnections(ctx context.Context, listed bool, parent *ref, owner integrationEntry, have []manifest.Connection) {
	left := index(have, func(c manifest.Connection) string { return c.Tenant })
	for _, e := range owner.connections {
		old, found := left[e.want.Tenant]
		delete(left, e.want.Tenant)
		at, want := place{e.kind, owner.want.Name + "/" + e.want.Tenant, e.node}, fieldsOf(e.want.Endpoint)
		p.checkSecrets(ctx, at, tool.Request{Headers: e.want.Headers, Auth: e.want.Auth})
		p.replace(at, fieldsIf(found, old.Endpoint), want, func(ctx context.Context) error {
			return p.write(ctx, at, http.MethodPut, parent.child("connections", e.want.Tenant), want)
		})
	}
	for _, tenant := range slices.Sorted(maps.Keys(left)) {
		p.prune(listed, deletion, place{kind: "connection", name: owner.want.Name + "/" + tenant}, parent.child("connections", tenant))
	}
}

// checkWhole warns of an integration that an agent names whole, and that will not be there.
func (p *planner) checkWhole(e *agentEntry, item string) {
	name := strings.TrimPrefix(item, builtin.WholeIntegration)
	listed := slices.ContainsFunc(p.file.integrations, func(i integrationEntry) bool { return i.want.Name == name })
	kept := slices.ContainsFunc(p.have.Integrations, func(i manifest.Integration) bool { return i.ID == name || i.Name == name && !p.prunes("integrations") })
	if !listed && !kept {
		p.warn(e.place, fault.ValidationFailed.Field("tools", "%q names no integration that the agent can see, so the model is offered none of its tools", item))
	}
}
