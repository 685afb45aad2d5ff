package models

import (
	"cmp"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
	"bancada/shared/tenancy/usage"
)

// TranscriptionModel is a model that turns speech into text.
type TranscriptionModel struct {
	config.TranscriptionModel
	Hosted
}

// TranscriptionModel resolves a listed id, or provider/id at a provider that speaks one of
// OpenAI's formats. It fails with ModelUnknown, about the request's field param.
func (c *Catalog) TranscriptionModel(param, name string) (TranscriptionModel, error) {
	if m, at, ok := findListed(c, name, func(p *Provider) []config.TranscriptionModel { return p.TranscriptionModels }); ok {
		return TranscriptionModel{m, at}, nil
	}
	if at, ok := c.unlisted(name, llm.WireChat, llm.WireResponses); ok {
		return TranscriptionModel{config.TranscriptionModel{ID: name}, at}, nil
	}
	return TranscriptionModel{}, fault.ModelUnknown.Field(param, "%.200q is not one of the transcription_models of GET /v1/llm-catalog, such as gpt-transcribe", name)
}

// DefaultTranscriptionModel returns the operator's choice for accounts that make none, or "".
func (c *Catalog) DefaultTranscriptionModel() string { return c.transcriber }

// Cost returns the price of so many seconds, or nil if it is unknown.
func (m TranscriptionModel) Cost(seconds float64) *usage.Money {
	if m.MinuteCost == nil {
		return nil
	}
	const longest = 24 * 60 * 60 // An absurd count must not overflow a sum.
	return new(usage.USD(*m.MinuteCost * min(max(seconds, 0), longest) / 60))
}

func applyTranscriptionModel(m *config.TranscriptionModel, change config.TranscriptionModel) error {
	m.MinuteCost = cmp.Or(change.MinuteCost, m.MinuteCost)
	return checkPrices(m.MinuteCost)
}
