package llm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"bancada/shared/models/llm"
	"bancada/tests/allocs"
	"bancada/tests/testtools"
)

// listen reads a reply with no listener, whose own allocations would be counted.
func listen(t testing.TB, to llm.Target, p llm.Prompt, body []byte) (sent int64, err error) {
	client := clientOf(func(r *http.Request) (*http.Response, error) {
		sent = r.ContentLength
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
	})
	_, err = client.Stream(t.Context(), to, p, nil)
	return sent, err
}

// numbered joins n copies of a text, in which each @ is the copy's number.
func numbered(n int, text, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(text, "@", fmt.Sprint(i))
	}
	return strings.Join(items, separator)
}

func repeated(n int, event string) string { return numbered(n, "data: "+event+"\n\n", "") }

func chatDeltas(n int, delta string) string { return repeated(n, `{"choices":[{"delta":`+delta+`}]}`) }

func TestAReplyTakesMemoryInProportionToItsSize(t *testing.T) {
	const ended, tooMany = "ended before the answer did", "over the limit of 10000"
	empties, words := numbered(100_000, "{}", ","), strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		wire       llm.Wire
		body, says string
	}{
		"reasoning in fragments": {llm.WireChat, chatDeltas(10_000, `{"reasoning_details":[{"type":"reasoning.text","text":"and then a word or two"}]}`), ended},
		"only white space":       {llm.WireChat, chatDeltas(10_000, `{"content":"                "}`), ended},
		"a signature in fragments": {llm.WireAnthropic, repeated(1, `{"type":"content_block_start","content_block":{"type":"thinking"}}`) +
			repeated(10_000, `{"type":"content_block_delta","delta":{"signature":"0123456789abcdef0123456789"}}`), ended},
		"empty choices":         {llm.WireChat, repeated(1, `{"choices":[`+empties+`]}`), ended},
		"empty calls":           {llm.WireChat, chatDeltas(1, `{"tool_calls":[`+empties+`]}`), tooMany},
		"empty parts":           {llm.WireGemini, repeated(1, `{"candidates":[{"content":{"parts":[`+empties+`]}}]}`), tooMany},
		"empty content":         {llm.WireResponses, repeated(1, `{"type":"response.output_item.done","item":{"type":"message","content":[`+empties+`]}}`), tooMany},
		"endless calls":         {llm.WireChat, chatDeltas(10_001, `{"tool_calls":[{"index":@}]}`), tooMany},
		"endless Gemini calls":  {llm.WireGemini, repeated(10_001, `{"candidates":[{"content":{"parts":[{"functionCall":{}}]}}]}`), tooMany},
		"blocks that stay open": {llm.WireAnthropic, repeated(10_001, `{"type":"content_block_start","index":@}`), tooMany},
		"endless text":          {llm.WireChat, chatDeltas(9, `{"content":"`+words+`"}`), "the answer is over the limit of 8 MiB"},
		"an endless event":      {llm.WireChat, strings.Repeat("data: "+words+"\n", 17), "an event of the reply is over the limit of 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			body := []byte(c.body)
			allocs.AtMost(t, 50, len(body), func() {
				if _, err := listen(t, target(c.wire, ""), question, body); err == nil || !strings.Contains(err.Error(), c.says) {
					t.Errorf("got %v, want …%s…", err, c.says)
				}
			})
		})
	}
}

// The fuzzer's inputs are short, so each is repeated to show what grows faster than its input.
func FuzzStreamMemory(f *testing.F) {
	wires := llm.Wires()
	for i := range wires {
		for _, s := range scenarios(f, madeUp) {
			if s.Format == wires[i] {
				head, rest, _ := bytes.Cut(testtools.ReadFile(f, madeUp, s.Exchanges[0].Response), []byte("\n\n"))
				piece, tail, _ := bytes.Cut(rest, []byte("\n\n"))
				f.Add(uint8(i), string(head), "\n\n"+string(piece), "\n\n"+string(tail))
			}
		}
	}
	f.Add(uint8(0), `data: {"choices":[{"delta":{"reasoning_details":[`, `{"text":"a"},`, `{}]}}]}`)
	f.Fuzz(func(t *testing.T, n uint8, head, piece, tail string) {
		body := []byte(head + strings.Repeat(piece, (128<<10)/max(len(piece), 1)) + tail)
		allocs.AtMost(t, 200, len(body), func() { _, _ = listen(t, target(wires[int(n)%len(wires)], ""), question, body) })
	})
}

