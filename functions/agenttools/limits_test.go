package agenttools_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestPatternsThatExpandAreRefusedOnEveryRoute(t *testing.T) {
	d := apitest.New(t)
	a, properties := newAgent(d.Client, nil), M{}
	for i := range 23 {
		properties[fmt.Sprint("p", i)] = M{"type": "string", "pattern": "(?:" + strings.Repeat(string(rune('a'+i)), 1000) + "){1000}"}
	}
	schema, url := M{"type": "object", "properties": properties}, "https://api.shop.example"
	for _, r := range []apitest.Reply{
		d.Post("/v1/tools", M{"name": "http_a", "url": url, "input_schema": schema}),
		d.Post(a.tools(), M{"name": "a", "type": "api_rest", "config": M{"endpoint_url": url, "input_schema": schema}}),
		d.Patch("/v1/agents/"+a.id+"/configuration", M{"response_format": "structured", "response_schema": schema}),
	} {
		testtools.Contains(t, r.Want(400).Str("message"), "limit of 100000")
	}
	server := (&mcpServer{tools: []M{{"name": "grande", "inputSchema": schema}}}).start(t)
	// A server checks its own patterns, so its tool is mounted without them.
	testtools.Contains(t, a.try(a.add("Banco", "mcp", M{"server_url": server.URL}), nil).Lacks("pattern").Str("response.body"), `"p22":{"type":"string"}`)
}

func TestAnMCPReplyOfTooManyValuesIsAnError(t *testing.T) {
	a := newAgent(apitest.New(t).Client, nil)
	server := (&mcpServer{tools: mcpTools("muitos"), answer: func(_ http.ResponseWriter, _ request, reply func(string)) {
		reply(`{"content":[` + strings.Repeat("{},", 100_000) + `{}]}`)
	}}).start(t)
	report := a.Post(a.add("Banco", "mcp", M{"server_url": server.URL})+"/test", M{"tool": "muitos"}).Want(200)
	testtools.Contains(t, report.Str("error.message"), "limit of 100000 JSON values")
}

func TestAStatementCannotMultiplyAnArgument(t *testing.T) {
	a := newAgent(apitest.New(t).Client, nil)
	path := a.add("Buscar", "database", M{
		"driver": "pgsql", "host": "127.0.0.1", "port": 1, "database": "d", "username": "u", "password": "senha",
		"query": "SELECT " + strings.Repeat("{{a}},", 5000) + "1",
	})
	testtools.Contains(t, a.try(path, M{"a": strings.Repeat("x", 1000)}).Str("error.message"), "limit of 4 MiB", "not sent")
}

func TestEveryTypeDescribesItsForm(t *testing.T) {
	kinds := apitest.New(t).Get("/v1/tool-kinds").Want(200)
	if got := kinds.Each("data", "type"); len(got) < 10 || got[0] != "api_rest" || kinds.Str("data.0.form.1.name") != "endpoint_url" {
		t.Errorf("got %s", kinds)
	}
}
