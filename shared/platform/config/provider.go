package config

// Provider changes the given fields of a known provider, or adds a new one.
// The built-in catalog is written in the same form.
type Provider struct {
	Provider string `yaml:"provider"`
	Label    string `yaml:"label,omitempty"`
	Wire     string `yaml:"wire,omitempty"`
	// Dialect names the host whose variations on the wire format apply.
	Dialect string `yaml:"dialect,omitempty"`
	BaseURL string `yaml:"base_url,omitempty"`
	// Region is Bedrock's, if it is not the deployment's own.
	Region string `yaml:"region,omitempty"`
	// Headers go with every request.
	Headers map[string]string `yaml:"headers,omitempty"`
	// APIKeyName is looked up in the account's vault, then the platform. Empty needs no key.
	APIKeyName   *string `yaml:"api_key_name,omitempty"`
	Subscription *bool   `yaml:"subscription,omitempty"`
	// Enabled is true for any provider that the operator's file names, unless it says otherwise.
	Enabled *bool  `yaml:"enabled,omitempty"`
	OAuth   *OAuth `yaml:"oauth,omitempty"`
	// StallTimeoutMS is how long the provider may stay silent before it counts as unavailable.
	StallTimeoutMS int `yaml:"stall_timeout_ms,omitempty"`
	// Defaults describes unlisted models, and is what each new listed one starts from.
	Defaults Model   `yaml:"defaults,omitempty"`
	Models   []Model `yaml:"models,omitempty"`
	// ImageModels are served by OpenAI's Images API under the same base URL.
	ImageModels []ImageModel `yaml:"image_models,omitempty"`
	// TranscriptionModels are served by /audio/transcriptions under the same base URL.
	TranscriptionModels []TranscriptionModel `yaml:"transcription_models,omitempty"`
	// EmbeddingModels are served by the wire format's own API for embeddings.
	EmbeddingModels []EmbeddingModel `yaml:"embedding_models,omitempty"`
}

// EmbeddingModel changes the given fields of a known embedding model, or adds a new one.
type EmbeddingModel struct {
	ID         string   `yaml:"id" json:"id"`
	Dimensions int      `yaml:"dimensions,omitempty" json:"dimensions,omitempty" doc:"The length of vector that is asked for. Absent: the model's own."`
	InputCost  *float64 `yaml:"input_cost_per_1m,omitempty" json:"input_cost_per_1m"`
	// The prefixes are for a model that learns from the text itself which side of a search it is on.
	QueryPrefix    string `yaml:"query_prefix,omitempty" json:"query_prefix,omitempty"`
	DocumentPrefix string `yaml:"document_prefix,omitempty" json:"document_prefix,omitempty"`
}

// TranscriptionModel changes the price of a known transcription model, or adds a new one.
type TranscriptionModel struct {
	ID         string   `yaml:"id" json:"id"`
	MinuteCost *float64 `yaml:"cost_per_minute,omitempty" json:"cost_per_minute"`
}

// ImageModel changes the given prices of a known image model, or adds a new one.
type ImageModel struct {
	ID             string   `yaml:"id"                                json:"id"`
	InputCost      *float64 `yaml:"input_cost_per_1m,omitempty"       json:"input_cost_per_1m"`
	ImageInputCost *float64 `yaml:"image_input_cost_per_1m,omitempty" json:"image_input_cost_per_1m"`
	OutputCost     *float64 `yaml:"output_cost_per_1m,omitempty"      json:"output_cost_per_1m"`
}

// ModelID lets the catalog treat the three lists alike.
func (m EmbeddingModel) ModelID() string     { return m.ID }
func (m TranscriptionModel) ModelID() string { return m.ID }
func (m ImageModel) ModelID() string         { return m.ID }

// OAuth, once it has a client id, makes a provider's key a refresh token, which is exchanged for access tokens.
type OAuth struct {
	TokenURL string `yaml:"token_url,omitempty"`
	ClientID string `yaml:"client_id,omitempty"`
}

// Model changes the given fields of a known model, or adds a new one.
type Model struct {
	ID string `yaml:"id,omitempty"`
	// Provider is ignored, so that an entry of the catalog route can be pasted in.
	Provider        string `yaml:"provider,omitempty"`
	Label           string `yaml:"label,omitempty"`
	ContextWindow   *int   `yaml:"context_window,omitempty"`
	MaxOutputTokens *int   `yaml:"max_output_tokens,omitempty"`

	InputCost       *float64    `yaml:"input_cost_per_1m,omitempty"`
	CachedInputCost *float64    `yaml:"cached_input_cost_per_1m,omitempty"`
	CacheWriteCost  *float64    `yaml:"cache_write_cost_per_1m,omitempty"`
	OutputCost      *float64    `yaml:"output_cost_per_1m,omitempty"`
	LongPrompt      *LongPrompt `yaml:"long_prompt,omitempty"`
	// PricedUntil is the last day, in UTC, on which the prices are known to hold.
	PricedUntil string      `yaml:"priced_until,omitempty"`
	NextPrices  *NextPrices `yaml:"next_prices,omitempty"`

	SupportsTools            *bool     `yaml:"supports_tools,omitempty"`
	SupportsVision           *bool     `yaml:"supports_vision,omitempty"`
	SupportsFiles            *bool     `yaml:"supports_files,omitempty"`
	SupportsToolChoice       *bool     `yaml:"supports_tool_choice,omitempty"`
	SupportsForcedToolChoice *bool     `yaml:"supports_forced_tool_choice,omitempty"`
	SupportsThinking         *bool     `yaml:"supports_thinking,omitempty"`
	ThinkingEfforts          *[]string `yaml:"thinking_efforts,omitempty"`
	DefaultThinkingEffort    *string   `yaml:"default_thinking_effort,omitempty"`
	// BindsThinking marks a model that ties its reasoning to the conversation before it.
	BindsThinking *bool `yaml:"binds_thinking,omitempty"`
	// Sampling lists what the model accepts, of temperature, top_p and penalties.
	Sampling *[]string `yaml:"sampling,omitempty"`
}

// NextPrices are a model's prices from the day after its priced_until.
type NextPrices struct {
	InputCost       *float64 `yaml:"input_cost_per_1m" json:"input_cost_per_1m"`
	CachedInputCost *float64 `yaml:"cached_input_cost_per_1m,omitempty" json:"cached_input_cost_per_1m"`
	CacheWriteCost  *float64 `yaml:"cache_write_cost_per_1m,omitempty" json:"cache_write_cost_per_1m"`
	OutputCost      *float64 `yaml:"output_cost_per_1m" json:"output_cost_per_1m"`
}

// LongPrompt multiplies the prices of a whole request whose input is over a size.
type LongPrompt struct {
	AboveTokens  int64   `yaml:"above_tokens"  json:"above_tokens"`
	InputFactor  float64 `yaml:"input_factor"  json:"input_factor"`
	OutputFactor float64 `yaml:"output_factor" json:"output_factor"`
}
