package llm

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"bancada/shared/base/ordered"
)

// Bytes is the length of some messages' text, with a little for each one's framing.
// An image or a file counts as the text that would take as many tokens.
func Bytes(messages ...Message) int {
	const framing = 16
	bytes := 0
	for _, m := range messages {
		bytes += framing
		for _, p := range m.Parts {
			bytes += len(p.Text)
			if p.Call != nil {
				bytes += framing + len(p.Call.Name) + len(p.Call.Arguments)
			} else if p.Result != nil {
				bytes += len(p.Result.Text)
			} else if a := p.asset(); a != nil {
				const description = 200
				bytes += description + len(a.Text) + a.Tokens*7/2
			}
		}
	}
	return bytes
}

// TokensIn estimates the tokens in so many bytes of text. Every model counts differently.
func TokensIn(bytes int) int { return bytes * 2 / 7 }

// Tokens estimates what messages take of a context window.
func Tokens(messages ...Message) int { return TokensIn(Bytes(messages...)) }

// Bytes is the length of all that a prompt sends.
func (p Prompt) Bytes() int {
	const framing = 32
	bytes := len(p.System) + len(p.ResponseSchema) + Bytes(p.History...)
	for _, t := range p.Tools {
		bytes += framing + len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return bytes
}

// CutText returns text of at most limit bytes, which says so if it was cut. The limit must
// leave room for that mark, which is about 50 bytes.
func CutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	mark := fmt.Sprintf("\n[cut to fit; the whole was %d bytes]", len(text))
	return strings.ToValidUTF8(text[:max(0, limit-len(mark))], "") + mark
}

// CutArguments returns a call's arguments as a JSON object of at most limit bytes. It cuts
// the long values, so that short ones, such as an amount or an id, can still be read.
func CutArguments(arguments string, limit int) string {
	if len(arguments) <= limit {
		return arguments
	}
	// Escapes can make text six times as long in JSON.
	const escapes, shortest = 6, 64
	parsed, _ := ordered.Parse([]byte(arguments)) // What is not an object is cut as text.
	members, _ := parsed.(ordered.Object)
	for each := limit / 2; each >= shortest && len(members) > 0; each /= 2 {
		cut := slices.Clone(members)
		for i, m := range cut {
			text, isText := m.Value.(string)
			if !isText {
				text = string(ordered.Encode(m.Value))
			}
			if len(text) > each {
				cut[i].Value = CutText(text, each)
			}
		}
		if data := ordered.Encode(cut); len(data) <= limit {
			return string(data)
		}
	}
	return string(ordered.Encode(ordered.Object{{Key: "arguments", Value: CutText(arguments, limit/escapes-3)}}))
}

// Shorten returns messages that take at most so many tokens, or as few as they can. It cuts the
// longest texts, results and arguments first, and keeps every message and every call.
func Shorten(messages []Message, tokens int) []Message {
	if Tokens(messages...) <= tokens {
		return messages
	}
	const shortestText, shortestArguments = 100, 400
	limits := func(each int) (text, arguments int) { return max(each, shortestText), max(each, shortestArguments) }
	total := Bytes(messages...)
	text, arguments := limits(sort.Search(total, func(each int) bool {
		bytes := total
		text, arguments := limits(each + 1)
		for _, m := range messages {
			for _, p := range m.Parts {
				if bytes -= max(0, len(p.Text)-text); p.Call != nil {
					bytes -= max(0, len(p.Call.Arguments)-arguments)
				} else if p.Result != nil {
					bytes -= max(0, len(p.Result.Text)-text)
				}
			}
		}
		return TokensIn(bytes) > tokens
	}))
	short := make([]Message, len(messages))
	for i, m := range messages {
		short[i] = Message{Role: m.Role, Parts: slices.Clone(m.Parts)} // State describes the text as it was.
		for j := range m.Parts {
			p := &short[i].Parts[j]
			if p.Text = CutText(p.Text, text); p.Call != nil {
				p.Call = new(*p.Call)
				p.Call.Arguments = CutArguments(p.Call.Arguments, arguments)
			} else if p.Result != nil {
				p.Result = new(*p.Result)
				p.Result.Text = CutText(p.Result.Text, text)
			}
		}
	}
	return short
}
