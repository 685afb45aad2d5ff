package apply

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"bancada/cmd/bancada/client"
	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/base/shape"
	"bancada/shared/base/yamljson"
	"bancada/shared/tenancy/tenant"
)

// tenants reads the parts of a manifest that are about tenants.
func (r *reader) tenants(f *File, top place) {
	f.tenants = decodeList[manifest.TenantEntry](r, top, "tenants", "tenant")
	for i, e := range f.tenants {
		f.tenants[i].name = e.want.ID
		r.check(f.tenants[i].place, r.once(e.place, "tenant_external_id", e.want.ID), e.want.Check())
	}
	if node := yamljson.Child(top.node, "tenant_defaults"); !yamljson.IsNull(node) {
		want, err := shape.Decode[tenant.Defaults](yamljson.JSON(node))
		f.defaults = &entry[tenant.Defaults]{place{kind: "tenant defaults", node: node}, want}
		r.check(f.defaults.place, err)
	}
	if node := yamljson.Child(top.node, "account_wide_only"); !yamljson.IsNull(node) {
		if f.accountWide = string(yamljson.JSON(node)) == "true"; !f.accountWide && string(yamljson.JSON(node)) != "false" {
			r.addf(top, "account_wide_only", "must be true or false")
		}
	}
}

// planTenants removes nothing, since removing a tenant is an erasure.
func (p *planner) planTenants() {
	if e := p.file.defaults; e != nil {
		var have tenant.Defaults
		if p.have.TenantDefaults != nil {
			have = *p.have.TenantDefaults
		}
		p.put(e.place, "/v1/tenant-defaults", fieldsOf(have), fieldsOf(e.want))
	}
	left := index(p.have.Tenants, func(t manifest.TenantEntry) string { return t.ID })
	for _, e := range p.file.tenants {
		have, found := left[e.want.ID]
		delete(left, e.want.ID)
		want := e.want.Profile
		switch {
		case want.Status == "" && have.Status == tenant.Suspended:
			want.Status = tenant.Suspended
			p.warn(e.place, fault.ValidationFailed.Field("status", "stays suspended, as in the account; write active to lift it"))
		case want.Status == tenant.Active:
			want.Status = ""
		}
		// An export leaves out a tenant that has nothing set.
		p.put(e.place, client.Path("tenants", e.want.ID), fieldsIf(found || want.Blank(), have.Profile), fieldsOf(want))
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		if hasList(p.file.root, "tenants") {
			p.keep(place{kind: "tenant", name: id})
		}
	}
}

// put plans a PUT of want.
func (p *planner) put(at place, path string, have, want fields) {
	p.replace(at, have, want, func(ctx context.Context) error { return p.api.Do(ctx, http.MethodPut, path, want, nil) })
}

// mayPrune is false for a tenant's resource, and for its parts, if the manifest leaves tenants out.
func (p *planner) mayPrune(r *ref) bool {
	if p.shared == nil {
		return true
	}
	for r.parent != nil && r.collection != "integrations" {
		r = r.parent
	}
	return p.sharedIDs[r.id]
}

// readShared reads what belongs to no tenant, for a manifest that holds only that.
func (p *planner) readShared(ctx context.Context) error {
	if !p.file.accountWide {
		return nil
	}
	p.shared, p.sharedIDs = &manifest.Manifest{}, map[string]bool{}
	err := client.Pages(ctx, p.api, "/v1/export?ids=true&tenants=false", p.shared.Add)
	for _, a := range p.shared.Agents {
		p.sharedIDs[a.ID] = true
	}
	for _, t := range p.shared.Tools {
		p.sharedIDs[t.ID] = true
	}
	for _, s := range p.shared.Skills {
		p.sharedIDs[s.ID] = true
	}
	for _, i := range p.shared.Integrations {
		p.sharedIDs[i.ID] = true
	}
	for _, c := range p.shared.Channels {
		p.sharedIDs[c.ID] = true
	}
	return err
}

// keepTenants leaves an agent the tenants' tools, agents and documents that it names, if the manifest leaves tenants out.
func (p *planner) keepTenants(a *pair) {
	if p.shared == nil || a.have == nil {
		return
	}
	i := slices.IndexFunc(p.shared.Agents, func(s manifest.Agent) bool { return s.ID == a.have.ID })
	if i < 0 {
		return
	}
	lists := func(a *manifest.Agent) []*[]string {
		k := &a.KnowledgeAccess
		return []*[]string{&a.Tools, &a.Handoff.Agents, &k.Folders, &k.Tags, &k.Documents}
	}
	all, shared := lists(a.have), lists(&p.shared.Agents[i])
	for j, want := range lists(&a.want.want) {
		if slices.Equal(*want, *shared[j]) {
			*want = *all[j] // In their order.
			continue
		}
		*want = append(*want, slices.DeleteFunc(slices.Clone(*all[j]), func(name string) bool { return slices.Contains(*shared[j], name) })...)
	}
	a.want.want = a.want.want.Normal()
}