// rewriteWithin sends a schema in each style that rewrites it, and bounds the memory and the request.
func rewriteWithin(t *testing.T, schema string) {
	tool := llm.Prompt{History: question.History, Tools: []llm.Tool{{Name: "t", Schema: json.RawMessage(schema)}}}
	both := tool
	both.JSON, both.ResponseSchema = true, json.RawMessage(schema)
	for wire, p := range map[llm.Wire]llm.Prompt{llm.WireGemini: tool, llm.WireAnthropic: both} {
		// The rewrite's budget is 16 bytes for each byte of the schema and of a further 64 KiB.
		size := len(schema) + 64<<10
		allocs.AtMost(t, 400, size, func() {
			if sent, _ := listen(t, target(wire, ""), p, nil); sent == 0 && json.Valid([]byte(schema)) || sent > int64(24*size) {
				t.Errorf("%s: a schema of %d bytes made a request of %d", wire, len(schema), sent)
			}
		})
	}
}

func TestASchemaIsRewrittenInProportionToItsSize(t *testing.T) {
	properties := `"properties":{` + numbered(2000, `"p@":{}`, ",") + `}`
	uses := `"properties":{` + numbered(1000, `"p@":{"$ref":"#/$defs/a"}`, ",") + `}`
	for name, schema := range map[string]string{
		"a long description, used often":  `{` + uses + `,"$defs":{"a":{"type":"string","description":"` + strings.Repeat("x", 30_000) + `"}}}`,
		"a long enum, used often":         `{` + uses + `,"$defs":{"a":{"enum":[` + numbered(5000, "@", ",") + `]}}}`,
		"many choices of many properties": `{` + properties + `,"anyOf":[` + numbered(2000, `{"title":"@"}`, ",") + `]}`,
		"many parts":                      `{"allOf":[` + numbered(2000, `{"properties":{"p@":{}}}`, ",") + `]}`,
		"two large parts":                 `{"allOf":[{` + properties + `},{` + properties + `}]}`,
		"a type named twice, nested":      strings.Repeat(`{"type":["array","array"],"items":`, 40) + `{}` + strings.Repeat("}", 40),
		"many types of a long enum":       `{"type":[` + numbered(4000, `"t@"`, ",") + `],"enum":[` + numbered(5000, "@", ",") + `]}`,
		"nested too deep to parse":        strings.Repeat(`{"items":`, 5000) + `{}` + strings.Repeat("}", 5000),
	} {
		t.Run(name, func(t *testing.T) { rewriteWithin(t, schema) })
	}
}

func TestALargeOrdinarySchemaIsStillRewritten(t *testing.T) {
	schema := `{"type":"object","properties":{` + numbered(3000, `"p@":{"type":["string","null"],"description":"A field of the record."}`, ",") + `}}`
	if got := sent(t, hostNamed("moonshot"), schema); bytes.Count(got, []byte(`"anyOf"`)) != 3000 {
		t.Errorf("got %.200s", got)
	}
}

func FuzzSchemaMemory(f *testing.F) {
	f.Add(`{"properties":{`, `"p@":{"$ref":"#"}`, `}}`)
	f.Add(`{"properties":{"é":{"type":["object","null"]}},"oneOf":[`, `{"allOf":[{"$ref":"#/properties/é"}],"required":["@"]}`, `]}`)
	f.Fuzz(func(t *testing.T, head, piece, tail string) {
		rewriteWithin(t, head+numbered((16<<10)/(len(piece)+1), piece, ",")+tail)
	})
}

func TestAnAbsurdTokenCountCannotOverflowACost(t *testing.T) {
	got := events(`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"completion_tokens":9000000000000000000}}`).ask(t, target(llm.WireChat, ""), question)
	if got.Usage.OutputTokens != 1<<30 {
		t.Errorf("got %+v", got.Usage)
	}
}
