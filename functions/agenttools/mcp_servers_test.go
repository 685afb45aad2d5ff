package agenttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestSchemasThatCouldNotBeSavedAreMountedForEveryProvider(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	s := &mcpServer{}
	for i, schema := range []string{
		`{"type":"object","properties":null,"required":null}`,
		`{}`,
		`{"type":"object","properties":{"ids":{"type":"array"},"x":{"description":"anything"},"y":true}}`,
		`{"anyOf":[{"properties":{"ids":{"type":"array"}},"required":["ids"],"additionalProperties":false},{"properties":{"key":{"type":"string"}},"required":["key"]}]}`,
		`{"$ref":"#/definitions/in","definitions":{"in":{"type":"object","properties":{"ids":{"type":["array","null"],"items":null}},"required":["ids","ids","absent"]}}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"n":{"type":"number","minimum":0,"exclusiveMinimum":true,"required":true},"ids":{"type":"array","items":[{"type":"integer"},{"type":"array"}]}}}`,
		`{"type":"object","properties":{"ids":{"type":"list"},"far":{"$ref":"other.json#/a"},"lost":{"$ref":"#/$defs/none"}}}`,
		`{"type":"object","properties":{"ids":{"type":"array","minItems":"1","description":"only an outline of this can be kept"}}}`,
	} {
		s.tools = append(s.tools, M{"name": fmt.Sprint("t", i), "inputSchema": json.RawMessage(schema)})
	}
	s.start(t)
	for _, model := range llmtest.Models() {
		a, before := onModel(d, M{"model": model}), s.ran.Load()
		a.add("Servidor", "mcp", M{"server_url": s.URL})
		run := a.ask(`{"ids":[1,[2]]}`).Want(200).Has(M{"warnings": []M{}})
		if ran := int(s.ran.Load() - before); ran != len(s.tools) {
			t.Errorf("%s: %d of %d tools ran: %s", model, ran, len(s.tools), run)
		}
	}
	a := onModel(d, nil)
	server := a.add("Servidor", "mcp", M{"server_url": s.URL})
	a.tryMCP(server, "t3", M{"key": 7}).Has(M{"error": M{"code": "ARGUMENTS_INVALID"}})
	a.tryMCP(server, "t4", M{}).Has(M{"error": M{"code": "ARGUMENTS_INVALID"}})
}

func TestAnMCPServerTakesHeadersAndAnAPIKey(t *testing.T) {
	d, model := apitest.WithModel(t, apitest.CallEveryTool)
	d.Put("/v1/tool-secrets", M{"name": "CRM_KEY", "value": "the-crm-key"}).Want(200)
	s := &mcpServer{tools: mcpTools("who"), answer: func(_ http.ResponseWriter, r request, reply func(string)) {
		reply(fmt.Sprintf(`{"content":[{"type":"text","text":"<%s|%s|%s>"}]}`, r.Header.Get("X-API-Key"), r.URL.Query().Get("key"), r.Header.Get("X-Unit")))
	}}
	s.start(t)
	for want, config := range map[string]M{
		"<[secret]||>": {"auth": M{"type": "api_key", "header": "X-API-Key", "secret": "CRM_KEY"}},
		"<|[secret]|>": {"auth": M{"type": "api_key", "query": "key", "secret": "CRM_KEY"}},
	} {
		answersWith(onModel(d, nil), "CRM", "mcp", with(config, M{"server_url": s.URL}), `{}`, want)
	}

	a := onModel(d, nil)
	a.add("CRM", "mcp", M{"server_url": s.URL, "headers": M{"X-API-Key": "${secret:CRM_KEY}", "X-Unit": "${context:unit}"}})
	lists := s.count("tools/list")
	for _, unit := range []string{"sul", "norte", "sul"} {
		run := a.Post("/v1/agents/"+a.id+"/query", M{"query": "{}", "context": M{"unit": unit}}).Want(200).Lacks("the-crm-key")
		testtools.Contains(t, run.Str("content"), "<[secret]||"+unit+">")
	}
	if got := s.count("tools/list") - lists; got != 2 {
		t.Errorf("two units had their tools listed %d times", got)
	}
	a.ask("{}").Want(200).Has(M{"warnings": []M{{"code": "MCP_SERVER_UNAVAILABLE"}}})
	if offered := lastAsked(model).ToolNames(); len(offered) > 0 {
		t.Errorf("a run with no unit was offered %v", offered)
	}

	// A secret goes only to its hosts, and a tenant's only to that tenant's agents.
	d.Put("/v1/tool-secrets", M{"name": "ELSEWHERE", "value": "not-for-here", "allowed_hosts": []string{"crm.example"}}).Want(200)
	d.Put("/v1/tool-secrets", M{"name": "RIVAL", "value": "not-for-them", "tenant_external_id": "rival"}).Want(200)
	barred := a.add("CRM", "mcp", M{"server_url": s.URL, "headers": M{"X-API-Key": "${secret:ELSEWHERE}${secret:RIVAL}"}})
	a.tryMCP(barred, "who", nil).Has(M{"response": M{"body": "<||>"}, "unresolved_secrets": []string{"ELSEWHERE", "RIVAL"}})

	for code, configs := range map[string][]M{
		"SECRET_NOT_FOUND": {{"auth": M{"type": "bearer", "secret": "ABSENT"}}, {"auth": M{"type": "bearer", "secret": "RIVAL"}}, {"auth": M{"type": "bearer", "secret": "#own"}}},
		"VALIDATION_FAILED": {
			{"headers": M{"Mcp-Session-Id": "x"}}, {"headers": M{"X-Id": "{{id}}"}}, {"auth": M{"type": "api_key", "secret": "CRM_KEY"}},
			{"auth_token": "t", "auth": M{"type": "bearer", "secret": "CRM_KEY"}},
		},
	} {
		for _, config := range configs {
			a.Post(a.tools(), M{"name": "x", "type": "mcp", "config": with(config, M{"server_url": s.URL})}).Fails(400, code)
		}
	}
}

