package models

import (
	"cmp"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
	"bancada/shared/tenancy/usage"
)

// ImageModel is a model that draws.
type ImageModel struct {
	config.ImageModel
	Hosted
}

// ImageModel resolves a listed id, or provider/id at a provider that speaks one of
// OpenAI's formats. It fails with ModelUnknown, about the request's field param.
func (c *Catalog) ImageModel(param, name string) (ImageModel, error) {
	if m, at, ok := findListed(c, name, func(p *Provider) []config.ImageModel { return p.ImageModels }); ok {
		return ImageModel{m, at}, nil
	}
	if at, ok := c.unlisted(name, llm.WireChat, llm.WireResponses); ok {
		return ImageModel{config.ImageModel{ID: name}, at}, nil
	}
	return ImageModel{}, fault.ModelUnknown.Field(param, "%.200q is not an image model; use one of the image_models of GET /v1/llm-catalog, such as gpt-image-2", name)
}

// Priced reports whether an image's cost can be known.
func (m ImageModel) Priced() bool { return m.Cost(0, 0, 1) != nil }

// Cost returns what one request cost, or nil. Input includes the references' tokens.
func (m ImageModel) Cost(input, references, output int64) *usage.Money {
	if m.Provider.Subscription {
		return new(usage.Money)
	}
	if output == 0 { // The host reported no usage, and 0 would be a guess.
		return nil
	}
	// The references are a part of the input with a price of its own, as cached tokens are.
	prices := Prices{InputCost: m.InputCost, CachedInputCost: m.ImageInputCost, OutputCost: m.OutputCost}
	return prices.Cost(llm.Usage{InputTokens: input, CachedTokens: references, OutputTokens: output})
}

func applyImageModel(m *config.ImageModel, change config.ImageModel) error {
	m.InputCost = cmp.Or(change.InputCost, m.InputCost)
	m.ImageInputCost = cmp.Or(change.ImageInputCost, m.ImageInputCost)
	m.OutputCost = cmp.Or(change.OutputCost, m.OutputCost)
	return checkPrices(m.InputCost, m.ImageInputCost, m.OutputCost)
}
