package runs_test

import (
	"fmt"
	"testing"

	"bancada/functions/apitest"
	"bancada/shared/llm/llmtest"
)

// The turns continue a conversation, use a platform key and send a vaulted secret: each costs the most.
func TestATurnWaitsForFewRequestsToAWS(t *testing.T) {
	apitest.OnlyRehearsed(t)
	f := newFixture(t, func(r llmtest.Request) llmtest.Reply {
		if r.Question() == "Call" {
			return llmtest.CallThenQuote("http_0", "{}")(r)
		}
		return llmtest.Say("OK")
	}, apitest.Options{Env: map[string]string{"OPENAI_API_KEY": "sk-platform"}})
	f.Put("/v1/tool-secrets", M{"name": "KEY", "value": "tok_live_9f8e7d6c"}).Want(200)
	tools := make([]string, 100)
	for i := range tools {
		tools[i] = f.tool(fmt.Sprint("http_", i), M{"headers": M{"X-Key": "${secret:KEY}"}}, nil)
	}

	for _, n := range []int{1, 100} {
		agent := f.NewAgent(M{"model": "gpt-5.6-luna", "tools": tools[:n]})
		id := ask(f.Client, agent, M{"query": "Call"}).Want(200).Str("conversation_id")
		for query, most := range map[string]int{"Talk": 8, "Call": 13} {
			var trips []string
			// A busy machine can only make the count too high.
			for try := 0; try == 0 || try < 5 && len(trips) > most; try++ {
				trips = f.AWS.RoundTrips(func() { ask(f.Client, agent, M{"query": query, "conversation_id": id}).Want(200) })
			}
			if t.Logf("%s with %d tools: %d %v", query, n, len(trips), trips); len(trips) > most {
				t.Errorf("that is over %d", most)
			}
		}
	}
}
