package models

import (
	"cmp"
	_ "embed" // For the data file.
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
)

// data is catalog.yaml as go generate ./infra writes it, since parsing YAML would add milliseconds to a cold start.
//
//go:embed catalog.json
var data []byte

var builtIn = sync.OnceValues(func() (f config.File, err error) {
	err = json.Unmarshal(data, &f)
	return f, err
})

// New returns the built-in catalog as the operator's file changes it. An error names
// the entry of that file that is wrong.
func New(file config.File) (*Catalog, error) {
	base, err := builtIn()
	if err != nil {
		return nil, fmt.Errorf("the built-in catalog: %w", err)
	}
	c := &Catalog{listed: map[string]Model{}, fallbacks: file.DefaultFallbacks, transcriber: file.DefaultTranscriptionModel, embedder: file.DefaultEmbeddingModel}
	for _, change := range slices.Concat(base.Providers, file.Providers) {
		if err := c.apply(change); err != nil {
			return nil, fmt.Errorf("the operator's file: provider %q: %w", change.Provider, err)
		}
	}
	for _, p := range c.providers {
		c.list(p)
	}
	for i, name := range c.fallbacks {
		if _, err := c.resolve(fmt.Sprintf("default_fallbacks[%d]", i), name); err != nil {
			return nil, fmt.Errorf("the operator's file: %w", err)
		}
	}
	if c.transcriber != "" {
		if _, err := c.TranscriptionModel("default_transcription_model", c.transcriber); err != nil {
			return nil, fmt.Errorf("the operator's file: %w", err)
		}
	}
	if c.embedder != "" {
		if _, err := c.EmbeddingModel("default_embedding_model", c.embedder); err != nil {
			return nil, fmt.Errorf("the operator's file: %w", err)
		}
	}
	return c, nil
}

// list gives each model an id that leads to it: provider/id when an earlier provider has the bare one.
func (c *Catalog) list(p *Provider) {
	if p.Subscription {
		free := Prices{InputCost: new(0.0), CachedInputCost: new(0.0), CacheWriteCost: new(0.0), OutputCost: new(0.0)}
		p.unlisted.Prices = free
		for i := range p.Models {
			p.Models[i].Prices = free
		}
	}
	for i := range p.Models {
		m := &p.Models[i]
		if _, taken := c.listed[m.ID]; taken {
			m.ID = p.Name + "/" + m.Upstream
		}
		c.listed[m.ID] = *m
	}
}