func TestAnMCPServerTakesOAuthWithAnAudience(t *testing.T) {
	a := newAgent(apitest.New(t).Client, nil)
	a.Put("/v1/tool-secrets", M{"name": "CLIENT", "value": "the-client-secret"}).Want(200)
	var generation atomic.Int64
	tokens := newEndpoint(t, func(w http.ResponseWriter, r request) {
		form, _ := url.ParseQuery(r.body)
		answering(fmt.Sprintf(`{"access_token":"token-%d-for-%s","expires_in":3600}`, generation.Load(), form.Get("audience")))(w, r)
	})
	s := &mcpServer{tools: mcpTools("pay")}
	s.endpoint = newEndpoint(t, func(w http.ResponseWriter, r request) {
		if r.Header.Get("Authorization") != fmt.Sprintf("Bearer token-%d-for-crm", generation.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.serve(w, r)
	})
	config := func(params M) M {
		return M{"server_url": s.URL, "auth": M{"type": "oauth2", "secret": "CLIENT", "client_id": "me", "token_url": tokens.URL, "token_params": params}}
	}
	server := a.add("CRM", "mcp", config(M{"audience": "crm"}))
	for _, want := range []int{1, 1, 2} {
		generation.Store(int64(want))
		ran := s.ran.Load()
		a.tryMCP(server, "pay", nil).Has(M{"ok": true})
		if got := len(tokens.requests()); got != want || s.ran.Load() != ran+1 {
			t.Errorf("%d tokens and %d calls, want %d and 1", got, s.ran.Load()-ran, want)
		}
	}
	// Another audience does not get the token that is kept for the first.
	a.try(a.add("ERP", "mcp", config(M{"audience": "erp"})), nil).Has(M{"error": M{"code": "AUTH_FAILED"}})
	for _, params := range []M{{"client_secret": "x"}, {"resource": "${secret:CLIENT}"}} {
		a.Post(a.tools(), M{"name": "x", "type": "mcp", "config": config(params)}).Fails(400, "VALIDATION_FAILED")
	}
}

// The server is the protocol's own SDK, which refuses a call whose headers and arguments differ.
func TestArgumentsThatAServerWantsInHeaders(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "issues", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "get_issue", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"owner":{"type":"string","x-mcp-header":"owner"},"number":{"type":"integer","x-mcp-header":"Number"},
		"in":{"type":"object","properties":{"open":{"type":"boolean","x-mcp-header":"Open"}}}}}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			h := r.Extra.Header
			text := fmt.Sprintf("<%s|%s|%s>", h.Get("Mcp-Param-Owner"), h.Get("Mcp-Param-Number"), h.Get("Mcp-Param-Open"))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	host := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(host.Close)
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a := onModel(d, nil)
	a.add("Issues", "mcp", M{"server_url": host.URL})
	for arguments, want := range map[string]string{
		`{"owner":"acme","number":7.0,"in":{"open":false}}`: "<acme|7|false>",
		`{"owner":"joão\n"}`:                                "<=?base64?am/Do28K?=||>",
		`{"owner":null}`:                                    "<||>",
	} {
		testtools.Contains(t, a.ask(arguments).Want(200).Str("content"), want)
	}
}
