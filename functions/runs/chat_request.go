package runs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/run"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
)

// The limits that an agent's own settings and a query have.
const (
	maxTokens = 4000
	maxQuery  = 100_000
)

// ChatRequest is OpenAI's Chat Completions request.
type ChatRequest struct {
	Model         string             `json:"model" minLength:"1" maxLength:"200" doc:"An agent's id."`
	Messages      []ChatMessage      `json:"messages" minItems:"1" doc:"The history. The last one is the user's."`
	User          string             `json:"user,omitempty" maxLength:"255" doc:"The run's user_id."`
	Tenant        *string            `json:"tenant_external_id,omitempty"`
	Stream        bool               `json:"stream,omitempty"`
	StreamOptions *ChatStreamOptions `json:"stream_options,omitempty"`

	Temperature         *float64        `json:"temperature,omitempty" minimum:"0" maximum:"2"`
	TopP                *float64        `json:"top_p,omitempty" minimum:"0" maximum:"1"`
	FrequencyPenalty    *float64        `json:"frequency_penalty,omitempty" minimum:"-2" maximum:"2"`
	PresencePenalty     *float64        `json:"presence_penalty,omitempty" minimum:"-2" maximum:"2"`
	MaxTokens           int             `json:"max_tokens,omitempty" minimum:"1"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty" minimum:"1"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty" maxLength:"20"`
	ResponseFormat      *ChatFormat     `json:"response_format,omitempty"`
	ToolChoice          json.RawMessage `json:"tool_choice,omitempty" doc:"Chooses among the agent's tools."`

	Metadata json.RawMessage `json:"metadata,omitempty" doc:"Kept on the run if it is up to 16 pairs of strings."`
	Situation
	ChatRefused
	ChatIgnored
}

// ChatRefused are the parameters that would change the answer and cannot be honoured.
// Each is accepted only with the value that asks for nothing.
type ChatRefused struct {
	N                 int                `json:"n,omitempty"`
	Tools             []json.RawMessage  `json:"tools,omitempty"`
	Functions         []json.RawMessage  `json:"functions,omitempty"`
	FunctionCall      json.RawMessage    `json:"function_call,omitempty"`
	ParallelToolCalls *bool              `json:"parallel_tool_calls,omitempty"`
	Stop              json.RawMessage    `json:"stop,omitempty"`
	Seed              *int64             `json:"seed,omitempty"`
	LogitBias         map[string]float64 `json:"logit_bias,omitempty"`
	Logprobs          bool               `json:"logprobs,omitempty"`
	TopLogprobs       int                `json:"top_logprobs,omitempty"`
	Modalities        []string           `json:"modalities,omitempty"`
	Audio             json.RawMessage    `json:"audio,omitempty"`
	Verbosity         string             `json:"verbosity,omitempty"`
	WebSearchOptions  json.RawMessage    `json:"web_search_options,omitempty"`
}

// ChatIgnored are the parameters that do not change the answer.
type ChatIgnored struct {
	Store                bool            `json:"store,omitempty"`
	Prediction           json.RawMessage `json:"prediction,omitempty"`
	ServiceTier          string          `json:"service_tier,omitempty"`
	SafetyIdentifier     string          `json:"safety_identifier,omitempty"`
	PromptCacheKey       string          `json:"prompt_cache_key,omitempty"`
	PromptCacheRetention string          `json:"prompt_cache_retention,omitempty"`
	PromptCacheOptions   json.RawMessage `json:"prompt_cache_options,omitempty"`
}

// ChatMessage is a message of the history. Clients send replies back whole, so other fields are let by.
type ChatMessage struct {
	_         struct{}          `additionalProperties:"true"`
	Role      string            `json:"role" enum:"system,developer,user,assistant,tool,function"`
	Content   json.RawMessage   `json:"content,omitempty" doc:"Text, or a list of parts: text, image_url, input_audio and file."`
	Refusal   string            `json:"refusal,omitempty"`
	ToolCalls []json.RawMessage `json:"tool_calls,omitempty"`
}