func (c *Catalog) apply(change config.Provider) error {
	p := c.Provider(change.Provider)
	if p == nil {
		// A name in the wrong case would add a provider, and silently leave the intended one unchanged.
		if i := slices.IndexFunc(c.providers, func(p *Provider) bool { return strings.EqualFold(p.Name, change.Provider) }); i >= 0 {
			return fmt.Errorf("write it as %q, or choose another name", c.providers[i].Name)
		}
		p = &Provider{Name: change.Provider, Label: change.Provider, Stall: 2 * time.Minute}
		p.unlisted = Model{
			Provider: p, ProviderName: p.Name, Sampling: samplingSettings,
			SupportsTools: true, SupportsToolChoice: true,
		}
		c.providers = append(c.providers, p)
	}
	if wire := llm.Wire(change.Wire); wire != "" && wire != p.Wire {
		p.Wire = wire
		if !llm.HasDialect(wire, p.Dialect) {
			p.Dialect = ""
		}
	}
	p.Label = cmp.Or(change.Label, p.Label)
	p.Dialect = cmp.Or(change.Dialect, p.Dialect)
	p.BaseURL = cmp.Or(strings.TrimRight(change.BaseURL, "/"), p.BaseURL)
	p.Region = cmp.Or(change.Region, p.Region)
	p.Stall = cmp.Or(time.Duration(change.StallTimeoutMS)*time.Millisecond, p.Stall)
	set(&p.KeyName, change.APIKeyName)
	set(&p.Subscription, change.Subscription)
	p.Enabled = change.Enabled == nil || *change.Enabled
	if o := change.OAuth; o != nil {
		was := cmp.Or(p.OAuth, &config.OAuth{})
		p.OAuth = &config.OAuth{TokenURL: cmp.Or(o.TokenURL, was.TokenURL), ClientID: cmp.Or(o.ClientID, was.ClientID)}
	}
	if err := p.applyHeaders(change.Headers); err != nil {
		return fmt.Errorf("headers: %w", err)
	}
	if err := p.unlisted.apply(change.Defaults); err != nil {
		return fmt.Errorf("defaults: %w", err)
	}
	for _, entry := range change.Models {
		upstream := p.upstream(entry.ID)
		if !wellFormed(upstream) {
			return fmt.Errorf("model %q: the id must be text without spaces", entry.ID)
		}
		i := slices.IndexFunc(p.Models, func(m Model) bool { return m.Upstream == upstream })
		if i < 0 {
			i, p.Models = len(p.Models), append(p.Models, p.unlistedModel(upstream))
			p.Models[i].ID, p.Models[i].Label, p.Models[i].Upstream = entry.ID, upstream, upstream
		}
		if err := p.Models[i].apply(entry); err != nil {
			return fmt.Errorf("model %q: %w", entry.ID, err)
		}
	}
	return cmp.Or(
		applyEach(p, "image model", &p.ImageModels, change.ImageModels, applyImageModel),
		applyEach(p, "transcription model", &p.TranscriptionModels, change.TranscriptionModels, applyTranscriptionModel),
		applyEach(p, "embedding model", &p.EmbeddingModels, change.EmbeddingModels, p.applyEmbeddingModel),
		p.validate(),
	)
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (p *Provider) validate() error {
	baseURL, _ := p.Address("")
	switch {
	case !plainName.MatchString(p.Name):
		return errors.New("provider must be a name of letters, digits, _ and -")
	case !slices.Contains(llm.Wires(), p.Wire):
		return fmt.Errorf("wire must be one of %v", llm.Wires())
	case !llm.HasDialect(p.Wire, p.Dialect):
		return fmt.Errorf("the %s wire has no dialect %q", p.Wire, p.Dialect)
	case p.Region != "" && (p.Wire != llm.WireBedrock || !plainName.MatchString(p.Region)):
		return errors.New("region is for the bedrock wire, and must be a name such as sa-east-1")
	case !isAddress(baseURL):
		return errors.New("base_url must be an address such as http://127.0.0.1:11434/v1")
	case p.KeyName != "" && (len(p.KeyName) > 128 || !plainName.MatchString(p.KeyName)):
		return errors.New("api_key_name must be the name of a variable, such as LOCAL_API_KEY")
	case p.Stall < 0:
		return errors.New("stall_timeout_ms must be above 0")
	case p.OAuth != nil && !isAddress(p.OAuth.TokenURL):
		return errors.New("oauth.token_url must be an address")
	}
	return nil
}

func isAddress(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Host != "" && u.RawQuery == "" && (u.Scheme == "http" || u.Scheme == "https")
}

var samplingSettings = []string{"temperature", "top_p", "penalties"}

func (m *Model) apply(change config.Model) error {
	m.Label = cmp.Or(change.Label, m.Label)
	m.ContextWindow = cmp.Or(change.ContextWindow, m.ContextWindow)
	m.MaxOutputTokens = cmp.Or(change.MaxOutputTokens, m.MaxOutputTokens)
	if err := m.Prices.apply(change); err != nil {
		return err
	}
	m.SupportsVision = cmp.Or(change.SupportsVision, m.SupportsVision)
	set(&m.SupportsFiles, change.SupportsFiles)
	set(&m.SupportsTools, change.SupportsTools)
	if !m.SupportsToolChoice {
		m.SupportsForcedToolChoice = nil // It was false only because tool_choice was unsupported.
	}
	set(&m.SupportsToolChoice, change.SupportsToolChoice)
	m.SupportsForcedToolChoice = cmp.Or(change.SupportsForcedToolChoice, m.SupportsForcedToolChoice)
	if !m.SupportsToolChoice {
		m.SupportsForcedToolChoice = new(false)
	}
	set(&m.ThinkingEfforts, change.ThinkingEfforts)
	m.SupportsThinking = m.SupportsThinking || len(m.ThinkingEfforts) > 0
	set(&m.SupportsThinking, change.SupportsThinking)
	if change.ThinkingEfforts != nil && m.DefaultThinkingEffort != nil && !slices.Contains(m.ThinkingEfforts, *m.DefaultThinkingEffort) {
		m.DefaultThinkingEffort = nil
	}
	m.DefaultThinkingEffort = cmp.Or(change.DefaultThinkingEffort, m.DefaultThinkingEffort)
	set(&m.BindsThinking, change.BindsThinking)
	set(&m.Sampling, change.Sampling)
	return m.validate()
}

func (m *Model) validate() error {
	for _, tokens := range []*int{m.ContextWindow, m.MaxOutputTokens} {
		if tokens != nil && *tokens <= 0 {
			return errors.New("context_window and max_output_tokens must be above 0; leave out what is unknown")
		}
	}
	for _, setting := range m.Sampling {
		if !slices.Contains(samplingSettings, setting) {
			return fmt.Errorf("sampling: %q is not one of %v", setting, samplingSettings)
		}
	}
	if d := m.DefaultThinkingEffort; d != nil && m.ThinkingEfforts != nil && !slices.Contains(m.ThinkingEfforts, *d) {
		return fmt.Errorf("default_thinking_effort %q is not in thinking_efforts", *d)
	}
	return nil
}

func set[T any](field, change *T) {
	if change != nil {
		*field = *change
	}
}
