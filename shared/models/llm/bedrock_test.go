package llm_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/tests/testtools"
)

const (
	claude55 = "global.anthropic.claude-sonnet-5-5"
	claude45 = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	nova     = "us.amazon.nova-micro-v1:0"
)

// frames takes each event's name, then its payload.
func frames(events ...string) (body string) {
	for i := 0; i < len(events); i += 2 {
		body += llmtest.Frame("event", events[i], events[i+1])
	}
	return body
}

// bedrockStream is made up. Its redacted reasoning is "ab" and then "c".
var bedrockStream = frames(
	"messageStart", `{"role":"assistant"}`,
	"contentBlockDelta", `{"contentBlockIndex":0,"delta":{"reasoningContent":{"redactedContent":"YWI="}}}`,
	"contentBlockDelta", `{"contentBlockIndex":0,"delta":{"reasoningContent":{"redactedContent":"Yw=="}}}`,
	"contentBlockStop", `{"contentBlockIndex":0}`,
	"contentBlockDelta", `{"contentBlockIndex":1,"delta":{"text":"Vou ver."}}`,
	"contentBlockStop", `{"contentBlockIndex":1}`,
	"somethingNew", `{"x":1}`,
	"contentBlockStart", `{"contentBlockIndex":2,"start":{"toolUse":{"toolUseId":"a","name":"preco"}}}`,
	"contentBlockStart", `{"contentBlockIndex":3,"start":{"toolUse":{"toolUseId":"b","name":"preco"}}}`,
	"contentBlockDelta", `{"contentBlockIndex":2,"delta":{"toolUse":{"input":"{\"n\":1}"}}}`,
	"contentBlockStop", `{"contentBlockIndex":2}`,
	"messageStop", `{"stopReason":"tool_use"}`,
	"metadata", `{"usage":{"inputTokens":1,"cacheReadInputTokens":20,"cacheWriteInputTokens":300,"outputTokens":4}}`,
)

func atBedrock(model string) llm.Target {
	t := target(llm.WireBedrock, "")
	t.Model = model
	return t
}

// accepted returns the request that a stand-in got, which it must not refuse.
func accepted(t *testing.T, to llm.Target, p llm.Prompt) llmtest.Request {
	t.Helper()
	client, server := standIn(llmtest.Say("OK"))
	if _, err := client.Stream(t.Context(), to, p, nil); err != nil || len(server.Requests()) != 1 {
		t.Fatalf("%s: %v\nin %s", to.Model, err, server.Requests()[0].Body)
	}
	return server.Requests()[0]
}

func TestABedrockStreamIsReadAndSentBack(t *testing.T) {
	got := stream(bedrockStream).ask(t, atBedrock(claude55), question)
	if want := (llm.Usage{InputTokens: 321, CachedTokens: 20, CacheWriteTokens: 300, OutputTokens: 4}); got.Usage != want || got.heard != "Vou ver." {
		t.Fatalf("got %+v and the error %v", got.Reply, got.err)
	}
	next := stream("").ask(t, atBedrock(claude55), llm.Prompt{History: []llm.Message{llm.User("?"), stored(t, got.Message)}, Tools: preco})
	wantIn(t, next.request, `[{"reasoningContent":{"redactedContent":"YWJj"}},{"text":"Vou ver."},`+
		`{"toolUse":{"toolUseId":"a","name":"preco","input":{"n":1}}},{"toolUse":{"toolUseId":"b","name":"preco","input":{}}}]`)
}

func TestACutOrDamagedBedrockStreamNeverPassesForAnAnswer(t *testing.T) {
	for n := range len(bedrockStream) {
		damaged := []byte(bedrockStream)
		damaged[n] ^= 0x10
		for _, body := range []string{bedrockStream[:n], string(damaged)} {
			got := stream(body).ask(t, atBedrock(claude55), question)
			if got.err != nil && got.err.Class != llm.ClassUnavailable || got.err == nil && (got.Message.Text() != "Vou ver." || len(got.Message.Calls()) != 2) {
				t.Fatalf("at byte %d: got %+v and the error %#v", n, got.Message, got.err)
			}
		}
	}
	huge := binary.BigEndian.AppendUint64(nil, math.MaxUint32<<32)
	if got := (canned{200, "", io.MultiReader(bytes.NewReader(huge), endless{})}).ask(t, atBedrock(nova), question); got.err == nil || !strings.Contains(got.err.Detail, "16 MiB") {
		t.Errorf("a frame of 4 GB: got %v", got.err)
	}
}

