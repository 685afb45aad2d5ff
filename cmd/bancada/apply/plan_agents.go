package apply

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"bancada/shared/agent"
	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/tool/builtin"
)

const (
	knowledgeField = "knowledge_access"
	handoffField   = "handoff_config"
	configField    = "configuration"
)

// ownRoutes are the parts of an entry that are not fields of the API's agent.
var ownRoutes = []string{"skills", "own_tools", "tests", "without_tools", "unsaved_changes"}

func (p *planner) planAgents(ctx context.Context) {
	pairs := p.matchAgents()
	var later []func()
	for _, a := range pairs {
		if a.want == nil {
			p.prune(hasList(p.file.root, "agents"), archive, place{kind: "agent", name: a.have.Name}, a.ref)
			continue
		}
		p.keepTenants(a)
		p.keepTools(a)
		if link := p.planAgent(ctx, a, pairs); link != nil {
			later = append(later, link)
		}
		p.checkTools(ctx, a.want)
		p.planPlugs(ctx, a)
		p.planOwnTools(ctx, a)
		p.planTests(a)
	}
	for _, link := range later {
		link()
	}
	p.planChannels(ctx, pairs)
}

// keepTools leaves an agent its tools when its entry has no list of them.
func (p *planner) keepTools(a *pair) {
	if a.have == nil || hasList(a.want.node, "tools") {
		return
	}
	a.want.want.Tools = a.have.Tools
	for _, name := range a.have.Tools {
		p.keep(place{kind: "tool", name: name + " of " + a.want.name})
	}
}

func ids(refs []*ref) []string {
	var all []string
	for _, r := range refs {
		all = append(all, r.id)
	}
	return all
}

// planAgent plans an agent's own fields. Two new agents may name each other, so a handoff
// to one that is not there yet is left to the function that it returns.
func (p *planner) planAgent(ctx context.Context, a *pair, pairs []*pair) (link func()) {
	e, targets := a.want, p.handoffTargets(a.want, pairs)
	access := p.knowledgeAccess(ctx, e)
	have, want := fieldsIf(a.have != nil, a.have, ownRoutes...), fieldsOf(e.want, ownRoutes...)
	withIDs := func(body fields) fields {
		body = maps.Clone(body)
		if body[knowledgeField] != nil {
			body[knowledgeField] = ordered.Encode(access())
		}
		if body[handoffField] != nil {
			body[handoffField] = ordered.Encode(agent.Handoff{Enabled: e.want.Handoff.Enabled, AgentIDs: ids(targets), ReturnAfterMinutes: e.want.Handoff.ReturnAfterMinutes})
		}
		return body
	}
	if slices.Contains(ids(targets), "") {
		handoff := fields{handoffField: want[handoffField]}
		diffs := differences("", fields{handoffField: have[handoffField]}, handoff)
		delete(have, handoffField)
		delete(want, handoffField)
		link = func() {
			p.change(update, e.place, diffs, func(ctx context.Context) error {
				return p.write(ctx, e.place, http.MethodPatch, a.ref, withIDs(handoff))
			})
		}
	}
	p.checkModels(ctx, a)
	if a.have == nil {
		p.change(create, e.place, nil, func(ctx context.Context) error { return p.write(ctx, e.place, http.MethodPost, a.ref, withIDs(want)) })
		return link
	}
	diffs := p.compare(e.place, have, want)
	if len(diffs) == 0 {
		return link
	}
	body := patch(diffs, want)
	if body[configField] != nil && a.have.HasDraft {
		p.warn(e.place, fault.ValidationFailed.Field(configField, "replaces the agent's unpublished draft"))
	}
	p.change(update, e.place, diffs, func(ctx context.Context) error { return p.updateAgent(ctx, a, withIDs(body)) })
	return link
}

func (p *planner) updateAgent(ctx context.Context, a *pair, body fields) error {
	config := body[configField]
	if delete(body, configField); len(body) > 0 {
		if err := p.write(ctx, a.want.place, http.MethodPatch, a.ref, body); err != nil {
			return err
		}
	}
	if config == nil {
		return nil
	}
	// Every field is sent, since this publishes whatever a draft holds in the others.
	whole := fields{"reasoning_effort": nil, "response_schema": nil, "fallback_models": nil}
	if err := json.Unmarshal(config, &whole); err != nil {
		return err
	}
	return p.write(ctx, a.want.place, http.MethodPatch, &ref{collection: "agents/" + a.ref.id, id: configField}, whole)
}

// handoffTargets resolves the agents that e may transfer to, and spells their names as an export would.
func (p *planner) handoffTargets(e *agentEntry, pairs []*pair) []*ref {
	var refs []*ref
	var names []string
	for _, name := range e.want.Handoff.Agents {
		if target := p.findAgent(e.place, "handoff_config.agents", e.want.Tenant, pairs, name); target != nil {
			refs, names = append(refs, target.ref), append(names, target.now().Ref())
		}
	}
	e.want.Handoff.Agents = names
	e.want = e.want.Normal()
	return refs
}

