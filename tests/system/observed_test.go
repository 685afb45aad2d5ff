package system_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform/telemetry"
	"bancada/shared/platform/telemetry/setup"
	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// tape is text that many goroutines write.
type tape struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *tape) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *tape) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// observed starts a deployment with debug logs, metrics and traces. traces returns what a collector has had, one request a line.
func observed(t *testing.T, script llmtest.Script, o apitest.Options) (d *apitest.Deployment, model *llmtest.Server, traces func() string) {
	var collected, logs tape
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(&collected, "%s\n", body)
	}))
	t.Cleanup(collector.Close)
	env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "BANCADA_LOG_LEVEL": "debug"}
	maps.Copy(env, o.Env)
	o.Env = env
	if d, model = apitest.WithModel(t, script, o); apitest.Rehearsing() {
		return d, model, collected.String
	}

	before := slog.Default()
	flush, err := setup.Start(setup.Options{Getenv: func(name string) string { return env[name] }, Log: &logs, Metrics: true})
	testtools.Must(t, err)
	t.Cleanup(func() {
		telemetry.Trace(nil)
		telemetry.EmbedMetrics(nil, "")
		flush(t.Context())
		slog.SetDefault(before)
	})
	d.Logs = logs.String
	return d, model, func() string {
		flush(t.Context())
		return collected.String()
	}
}

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Attributes                          json.RawMessage
}

func spansOf(t *testing.T, traces, traceID string) (spans []span) {
	for line := range strings.Lines(traces) {
		var export struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		testtools.Must(t, json.Unmarshal([]byte(line), &export))
		spans = append(spans, export.ResourceSpans[0].ScopeSpans[0].Spans...)
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.TraceID != traceID })
}

func TestARunIsLoggedMeasuredAndTraced(t *testing.T) {
	const trace, question = "4bf92f3577b34da6a3ce929d0e0e4736", "a private question"
	d, _, traces := observed(t, llmtest.CallThenQuote("http_order", `{}`), apitest.Options{})
	shop := tooltest.New(t, nil)
	d.Post("/v1/tools", M{"name": "http_order", "url": shop.URL}).Want(201)
	run := d.WithHeader("traceparent", "00-"+trace+"-00f067aa0ba902b7-01").
		Post("/v1/agents/"+d.NewAgent(M{"tools": []string{"http_order"}})+"/query", M{"query": question, "tenant_external_id": "acme"}).Want(200)

	byName := map[string]span{}
	apitest.Eventually(t, "the request's span", func() bool {
		for _, s := range spansOf(t, traces(), trace) {
			byName[s.Name] = s
		}
		return byName["POST /v1/agents/{agent_id}/query"].ParentSpanID == "00f067aa0ba902b7"
	})
	call, chat := byName["execute_tool http_order"], byName["chat "+llmtest.Chat]
	if got, want := shop.One().Header.Get("Traceparent"), "00-"+trace+"-"+call.SpanID+"-01"; got != want {
		t.Errorf("the tool got the traceparent %q, want %q", got, want)
	}
	if !strings.Contains(string(chat.Attributes), `{"key":"gen_ai.usage.input_tokens","value":{"intValue":"100"}}`) || byName["invoke_agent"].SpanID == "" {
		t.Errorf("got the spans %s", byName)
	}

	logged := func(parts ...string) bool {
		return slices.ContainsFunc(strings.Split(d.Logs(), "\n"), func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		})
	}
	if !logged(`"msg":"tool call"`, `"status":"complete"`, run.ID(), run.Header.Get("X-Request-Id"), d.AccountID, `"tenant_external_id":"acme"`, trace) {
		t.Errorf("no line has all of the run's ids:\n%s", d.Logs())
	}
	for _, metric := range []string{"RunsEnded", "ModelLatency", "ToolLatency"} {
		if !logged(`"`+metric+`":`, `"Deployment":`, `"CloudWatchMetrics":[{"Namespace":"Bancada","Dimensions":[["Deployment"]],"Metrics":[{"Name":"`+metric) {
			t.Errorf("%s was not measured", metric)
		}
	}
	if strings.Contains(d.Logs()+traces(), question) {
		t.Error("the question is in the telemetry")
	}
}
