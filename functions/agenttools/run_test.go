package agenttools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func onModel(d *apitest.Deployment, fields M) agent { return agent{d.Client, d.NewAgent(fields)} }

func (a agent) ask(query string) apitest.Reply {
	a.T.Helper()
	return a.Post("/v1/agents/"+a.id+"/query", M{"query": query})
}

// answersWith gives a new agent one tool, and checks that its data reaches the model and the run.
func answersWith(a agent, name, kind string, config M, arguments, data string) {
	a.T.Helper()
	a.Post("/api"+a.tools(), M{"name": name, "type": kind, "config": config}).Want(201)
	run := a.ask(arguments).Want(200).Has(M{"tool_calls": []M{{"status": "complete"}}, "warnings": []M{}})
	testtools.Contains(a.T, run.Str("content"), data)
	testtools.Contains(a.T, run.Str("tool_calls.0.result"), data)
}

func lastAsked(model *llmtest.Server) llmtest.Request {
	all := model.Requests()
	return all[len(all)-1]
}

func TestEachTypeWorksInARun(t *testing.T) {
	_, searches := newSearchServices(t)
	d, model := apitest.WithModel(t, apitest.CallEveryTool, apitest.Options{Config: searches})
	shop, server := newEndpoint(t, answering(`{"status":"enviado"}`)), (&mcpServer{tools: mcpTools("estoque")}).start(t)

	answersWith(onModel(d, nil), "Buscar na web", "search", M{"engine": "google", "api_key": "chave-da-busca", "max_results": 1}, `{"query":"café"}`, firstHit)

	answersWith(onModel(d, nil), "Consultar pedido", "api_rest", with(restConfig, M{"endpoint_url": shop.URL}), `{}`, "enviado")
	if got := shop.last().Header; got.Get("Authorization") != "Bearer "+restConfig["auth_token"].(string) || got.Get("X-Tool-Call-ID") == "" {
		t.Errorf("got the headers %v", got)
	}

	answersWith(onModel(d, nil), "Alertar sobre concorrente", "context_action", with(actionConfig, M{"webhook_url": shop.URL}), `{"rival":"Acme"}`, "enviado")
	testtools.Contains(t, lastAsked(model).Tools[0].Description, "Citou um rival")
	testtools.Contains(t, shop.last().body, `{"rival":"Acme"}`)

	answersWith(onModel(d, nil), "Servidor MCP interno", "mcp", M{"server_name": "Interno", "server_url": server.URL, "auth_token": "token-do-mcp"}, `{}`, "estoque ran")
	testtools.Contains(t, lastAsked(model).Tools[0].Description, "Interno")
	testtools.Contains(t, server.last().Header.Get("Authorization"), "Bearer token-do-mcp")

	for _, r := range model.Requests() {
		for _, credential := range []string{"chave-da-busca", "tok-çãõ", "token-do-mcp"} {
			if strings.Contains(string(r.Body), credential) {
				t.Errorf("%s reached the model", credential)
			}
		}
	}
}

func TestAnyNameWorksOnEveryWire(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a := onModel(d, nil)
	shop := newEndpoint(t, func(w http.ResponseWriter, r request) { answering(r.URL.Path)(w, r) })
	var want []M
	for i, name := range []string{"Consultar catálogo", "dupla", "dupla", strings.Repeat("ç", 255)} {
		a.add(name, "api_rest", M{"endpoint_url": fmt.Sprint(shop.URL, "/", i)})
		want = append(want, M{"name": name, "status": "complete", "result": fmt.Sprint("HTTP 200\n/", i)})
	}
	for _, names := range [][]string{{"Ligar avó", "Ligar avô", "查询", "下单", "search"}, {"search"}} {
		server := (&mcpServer{tools: mcpTools(names...)}).start(t)
		a.add("Servidor", "mcp", M{"server_url": server.URL})
		for _, name := range names {
			want = append(want, M{"name": name, "status": "complete", "result": fmt.Sprint(name, " ran at ", server.port)})
		}
	}
	// The stand-in refuses names that are invalid or repeated, as providers do.
	for _, model := range llmtest.Models() {
		a.Post("/v1/agents/"+a.id+"/query", M{"query": "{}", "model": model}).Want(200).Has(M{"tool_calls": want})
	}
}

