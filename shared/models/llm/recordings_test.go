package llm_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"bancada/shared/models/llm"
	"bancada/tests/testtools"
)

// madeUp holds scenarios in the layout of the real recordings, which the project does not ship.
const madeUp = "testdata/recordings"

func TestMadeUpTraffic(t *testing.T) { replayAll(t, madeUp) }

func TestRecordedTraffic(t *testing.T) { replayAll(t, testtools.Data(t, "recordings")) }

func TestMoreRecordedTraffic(t *testing.T) { replayAll(t, testtools.Data(t, "recordings-next")) }

type scenario struct {
	ID        string
	Format    llm.Wire
	Exchanges []exchange
}

type exchange struct {
	Request, Response, URL string
	Status                 int
	Headers                map[string]string
	ContentType            string `json:"content_type"`
	Expected               struct {
		llm.Usage
		Text          string
		ThinkingChars int  `json:"thinking_chars"`
		HasSignature  bool `json:"has_signature"`
		ToolCalls     []struct {
			ID, Name  string
			Arguments json.RawMessage
		} `json:"tool_calls"`
		FinishReason string `json:"finish_reason"`
		Error        *struct{ Message string }
	}
}

// A manifest has each provider's own words for an error. These are the classes that they mean.
var recordedClasses = map[string]llm.Class{
	"responses/error-bad-model":        llm.ClassUnavailable,
	"responses/error-bad-parameter":    llm.ClassInvalidRequest,
	"responses/quota-mid-stream":       llm.ClassQuota,
	"chat/openai-error-bad-model":      llm.ClassUnavailable,
	"chat/openrouter-error-429":        llm.ClassRateLimit,
	"chat/openrouter-error-mid-stream": llm.ClassInvalidRequest,
	"chat/unknown-model":               llm.ClassUnavailable,
	"anthropic/error-bad-model":        llm.ClassUnavailable,
	"anthropic/overloaded-mid-stream":  llm.ClassUnavailable,
	"bedrock/error-bad-model":          llm.ClassUnavailable,
	"bedrock/error-credential":         llm.ClassCredential,
	"bedrock/error-context":            llm.ClassContextLength,
	"chat/ollama-error-context":        llm.ClassContextLength,
	"gemini/error-bad-model":           llm.ClassUnavailable,
}

func scenarios(t testing.TB, dir string) []scenario {
	all := decode[struct{ Scenarios []scenario }](t, testtools.ReadFile(t, dir, "manifest.json")).Scenarios
	if len(all) == 0 {
		t.Fatalf("%s has no scenarios", dir)
	}
	return all
}

func (s scenario) target() llm.Target {
	for name, dialect := range map[string]string{"openrouter.ai": "openrouter", "api.x.ai": "xai", "cerebras.ai": "cerebras", "ollama.com": "ollama"} {
		if strings.Contains(s.Exchanges[0].URL, name) {
			return target(s.Format, dialect)
		}
	}
	return target(s.Format, "")
}

func replayAll(t *testing.T, dir string) {
	for _, s := range scenarios(t, dir) {
		if !slices.Contains(llm.Wires(), s.Format) {
			continue // Embeddings and speech have tests of their own.
		}
		t.Run(s.ID, func(t *testing.T) {
			for i, e := range s.Exchanges {
				if e.Response == "" {
					continue
				}
				body := testtools.ReadFile(t, dir, e.Response)
				deliveries := map[string]io.Reader{"whole": bytes.NewReader(body), "byte by byte": iotest.OneByteReader(bytes.NewReader(body))}
				if !bytes.Contains(body, []byte("\r")) && s.Format != llm.WireBedrock {
					deliveries["with CRLF"] = bytes.NewReader(bytes.ReplaceAll(body, []byte("\n"), []byte("\r\n")))
				}
				for name, delivery := range deliveries {
					t.Run(filepath.Base(e.Response)+" "+name, func(t *testing.T) {
						got := canned{e.Status, e.ContentType, delivery}.askWith(t, s.target(), question, e.Headers)
						e.check(t, s.ID, got)
						if i == 0 && len(s.Exchanges) > 1 {
							s.checkFollowUp(t, got, body, testtools.ReadFile(t, dir, s.Exchanges[1].Request))
						}
					})
				}
			}
		})
	}
}

var signed = regexp.MustCompile(`"(encrypted_content|signature|thoughtSignature|mark)":"[^"]`)

