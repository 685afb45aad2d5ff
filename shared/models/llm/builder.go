package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"bancada/shared/base/ids"
)

// builder assembles a reply from what a decoder finds, in the order in which it came.
type builder struct {
	request *request
	onDelta func(Delta)
	tags    thinkTags

	text, thinking strings.Builder
	segments       []Segment
	// open is true while more text would extend the last segment.
	open  bool
	calls []ToolCall
	// kept counts the bytes of the calls and of the segments.
	kept   int
	usage  Usage
	finish Finish
	// unusable fails the answer at its end, so that the usage which follows the verdict is still read.
	unusable error
}

func newBuilder(r *request, onDelta func(Delta)) *builder {
	if onDelta == nil {
		onDelta = func(Delta) {}
	}
	b := &builder{request: r, onDelta: onDelta}
	b.tags = thinkTags{open: openTag, close: closeTag, answer: b.answer, think: b.think, rethink: b.rethink, leadingOnly: r.JSON}
	return b
}

// say takes text that may have reasoning inside it.
func (b *builder) say(s string) { b.tags.write(s) }

func (b *builder) answer(s string) {
	if s == "" {
		return
	}
	if !b.open {
		b.segments, b.open = append(b.segments, Segment{}), true
	}
	b.segments[len(b.segments)-1].TextBytes += len(s)
	b.text.WriteString(s)
	b.onDelta(Delta{Text: s})
}

func (b *builder) think(s string) {
	if s != "" {
		b.thinking.WriteString(s)
		b.onDelta(Delta{Thinking: s})
	}
}

// rethink moves the text so far to the reasoning, when a closing tag shows that it was reasoning.
func (b *builder) rethink() {
	if b.text.Len() == 0 {
		return
	}
	b.thinking.WriteString(b.text.String())
	b.text.Reset()
	for i := range b.segments {
		b.segments[i].TextBytes = 0
	}
	b.onDelta(Delta{Reset: true})
	b.onDelta(Delta{Thinking: b.thinking.String()})
}

// endText closes the current stretch of text, and puts the provider's mark on it.
func (b *builder) endText(mark string) {
	b.tags.flush()
	if b.open {
		b.segments[len(b.segments)-1].Mark = mark
	} else if mark != "" {
		b.segments = append(b.segments, Segment{Mark: mark})
	}
	b.open, b.kept = false, b.kept+len(mark)
}

// keep adds a reasoning item that the provider wants back.
func (b *builder) keep(item any) {
	b.endText("")
	data := raw(item)
	b.segments, b.kept = append(b.segments, Segment{Item: data}), b.kept+len(data)
}

func (b *builder) call(providerID, name, arguments, mark string) {
	b.endText("")
	if blank(arguments) || arguments == "null" {
		arguments = "{}"
	}
	arguments = string(b.request.renamed[name].inward.rename(json.RawMessage(arguments)))
	b.calls = append(b.calls, ToolCall{ID: ids.New("call"), Name: name, Arguments: arguments, ProviderID: providerID})
	b.segments = append(b.segments, Segment{Call: true, Mark: mark})
	b.kept += len(providerID) + len(name) + len(arguments) + len(mark)
}

// identify notes the provider's id for the text or call that has just ended.
func (b *builder) identify(id string) {
	if n := len(b.segments); n > 0 && b.segments[n-1].Item == nil {
		b.segments[n-1].ID = cmp.Or(b.segments[n-1].ID, id)
		b.kept += len(id)
	}
}

// checkSize fails once the answer is larger than a run should store.
func (b *builder) checkSize() error {
	switch {
	case b.text.Len()+b.thinking.Len()+b.kept > maxAnswer:
		return overLimit("the answer", maxAnswer>>20, "MiB")
	case len(b.segments) > maxItems:
		return errTooManyBlocks()
	}
	return nil
}

func errTooManyBlocks() error { return overLimit("the answer", maxItems, "calls and other blocks") }

func (b *builder) end() { b.endText("") }

func (b *builder) reply() Reply {
	text, finish := b.text.String(), b.finish
	if b.request.JSON {
		text = unfence(text)
	}
	var calls []ToolCall
	// The calls of an answer that was cut short may be cut too, so none is run.
	if finish == FinishStop && len(b.calls) > 0 {
		calls, finish = b.calls, FinishCalls
	}
	m := Assistant(text, calls...)
	if len(calls) > 0 || slices.ContainsFunc(b.segments, func(p Segment) bool { return p.Item != nil || p.Mark != "" }) {
		m.State = &State{Origin: b.request.Origin, Segments: b.segments}
	}
	return Reply{Message: m, Thinking: b.thinking.String(), Finish: finish, Usage: b.used()}
}

// used returns the usage. A count that is negative, or so large that its cost overflows, must not lower an account's bill.
func (b *builder) used() Usage {
	u, sane := b.usage, func(n int64) int64 { return min(max(n, 0), maxTokenCount) }
	return Usage{sane(u.InputTokens), sane(u.CachedTokens), sane(u.CacheWriteTokens), sane(u.OutputTokens)}
}

// unfence takes JSON out of the code block in which a model that was only asked in words may put it.
func unfence(s string) string {
	inner, fenced := strings.CutPrefix(strings.TrimSpace(s), "```")
	inner = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
	if fenced && json.Valid([]byte(inner)) {
		return inner
	}
	return s
}

// finishOf reads a provider's reason for stopping. One that is new to us is an ordinary stop.
func finishOf(reason string) Finish { return cmp.Or(finishes[reason], FinishStop) }

var finishes = map[string]Finish{
	"length": FinishLength, "max_tokens": FinishLength, "max_output_tokens": FinishLength,
	"model_context_window_exceeded": FinishLength, "model_length": FinishLength, "MAX_TOKENS": FinishLength, "CONTINUATION": FinishLength,

	"content_filter": FinishRefusal, "refusal": FinishRefusal, "SAFETY": FinishRefusal, "RECITATION": FinishRefusal,
	"BLOCKLIST": FinishRefusal, "PROHIBITED_CONTENT": FinishRefusal, "SPII": FinishRefusal, "LANGUAGE": FinishRefusal,
	"ESCALATION": FinishRefusal, "MODEL_ARMOR": FinishRefusal, "IMAGE_SAFETY": FinishRefusal,
	"IMAGE_PROHIBITED_CONTENT": FinishRefusal, "IMAGE_RECITATION": FinishRefusal,
	"guardrail_intervened": FinishRefusal, "content_filtered": FinishRefusal,
}

func (b *builder) generated() int {
	bytes := b.text.Len() + b.thinking.Len()
	for _, c := range b.calls {
		bytes += len(c.Name) + len(c.Arguments)
	}
	return bytes
}