func TestEveryPageOfAServersToolsIsCallable(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a, server := onModel(d, nil), (&mcpServer{tools: mcpTools("a", "b", "c", "d", "e")}).start(t)
	a.add("Servidor", "mcp", M{"server_url": server.URL})
	a.ask("{}").Want(200).Has(M{"tool_calls": slices.Repeat([]M{{"status": "complete"}}, 5), "warnings": []M{}})
	if server.ran.Load() != 5 {
		t.Errorf("%d calls ran, want 5", server.ran.Load())
	}
}

func TestWhatARunIsOffered(t *testing.T) {
	d, model := apitest.WithModel(t, llmtest.Sequence(llmtest.Say("Olá.")))
	a := onModel(d, nil)
	offers := func(want ...string) string {
		t.Helper()
		a.ask("Oi").Want(200)
		if got := lastAsked(model).ToolNames(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		return lastAsked(model).System
	}
	rule := a.automatic("clarification_rule")
	testtools.Contains(t, offers(), a.Get(rule).Str("config.prompt"))

	server := (&mcpServer{tools: mcpTools("estoque")}).start(t)
	a.add("servidor", "mcp", M{"server_url": server.URL}, M{"is_active": false})
	search := a.add("busca", "search", M{"engine": "bing"}, M{"is_active": false})
	a.Patch(rule, M{"config": M{"prompt": "Peça o número do pedido."}}).Want(200)
	if testtools.Contains(t, offers(), "Peça o número do pedido."); len(server.requests()) > 0 {
		t.Error("an inactive server was asked for its tools")
	}

	// Of these, only the colleague runs and is in this run's sight.
	colleague := d.NewAgent(M{"name": "Cobrança"})
	others := []string{a.id, "agt_absent", d.NewAgent(M{"tenant_external_id": "rival"}), d.NewAgent(M{"status": "inactive"})}
	a.Patch("/v1/agents/"+a.id, M{"handoff_config": M{"agent_ids": others}}).Want(200)
	offers()
	a.Patch("/v1/agents/"+a.id, M{"handoff_config": M{"enabled": true, "agent_ids": append(others, colleague)}}).Want(200)
	a.Patch(search, M{"is_active": true}).Want(200)
	a.Patch(a.automatic("schedule_event"), M{"is_active": true}).Want(200)
	a.Patch(rule, M{"is_active": false}).Want(200)
	if system := offers("transfer_call", "transfer_to_agent", "schedule_event", "busca"); strings.Contains(system, "Peça") {
		t.Errorf("an inactive rule is in %q", system)
	}
	transfer := lastAsked(model).Tools[1]
	testtools.Contains(t, transfer.Description+string(transfer.Schema), "Cobrança", `"enum":["`+colleague+`"]`)
}

func TestTheFirstMessageOpensAConversation(t *testing.T) {
	d, model := apitest.WithModel(t, llmtest.Sequence(llmtest.Say("Certo.")))
	a := onModel(d, nil)
	greeting, conversations := a.automatic("first_message"), "/v1/agents/"+a.id+"/conversations"
	a.Patch(greeting, M{"config": M{"message": "Loja, bom dia!"}}).Want(200)
	opened := a.Post(conversations, M{}).Want(201).Has(M{"messages": []M{{"role": "assistant", "content": "Loja, bom dia!"}}})
	a.Post("/v1/agents/"+a.id+"/query", M{"query": "Oi", "conversation_id": opened.ID()}).Want(200)
	testtools.Contains(t, string(lastAsked(model).Body), "Loja, bom dia!")

	a.Patch(greeting, M{"is_active": false}).Want(200)
	a.Post(conversations, M{}).Want(201).Has(M{"messages": []M{}})
}

func TestAFaultyMCPServerCostsOnlyItsOwnTools(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a, dead := onModel(d, nil), httptest.NewServer(nil)
	silent := newEndpoint(t, func(_ http.ResponseWriter, r request) { <-r.Context().Done() })
	good := (&mcpServer{tools: append(mcpTools("estoque"), M{"name": "bad", "inputSchema": M{"type": "array"}})}).start(t)
	dead.Close()
	a.add("Morto", "mcp", M{"server_url": dead.URL})
	a.add("Mudo", "mcp", M{"server_url": silent.URL}, M{"timeout_ms": 200})
	server := a.add("Vivo", "mcp", M{"server_url": good.URL})
	want := M{
		"tool_calls": []M{{"name": "estoque", "status": "complete"}},
		"warnings":   []M{{"code": "MCP_SERVER_UNAVAILABLE"}, {"code": "MCP_SERVER_UNAVAILABLE"}, {"code": "MCP_TOOL_SKIPPED"}},
	}
	for i, lists := range []int{1, 1, 2} {
		if i == 2 {
			a.Patch(server, M{"description": "Mudou"}).Want(200)
		}
		if a.ask("{}").Want(200).Has(want); good.count("tools/list") != lists {
			t.Errorf("run %d: the list has been read %d times, want %d", i, good.count("tools/list"), lists)
		}
	}
}

func TestARunMountsAtMost128Tools(t *testing.T) {
	d, model := apitest.WithModel(t, llmtest.Sequence(llmtest.Say("Olá.")))
	names := make([]string, 128)
	for i := range names {
		names[i] = fmt.Sprint("tool_", i)
	}
	a := onModel(d, nil)
	a.add("Grande", "mcp", M{"server_url": (&mcpServer{tools: mcpTools(names...)}).start(t).URL})
	if a.ask("Oi").Want(200); !slices.Equal(lastAsked(model).ToolNames(), names) {
		t.Errorf("got %v", lastAsked(model).ToolNames())
	}
	a.add("Mais uma", "search", M{"engine": "bing"})
	testtools.Contains(t, a.ask("Oi").Fails(400, "VALIDATION_FAILED").Str("message"), "129", "128")
}

func TestAServersToolsInheritItsApproval(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a, server := onModel(d, nil), (&mcpServer{tools: mcpTools("pagar")}).start(t)
	a.add("Banco", "mcp", M{"server_url": server.URL, "auth_token": "token-do-banco"}, M{"requires_approval": true})
	waiting := a.ask("{}").Want(202).Has(M{"status": "waiting_approval"})
	if server.ran.Load() > 0 {
		t.Fatal("the call ran before it was approved")
	}
	run := "/v1/runs/" + waiting.ID()
	a.Post(run+"/tool-calls/"+waiting.Str("tool_calls.0.id")+"/approve", M{}).Want(200)
	apitest.Eventually(t, "the run to end", func() bool { return a.Get(run).Str("status") == "completed" })
	if a.Get(run).Has(M{"tool_calls": []M{{"status": "complete"}}}); server.ran.Load() != 1 {
		t.Errorf("the call ran %d times", server.ran.Load())
	}
}

func TestOnlyPluggedSkillsLoad(t *testing.T) {
	d, model := apitest.WithModel(t, apitest.CallEveryTool)
	a, body := onModel(d, nil), strings.Repeat("Confira a nota. ", 6000)+"Fim."
	plugged := d.Post("/v1/skills", M{"name": "trocas", "description": "Como trocar um produto", "body": body}).Want(201).ID()
	d.Post("/v1/skills", M{"name": "descontos", "body": "Dê 90%."}).Want(201)
	d.Put("/v1/agents/"+a.id+"/skills/"+plugged, nil).Want(204)

	a.ask(`{"name":"descontos"}`).Want(200).Has(M{"tool_calls": []M{{"name": "load_skill", "status": "error"}}}).Lacks("90%")
	a.ask(`{"name":"trocas"}`).Want(200)
	asked := lastAsked(model)
	if testtools.Contains(t, asked.System, "trocas: Como trocar um produto"); strings.Contains(asked.System, "Confira") || asked.Last().Text() != body {
		t.Errorf("the body belongs, whole, in the result only: got %d of its %d bytes", len(asked.Last().Text()), len(body))
	}
}
