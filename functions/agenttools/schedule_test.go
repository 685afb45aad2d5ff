package agenttools_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bancada/functions"
	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// scheduleIn is a model that schedules an event, counting from when it is asked.
func scheduleIn(wait time.Duration) llmtest.Script {
	return func(r llmtest.Request) llmtest.Reply {
		return llmtest.CallThenQuote("schedule_event", fmt.Sprintf(`{"title":"Ligar","at":%q}`, time.Now().Add(wait).Format(time.RFC3339Nano)))(r)
	}
}

func schedule(c *apitest.Client, hook *endpoint) {
	c.T.Helper()
	a := agent{c, c.NewAgent(M{"webhook_url": hook.URL})}
	a.Patch(a.automatic("schedule_event"), M{"is_active": true}).Want(200)
	a.ask("Me lembre de ligar").Want(200).Has(`{"tool_calls":[{"name":"schedule_event","status":"complete"}]}`)
}

func awaitDue(c *apitest.Client, hook *endpoint) {
	c.T.Helper()
	apitest.Eventually(c.T, "the webhook", func() bool { return hook.count("event.due") > 0 })
	testtools.Contains(c.T, hook.last().body, "Ligar", c.Get("/v1/scheduled-events").Has(`{"data":[{"status":"due"}]}`).Str("data.0.id"))
}

func TestAScheduledEventFallsDue(t *testing.T) {
	d, _ := apitest.WithModel(t, scheduleIn(time.Second))
	hook := newEndpoint(t, answering("{}"))
	schedule(d.Client, hook)
	awaitDue(d.Client, hook)
}

func TestAScheduledEventSurvivesARestart(t *testing.T) {
	if apitest.Rehearsing() {
		t.Skip("on AWS the wait belongs to Step Functions, and no process holds it")
	}
	model, hook, dir := llmtest.New(nil), newEndpoint(t, answering("{}")), t.TempDir()
	t.Cleanup(model.Close)
	env := map[string]string{
		"BANCADA_OPERATOR_KEY": apitest.OperatorKey, "BANCADA_ALLOW_NETWORKS": "127.0.0.0/8", "BANCADA_CONFIG": filepath.Join(dir, "operator.yaml"),
	}
	if err := os.WriteFile(env["BANCADA_CONFIG"], []byte(model.Config()), 0o600); err != nil {
		t.Fatal(err)
	}
	owner := &apitest.Client{T: t, Key: apitest.OperatorKey}
	serve := func(work func()) {
		s, err := functions.Start(t.Context(), functions.Options{Addr: "127.0.0.1:0", Dir: filepath.Join(dir, "data"), Getenv: func(name string) string { return env[name] }})
		if err != nil {
			t.Fatal(err)
		}
		defer func() {
			now, cancel := context.WithCancel(t.Context())
			cancel()
			if err := s.Shutdown(now); err != nil {
				t.Error(err)
			}
		}()
		owner.URL = s.URL
		work()
	}

	// On a busy machine the event may fall due before the server stops, which would prove nothing.
	for wait := time.Second; ; wait *= 4 {
		model.Script(scheduleIn(wait))
		serve(func() {
			owner.Key = owner.WithKey(apitest.OperatorKey).Post("/v1/accounts", M{"name": "Loja"}).Want(201).Str("owner_key")
			schedule(owner, hook)
		})
		if len(hook.requests()) == 0 {
			break
		}
		hook = newEndpoint(t, answering("{}"))
	}
	serve(func() { awaitDue(owner, hook) })
}
