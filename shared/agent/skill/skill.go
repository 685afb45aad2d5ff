// Package skill owns skills: named instructions that an agent sees as a catalog, and
// loads when a task calls for one. Read [Store] first.
package skill

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/config"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// Definition is a skill as a request states it.
type Definition struct {
	Name        string  `json:"name,omitempty" required:"true" missing:"SKILL_NAME_REQUIRED" maxLength:"128" doc:"Unique in the account."`
	Description string  `json:"description,omitempty" maxLength:"1024" doc:"When the model should load it."`
	Body        string  `json:"body,omitempty" required:"true" missing:"SKILL_BODY_REQUIRED" maxLength:"100000"`
	Tenant      *string `json:"tenant_external_id,omitempty"`
}

// Summary is a skill's record. The body is kept apart, so that a run reads only what it shows.
type Summary struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	BodyDigest  string `json:"body_digest"`
	BodyBytes   int    `json:"body_bytes"`
}

// Entry is a stored or a global skill.
type Entry = resource.Entry[Summary]

// Skill is a skill as replies show it.
type Skill struct {
	ID          string     `json:"id"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Body        string     `json:"body"`
	Scope       string     `json:"scope" enum:"global,account,tenant"`
	ReadOnly    bool       `json:"read_only"`
	Tenant      *string    `json:"tenant_external_id"`
	CreatedAt   *time.Time `json:"created_at"`
	UpdatedAt   *time.Time `json:"updated_at"`
	Rev         string     `json:"-"`
}

var kind = resource.Kind[Summary]{
	Name: "skill", Prefix: "skl", NotFound: fault.SkillNotFound,
	// A claim, not NameOf: agents plug skills by id, and read them all in one batch.
	Claims:   func(s Summary) []string { return []string{s.Name} },
	Conflict: func(s Summary) *fault.Error { return nameTaken(s.Name) },
	Weight:   func(s Summary) int { return s.BodyBytes },
}

func nameTaken(name string) *fault.Error {
	return fault.SkillNameConflict.Field("name", "a skill named %q already exists; PATCH /v1/skills/{id} to update it", name).With(fault.Extras{Name: name})
}

// Store keeps an account's skills, and shows the operator's global ones beside them.
type Store struct {
	skills  resource.Collection[Summary]
	globals map[string]config.Skill
}

// NewStore returns the skills in s.
func NewStore(s store.Store, globals []config.Skill) Store {
	byID := make(map[string]config.Skill, len(globals))
	for _, g := range globals {
		byID[globalID(g.Name)] = g
	}
	return Store{kind.In(s), byID}
}

// globalID follows from the name, so a plug outlasts changes to the operator's file.
// The zeros sort it before every stored skill.
func globalID(name string) string { return globalPrefix + digest(name) }

const globalPrefix = "skl_00"

// IsGlobal reports whether an id is that of a global skill, in the operator's file or not.
func IsGlobal(id string) bool { return strings.HasPrefix(id, globalPrefix) }

func digest(text string) string { return ids.Digest(text, 12) }

func (s Store) global(id string) (Entry, bool) {
	g, ok := s.globals[id]
	body := digest(g.Body)
	return Entry{ID: id, Value: Summary{g.Name, g.Description, body, len(g.Body)}, Rev: digest(g.Description + body)}, ok
}

// Find returns those of the skills that exist and that sc reads, in the order given.
// For a run's scope it takes one round trip, and none when all are global.
func (s Store) Find(ctx context.Context, sc scope.Scope, ids ...string) ([]Entry, error) {
	stored := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return s.globals[id].Name != "" })
	found, err := s.skills.Find(ctx, sc, stored...)
	var entries []Entry
	for _, id := range ids {
		if e, ok := found[id]; ok {
			entries = append(entries, e)
		} else if e, ok := s.global(id); ok {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Get returns one skill with its body, or SkillNotFound.
func (s Store) Get(ctx context.Context, sc scope.Scope, id string) (Skill, error) {
	skills, err := s.Load(ctx, sc, id)
	if err != nil {
		return Skill{}, err
	}
	if len(skills) == 0 {
		return Skill{}, kind.Missing(id)
	}
	return skills[0], nil
}

// Load is Find, with bodies.
func (s Store) Load(ctx context.Context, sc scope.Scope, ids ...string) (skills []Skill, err error) {
	err = store.Retry(ctx, func() error {
		entries, err := s.Find(ctx, sc, ids...)
		if err == nil {
			skills, err = s.withBodies(ctx, sc, entries)
		}
		return err
	})
	return skills, err
}

func (s Store) show(e Entry, body string) Skill {
	skill := Skill{ID: e.ID, Name: e.Value.Name, Description: e.Value.Description, Body: body, Scope: "account", Tenant: e.Tenant.Ptr(), Rev: e.Rev}
	if _, global := s.globals[e.ID]; global {
		skill.Scope, skill.ReadOnly = "global", true
		return skill
	}
	if skill.CreatedAt, skill.UpdatedAt = &e.CreatedAt, &e.UpdatedAt; e.Tenant != scope.AccountWide {
		skill.Scope = "tenant"
	}
	return skill
}

// Check applies the rules that depend on no account or deployment.
func (d Definition) Check() error {
	switch name := strings.TrimSpace(d.Name); {
	case name == "":
		return fault.SkillNameRequired.Field("name", "is required")
	case strings.ContainsFunc(name, unicode.IsControl):
		return fault.ValidationFailed.Field("name", "must be one line of text")
	case strings.TrimSpace(d.Body) == "":
		return fault.SkillBodyRequired.Field("body", "is required")
	}
	return nil
}

// check returns the record of a definition that is fit to store.
func (s Store) check(d Definition) (Summary, error) {
	if err := d.Check(); err != nil {
		return Summary{}, err
	}
	name := strings.TrimSpace(d.Name)
	if _, global := s.globals[globalID(name)]; global {
		return Summary{}, fault.SkillNameConflict.Field("name", "%q is a global skill; choose another name", name).With(fault.Extras{ID: globalID(name), Name: name})
	}
	return Summary{name, d.Description, digest(d.Body), len(d.Body)}, nil
}
