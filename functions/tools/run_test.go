package tools_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
)

// agentWith creates the tools, as http_0 and so on, and returns the query path of an agent that has them.
func agentWith(c *apitest.Client, tools ...M) string {
	c.T.Helper()
	names := make([]string, len(tools))
	for i, fields := range tools {
		names[i] = c.Post("/v1/tools", with(M{"name": fmt.Sprint("http_", i)}, fields)).Want(201).Str("name")
	}
	return "/v1/agents/" + c.NewAgent(M{"tools": names}) + "/query"
}

func TestFromNothingToAnAnswer(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop := tooltest.New(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+value {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, "ships tomorrow")
	})
	agent := d.NewAgent(nil)
	ask := func() apitest.Reply {
		return d.Post("/v1/agents/"+agent+"/query", M{"query": `{"order_id":"42"}`, "user_id": "ana", "tenant_external_id": "acme"}).Want(200)
	}
	test := "/v1/tools/" + d.Post("/v1/tools", M{
		"name": "http_get_order", "method": "GET", "url": shop.URL + "/orders/{{order_id}}", "query": M{"expand": "{{expand}}"},
		"headers": M{"Authorization": "Bearer ${secret:SHOP_TOKEN}"}, "input_schema": takes("order_id", "expand"),
	}).Want(201).Has(`{"warnings":[{"code":"SECRET_NOT_FOUND"}]}`).ID() + "/test"
	args := M{"args": M{"order_id": "42"}}

	d.Post(test, args).Has(`{"ok":false,"unresolved_secrets":["SHOP_TOKEN"],"response":{"status":401}}`)
	equal(t, "the credential of a missing secret", shop.One().Header.Get("Authorization"), "Bearer")
	putSecret(d.Client, "SHOP_TOKEN", value)
	d.Post(test, args).Has(`{"ok":true,"request":{"headers":{"Authorization":"Bearer [secret]"}}}`)
	equal(t, "the call id of a test", shop.One().Header.Get("X-Tool-Call-ID"), "")

	ask().Has(`{"tool_calls":[]}`) // Creating a tool does not attach it.
	d.Patch("/v1/agents/"+agent, M{"tools": []string{"http_get_order"}}).Want(200)
	run := ask().Has(M{"content": "Results: HTTP 200\nships tomorrow"})
	got := shop.One()
	equal(t, "target", got.Target, "/orders/42")
	for name, want := range map[string]string{
		"X-Account-ID": d.AccountID, "X-Tenant-External-ID": "acme", "X-Agent-ID": agent, "X-User-ID": "ana",
		"X-Session-ID": run.Str("conversation_id"), "X-Stream-ID": run.ID(), "X-Tool-Call-ID": run.Str("tool_calls.0.id"),
	} {
		equal(t, name, got.Header.Get(name), want)
	}
}

func TestWhatTheModelReads(t *testing.T) {
	d, model := apitest.WithModel(t, apitest.CallEveryTool)
	elsewhere := tooltest.New(t, nil)
	cases := []struct {
		handler      http.HandlerFunc
		status, want string
	}{
		{answering(200, "text/plain; charset=ISO-8859-1", "a\xe7\xe3o"), "complete", "HTTP 200\nação"},
		{answering(204, "application/json", ""), "complete", "HTTP 204\n(no content)"},
		{answering(200, "application/pdf", "%PDF-"+strings.Repeat("x", 299_995)), "complete", "HTTP 200\n[binary content, not shown: application/pdf, 300000 bytes]"},
		{answering(200, "text/plain", strings.Repeat("ç", 10<<20)), "complete", "HTTP 200\n" + strings.Repeat("ç", 32_000) + "\n[truncated: only the first 32000 characters are shown]"},
		{answering(422, "application/json", `{"erro":"cep deve ter 8 dígitos"}`), "error", "HTTP 422\n" + `{"erro":"cep deve ter 8 dígitos"}`},
		{http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, "error", "HTTP 307\nThe redirect was not followed: it leads to another origin: " + elsewhere.URL},
	}
	var tools, calls []M
	for _, c := range cases {
		tools, calls = append(tools, M{"url": tooltest.New(t, c.handler).URL}), append(calls, M{"status": c.status})
	}
	d.Post(agentWith(d.Client, tools...), M{"query": "{}"}).Want(200).Has(M{"status": "completed", "tool_calls": calls})
	results := model.Requests()[1].Results()
	for i, c := range cases {
		if !strings.HasSuffix(results[i].Text(), c.want) {
			t.Errorf("got %.200q, want %.200q", results[i].Text(), c.want)
		}
	}
	elsewhere.Take(0)
}