func (e exchange) check(t *testing.T, id string, got outcome) {
	want := e.Expected
	if got.Usage != want.Usage {
		t.Errorf("usage: got %+v, want %+v", got.Usage, want.Usage)
	}
	if want.Error != nil {
		if got.err == nil || got.err.Class != recordedClasses[id] || !strings.HasPrefix(got.err.Detail, want.Error.Message) {
			t.Errorf("got %#v, want class %q and %q", got.err, recordedClasses[id], want.Error.Message)
		}
		return
	}
	if got.err != nil {
		t.Fatal(got.err)
	}
	if got.Message.Text() != want.Text || got.heard != want.Text {
		t.Errorf("text: got %q, and %q in deltas, want %q", got.Message.Text(), got.heard, want.Text)
	}
	if n := utf8.RuneCountInString(got.Thinking); n != want.ThinkingChars || got.heardThought != got.Thinking {
		t.Errorf("thinking: got %d characters, want %d; the deltas were %q", n, want.ThinkingChars, got.heardThought)
	}
	state := regexp.MustCompile(`"mark":"(commentary|final_answer)"`).ReplaceAll(encode(t, got.Message.State), nil)
	if signed.Match(state) != want.HasSignature {
		t.Errorf("want a signature: %v, got the state %.300s", want.HasSignature, state)
	}
	finish := llm.FinishStop
	if want.FinishReason == "MAX_TOKENS" || want.FinishReason == "max_tokens" {
		finish = llm.FinishLength
	} else if len(want.ToolCalls) > 0 {
		finish = llm.FinishCalls
	}
	if got.Finish != finish || len(got.Message.Calls()) != len(want.ToolCalls) {
		t.Fatalf("got %s with the calls %+v, want %s with %s", got.Finish, got.Message.Calls(), finish, want.ToolCalls)
	}
	for i, call := range got.Message.Calls() {
		w := want.ToolCalls[i]
		if call.ProviderID != w.ID || call.Name != w.Name || canonical(t, []byte(call.Arguments)) != canonical(t, w.Arguments) {
			t.Errorf("call %d: got %+v, want %s", i, call, w)
		}
	}
}

// checkFollowUp wants all that the recorded second request took from the first reply in ours too, in order.
func (s scenario) checkFollowUp(t *testing.T, first outcome, firstBody, recorded []byte) {
	history := []llm.Message{llm.User("?"), stored(t, first.Message)}
	for _, call := range first.Message.Calls() {
		history = append(history, llm.Result(call.ID, "done", false))
	}
	if len(first.Message.Calls()) == 0 {
		history = append(history, llm.User("And then?"))
	}
	ours := stream("").ask(t, s.target(), llm.Prompt{History: history, Tools: preco}).request
	got, want := echoes(t, ours, first, firstBody), echoes(t, recorded, first, firstBody)
	if len(want) == 0 && len(first.Message.Calls()) > 0 {
		t.Fatal("nothing of the first reply was found in the recorded request")
	}
	rest := got
	for _, echo := range want {
		i := slices.Index(rest, echo)
		if i < 0 {
			t.Fatalf("%.80q is missing or out of order\ngot  %.80q\nwant %.80q", echo, got, want)
		}
		rest = rest[i+1:]
	}
}

var notPlain = regexp.MustCompile(`[^A-Za-z0-9]`)

// echoes lists the fields of a request's history that repeat something of the first reply.
func echoes(t *testing.T, request []byte, first outcome, firstBody []byte) (found []string) {
	// Some recorded requests had their punctuation changed when they were saved.
	plain := func(s string) string { return notPlain.ReplaceAllString(s, "") }
	var walk func(key string, v any)
	walk = func(key string, v any) {
		s, isText := v.(string)
		switch {
		case key == "arguments" || key == "args" || key == "input":
			if !isText {
				s = string(encode(t, v))
			}
			if s = canonical(t, []byte(s)); slices.ContainsFunc(first.Message.Calls(), func(c llm.ToolCall) bool { return canonical(t, []byte(c.Arguments)) == s }) {
				found = append(found, key+"="+s)
			}
		case key == "mode": // A cache setting of the request's own, which the reply repeats.
		case key == "reasoning" && bytes.Contains(request, []byte(`"reasoning_details"`)): // The details hold the same text.
		case plain(s) != "" && (plain(s) == plain(first.Message.Text()) || plain(s) == plain(first.Thinking)):
			found = append(found, key+"="+plain(s))
		case isText && s != "" && !slices.Contains([]string{"role", "type", "status"}, key) && bytes.Contains(firstBody, encode(t, s)):
			found = append(found, key+"="+s)
		}
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				walk("", item)
			}
		case map[string]any:
			for _, k := range slices.Sorted(maps.Keys(v)) {
				walk(k, v[k])
			}
		}
	}
	body := decode[struct{ Input, Messages, Contents []map[string]any }](t, request)
	for _, m := range slices.Concat(body.Input, body.Messages, body.Contents) {
		if m["role"] == "tool" {
			delete(m, "content") // A result is the client's, though a short one can match by chance.
		}
		if m["role"] != "system" {
			walk("", m)
		}
	}
	return found
}

// A stream that is cut anywhere either fails as unavailable or is the whole answer.
func TestACutStreamNeverPassesForAnAnswer(t *testing.T) {
	for _, s := range scenarios(t, madeUp) {
		e := s.Exchanges[0]
		if e.Expected.Error != nil {
			continue
		}
		body := string(testtools.ReadFile(t, madeUp, e.Response))
		for n := 0; n < len(body); n += 7 {
			switch got := stream(body[:n]).ask(t, s.target(), question); {
			case got.err != nil && (got.err.Class != llm.ClassUnavailable || got.Message.Text() != "" || got.Message.Calls() != nil):
				t.Fatalf("%s cut at %d: got %s with %+v, want unavailable with nothing", s.ID, n, got.err.Class, got.Message)
			case got.err == nil && (got.Message.Text() != e.Expected.Text || len(got.Message.Calls()) != len(e.Expected.ToolCalls)):
				t.Fatalf("%s cut at %d passed as %+v", s.ID, n, got.Message)
			}
		}
	}
}
