// Package models owns what is known of providers and models: where they are, what
// they accept and what they cost. What is unknown is nil, never a guess. A [Catalog]
// is the embedded data file under the operator's changes, and never changes once made.
package models

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	providers   []*Provider
	listed      map[string]Model
	fallbacks   []string
	transcriber string
	embedder    string
}

// Provider is a host of models.
type Provider struct {
	Name    string
	Label   string
	Wire    llm.Wire
	Dialect string
	// BaseURL may hold {region}. [Provider.Address] fills it in.
	BaseURL string
	Region  string
	// KeyName is empty for a provider that needs no key.
	KeyName             string
	Subscription        bool
	Enabled             bool
	OAuth               *config.OAuth
	Stall               time.Duration
	Models              []Model
	ImageModels         []config.ImageModel
	TranscriptionModels []config.TranscriptionModel
	EmbeddingModels     []config.EmbeddingModel

	unlisted Model
	headers  map[string]string
}

// Model is an entry of the catalog, as its route shows it.
type Model struct {
	ID              string `json:"id"`
	ProviderName    string `json:"provider"`
	Label           string `json:"label"`
	ContextWindow   *int   `json:"context_window"`
	MaxOutputTokens *int   `json:"max_output_tokens"`
	Prices
	SupportsTools            bool     `json:"supports_tools"`
	SupportsVision           *bool    `json:"supports_vision"`
	SupportsFiles            bool     `json:"supports_files" doc:"Whether it gets a PDF as a file. Otherwise it gets the text."`
	SupportsToolChoice       bool     `json:"supports_tool_choice"`
	SupportsForcedToolChoice *bool    `json:"supports_forced_tool_choice" doc:"Whether tool_choice may also be required, or a tool's name. null: it is sent, and the provider decides."`
	SupportsThinking         bool     `json:"supports_thinking"`
	ThinkingEfforts          []string `json:"thinking_efforts" doc:"null: any effort is accepted. Empty: none is."`
	DefaultThinkingEffort    *string  `json:"default_thinking_effort"`
	Sampling                 []string `json:"sampling" doc:"Which of temperature, top_p and penalties reach this model."`

	BindsThinking bool      `json:"-"`
	Provider      *Provider `json:"-"`
	// Upstream is the provider's own name for the model.
	Upstream string `json:"-"`
}

// Window returns the context window in tokens, or 0 when it is unknown.
func (m Model) Window() int {
	if m.ContextWindow == nil {
		return 0
	}
	return *m.ContextWindow
}

// Takes reports whether the model is sent an image or a PDF as it is. An image is tried unless it is known to fail.
func (m Model) Takes(a llm.Asset) bool {
	if a.IsImage() {
		return m.SupportsVision == nil || *m.SupportsVision
	}
	return m.SupportsFiles
}

// Providers returns every provider, in the catalog's order. Callers must not change them.
func (c *Catalog) Providers() []*Provider { return c.providers }

// Provider returns one provider, or nil.
func (c *Catalog) Provider(name string) *Provider {
	if i := slices.IndexFunc(c.providers, func(p *Provider) bool { return p.Name == name }); i >= 0 {
		return c.providers[i]
	}
	return nil
}

// DefaultFallbacks returns the platform's chain, in the order in which it is tried.
func (c *Catalog) DefaultFallbacks() []string { return c.fallbacks }

// Model resolves a listed id, or provider/id whether listed or not.
// It fails with ModelRetired or ModelUnknown.
func (c *Catalog) Model(name string) (Model, error) { return c.resolve("model", name) }

func (c *Catalog) resolve(param, name string) (Model, error) {
	if m, ok := c.listed[name]; ok {
		return m, nil
	}
	prefix, id, qualified := strings.Cut(name, "/")
	p := c.Provider(prefix)
	if p != nil {
		if i := slices.IndexFunc(p.Models, func(m Model) bool { return m.Upstream == id }); i >= 0 {
			return p.Models[i], nil
		}
	}
	if !qualified && retired(name) || prefix == "openai" && retired(id) {
		return Model{}, fault.ModelRetired.Field(param,
			"%q is retired: OpenAI models start at 5.6; use gpt-5.6-luna, gpt-5.6-terra, gpt-5.6-sol or a gpt-6 model", name)
	}
	if p == nil || !wellFormed(id) {
		return Model{}, fault.ModelUnknown.Field(param,
			"%.200q is not in the catalog; use an id from GET /v1/llm-catalog, or provider/id for a model that it does not list", name)
	}
	if !p.admits(id) {
		return Model{}, fault.ModelUnknown.Field(param,
			"%.200q is not a Bedrock id such as us.amazon.nova-pro-v1:0; an ARN must be listed in the operator's file", id)
	}
	m := p.unlistedModel(id)
	m.ID, m.Label, m.Upstream = name, id, id
	return m, nil
}

func (p *Provider) upstream(id string) string { return strings.TrimPrefix(id, p.Name+"/") }

func wellFormed(id string) bool {
	return id != "" && len(id) <= 200 && !strings.ContainsFunc(id, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

var openAIGeneration = regexp.MustCompile(`^(?:(?:chat)?gpt-(\d+)(?:\.(\d+))?|o\d+(?:-|$))`)

// retired reads the generation from the id, since new ids appear faster than releases.
func retired(id string) bool {
	match := openAIGeneration.FindStringSubmatch(id)
	if match == nil {
		return false
	}
	// A part that is absent, as in gpt-6 and the o series, counts as 0.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return major < 5 || major == 5 && minor < 6
}
