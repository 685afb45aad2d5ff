package apply

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/yamljson"
)

// Options say how far a plan goes.
type Options struct {
	// Prune removes what the manifest lacks, of the kinds that it has a list of.
	Prune bool
	// Rotate sends the credentials of agents' own tools again, which cannot be compared.
	Rotate bool
	Getenv func(string) string
}

// ref is where a resource is, or will be once an earlier change has made it.
type ref struct {
	parent     *ref
	collection string
	id         string
}

func (r *ref) list() string {
	if r.parent == nil {
		return "/v1/" + r.collection
	}
	return r.parent.path() + "/" + r.collection
}

func (r *ref) path() string { return r.list() + strings.TrimPrefix(client.Path(r.id), "/v1") }

func (r *ref) child(collection, id string) *ref { return &ref{r, collection, id} }

type planner struct {
	Options
	Problems
	*Plan
	file *File
	have manifest.Manifest
	// shared is the part of have that belongs to no tenant. It is nil unless the manifest leaves tenants out.
	shared    *manifest.Manifest
	sharedIDs map[string]bool
	// removals wait for the end, so that a failure before them removes nothing.
	removals []*Change
	// lists holds what the account has of each collection that an entry has referred to.
	lists map[string][]*named
	// readErr is the first failure to read one of them.
	readErr error
	// missingSecrets have been warned about.
	missingSecrets map[string]bool
	catalog        map[string]bool
}

// named is an item of a list, as far as references need it.
type named struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Title  string `json:"title"`
	Tenant string `json:"tenant_external_id"`
	ref    *ref
}

// Plan compares the file with the account. What is wrong with the file is a [*Problems].
func (f *File) Plan(ctx context.Context, api *client.Client, opts Options) (*Plan, error) {
	p := &planner{
		Options: opts, Problems: Problems{File: f.name}, file: f, lists: map[string][]*named{}, missingSecrets: map[string]bool{},
		Plan: &Plan{api: api, fileName: f.name, Changes: []*Change{}, Warnings: []Problem{}},
	}
	if err := cmp.Or(client.Pages(ctx, api, "/v1/export?ids=true", p.have.Add), p.readShared(ctx)); err != nil {
		return nil, fmt.Errorf("read the account: %w", err)
	}
	p.planTenants()
	p.planSkills(ctx)
	p.planTools(ctx)
	p.planIntegrations(ctx)
	p.planAgents(ctx)
	if p.readErr != nil {
		return nil, fmt.Errorf("read the account: %w", p.readErr)
	}
	slices.Reverse(p.removals) // Whatever uses a thing goes before it.
	p.Changes = append(p.Changes, p.removals...)
	return p.Plan, p.err()
}

// listed reads a collection, once.
func (p *planner) listed(ctx context.Context, collection string) []*named {
	if _, done := p.lists[collection]; !done && p.readErr == nil {
		p.lists[collection], p.readErr = client.List[*named](ctx, p.api, "/v1/"+collection)
		for _, item := range p.lists[collection] {
			item.ref = &ref{collection: collection, id: item.ID}
		}
	}
	return p.lists[collection]
}

// ensure returns the account-wide thing with this name, and plans to create it if need be.
func (p *planner) ensure(ctx context.Context, at place, collection string) *ref {
	for _, item := range p.listed(ctx, collection) {
		if item.Name == at.name {
			return item.ref
		}
	}
	made := &named{Name: at.name, ref: &ref{collection: collection}}
	p.lists[collection] = append(p.lists[collection], made)
	p.reconcile(at, made.ref, nil, fields{"name": ordered.Encode(at.name)})
	return made.ref
}

func (p *planner) change(action string, at place, diffs []Difference, run func(context.Context) error) {
	line, _ := at.find("")
	p.Changes = append(p.Changes, &Change{Action: action, Kind: at.kind, Name: at.name, Line: line, Differences: diffs, Status: planned, at: at, run: run})
}

