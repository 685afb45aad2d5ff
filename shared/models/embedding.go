package models

import (
	"cmp"
	"fmt"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
	"bancada/shared/tenancy/usage"
)

// EmbeddingModel is a model that turns text into vectors.
type EmbeddingModel struct {
	config.EmbeddingModel
	Hosted
}

// EmbeddingModel resolves a listed id, or provider/id at a provider whose wire format can embed.
// It fails with ModelUnknown, about the request's field param.
func (c *Catalog) EmbeddingModel(param, name string) (EmbeddingModel, error) {
	m, at, ok := findListed(c, name, func(p *Provider) []config.EmbeddingModel { return p.EmbeddingModels })
	if !ok {
		m.ID = name
		if at, ok = c.unlisted(name, llm.Wires()...); ok && at.Provider.unlisted.Free() {
			m.InputCost = new(0.0)
		}
	}
	if ok && llm.EmbedBatch(at.Provider.Wire, at.Upstream) > 0 {
		return EmbeddingModel{m, at}, nil
	}
	return EmbeddingModel{}, fault.ModelUnknown.Field(param, "%.200q is not one of the embedding_models of GET /v1/llm-catalog, such as text-embedding-3-large", name)
}

// DefaultEmbeddingModel returns the operator's choice for accounts that make none, or "".
func (c *Catalog) DefaultEmbeddingModel() string { return c.embedder }

// Space names the model and all that shapes its vectors. Only vectors of one space can be compared.
func (m EmbeddingModel) Space() string {
	return fmt.Sprintf("%s/%s %d %q %q", m.Provider.Name, m.Upstream, m.Dimensions, m.QueryPrefix, m.DocumentPrefix)
}

// Request returns what to ask the provider for these texts.
func (m EmbeddingModel) Request(task llm.EmbedTask, texts []string) llm.Embedding {
	e := llm.Embedding{Task: task, Dimensions: m.Dimensions}
	prefix := m.DocumentPrefix
	if task == llm.EmbedQuery {
		prefix = m.QueryPrefix
	}
	if m.QueryPrefix+m.DocumentPrefix != "" {
		e.Task = 0 // The prefixes tell it, and such a model may refuse the field.
	}
	for _, text := range texts {
		e.Texts = append(e.Texts, prefix+text)
	}
	return e
}

// Cost returns the price of so many tokens, or nil if it is unknown.
func (m EmbeddingModel) Cost(tokens int64) *usage.Money {
	return Prices{InputCost: m.InputCost, OutputCost: new(0.0)}.Cost(llm.Usage{InputTokens: tokens})
}

func (p *Provider) applyEmbeddingModel(m *config.EmbeddingModel, change config.EmbeddingModel) error {
	switch {
	case llm.EmbedBatch(p.Wire, p.upstream(change.ID)) == 0:
		return fmt.Errorf("the %s wire cannot embed with it", p.Wire)
	case change.Dimensions < 0 || change.Dimensions > llm.MaxDimensions:
		return fmt.Errorf("dimensions must be from 1 to %d", llm.MaxDimensions)
	}
	m.Dimensions = cmp.Or(change.Dimensions, m.Dimensions)
	m.InputCost = cmp.Or(change.InputCost, m.InputCost)
	m.QueryPrefix = cmp.Or(change.QueryPrefix, m.QueryPrefix)
	m.DocumentPrefix = cmp.Or(change.DocumentPrefix, m.DocumentPrefix)
	return checkPrices(m.InputCost)
}