func TestBedrocksErrorsBeforeAndInsideAStream(t *testing.T) {
	for _, c := range []struct {
		status        int
		name, message string
		want          llm.Class
	}{
		{403, "UnrecognizedClient", "x", llm.ClassCredential},
		{403, "ExpiredToken", "x", llm.ClassCredential},
		{403, "AccessDenied", "Authentication failed: Please make sure your API Key is valid.", llm.ClassCredential},
		{403, "AccessDenied", "User is not authorized to perform this", llm.ClassUnavailable},
		{400, "ServiceQuotaExceeded", "x", llm.ClassQuota},
		{429, "Throttling", "Too many tokens per day", llm.ClassQuota},
		{429, "Throttling", "Too many tokens", llm.ClassRateLimit},
		{429, "ModelNotReady", "x", llm.ClassUnavailable},
		{424, "ModelStreamError", "x", llm.ClassUnavailable},
		{500, "InternalServer", "x", llm.ClassUnavailable},
		{400, "Validation", "too many total text bytes", llm.ClassContextLength},
		{400, "Validation", "x", llm.ClassInvalidRequest},
	} {
		body := `{"message":"` + c.message + `"}`
		before := canned{c.status, "application/json", strings.NewReader(body)}.askWith(t, atBedrock(nova), question, map[string]string{"x-amzn-errortype": c.name + "Exception:http://a.example/"})
		inside := stream(llmtest.Frame("exception", strings.ToLower(c.name[:1])+c.name[1:]+"Exception", body)).ask(t, atBedrock(nova), question)
		for _, got := range []outcome{before, inside} {
			if got.err == nil || got.err.Class != c.want || got.err.Detail != c.message {
				t.Errorf("%s, %s: got %#v, want %s", c.name, c.message, got.err, c.want)
			}
		}
	}
	got := stream(frames("messageStop", `{"stopReason":"malformed_tool_use"}`, "metadata", `{"usage":{"outputTokens":9}}`)).ask(t, atBedrock(nova), question)
	if got.err == nil || got.err.Class != llm.ClassInvalidOutput || got.Usage.OutputTokens != 9 {
		t.Errorf("a malformed call: got %v with %+v", got.err, got.Usage)
	}
}

func TestWhatEachFamilyAtBedrockIsSent(t *testing.T) {
	failed := []llm.Message{llm.User("?"), llm.Assistant("", llm.ToolCall{ID: "c", Name: "preco", Arguments: "{}"}), llm.Result("c", "não", true)}
	base := llm.Prompt{System: "Seja breve.", History: question.History, Tools: preco, Effort: "low", Sampling: llm.Sampling{MaxTokens: 9000, Temperature: new(1.8)}}
	looping, none, chosen, shaped, filed, burst := base, base, base, base, base, base
	looping.History, none.History, none.ToolChoice, chosen.ToolChoice = failed, failed, llm.ChooseNone(), llm.Choose("preco")
	shaped.JSON, shaped.ResponseSchema = true, json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`)
	filed.History, filed.Assets = []llm.Message{llm.User("", exam), llm.User("De novo", exam)}, assets
	burst.History = []llm.Message{llm.User("Oi"), llm.User("tudo bem?")}
	const point = `{"cachePoint":{"type":"default"}}`
	for _, c := range []struct {
		model  string
		prompt llm.Prompt
		want   []string
	}{
		{claude55, base, []string{`breve."},` + point, `custa?"},` + point, `{}}}}},` + point, `"type":"adaptive"`, `"effort":"low"`, "!temperature", "!description"}},
		{claude45, base, []string{`"thinking":{"type":"enabled","budget_tokens":2048}`, "!effort"}},
		{claude45, looping, []string{`"status":"error"}},` + point, "!thinking"}},
		{claude45, chosen, []string{`"toolChoice":{"tool":{"name":"preco"}}`, "!thinking", `"temperature":1}`}},
		{claude55, none, []string{"!toolConfig", "!toolUse", "I called the tool preco", `failed with this`}},
		{claude55, shaped, []string{`"jsonSchema":{"name":"answer","schema":"{\"type\"`, "must match this JSON Schema"}},
		{claude55, filed, []string{`"name":"Document 1"`, "Document 1 is attached again", "!Document 2"}},
		{claude55, burst, []string{`"content":[{"text":"Oi"},{"text":"tudo bem?"},`}},
		{nova, base, []string{`breve."},` + point, `!{}}}}},` + point, `"maxReasoningEffort":"low"`}},
		{nova, shaped, []string{"!outputConfig", "must match this JSON Schema"}},
		{"openai.gpt-oss-120b-1:0", looping, []string{`"reasoning_effort":"low"`, "!cachePoint", "!status"}},
	} {
		wantIn(t, accepted(t, atBedrock(c.model), c.prompt).Body, c.want...)
	}
	if got := accepted(t, atBedrock("arn:aws:bedrock:r:1:x/y?z"), question).Path; got != "/host/v1/model/arn%3Aaws%3Abedrock%3Ar%3A1%3Ax%2Fy%3Fz/converse-stream" {
		t.Errorf("the path is %s", got)
	}
}