// reconcile plans whatever turns have, which is nil for something new, into want.
func (p *planner) reconcile(at place, r *ref, have, want fields) {
	if have == nil {
		p.change(create, at, nil, func(ctx context.Context) error { return p.write(ctx, at, http.MethodPost, r, want) })
		return
	}
	if diffs := p.compare(at, have, want); len(diffs) > 0 {
		p.change(update, at, diffs, func(ctx context.Context) error { return p.write(ctx, at, http.MethodPatch, r, patch(diffs, want)) })
	}
}

// replace is reconcile for what is sent whole.
func (p *planner) replace(at place, have, want fields, send func(context.Context) error) {
	if have == nil {
		p.change(create, at, nil, send)
	} else if diffs := p.compare(at, have, want); len(diffs) > 0 {
		p.change(update, at, diffs, send)
	}
}

func (p *planner) compare(at place, have, want fields) []Difference {
	const tenant = "tenant_external_id"
	if !same(have[tenant], want[tenant]) {
		p.addf(at, tenant, "is %s in the account, and cannot change; remove the %s first, or use another name", shown(have[tenant]), at.kind)
	}
	diffs := differences("", have, want)
	if len(diffs) == 0 {
		p.Unchanged++
	}
	return diffs
}

// keepApproval follows the rule of a sync: only an explicit false lifts an approval, so
// that a line lost in an edit does not let payments through.
func (p *planner) keepApproval(at place, have, want fields) {
	const field = "requires_approval"
	if have[field] != nil && yamljson.IsNull(yamljson.Child(at.node, field)) {
		want[field] = have[field]
		p.warn(at, fault.ValidationFailed.Field(field, "stays true, as in the account; write false to lift it"))
	}
}

func (p *planner) remove(action string, at place, run func(context.Context) error) {
	p.removals = append(p.removals, &Change{Action: action, Kind: at.kind, Name: at.name, Status: planned, at: at, run: run})
}

// hasList reports whether the manifest gives a list, even an empty one. What is missing from
// a list may be removed; a list that is itself missing says nothing, and removes nothing.
func hasList(parent *yaml.Node, key string) bool {
	return !yamljson.IsNull(yamljson.Child(parent, key))
}

func (p *planner) prunes(section string) bool { return p.Prune && hasList(p.file.root, section) }

// prune plans the removal of something that the manifest lacks, if its list is given.
func (p *planner) prune(listed bool, action string, at place, r *ref) {
	if p.Prune && listed && p.mayPrune(r) {
		p.remove(action, at, func(ctx context.Context) error { return p.write(ctx, at, http.MethodDelete, r, nil) })
	} else {
		p.keep(at)
	}
}

func (p *planner) keep(at place) { p.Kept = append(p.Kept, term.Line(at.String(), 200)) }

// write sends one request. A creation gives r its id.
func (p *planner) write(ctx context.Context, at place, method string, r *ref, body fields) error {
	var reply struct {
		ID       string          `json:"id"`
		Warnings []fault.Warning `json:"warnings"`
	}
	path := r.path()
	if method == http.MethodPost {
		path = r.list()
	}
	if body == nil {
		return p.api.Do(ctx, method, path, nil, nil)
	}
	err := p.api.Do(ctx, method, path, body, &reply)
	if method == http.MethodPost {
		r.id = reply.ID
	}
	for _, w := range reply.Warnings {
		words := strings.FieldsFunc(w.Message, func(r rune) bool { return r == ' ' || r == ';' })
		if w.Code != fault.SecretMissing.Name || !slices.ContainsFunc(words, func(word string) bool { return p.missingSecrets[word] }) {
			p.warn(at, &client.Error{Message: w.Message})
		}
	}
	return err
}

func (p *planner) warn(at place, err error) {
	// The API may repeat what the plan has said, without the field that gives its line.
	if w := at.problem(err); !slices.ContainsFunc(p.Warnings, func(said Problem) bool { return said.Message == w.Message }) {
		p.Warnings = append(p.Warnings, w)
	}
}
