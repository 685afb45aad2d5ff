package llm_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/tests/testtools"
)

// Whatever a host sends: no panic, the same result however it is cut into packets,
// deltas that add up to the reply, and a message that every wire can send on.
func FuzzStream(f *testing.F) {
	wires := llm.Wires()
	for _, s := range scenarios(f, madeUp) {
		f.Add(uint8(slices.Index(wires, s.Format)), false, testtools.ReadFile(f, madeUp, s.Exchanges[0].Response))
	}
	f.Add(uint8(slices.Index(wires, llm.WireBedrock)), false, []byte(bedrockStream))
	for i, whole := range wholeReplies {
		f.Add(uint8(i), true, []byte(whole))
		f.Add(uint8(i), false, []byte("data: null\n\ndata: [1\n\ndata:\n\nevent: x\ndata: y"))
	}
	f.Fuzz(func(t *testing.T, n uint8, whole bool, body []byte) {
		to := target(wires[int(n)%len(wires)], "")
		ask := func(r io.Reader) outcome {
			return canned{200, map[bool]string{true: "application/json"}[whole], r}.ask(t, to, question)
		}
		got, slow := ask(bytes.NewReader(body)), ask(iotest.OneByteReader(bytes.NewReader(body)))
		if got.Message.Text() != slow.Message.Text() || got.Thinking != slow.Thinking || got.Finish != slow.Finish || got.Usage != slow.Usage {
			t.Fatalf("whole: %+v\nbyte by byte: %+v", got.Reply, slow.Reply)
		}
		if u := got.Usage; min(u.InputTokens, u.CachedTokens, u.CacheWriteTokens, u.OutputTokens) < 0 {
			t.Fatalf("the usage %+v would be a refund", u)
		}
		if got.err != nil {
			return
		}
		if got.heard != got.Message.Text() || got.heardThought != got.Thinking || (got.Finish == llm.FinishCalls) != (len(got.Message.Calls()) > 0) {
			t.Fatalf("the deltas were %q and %q, and the reply %+v", got.heard, got.heardThought, got.Reply)
		}
		next := llm.Prompt{History: []llm.Message{llm.User("?"), stored(t, got.Message), llm.User("!")}}
		if again := stream("").ask(t, to, next); !json.Valid(again.request) {
			t.Fatalf("the reply cannot be sent back: %v", again.err)
		}
		for _, name := range []string{"local", "openai", "anthropic", "google", "bedrock"} {
			hostNamed(name).send(t, next, llmtest.Say("OK"))
		}
	})
}

func FuzzThinkTags(f *testing.F) {
	for _, seed := range []string{"<think>somar</think>Dá 4", " \n<think>a", "a</think>\n b", "`<think>` x <think>y</think> <thin", "<<think><think></think></think>"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, structured bool) {
		text = strings.ToValidUTF8(text, "")
		p := question
		p.JSON = structured
		whole := chatText(t, text).ask(t, target(llm.WireChat, ""), p)
		pieces := chatText(t, strings.Split(text, "")...).ask(t, target(llm.WireChat, ""), p)
		if whole.Message.Text() != pieces.Message.Text() || whole.Thinking != pieces.Thinking {
			t.Fatalf("whole: %q and %q; in pieces: %q and %q", whole.Message.Text(), whole.Thinking, pieces.Message.Text(), pieces.Thinking)
		}
		if !strings.Contains(text, "think>") && whole.heard != text {
			t.Fatalf("text without a tag became %q", whole.heard)
		}
	})
}

func FuzzClassify(f *testing.F) {
	for _, c := range providerErrors {
		f.Add(c.status, "1", []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, status int, retryAfter string, body []byte) {
		if e := llm.Classify(status, http.Header{"Retry-After": {retryAfter}}, body); e.Message == "" || e.Detail == "" || e.RetryAfter < 0 {
			t.Fatalf("got %#v", e)
		}
	})
}
