package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"bancada/shared/base/ids"
)

// request is a prompt made ready for one target, so that each wire format only has to encode it.
type request struct {
	Target
	Prompt
	dialect  dialect
	conceded concessions
	tools    []Tool
	// renamed holds, by tool, the arguments that travel under another name.
	renamed map[string]fitted
	turns   []turn
}

// turn is a user's content, or an assistant's pieces with the results of its calls.
type turn struct {
	user   []content
	pieces []piece
	calls  []*sentCall
	// own is true when the pieces are in the order, and with the marks, that this target gave.
	own bool
}

// piece is a reasoning item, a stretch of text or a call.
type piece struct {
	item json.RawMessage
	text string
	call *sentCall
	mark string
	id   string
}

type sentCall struct {
	id, name  string
	arguments json.RawMessage
	result    string
	isError   bool
}

// Providers refuse an empty message, and a call without a result.
const (
	emptyText = "(empty)"
	noResult  = "No result was recorded for this call."
)

// newRequest includes the reasoning state that has the target's origin.
func newRequest(t Target, p Prompt, conceded concessions) *request {
	r := &request{Target: t, Prompt: p, dialect: dialects[t.Wire][t.Dialect], conceded: conceded}
	origin := t.Origin
	if conceded.has(noState) {
		origin = ""
	}
	if conceded.has(noThinking) {
		r.Thinking, r.Effort = false, ""
	}
	if conceded.has(emptyReasoning) {
		r.dialect.replay = replayAlways
	}
	r.dialect.noJSONMode = r.dialect.noJSONMode || conceded.has(jsonInWords)
	r.offerTools()
	for i, tool := range r.tools {
		f := fitSchema(tool.Schema, r.dialect.schemas)
		r.tools[i].Schema = f.schema
		if len(f.outward) > 0 {
			if r.renamed == nil {
				r.renamed = map[string]fitted{}
			}
			r.renamed[tool.Name] = f
		}
	}
	if temperature := p.Sampling.Temperature; temperature != nil && r.dialect.unitTemperature {
		r.Sampling.Temperature = new(min(max(*temperature, 0.01), 1))
	}
	used := map[string]bool{}
	for i, m := range p.History {
		if m.Role != RoleAssistant {
			// No format takes a file in a result, so a tool's files follow as the user's.
			if m.Role == RoleUser || len(m.Assets()) > 0 {
				r.turns = append(r.turns, turn{user: r.userContent(m)})
			}
		} else if calls := m.Calls(); len(calls) > 0 || !blank(m.Text()) {
			t := turn{own: m.State != nil && origin != "" && m.State.Origin == origin}
			results := resultsOf(p.History[i+1:])
			for _, call := range calls {
				t.calls = append(t.calls, r.send(call, t.own, used, results))
			}
			t.pieces = layOut(m, t)
			r.turns = append(r.turns, t)
		}
	}
	return r
}

// offerTools leaves out the tools that must not be called, for a host that would ignore the choice.
func (r *request) offerTools() {
	r.tools = slices.Clone(r.Tools)
	switch choice := r.ToolChoice; {
	case r.dialect.choices == choicesAll:
	case choice.Mode == ModeNone:
		r.tools = nil
	case choice.Name != "" && r.dialect.choices == choicesRequired:
		r.tools = slices.DeleteFunc(r.tools, func(t Tool) bool { return t.Name != choice.Name })
		r.ToolChoice = ChooseAny()
	}
	if len(r.tools) == 0 || r.dialect.choices == choicesNone {
		r.ToolChoice = ToolChoice{}
	}
}

// resultsOf returns the results that come before the next assistant message, by call id.
func resultsOf(later []Message) map[string]*ToolResult {
	results := map[string]*ToolResult{}
	for _, m := range later {
		if m.Role == RoleAssistant {
			break
		}
		for _, p := range m.Parts {
			if p.Result != nil && results[p.Result.CallID] == nil {
				results[p.Result.CallID] = p.Result
			}
		}
	}
	return results
}

