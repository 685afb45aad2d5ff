package agenttools_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"bancada/shared/base/scope"
	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform"
	"bancada/shared/run/toolbox"
	"bancada/shared/tool"
	"bancada/shared/tool/tooltest"
	"bancada/shared/wiring"
	"bancada/shared/wiring/withcalls"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// approveAfter asks, changes something while the call waits, approves the call and returns the finished run.
func approveAfter(a agent, arguments string, change func()) apitest.Reply {
	a.T.Helper()
	waiting := a.ask(arguments).Want(202).Has(M{"status": "waiting_approval"})
	change()
	run := "/v1/runs/" + waiting.ID()
	a.Post(run+"/tool-calls/"+waiting.Str("tool_calls.0.id")+"/approve", M{}).Want(200)
	apitest.Eventually(a.T, "the run to end", func() bool { return a.Get(run).Str("status") == "completed" })
	return a.Get(run)
}

func notSent(t *testing.T, run apitest.Reply, why string) {
	t.Helper()
	testtools.Contains(t, run.Has(M{"tool_calls": []M{{"status": "error"}}}).Str("tool_calls.0.result"), why, "was not sent")
}

func TestAWaitingCallToAnAccountToolObeysRevocation(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop := tooltest.New(t, nil)
	type paths struct{ integration, tool, connection, secret string }
	for _, c := range []struct {
		name, why string
		change    func(p paths)
	}{
		{"renamed", "", func(p paths) { d.Patch(p.tool, M{"name": "http_other"}).Want(200) }},
		{"inactive", "made inactive", func(p paths) { d.Patch(p.tool, M{"is_active": false}).Want(200) }},
		{"deleted", "was deleted", func(p paths) { d.Delete(p.tool).Want(204) }},
		{"no_integration", "was deleted", func(p paths) { d.Delete(p.integration).Want(204) }},
		{"no_secret", "not in the vault", func(p paths) { d.Delete(p.secret).Want(204) }},
		{"disconnected", "no connection", func(p paths) { d.Delete(p.connection).Want(204) }},
		{"moved", "connection was replaced", func(p paths) { d.Put(p.connection, M{"base_url": shop.URL + "/new"}).Want(200) }},
	} {
		project := "/v1/projects/" + d.Post("/v1/projects", M{"name": c.name}).Want(201).ID() + "/integrations"
		p := paths{integration: project + "/" + d.Post(project, M{"name": "erp", "per_tenant": true}).Want(201).ID(), secret: "/v1/tool-secrets/" + c.name}
		p.tool = "/v1/tools/" + d.Post(p.integration+"/tools", M{"name": "http_" + c.name, "url": "/refund", "requires_approval": true}).Want(201).ID()
		p.connection = p.integration + "/connections/acme"
		d.Put("/v1/tool-secrets", M{"name": c.name, "value": "token-of-acme", "tenant_external_id": "acme"}).Want(200)
		d.Put(p.connection, M{"base_url": shop.URL, "auth": M{"type": "bearer", "secret": c.name}}).Want(200)

		run := approveAfter(onModel(d, M{"tenant_external_id": "acme", "tools": []string{"http_" + c.name}}), "{}", func() { c.change(p) })
		if c.why == "" {
			run.Has(M{"tool_calls": []M{{"status": "complete"}}})
			testtools.Contains(t, shop.One().Header.Get("Authorization"), "Bearer token-of-acme")
		} else {
			notSent(t, run, c.why)
			shop.Take(0)
		}
	}
}

func TestAWaitingCallToAnOwnToolObeysRevocation(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop, server := tooltest.New(t, nil), (&mcpServer{tools: mcpTools("pagar")}).start(t)
	approval := M{"requires_approval": true}

	a := onModel(d, nil)
	rest := a.add("Estornar", "api_rest", M{"endpoint_url": shop.URL, "auth_type": "bearer", "auth_token": "token-da-loja"}, approval)
	notSent(t, approveAfter(a, "{}", func() { a.Patch(rest, M{"config": M{"endpoint_url": shop.URL}}).Want(200) }), "credential is no longer in the vault")
	notSent(t, approveAfter(a, "{}", func() { a.Patch(rest, M{"is_active": false}).Want(200) }), "made inactive")
	shop.Take(0)

	bank := a.add("Banco", "mcp", M{"server_url": server.URL}, approval)
	if notSent(t, approveAfter(a, "{}", func() { a.Delete(bank).Want(204) }), "was deleted"); server.ran.Load() > 0 {
		t.Error("the deleted server was called")
	}

	a = onModel(d, M{"handoff_config": M{"enabled": true}})
	handoff := a.automatic("transfer_call")
	a.Patch(handoff, approval).Want(200)
	notSent(t, approveAfter(a, `{"reason":"x"}`, func() { a.Delete(handoff).Want(204) }), "was deleted")
}

