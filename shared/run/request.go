package run

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/runcontext"
	"bancada/shared/base/scope"
	"bancada/shared/base/timezone"
	"bancada/shared/models"
	"bancada/shared/models/llm"
	"bancada/shared/run/attachment"
	"bancada/shared/tenancy/account"
)

// Request asks an agent a question.
type Request struct {
	AgentID     string
	Query       string
	Attachments []Attachment
	// With neither ConversationID nor ConversationKey, a conversation begins.
	ConversationID, ConversationKey string
	UserID                          string
	Tenant                          *string
	Metadata                        map[string]string
	// PublicURL is the API's base, for callback addresses and signatures.
	PublicURL string

	Stream, Background bool
	// Queue sends the message through the inbox, so that it waits if its conversation is busy.
	Queue bool
	Options

	// Transcript is set by a caller that keeps the history itself. The run then has no conversation.
	Transcript *Transcript

	// Start sets these: the attachments as they were stored, and the account's transcription model.
	accepted    []attached
	transcriber string
	admitted    *admission
}

// Options is how a request wants its run to differ from the agent's usual one. It is stored with the run.
type Options struct {
	UseDraft bool `json:"use_draft,omitempty"`
	// Version is a version of the agent VersionOf, which Start sets to the one that was asked.
	Version   int    `json:"version,omitempty"`
	VersionOf string `json:"version_of,omitempty"`
	// Test makes the run a test's. Such a request has a Transcript, and was checked when its test was saved.
	Test *Staged `json:"test,omitempty"`
	// Model and ToolChoice are for the first agent only. Empty leaves the agent's own.
	Model        string            `json:"model,omitempty"`
	ToolChoice   string            `json:"tool_choice,omitempty"`
	NoFallback   bool              `json:"no_fallback,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Timezone     string            `json:"timezone,omitempty"`
	Context      runcontext.Values `json:"context,omitempty"`
	// TenantLanguage and TenantContext are the tenant's, as they were when the request came.
	TenantLanguage string            `json:"tenant_language,omitempty"`
	TenantContext  runcontext.Values `json:"tenant_context,omitempty"`
	// ByToken says that a user token asked. Its messages never share a run with a key's.
	ByToken bool `json:"by_token,omitempty"`
	// OnChannel is set by the conversation, never by a request.
	OnChannel bool `json:"on_channel,omitempty"`
	Overrides
}

// match is the same for requests whose messages may share a run.
func (req Request) match() string {
	options, _ := json.Marshal(req.Options) // Its raw values have been checked.
	return ids.Digest(append(options, req.AgentID...), 12)
}

// CheckMetadata refuses more than a run keeps. The limits are OpenAI's.
func CheckMetadata(metadata map[string]string) error {
	const pairs, nameLength, valueLength = 16, 64, 512
	if len(metadata) > pairs {
		return fault.ValidationFailed.Field("metadata", "must have at most %d pairs", pairs)
	}
	for name, value := range metadata {
		if name == "" || utf8.RuneCountInString(name) > nameLength || utf8.RuneCountInString(value) > valueLength {
			return fault.ValidationFailed.Field("metadata", "a name must have 1 to %d characters, and a value at most %d", nameLength, valueLength)
		}
	}
	return nil
}

// Transcript is what came before a query.
type Transcript struct {
	// Instructions follow the agent's own.
	Instructions string
	Messages     []llm.Message
}

func (req Request) check(c account.Caller) error {
	switch {
	case req.Test != nil:
		return nil
	case req.Version != 0 && !c.Can(account.AgentsWrite):
		return fault.InvalidScope.Field("version", "needs a key with the scope agents:write")
	case strings.TrimSpace(req.Query) == "" && len(req.Attachments) == 0:
		return fault.ValidationFailed.Field("query", "must not be blank, unless there is an attachment")
	case len(req.Attachments) > attachment.MaxPerRun:
		return fault.ValidationFailed.Field(req.Attachments[attachment.MaxPerRun].Param, "a request may have at most %d attachments", attachment.MaxPerRun)
	case req.UseDraft && !c.Can(account.AgentsWrite):
		return fault.InvalidScope.Field("use_draft", "needs a key with the scope agents:write")
	case req.Model != "" && !c.Can(account.UsageRead):
		return fault.InvalidScope.Field("model", "needs a key with the scope usage:read")
	case req.ConversationID != "" && req.ConversationKey != "":
		return fault.ValidationFailed.Field("conversation_key", "cannot be sent together with conversation_id")
	}
	_, err := timezone.Load("timezone", req.Timezone)
	return cmp.Or(err, scope.CheckID("user_id", req.UserID), req.Context.Check(), CheckMetadata(req.Metadata))
}

// Overrides are settings that a request lays over the agent's. They hold for the whole run,
// so they also pass to an agent that it is transferred to.
type Overrides struct {
	Effort           string   `json:"effort,omitempty"`
	Temperature      *float64 `json:"temperature,omitempty"`
	TopP             *float64 `json:"top_p,omitempty"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty"`
	MaxTokens        int      `json:"max_tokens,omitempty"`
	// LeastEffort gives a model that lacks Effort its lowest, in place of a refusal.
	LeastEffort bool `json:"least_effort,omitempty"`
	// Structured asks for a JSON answer, which must match ResponseSchema if there is one.
	Structured     bool            `json:"structured,omitempty"`
	ResponseSchema json.RawMessage `json:"response_schema,omitempty"`
}

func (o Overrides) apply(s *agent.Settings, m models.Model) {
	if o.Effort != "" && m.CheckEffort(o.Effort) == nil {
		s.ReasoningEffort = o.Effort
	} else if o.LeastEffort {
		s.ReasoningEffort = m.Effort("low")
	}
	s.Temperature, s.TopP = *cmp.Or(o.Temperature, &s.Temperature), *cmp.Or(o.TopP, &s.TopP)
	s.FrequencyPenalty = *cmp.Or(o.FrequencyPenalty, &s.FrequencyPenalty)
	s.PresencePenalty = *cmp.Or(o.PresencePenalty, &s.PresencePenalty)
	s.MaxTokens = cmp.Or(o.MaxTokens, s.MaxTokens)
	if o.Structured && (s.ResponseFormat != agent.Structured || len(o.ResponseSchema) > 0) {
		s.ResponseFormat, s.ResponseSchema = agent.Structured, o.ResponseSchema
	}
}

// checkRequest returns why an agent cannot take a request.
func (e *Engine) checkRequest(a chosen, req Request) (err error) {
	switch cfg := a.Value.Configuration; {
	case req.Stream && !cfg.StreamingEnabled:
		return fault.StreamingDisabled.Field("stream", "the agent has streaming_enabled: false")
	case len(req.ResponseSchema) > 0 && cfg.ResponseFormat == agent.Structured && len(cfg.ResponseSchema) > 0:
		return fault.ValidationFailed.Field("response_format", "the agent has a response_schema of its own; leave the schema out")
	case a.ID == req.AgentID && !req.LeastEffort: // The caller cannot know what suits an agent that the conversation was transferred to.
		err = a.model.CheckEffort(req.Effort)
	}
	return cmp.Or(err, a.model.CheckToolChoice(req.ToolChoice), e.checkAttachments(req, a.model))
}