func TestARetryKeepsItsCallID(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop := tooltest.New(t, answering(503, "", ""))
	run := d.Post(agentWith(d.Client, M{"url": shop.URL, "idempotent": true}), M{"query": "{}"}).Want(200)
	for _, r := range shop.Take(3) {
		equal(t, "X-Tool-Call-ID", r.Header.Get("X-Tool-Call-ID"), run.Str("tool_calls.0.id"))
	}
}

func TestATenantsRunMountsOnlyWhatItMaySee(t *testing.T) {
	d, model := apitest.WithModel(t, apitest.CallEveryTool)
	shop := tooltest.New(t, nil)
	putSecret(d.Client, "OF_A", "of-a", M{"tenant_external_id": "a"})
	putSecret(d.Client, "OF_B", "of-b", M{"tenant_external_id": "b"})
	putSecret(d.Client, "ALL", "of-all")
	query := agentWith(d.Client,
		M{"name": "http_a", "tenant_external_id": "a", "url": shop.URL + "/a?k=${secret:OF_A},${secret:OF_B},${secret:ALL}"},
		M{"name": "http_b", "tenant_external_id": "b", "url": shop.URL + "/b"},
		M{"name": "http_off", "is_active": false, "url": shop.URL + "/off"},
	)
	d.As("member", "a").Post(query, M{"query": "{}"}).Want(200).Has(`{"warnings":[{"code":"TOOL_NOT_MOUNTED"},{"code":"SECRET_NOT_FOUND"}]}`).Lacks("http_b")
	equal(t, "target", shop.One().Target, "/a?k=of-a,,of-all")
	equal(t, "only its own tool is offered", slices.Equal(model.Requests()[0].ToolNames(), []string{"http_a"}), true)
	d.Post(query, M{"query": "{}"}).Want(200).Has(`{"tool_calls":[]}`)
}

func TestARunDoesNotShowWhereAToolGoes(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	resetting := tooltest.New(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(interface{ SetLinger(int) error }).SetLinger(0)
		_ = conn.Close()
	})
	query := agentWith(d.Client, M{"url": resetting.URL})
	d.As("member", "a").Post(query, M{"query": "{}"}).Want(200).Has(`{"tool_calls":[{"status":"unknown"}]}`).Lacks("127.0.0.1")
}

func TestTwoAccountsWithTheSameNames(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop, accounts := tooltest.New(t, nil), []*apitest.Client{d.Client, d.NewAccount(M{})}
	var queries []string
	for _, c := range accounts {
		putSecret(c, "K", "key-of-"+c.AccountID)
		queries = append(queries, agentWith(c, M{"name": "http_saldo", "url": shop.URL, "headers": M{"X-Key": "${secret:K}"}}))
	}
	for _, i := range []int{0, 1, 0, 1} { // The second time the caches are warm.
		accounts[i].Post(queries[i], M{"query": "{}"}).Want(200)
		equal(t, "the key sent", shop.One().Header.Get("X-Key"), "key-of-"+accounts[i].AccountID)
	}
}

func TestASecretReachesOnlyItsEndpoint(t *testing.T) {
	options, written := recordWrites()
	d, model := apitest.WithModel(t, apitest.CallEveryTool, options)
	putSecret(d.Client, "K", value)
	dropping := tooltest.New(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	straddling := func(at int) string {
		return tooltest.New(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, strings.Repeat(".", at-5)+r.Header.Get("X-Key")+"...")
		}).URL
	}
	key := M{"X-Key": "${secret:K}"}
	query := agentWith(d.Client,
		M{"url": dropping.URL + "/x?key=${secret:K}"},
		M{"url": tooltest.New(t, echo).URL + "?key=${secret:K}", "headers": key, "auth": M{"type": "basic", "username": "ana", "secret": "K"}},
		M{"url": straddling(100), "headers": key, "max_response_chars": 100},
		M{"url": straddling(200_000), "headers": key, "max_response_chars": 200_000, "timeout_ms": 60_000}, // The worker sends this one.
	)
	run := d.Post(query, M{"query": "{}"}).Want(200).Has(`{"tool_calls":[{"status":"unknown"},{"status":"complete"},{"status":"complete"},{"status":"complete"}]}`)

	for place, text := range map[string]string{
		"the reply": string(run.Body), "the model's request": string(model.Requests()[1].Body), "storage": written(d),
		"the events":       string(d.Get("/v1/runs/" + run.ID() + "/events").Want(200).Body),
		"the conversation": string(d.Get("/v1/conversations/" + run.Str("conversation_id")).Want(200).Body),
	} {
		equal(t, place+" holds the scrubbed echo", strings.Contains(text, "[secret]"), true)
		for _, leak := range leaks {
			equal(t, leak+" is in "+place+" or the log", strings.Contains(text+d.Logs(), leak), false)
		}
	}
}
