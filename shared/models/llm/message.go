package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"bancada/shared/base/shape"
)

// Role says who wrote a message.
type Role string

// The roles. They are stored.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a history. An assistant message with calls is followed by
// one tool message for each. Beyond that any order will do, and a message may be empty:
// the request is adjusted where a provider would refuse it.
type Message struct {
	Role  Role
	Parts []Part
	State *State
}

// Part is one piece of a message. Exactly one field is set. Providers take no image or
// file from the assistant, so those are sent only from user and tool messages.
type Part struct {
	Text   string      `json:"text,omitempty"`
	Image  *Asset      `json:"image,omitempty"`
	File   *Asset      `json:"file,omitempty"`
	Call   *ToolCall   `json:"call,omitempty"`
	Result *ToolResult `json:"result,omitempty"`
}

// Asset names an image or file. Its bytes are never stored in a message: they are
// given with each request, in [Prompt.Assets].
type Asset struct {
	ID        string `json:"id"`
	MediaType string `json:"media_type"`
	Filename  string `json:"filename,omitempty"`
	// Tokens estimates what its bytes take of a context window. It is 0 if they are never sent.
	Tokens int `json:"tokens,omitempty"`
	// Text is a recording's transcript or a document's text. A model gets it in place of the bytes.
	Text string `json:"text,omitempty"`
	// Problem is why no text could be had.
	Problem string `json:"problem,omitempty"`
}

// IsImage reports whether the asset is a picture.
func (a Asset) IsImage() bool { return strings.HasPrefix(a.MediaType, "image/") }

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID is Bancada's own ("call_…"), since providers repeat theirs.
	ID string `json:"id"`
	// Name is as the model wrote it: one of the offered names, or a mistake.
	Name string `json:"name"`
	// Arguments is as the model wrote it, so it may not be JSON. None is "{}".
	Arguments string `json:"arguments"`
	// ProviderID goes back only to the provider that issued it.
	ProviderID string `json:"provider_id,omitempty"`
}

// ToolResult is what a call gave.
type ToolResult struct {
	// CallID is the [ToolCall.ID] that it answers.
	CallID  string `json:"call_id"`
	Text    string `json:"text,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

// NewMessage returns a message of some text, which may be empty, and then further parts.
func NewMessage(role Role, text string, more ...Part) Message {
	m := Message{Role: role}
	if text != "" {
		m.Parts = []Part{{Text: text}}
	}
	m.Parts = append(m.Parts, more...)
	return m
}

// User returns a user's message, with any images and files after its text.
func User(text string, attachments ...Part) Message {
	return NewMessage(RoleUser, text, attachments...)
}

// Assistant returns an assistant's message, with any calls after its text.
func Assistant(text string, calls ...ToolCall) Message {
	m := NewMessage(RoleAssistant, text)
	for _, call := range calls {
		m.Parts = append(m.Parts, Part{Call: &call})
	}
	return m
}

// Result returns the message that answers a call.
func Result(callID, text string, isError bool) Message {
	return Message{Role: RoleTool, Parts: []Part{{Result: &ToolResult{callID, text, isError}}}}
}

// Text returns the text of the message's parts, a result's included, joined without a separator.
func (m Message) Text() string {
	texts := make([]string, 0, 1) // With only one, Join copies nothing.
	for _, p := range m.Parts {
		if p.Result != nil {
			texts = append(texts, p.Result.Text)
		} else if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "")
}

// Calls returns the message's calls in order, in a new slice.
func (m Message) Calls() []ToolCall {
	var calls []ToolCall
	for _, p := range m.Parts {
		if p.Call != nil {
			calls = append(calls, *p.Call)
		}
	}
	return calls
}

// Result returns a tool message's result, or the zero value for any other message.
func (m Message) Result() ToolResult {
	for _, p := range m.Parts {
		if p.Result != nil {
			return *p.Result
		}
	}
	return ToolResult{}
}

// Assets returns the message's images and files in order.
func (m Message) Assets() []Asset {
	var assets []Asset
	for _, p := range m.Parts {
		if a := p.asset(); a != nil {
			assets = append(assets, *a)
		}
	}
	return assets
}

func (p Part) asset() *Asset {
	if p.Image != nil {
		return p.Image
	}
	return p.File
}

// State is what a provider needs back to carry on its own reasoning. Callers store it
// and never read it. It is sent only to its origin, and dropping it is always safe.
type State struct {
	// Origin names the provider, model and credential that issued it.
	Origin   string    `json:"origin"`
	Segments []Segment `json:"parts,omitempty"`
}

// Segment is one piece of an assistant message, in the provider's order: a reasoning
// item, the next stretch of the message's text, or its next call.
type Segment struct {
	Item      json.RawMessage `json:"item,omitempty"`
	TextBytes int             `json:"text_bytes,omitempty"`
	Call      bool            `json:"call,omitempty"`
	// Mark is what the provider attached to the text or call: a signature or a phase.
	Mark string `json:"mark,omitempty"`
	// ID is how the provider pairs the text or call with the reasoning before it.
	ID string `json:"id,omitempty"`
}

// storedMessage is a message as JSON. Format 1 has no Parts: there a message is text
// followed by calls, or one result. Its fields are always written, so that any release
// reads a message's words and calls, and Parts is added when they do not say everything.
type storedMessage struct {
	Role    Role       `json:"role"`
	Text    string     `json:"text,omitempty"`
	Calls   []ToolCall `json:"calls,omitempty"`
	State   *State     `json:"state,omitempty"`
	CallID  string     `json:"call_id,omitempty"`
	IsError bool       `json:"is_error,omitempty"`
	Parts   []Part     `json:"parts,omitempty"`
}

// MarshalJSON writes the stored form.
func (m Message) MarshalJSON() ([]byte, error) {
	result := m.Result()
	s := storedMessage{Role: m.Role, Text: m.Text(), Calls: m.Calls(), State: m.State, CallID: result.CallID, IsError: result.IsError}
	if !slices.EqualFunc(m.Parts, s.parts(), sameKind) {
		s.Parts = m.Parts
	}
	return shape.Marshal(s)
}

// UnmarshalJSON reads the stored form.
func (m *Message) UnmarshalJSON(data []byte) error {
	var s storedMessage
	err := json.Unmarshal(data, &s)
	*m = Message{Role: s.Role, Parts: s.parts(), State: s.State}
	return err
}

func (s storedMessage) parts() []Part {
	switch {
	case s.Parts != nil:
		return s.Parts
	case s.Role == RoleTool:
		return Result(s.CallID, s.Text, s.IsError).Parts
	}
	return Assistant(s.Text, s.Calls...).Parts
}

func sameKind(a, b Part) bool {
	return (a.Text == "") == (b.Text == "") && (a.Call == nil) == (b.Call == nil) && (a.Result == nil) == (b.Result == nil)
}