// send gives a call its result, and an id, name and arguments that any provider accepts.
func (r *request) send(call ToolCall, own bool, used map[string]bool, results map[string]*ToolResult) *sentCall {
	c := &sentCall{id: call.ProviderID, name: call.Name, arguments: json.RawMessage(call.Arguments), result: noResult, isError: true}
	if !own || c.id == "" || used[c.id] {
		// 40 characters is the least that any provider allows.
		c.id = call.ID
		for !isSafeID(c.id) || len(c.id) > 40 || used[c.id] {
			c.id = "call_" + ids.Digest(c.id, 12)
		}
	}
	used[c.id] = true
	if !isSafeName(c.name) {
		c.name = SafeNames([]string{c.name})[0]
	}
	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid(c.arguments) {
		c.arguments = json.RawMessage("{}")
	}
	c.arguments = r.renamed[call.Name].outward.rename(c.arguments)
	if result := results[call.ID]; result != nil {
		c.result, c.isError = orEmpty(result.Text), result.IsError
	}
	return c
}

// layOut splits a message's text and calls among its segments. What they do not
// cover comes last, so a message stays whole even if it was edited after it was stored.
func layOut(m Message, t turn) []piece {
	var pieces []piece
	rest, calls := m.Text(), t.calls
	if t.own {
		length, covered := len(rest), 0
		for _, part := range m.State.Segments {
			covered += part.TextBytes
		}
		for _, part := range m.State.Segments {
			switch {
			case part.Item != nil:
				pieces = append(pieces, piece{item: part.Item})
			case !part.Call:
				n := len(rest)
				if covered == length {
					n = part.TextBytes
				}
				pieces, rest = append(pieces, piece{text: rest[:n], mark: part.Mark, id: part.ID}), rest[n:]
			case len(calls) > 0:
				pieces, calls = append(pieces, piece{call: calls[0], mark: part.Mark, id: part.ID}), calls[1:]
			}
		}
	}
	if rest != "" {
		pieces = append(pieces, piece{text: rest})
	}
	for _, call := range calls {
		pieces = append(pieces, piece{call: call})
	}
	// Providers refuse reasoning with no text or call after it.
	for pieces[len(pieces)-1].item != nil {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces
}

// framed returns the turns for a wire whose conversations must start and end with the user.
func (r *request) framed() []turn {
	turns := r.turns
	if len(turns) == 0 || turns[0].user == nil {
		turns = append([]turn{{user: []content{{text: "(The conversation begins.)"}}}}, turns...)
	}
	if last := turns[len(turns)-1]; last.user == nil && len(last.calls) == 0 {
		turns = append(slices.Clip(turns), turn{user: []content{{text: "(Continue.)"}}})
	}
	return turns
}

// alternated is framed, with each run of one role's turns joined into one.
func (r *request) alternated() (turns []turn) {
	for _, t := range r.framed() {
		n := len(turns)
		if n == 0 || (turns[n-1].user == nil) != (t.user == nil) || len(turns[n-1].calls) > 0 {
			t.user, t.pieces = slices.Clone(t.user), slices.Clone(t.pieces)
			turns = append(turns, t)
		} else if last := &turns[n-1]; t.user != nil {
			last.user = append(append(last.user, content{text: "\n\n"}), t.user...)
		} else {
			last.pieces, last.calls = append(append(last.pieces, piece{text: "\n\n"}), t.pieces...), t.calls
		}
	}
	return turns
}

const askForJSON = "Answer with one JSON object and nothing else."

// system returns the system prompt. Unless the wire carries the response schema
// exactly, the prompt says it in words.
func (r *request) system(schemaSent bool) string {
	if !r.JSON || schemaSent {
		return r.System
	}
	words := askForJSON
	if present(r.ResponseSchema) {
		words = "Answer with JSON and nothing else. It must match this JSON Schema: " + string(r.ResponseSchema)
	}
	return strings.TrimSpace(r.System + "\n\n" + words)
}

// objectSchema returns the response schema if its root is one that OpenAI's formats take.
func (r *request) objectSchema() json.RawMessage {
	var root struct{ Type, AnyOf, OneOf, AllOf, Enum, Not json.RawMessage }
	if !r.JSON || r.dialect.noJSONMode || json.Unmarshal(r.ResponseSchema, &root) != nil || string(root.Type) != `"object"` ||
		len(root.AnyOf)+len(root.OneOf)+len(root.AllOf)+len(root.Enum)+len(root.Not) > 0 {
		return nil
	}
	return fitSchema(r.ResponseSchema, r.dialect.schemas).schema
}

// outputCap returns the cap for a wire that demands one.
func (r *request) outputCap() int { return cmp.Or(r.Sampling.MaxTokens, 4096) }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func orEmpty(s string) string {
	if blank(s) {
		return emptyText
	}
	return s
}