// ChatStreamOptions says what a stream carries besides the answer.
type ChatStreamOptions struct {
	_            struct{} `additionalProperties:"true"`
	IncludeUsage bool     `json:"include_usage,omitempty"`
}

// ChatFormat asks for JSON.
type ChatFormat struct {
	Type       string      `json:"type" enum:"text,json_object,json_schema"`
	JSONSchema *ChatSchema `json:"json_schema,omitempty"`
}

// ChatSchema is the shape of a JSON answer, which is always checked.
type ChatSchema struct {
	_      struct{}        `additionalProperties:"true"`
	Schema json.RawMessage `json:"schema"`
}

func given(raw json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", `""`, "[]"}, strings.Join(strings.Fields(string(raw)), ""))
}

func (p ChatRefused) check() error {
	const ownTools = "the agent's own tools run on the server; add yours to the agent"
	for _, rule := range []struct {
		param string
		asked bool
		why   string
	}{
		{"n", p.N != 0 && p.N != 1, "a run has one answer"},
		{"tools", len(p.Tools) > 0, ownTools},
		{"functions", len(p.Functions) > 0, ownTools},
		{"function_call", given(p.FunctionCall), "use tool_choice"},
		{"parallel_tool_calls", p.ParallelToolCalls != nil && !*p.ParallelToolCalls, "a step's calls always run in parallel"},
		{"stop", given(p.Stop), "not every model has stop sequences"},
		{"seed", p.Seed != nil, "not every model takes a seed"},
		{"logit_bias", len(p.LogitBias) > 0, "tokens differ from model to model"},
		{"logprobs", p.Logprobs, "not every model reports them"},
		{"top_logprobs", p.TopLogprobs != 0, "not every model reports them"},
		{"modalities", slices.ContainsFunc(p.Modalities, func(m string) bool { return m != "text" }), "agents answer in text"},
		{"audio", given(p.Audio), "agents answer in text"},
		{"verbosity", p.Verbosity != "" && p.Verbosity != "medium", "say it in a system message"},
		{"web_search_options", given(p.WebSearchOptions), "give the agent a search tool"},
	} {
		if rule.asked {
			return fault.ValidationFailed.Field(rule.param, "is not supported: %s", rule.why)
		}
	}
	return nil
}

// toRun translates the request.
func (req ChatRequest) toRun(plan account.Limits) (run.Request, error) {
	overrides, err := req.overrides(plan)
	r := run.Request{AgentID: req.Model, UserID: req.User, Tenant: req.Tenant, Stream: req.Stream, Options: req.options(overrides)}
	// Released clients may send any metadata, so what a run cannot keep is still ignored.
	if json.Unmarshal(req.Metadata, &r.Metadata) != nil || run.CheckMetadata(r.Metadata) != nil {
		r.Metadata = nil
	}
	err = cmp.Or(req.check(), scope.CheckID("user", req.User), err)
	if err == nil {
		r.ToolChoice, err = chatToolChoice(req.ToolChoice)
	}
	if err == nil {
		err = readMessages(req.Messages, &r)
	}
	return r, err
}

func chatToolChoice(raw json.RawMessage) (mode string, err error) {
	if !given(raw) || json.Unmarshal(raw, &mode) == nil {
		if mode == "auto" {
			mode = "" // Clients send it by default, and some models refuse any choice.
		}
		return mode, nil
	}
	var named struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	}
	if json.Unmarshal(raw, &named) != nil || named.Function.Name == "" {
		return "", fault.ValidationFailed.Field("tool_choice", `must be auto, none, required or {"type": "function", "function": {"name": …}}`)
	}
	return named.Function.Name, nil
}

