package console_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/chromium"
)

type M = apitest.M

// BenchmarkLargeAccount reports how long pages take to open in an account with 800 tenants,
// 500 tools and 100,000 runs, or as many runs as BANCADA_BENCH_RUNS says. Run it with -benchtime 1x.
func BenchmarkLargeAccount(b *testing.B) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("BANCADA_BENCH_RUNS"), "100000"))
	if err != nil {
		b.Fatal(err)
	}
	outside := newOutside(b)
	outside.lessons = []lesson{
		{When: "refund", Calls: []toolCall{{"http_tool_0", []byte(`{}`)}}},
		{When: "person", Calls: []toolCall{{"transfer_call", []byte(`{"reason": "They asked."}`)}}},
	}
	d, model, setup := deploy(b, outside)
	model.Forget()
	maps.Copy(setup, fill(d.Client, runs))
	b.Logf("filled in %.0f s", b.Elapsed().Seconds())
	setup["key"], setup["results"] = d.Key, filepath.Join(b.TempDir(), "results.json")
	chromium.Run(b, "browser/large.js", setup)

	data, err := os.ReadFile(setup["results"])
	if err != nil {
		b.Fatal(err)
	}
	var times map[string]float64
	if err := json.Unmarshal(data, &times); err != nil {
		b.Fatal(err)
	}
	for page, ms := range times {
		b.ReportMetric(ms, "ms/"+page)
	}
}

// fill makes the account, and returns the ids that the script needs. Each run has a user and a
// conversation of its own. Those that wait are the oldest, where a scan would find them last.
func fill(c *apitest.Client, runs int) map[string]string {
	const tenants, waiting = 800, 150
	clinic := func(n int) string { return fmt.Sprint("clinic-", n%tenants) }
	repeat(c, tenants, http.MethodPut, func(n int) (string, M) { return "/v1/tenants/" + clinic(n), M{"name": fmt.Sprint("Clinic ", n)} })
	var tools []string
	for n := range 500 {
		tools = append(tools, fmt.Sprint("http_tool_", n))
	}
	repeat(c, len(tools), http.MethodPost, func(n int) (string, M) {
		return "/v1/tools", M{"name": tools[n], "description": "Does a thing.", "url": c.URL, "requires_approval": true}
	})
	agent := c.NewAgent(M{"tools": tools[:1], "handoff_config": M{"enabled": true}})
	ask := func(from, count int, query string) {
		repeat(c, count, http.MethodPost, func(n int) (string, M) {
			n += from
			return "/v1/agents/" + agent + "/query", M{"query": query, "tenant_external_id": clinic(n), "user_id": fmt.Sprint("whatsapp:", 5511900000000+n)}
		})
	}
	ask(0, 1, "Hello?")
	oldest := c.Get("/v1/conversations").Each("data", "id")[0]
	ask(1, waiting, "A refund, please.")
	ask(1+waiting, waiting, "A person, please.")
	ask(1+2*waiting, runs-1-2*waiting, "Do you open on Saturday?")

	secret := c.Put("/v1/tool-secrets", M{"name": "META", "value": "a-made-up-credential"}).Succeeds().Str("name")
	config := M{"phone_number_id": "1055", "access_token_secret": secret, "app_secret": secret, "verify_token_secret": secret}
	return map[string]string{
		"oldest":   oldest,
		"agent":    agent,
		"equipped": c.NewAgent(M{"name": "Equipped", "tools": tools[:120]}),
		"channel":  c.Post("/v1/channels", M{"type": "whatsapp", "agent_id": agent, "config": config}).Succeeds().ID(),
	}
}

// repeat sends so many requests, 64 at a time.
func repeat(c *apitest.Client, count int, method string, request func(n int) (path string, body M)) {
	const senders = 64
	apitest.Together(senders, func(sender int) apitest.Reply {
		for n := sender; n < count; n += senders {
			path, body := request(n)
			c.Do(method, path, body).Succeeds()
		}
		return apitest.Reply{}
	})
}