func TestNovasThinkingStaysOutOfTheText(t *testing.T) {
	client, _ := standIn(llmtest.Reply{Deltas: []string{"<think", "ing> somar</thinking", ">\n\nDá 4"}})
	if got, err := client.Stream(t.Context(), atBedrock(nova), question, nil); err != nil || got.Message.Text() != "Dá 4" || got.Thinking != " somar" {
		t.Errorf("got %+v and the error %v", got, err)
	}
}

func TestARefusalNamesNeitherTheRoleNorItsToken(t *testing.T) {
	to := atBedrock(nova)
	to.Sign = func(r *http.Request, _ []byte) error {
		r.Header.Set("X-Amz-Security-Token", "session-token")
		return nil
	}
	client, _ := standIn(llmtest.Reply{Status: 403, Body: `{"message":"User: arn:aws:sts::123456789012:assumed-role/r with session-token may not.\nThe Canonical String was\nAKIA"}`})
	_, err := client.Stream(t.Context(), to, question, nil)
	if e, _ := errors.AsType[*llm.Error](err); e == nil || e.Detail != "User: [secret] with [secret] may not.\n[secret]" {
		t.Errorf("got %v", err)
	}
}

func TestRecordedBedrockEmbeddings(t *testing.T) {
	dir := testtools.Data(t, "recordings-next", "embeddings")
	for name, c := range map[string]struct {
		model string
		asked llm.Embedding
		first float64
	}{
		"bedrock-titan":  {"amazon.titan-embed-text-v2:0", llm.Embedding{Texts: []string{"Test embedding dimensions"}, Dimensions: 256}, -0.120866},
		"bedrock-cohere": {"us.cohere.embed-v4:0", llm.Embedding{Task: llm.EmbedDocument, Texts: []string{"Ruby", "Python", "JavaScript"}, Dimensions: 512}, -0.040053},
	} {
		got, err := clientOf(func(r *http.Request) (*http.Response, error) {
			sent, err := io.ReadAll(r.Body)
			// Titan normalises unless it is told not to.
			if want := strings.Replace(canonical(t, testtools.ReadFile(t, dir, name, "01.request.json")), `,"normalize":true`, "", 1); canonical(t, sent) != want {
				t.Errorf("sent %s, want %s", sent, want)
			}
			header := http.Header{"X-Amzn-Bedrock-Input-Token-Count": {"4"}}
			return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(testtools.ReadFile(t, dir, name, "01.response.json")))}, err
		}).Embed(t.Context(), atBedrock(c.model), c.asked)
		if err != nil || got.Tokens != 4 || math.Abs(float64(got.Vectors[0][0])-c.first) > 1e-4 {
			t.Errorf("%s: got %d tokens, %.1v and the error %v", name, got.Tokens, got.Vectors, err)
		}
	}
}