// readMessages splits the messages into the last one and what came before it.
func readMessages(messages []ChatMessage, r *run.Request) error {
	var instructions []string
	var said []llm.Message
	for i, m := range messages {
		param := fmt.Sprintf("messages[%d]", i)
		text, files, err := chatContent(param+".content", m.Content)
		switch {
		case m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0:
			return fault.ValidationFailed.Field(param, "tool calls and their results cannot be sent: the agent's own tools run on the server")
		case err != nil:
			return err
		case len(files) > 0 && m.Role != "user":
			return fault.ValidationFailed.Field(param+".content", "only a user's message can hold an image, audio or a file")
		case m.Role == "system" || m.Role == "developer":
			instructions = append(instructions, text)
		default:
			said = append(said, llm.NewMessage(llm.Role(m.Role), cmp.Or(text, m.Refusal)))
		}
		for _, f := range files {
			f.Earlier = len(said)
			r.Attachments = append(r.Attachments, f)
		}
	}
	last, hasFile := len(said)-1, false
	for i, f := range r.Attachments {
		if f.Earlier == len(said) {
			r.Attachments[i].Earlier, hasFile = 0, true
		}
	}
	switch {
	case last < 0 || said[last].Role != llm.RoleUser || strings.TrimSpace(said[last].Text()) == "" && !hasFile:
		return fault.ValidationFailed.Field("messages", "must end with a user's message that is not blank")
	case utf8.RuneCountInString(said[last].Text()) > maxQuery:
		return fault.ValidationFailed.Field("messages", "the last one must have at most %d characters", maxQuery)
	}
	r.Query, r.Transcript = said[last].Text(), &run.Transcript{Instructions: strings.Join(instructions, "\n\n"), Messages: said[:last]}
	return nil
}

func chatContent(param string, content json.RawMessage) (text string, files []run.Attachment, err error) {
	if len(content) == 0 || json.Unmarshal(content, &text) == nil {
		return text, nil, nil
	}
	// Each part is decoded by itself, since a list of a million "{}" would take 150 MB at once.
	var parts []json.RawMessage
	if json.Unmarshal(content, &parts) != nil {
		return "", nil, fault.ValidationFailed.Field(param, "must be text, or a list of parts")
	}
	var texts []string
	for i, raw := range parts {
		var part chatPart
		if json.Unmarshal(raw, &part) != nil {
			return "", nil, fault.ValidationFailed.Field(param, "part %d does not have the form of its type", i)
		}
		if file, ok := part.file(); ok {
			a, err := file.decode(param)
			if err != nil {
				return "", nil, err
			}
			files = append(files, a)
		} else if part.Type == "text" || part.Type == "refusal" {
			texts = append(texts, part.Text+part.Refusal)
		} else {
			return "", nil, fault.ValidationFailed.Field(param, "a part of type %.50q is not supported", part.Type)
		}
	}
	return strings.Join(texts, "\n"), files, nil
}

func (req ChatRequest) overrides(plan account.Limits) (run.Overrides, error) {
	o := run.Overrides{
		Effort: req.ReasoningEffort, Temperature: req.Temperature, TopP: req.TopP,
		FrequencyPenalty: req.FrequencyPenalty, PresencePenalty: req.PresencePenalty,
		LeastEffort: req.ReasoningEffort == "none" || req.ReasoningEffort == "minimal",
		// It is a ceiling, and clients send high ones by default.
		MaxTokens: min(cmp.Or(req.MaxCompletionTokens, req.MaxTokens), maxTokens),
	}
	if plan.MaxTokens != nil && o.MaxTokens > *plan.MaxTokens {
		return o, fault.TierLimit.Field("max_tokens", "the plan allows at most %d", *plan.MaxTokens)
	}
	format := req.ResponseFormat
	if o.Structured = format != nil && format.Type != "text"; !o.Structured || format.Type != "json_schema" {
		return o, nil
	}
	if format.JSONSchema == nil {
		return o, fault.ValidationFailed.Field("response_format.json_schema", "is required")
	}
	if err := tool.CheckSchema(format.JSONSchema.Schema); err != nil {
		f := fault.From(err)
		return o, fault.ValidationFailed.Field("response_format.json_schema.schema", "%s", strings.TrimPrefix(f.Message, "input_schema: ")).With(f.Extras)
	}
	o.ResponseSchema = format.JSONSchema.Schema
	return o, nil
}