func TestADeletedTemplateSecretIsEmptyWithAWarning(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a, shop := onModel(d, nil), tooltest.New(t, nil)
	d.Put("/v1/tool-secrets", M{"name": "LOJA", "value": "token-da-loja"}).Want(200)
	a.add("Estornar", "api_rest", M{"endpoint_url": shop.URL, "headers": M{"X-Key": "<${secret:LOJA}>"}}, M{"requires_approval": true})
	run := approveAfter(a, "{}", func() { d.Delete("/v1/tool-secrets/LOJA").Want(204) })
	testtools.Contains(t, shop.One().Header.Get("X-Key"), "<>")
	testtools.Contains(t, run.Has(`{"warnings":[{"code":"SECRET_NOT_FOUND"}]}`).Str("warnings.0.message"), "LOJA")
}

func TestAToolDeletedWhileTheModelWritesIsNotCalled(t *testing.T) {
	asked, deleted := make(chan struct{}), make(chan struct{})
	d, _ := apitest.WithModel(t, func(r llmtest.Request) llmtest.Reply {
		if len(r.Results()) == 0 {
			close(asked)
			<-deleted
		}
		return apitest.CallEveryTool(r)
	})
	a, shop := onModel(d, nil), tooltest.New(t, nil)
	path := a.add("Estornar", "api_rest", M{"endpoint_url": shop.URL})
	replies := apitest.Together(2, func(i int) apitest.Reply {
		if i == 0 {
			return a.ask("{}")
		}
		<-asked
		defer close(deleted)
		return a.Delete(path)
	})
	notSent(t, replies[0].Want(200), "was deleted")
	shop.Take(0)
}

func TestARetryObeysRevocation(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a := onModel(d, nil)
	var path atomic.Value
	shop := tooltest.New(t, func(w http.ResponseWriter, _ *http.Request) {
		a.Patch(path.Load().(string), M{"is_active": false})
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	path.Store(a.add("Consultar", "api_rest", M{"endpoint_url": shop.URL, "method": "GET"}))
	testtools.Contains(t, a.ask("{}").Want(200).Str("tool_calls.0.result"), "HTTP 429")
	shop.Take(1)
}

// The first release stored a run's tools without their source.
func TestAToolOfAnOlderRunIsFoundByName(t *testing.T) {
	var parts *wiring.Parts
	d := apitest.New(t, apitest.Options{Wrap: func(p platform.Ports) platform.Ports {
		parts = wiring.New(p)
		return p
	}})
	shop, server := tooltest.New(t, nil), (&mcpServer{tools: mcpTools("pagar")}).start(t)
	paths := map[string]string{"http_a": "/v1/tools/" + d.Post("/v1/tools", M{"name": "http_a", "url": shop.URL}).Want(201).ID()}
	a := newAgent(d.Client, M{"tools": []string{"http_a"}})
	paths["Estornar"], paths["pagar"] = a.add("Estornar", "api_rest", M{"endpoint_url": shop.URL}), a.add("Banco", "mcp", M{"server_url": server.URL})

	call := tool.Call{PublicURL: d.URL, Identity: tool.Identity{Account: scope.AccountID(d.Get("/v1/me").Str("account.id")), AgentID: a.id}}
	stored, err := parts.Agents().Get(t.Context(), call.Scope(), a.id)
	if err != nil {
		t.Fatal(err)
	}
	box := withcalls.Toolbox(parts)
	mounted, err := box.Mount(t.Context(), call.Scope(), stored, toolbox.Request{Call: tool.Call{PublicURL: d.URL}})
	if err != nil || len(mounted.Tools) != len(paths) {
		t.Fatalf("got %v, %v", mounted.Names, err)
	}
	for _, old := range mounted.Tools {
		old.Source = tool.Source{}
		before, err := box.Do(t.Context(), old, call)
		d.Patch(paths[old.Name], M{"is_active": false}).Want(200)
		after, errAfter := box.Do(t.Context(), old, call)
		if before.Status != tool.StatusComplete || after.Code != tool.Revoked || err != nil || errAfter != nil {
			t.Errorf("%s: got %+v and %v, then %+v and %v", old.Name, before, err, after, errAfter)
		}
	}
	shop.Take(2)
}
