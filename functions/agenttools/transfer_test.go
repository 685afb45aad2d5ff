package agenttools_test

import (
	"fmt"
	"strings"
	"testing"

	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestAHandoffSilencesTheAgent(t *testing.T) {
	d, model := apitest.WithModel(t, llmtest.Sequence(llmtest.Call("transfer_call", `{"reason":"Quer um reembolso"}`), llmtest.Say("De volta.")))
	hook := newEndpoint(t, answering("{}"))
	a := onModel(d, M{"handoff_config": M{"enabled": true}, "webhook_url": hook.URL})

	id := a.ask("Quero uma pessoa").Want(200).Has(`{"finish_reason":"transfer","transfer":{"type":"human","reason":"Quer um reembolso"}}`).Str("conversation_id")
	apitest.Eventually(t, "the webhook", func() bool { return hook.count("handoff.requested") > 0 })
	testtools.Contains(t, hook.last().body, id, "Quer um reembolso")

	query, conversation := "/v1/agents/"+a.id+"/query", "/v1/conversations/"+id
	a.Get(conversation).Has(M{"status": "human"})
	if a.Post(query, M{"query": "Alô?", "conversation_id": id}).Fails(409, "CONVERSATION_HANDED_OFF"); len(model.Requests()) != 1 {
		t.Errorf("the model was asked %d times, want only before the handoff", len(model.Requests()))
	}
	a.Post(conversation+"/messages", M{"role": "assistant", "content": "Reembolso aprovado."}).Want(201)
	a.Patch(conversation, M{"status": "active"}).Want(200)
	a.Post(query, M{"query": "Obrigado", "conversation_id": id}).Want(200).Has(M{"content": "De volta."})
	testtools.Contains(t, string(lastAsked(model).Body), "Reembolso aprovado.")
}

// passOn is a model whose prompt is "NAME>AGENT_ID". It tries that transfer once, and then says its name.
func passOn(r llmtest.Request) llmtest.Reply {
	name, next, _ := strings.Cut(strings.Fields(r.System)[0], ">")
	if refused := len(r.Results()) > 0 && !strings.Contains(r.Last().Text(), "was transferred"); next == "" || refused {
		return llmtest.Say(name)
	}
	return llmtest.Call("transfer_to_agent", fmt.Sprintf(`{"agent_id":%q}`, next))
}

// chain makes agents named 0, 1 and so on, of these tenants. Each passes to the next, and
// the last to the one at index back, if there is one.
func chain(d *apitest.Deployment, back int, tenants ...any) []agent {
	agents := make([]agent, len(tenants))
	for i, tenant := range tenants {
		agents[i] = onModel(d, M{"tenant_external_id": tenant})
	}
	for i, a := range agents {
		next := []string{}
		if i+1 < len(agents) {
			next = append(next, agents[i+1].id)
		} else if back >= 0 {
			next = append(next, agents[back].id)
		}
		a.Patch("/v1/agents/"+a.id, M{"handoff_config": M{"agent_ids": next}}).Want(200)
		a.Patch("/v1/agents/"+a.id+"/configuration", M{"system_prompt": fmt.Sprintf("%d>%s is who you are.", i, strings.Join(next, ""))}).Want(200)
	}
	return agents
}

func TestATransferChangesWhoAnswers(t *testing.T) {
	d, _ := apitest.WithModel(t, passOn)
	agents := chain(d, -1, "acme", nil)
	run := agents[0].ask("Oi").Want(200).Has(M{"content": "1", "agent_id": agents[1].id, "transfer": M{"type": "agent", "agent_id": agents[1].id}})
	d.Post("/v1/agents/"+agents[0].id+"/query", M{"query": "E agora?", "conversation_id": run.Str("conversation_id")}).Want(200).
		Has(M{"content": "1", "agent_id": agents[1].id, "tool_calls": []M{}})
}

func TestATransferCannotCrossTenantsOrLoop(t *testing.T) {
	d, _ := apitest.WithModel(t, passOn)
	for _, c := range []struct {
		name    string
		agents  []agent
		answers int
	}{
		{"to another tenant, by way of an account-wide agent", chain(d, -1, "acme", nil, "rival"), 1},
		{"back to the first", chain(d, 0, nil, nil), 1},
		{"a fourth hop", chain(d, -1, nil, nil, nil, nil, nil), 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.agents[0].in(t).ask("Oi").Want(200).Has(M{"content": fmt.Sprint(c.answers), "agent_id": c.agents[c.answers].id, "finish_reason": "stop"})
		})
	}
}