// knowledgeAccess resolves e's names, making the folders and tags that are missing. The
// ids are known only once that has been done, hence the function.
func (p *planner) knowledgeAccess(ctx context.Context, e *agentEntry) func() retrieval.Access {
	k := e.want.KnowledgeAccess
	resolve := func(kind string, names []string) (refs []*ref) {
		field, collection := knowledgeField+"."+kind+"s", "knowledge/"+kind+"s"
		for _, name := range names {
			switch r := p.findNamed(ctx, e, field, collection, name); {
			case r != nil:
				refs = append(refs, r)
			case kind == "document":
				p.addf(e.place, field, "the account has no document %q; upload it first", name)
			default:
				refs = append(refs, p.ensure(ctx, place{kind, name, e.node}, collection))
			}
		}
		return refs
	}
	folders, tags, documents := resolve("folder", k.Folders), resolve("tag", k.Tags), resolve("document", k.Documents)
	return func() retrieval.Access {
		return retrieval.Access{Mode: k.Mode, FolderIDs: ids(folders), TagIDs: ids(tags), DocumentIDs: ids(documents)}
	}
}

// checkModels refuses a new model that is neither listed nor a provider's.
func (p *planner) checkModels(ctx context.Context, a *pair) {
	var old []string
	if a.have != nil {
		old = append([]string{a.have.Configuration.Model}, a.have.Configuration.FallbackModels...)
	}
	c := a.want.want.Configuration
	for i, model := range append([]string{c.Model}, c.FallbackModels...) {
		provider, _, prefixed := strings.Cut(model, "/")
		if slices.Contains(old, model) || p.models(ctx)[model] || prefixed && p.models(ctx)[provider+"/"] {
			continue
		}
		field := "model"
		if i > 0 {
			field = "fallback_models"
		}
		p.addf(a.want.place, field, "%q is unknown or retired; GET /v1/llm-catalog lists the models", model)
	}
}

// models returns the catalog's model ids, and its providers with a closing slash.
func (p *planner) models(ctx context.Context) map[string]bool {
	if p.catalog == nil && p.readErr == nil {
		var catalog struct {
			Providers []struct {
				Provider string  `json:"provider"`
				Models   []named `json:"models"`
			} `json:"providers"`
		}
		p.catalog, p.readErr = map[string]bool{}, p.api.Get(ctx, "/v1/llm-catalog", &catalog)
		for _, group := range catalog.Providers {
			p.catalog[group.Provider+"/"] = true
			for _, m := range group.Models {
				p.catalog[m.ID] = true
			}
		}
	}
	return p.catalog
}

// checkTools warns of a name that is misspelt, or whose tool this plan prunes. The API
// would tell of the first only after the write, and of the second never.
func (p *planner) checkTools(ctx context.Context, e *agentEntry) {
	for _, name := range e.want.Tools {
		if builtin.IsWhole(name) {
			p.checkWhole(e, name)
			continue
		}
		does := func(action string) func(*Change) bool {
			return func(c *Change) bool { return c.Action == action && c.Kind == "tool" && c.Name == name }
		}
		exists := slices.ContainsFunc(p.listed(ctx, "agent-tools"), func(t *named) bool { return t.Name == name })
		if slices.ContainsFunc(p.removals, does(deletion)) {
			p.warn(e.place, fault.ValidationFailed.Field("tools", "--prune deletes %q, so the model will not be offered it", name))
		} else if !exists && !slices.ContainsFunc(p.Changes, does(create)) {
			p.warn(e.place, fault.ValidationFailed.Field("tools", "the agent can see no tool named %q, so the model is not offered one", name))
		}
	}
}

func (p *planner) planPlugs(ctx context.Context, a *pair) {
	e := a.want
	var plugged []string
	if a.have != nil {
		plugged = a.have.Skills
	}
	plug := func(action, method, name string) {
		at := place{"skill", name + " of " + e.name, e.node}
		skill := p.findNamed(ctx, e, "skills", "skills", name)
		if skill == nil {
			p.addf(e.place, "skills", "there is no skill %q that this agent can use", name)
		}
		p.change(action, at, nil, func(ctx context.Context) error { return p.write(ctx, at, method, a.ref.child("skills", skill.id), nil) })
	}
	for _, name := range plugged {
		switch {
		case slices.Contains(e.want.Skills, name):
		case hasList(e.node, "skills") && !p.isTenantSkill(name):
			plug(unplugging, http.MethodDelete, name)
		case !p.willBePruned(name):
			p.keep(place{kind: "skill", name: name + " of " + e.name})
		}
	}
	for _, name := range e.want.Skills {
		if p.willBePruned(name) {
			p.addf(e.place, "skills", "%q is not under skills, so --prune would delete it", name)
		} else if !slices.Contains(plugged, name) {
			plug(plugging, http.MethodPut, name)
		}
	}
}

// isTenantSkill reports whether a tenant owns the skill. Tenants add their own through the
// API, so a manifest that lacks one has not asked for its removal.
func (p *planner) isTenantSkill(name string) bool {
	return slices.ContainsFunc(p.have.Skills, func(s manifest.Skill) bool { return s.Name == name && manifest.Tenant(s.Tenant) != "" })
}

func (p *planner) willBePruned(skill string) bool {
	return p.prunes("skills") && !p.isTenantSkill(skill) &&
		slices.ContainsFunc(p.have.Skills, func(s manifest.Skill) bool { return s.Name == skill }) &&
		!slices.ContainsFunc(p.file.skills, func(e entry[manifest.Skill]) bool { return e.want.Name == skill })
}
