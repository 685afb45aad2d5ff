package agenttools_test

import (
	"fmt"
	"testing"

	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestATransferGoesOnlyToTheAgentThatWasChecked(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	allowed, other := d.NewAgent(nil), d.NewAgent(nil)
	a := onModel(d, M{"handoff_config": M{"agent_ids": []string{allowed}}})
	for key, says := range map[string]string{"Agent_ID": `must be spelled "agent_id"`, "agent_id": "twice", `agent\u005fid`: "twice"} {
		run := a.ask(fmt.Sprintf(`{"agent_id":%q,"%s":%q}`, allowed, key, other)).Want(200).Has(M{"agent_id": a.id})
		notSent(t, run, says)
	}
}

func TestEveryKindUsesTheArgumentsThatWereChecked(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	shop, schema := tooltest.New(t, nil), M{"type": "object", "properties": M{
		"order": M{"type": "object", "properties": M{"amount": M{"type": "integer", "maximum": 100}, "id": M{"type": "integer"}}},
	}}
	server := (&mcpServer{tools: []M{{"name": "pagar", "inputSchema": schema}}}).start(t)
	rest, mcp, builtin := onModel(d, nil), onModel(d, nil), onModel(d, nil)
	rest.add("Estornar", "api_rest", M{"endpoint_url": shop.URL, "input_schema": schema})
	mcp.add("Banco", "mcp", M{"server_url": server.URL})
	builtin.Patch(builtin.automatic("schedule_event"), M{"is_active": true}).Want(200)

	for _, a := range []agent{rest, mcp} {
		notSent(t, a.ask(`{"order":{"amount":1,"AMOUNT":9999}}`).Want(200), `must be spelled "amount"`)
		notSent(t, a.ask(`{"order":{"amount":100.00000000000000001}}`).Want(200), "want integer")
		a.ask(`{"order":{"id":9007199254740993,"note":"\ud800"}}`).Want(200).Has(M{"tool_calls": []M{{"status": "complete"}}})
	}
	const sent = "{\"order\":{\"id\":9007199254740993,\"note\":\"\ufffd\"}}"
	testtools.Contains(t, shop.One().Body, sent)
	if testtools.Contains(t, server.last().body, sent); server.ran.Load() != 1 {
		t.Errorf("the server ran %d calls", server.ran.Load())
	}
	notSent(t, builtin.ask(`{"title":"a","at":"2030-01-01T00:00:00Z","noteſ":"unchecked"}`).Want(200), `must be spelled "notes"`)
}
