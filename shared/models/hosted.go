package models

import (
	"fmt"
	"slices"
	"strings"

	"bancada/shared/models/llm"
)

// Hosted is where a model for images, speech or embeddings is asked.
type Hosted struct {
	Provider *Provider
	// Upstream is the provider's own name for the model.
	Upstream string
}

// entry is such a model as the operator's file lists it.
type entry interface{ ModelID() string }

// findListed returns the first listed model that has this id, with or without its provider before it.
func findListed[T entry](c *Catalog, name string, list func(*Provider) []T) (none T, _ Hosted, found bool) {
	for _, p := range c.providers {
		for _, m := range list(p) {
			if upstream := p.upstream(m.ModelID()); name == m.ModelID() || name == p.Name+"/"+upstream {
				return m, Hosted{p, upstream}, true
			}
		}
	}
	return none, Hosted{}, false
}

// unlisted splits provider/id, if that provider's wire format is one of these.
func (c *Catalog) unlisted(name string, wires ...llm.Wire) (Hosted, bool) {
	prefix, id, _ := strings.Cut(name, "/")
	p := c.Provider(prefix)
	return Hosted{p, id}, p != nil && p.admits(id) && slices.Contains(wires, p.Wire)
}

// applyEach lays the operator's entries over those of a provider's list that have their ids, and adds the rest.
func applyEach[T entry](p *Provider, what string, list *[]T, changes []T, apply func(m *T, change T) error) error {
	for _, change := range changes {
		upstream := p.upstream(change.ModelID())
		if !wellFormed(upstream) {
			return fmt.Errorf("%s %q: the id must be text without spaces", what, change.ModelID())
		}
		i := slices.IndexFunc(*list, func(m T) bool { return p.upstream(m.ModelID()) == upstream })
		if i < 0 {
			i, *list = len(*list), append(*list, change)
		}
		if err := apply(&(*list)[i], change); err != nil {
			return fmt.Errorf("%s %q: %w", what, change.ModelID(), err)
		}
	}
	return nil
}
