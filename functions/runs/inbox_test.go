package runs_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools/fakeclock"
)

// queued returns a message that goes through the inbox.
func queued(text string, fields M) M {
	body := M{"query": text, "conversation_key": "+5511987654321", "user_id": "u-7", "if_busy": "queue", "background": true}
	maps.Copy(body, fields)
	return body
}

// held returns a fixture whose model answers "Hold" only once release is called, and anything else at once.
func held(t *testing.T) (f *fixture, agent string, first apitest.Reply, release func()) {
	released, release := gate(t)
	f = newFixture(t, func(r llmtest.Request) llmtest.Reply {
		if r.Question() == "Hold" {
			<-released
		}
		return llmtest.Say("Re: " + r.Question())
	})
	t.Cleanup(release)
	agent = f.agent()
	first = ask(f.Client, agent, queued("Hold", nil)).Want(202)
	apitest.Eventually(t, "the model to be asked", func() bool { return len(f.model.Requests()) > 0 })
	return f, agent, first, release
}

func (f *fixture) said(run apitest.Reply) string {
	return strings.Join(f.Get("/v1/conversations/"+run.Str("conversation_id")).Want(200).Each("messages", "content"), "|")
}

func TestAKeyFindsOrBeginsOneConversationAlsoUnderARace(t *testing.T) {
	f := newFixture(t, nil)
	agent, ids := f.NewAgent(nil), map[string]bool{}
	for _, reply := range apitest.Together(8, func(i int) apitest.Reply { return ask(f.Client, agent, queued(fmt.Sprint(i), M{"background": false})) }) {
		ids[reply.Want(200).Has(M{"conversation_key": "+5511987654321", "trigger": "message"}).Str("conversation_id")] = true
	}
	equal(t, len(ids), 1)
	for _, other := range []M{{"user_id": "u-8"}, {"tenant_external_id": "acme"}, {"conversation_key": "other"}, {"if_busy": "reject"}} {
		other["background"] = false
		ids[ask(f.Client, agent, queued("Hello", other)).Want(200).Str("conversation_id")] = true
	}
	equal(t, len(ids), 4)
	const byKey = "/v1/conversations?conversation_key=%2B5511987654321"
	equal(t, len(f.Get(byKey).Each("data", "id")), 3)
	only := f.As("member", "acme").Get(byKey).Has(M{"data": []M{{"tenant_external_id": "acme"}}}).Str("data.0.id")
	f.Delete("/v1/conversations/" + only).Want(204)
	equal(t, ask(f.Client, agent, queued("Again", M{"tenant_external_id": "acme"})).Want(202).Str("conversation_id") == only, false)
	ask(f.Client, agent, M{"conversation_key": ""}).Fails(400, "VALIDATION_FAILED")
	ask(f.Client, agent, M{"conversation_key": "k", "conversation_id": only}).Fails(400, "VALIDATION_FAILED")
}

func TestMessagesThatWaitTogetherShareOneRunIfTheirSettingsMatch(t *testing.T) {
	f, agent, first, release := held(t)
	keyed := f.WithHeader("Idempotency-Key", "wamid.2")
	second := ask(f.Client, agent, queued("One", M{"metadata": M{"a": "1"}})).Want(202).Has(M{"status": "queued"})
	for range 2 {
		ask(keyed, agent, queued("Two", M{"metadata": M{"b": "2"}})).Want(202).Has(M{"id": second.ID(), "query": "One\nTwo"})
	}
	third := ask(f.Client, agent, queued("Three", M{"context": M{"plan": "gold"}})).Want(202)
	ask(f.Client, agent, queued("Now", M{"if_busy": "reject"})).Fails(409, "CONVERSATION_BUSY")
	f.Get("/v1/runs?status=queued").Has(M{"data": []M{{"id": third.ID()}, {"id": second.ID()}}})

	release()
	f.over(third.ID())
	f.over(second.ID()).Has(M{"status": "completed", "content": "Re: Two", "metadata": M{"a": "1", "b": "2"}})
	equal(t, f.said(first), "Hold|Re: Hold|One|Two|Re: Two|Three|Re: Three")
	equal(t, len(f.model.Requests()), 3)
	ask(keyed, agent, queued("Two", M{"metadata": M{"b": "2"}})).Want(200).Has(M{"id": second.ID()})
	f.hook("run.finished", `"content":"Re: `, `"conversation_key":"+5511987654321"`)
}

func TestCancellingTheRunBeforeLeavesMessagesQueued(t *testing.T) {
	f, agent, first, _ := held(t)
	var last apitest.Reply
	for i := range 50 {
		last = ask(f.Client, agent, queued(fmt.Sprint(i), nil)).Want(202)
	}
	ask(f.Client, agent, queued("One too many", nil)).Fails(429, "CONVERSATION_FULL")
	f.Delete("/v1/conversations/"+first.Str("conversation_id")).Fails(409, "CONVERSATION_BUSY")
	f.Post("/v1/runs/"+first.ID()+"/cancel", nil).Want(200)
	f.over(last.ID()).Has(M{"status": "completed", "content": "Re: 49"})
	contains(t, f.transcript(), "user: Hold\nuser: 0\nuser: 1\n")
}

func TestACancelledMessageIsNeverSentToTheModel(t *testing.T) {
	f, agent, first, release := held(t)
	f.Post("/v1/runs/"+ask(f.Client, agent, queued("Oops", nil)).ID()+"/cancel", nil).Want(200).Has(M{"status": "cancelled"})
	release()
	equal(t, outline(events(f.Client, "POST", queryPath(agent), queued("Next", M{"background": false, "stream": true})))[:len("start content(Re: ")], "start content(Re: ")
	equal(t, f.transcript(), "user: Hold\nassistant: Re: Hold\nuser: Next")
	equal(t, f.said(first), "Hold|Re: Hold|Oops|Next|Re: Next")
}

func TestAPersonWhoTakesOverGetsTheQueuedMessages(t *testing.T) {
	f, agent, first, _ := held(t)
	waiting, path := ask(f.Client, agent, queued("One", nil)).Want(202), "/v1/conversations/"+first.Str("conversation_id")
	f.Patch(path, M{"status": "human"}).Want(200)
	for range 2 {
		ask(f.WithHeader("Idempotency-Key", "k"), agent, queued("Two", nil)).Fails(409, "CONVERSATION_HANDED_OFF").Has(M{"recorded": true})
	}
	f.over(waiting.ID()).Has(M{"status": "cancelled"})
	equal(t, f.said(first), "Hold|One|Two")
	apitest.Eventually(t, "both messages", func() bool { return f.messages(`"content":"One"`) == 1 && f.messages(`"content":"Two"`) == 1 })

	f.Patch(path, M{"status": "active"}).Want(200)
	ask(f.Client, agent, queued("Three", M{"background": false})).Want(200)
	equal(t, f.transcript(), "user: Hold\nuser: One\nuser: Two\nuser: Three")
}

func TestAQueuedRunWhoseAgentHasStoppedFailsAndSaysSo(t *testing.T) {
	f, agent, _, release := held(t)
	waiting := ask(f.Client, agent, queued("One", nil)).Want(202)
	f.Patch("/v1/agents/"+agent, M{"status": "inactive"}).Want(200)
	release()
	contains(t, f.over(waiting.ID()).Has(M{"status": "failed"}).Str("error.message"), "AGENT_NOT_ACTIVE")
}

func TestABurstWithAReplyDelayGetsOneAnswer(t *testing.T) {
	f := newFixture(t, nil)
	agent := f.NewAgent(M{"configuration": M{"reply_delay_ms": 1500}})
	runs := map[string]bool{}
	for _, reply := range apitest.Together(3, func(i int) apitest.Reply { return ask(f.Client, agent, queued(fmt.Sprint(i), M{"background": false})) }) {
		runs[reply.Want(200).Has(M{"content": "OK"}).ID()] = true
	}
	// How many share a run depends on the machine here. The test on a fake clock is exact.
	equal(t, len(f.model.Requests()), len(runs))
	equal(t, strings.Count(f.transcript(), "user: "), 3)
}

func TestTheClocksOfAConversation(t *testing.T) {
	model := apitest.BriefModel(t, nil)
	fakeclock.Test(t, func(t *testing.T) {
		s := apitest.Simulate(t, apitest.Options{Config: model.Config()})
		agent := s.NewAgent(M{"handoff_config": M{"return_after_minutes": 10}, "configuration": M{"reply_delay_ms": 4000, "idle_hours": 24}})
		write := func() apitest.Reply { return ask(s.Client, agent, queued("Hello", nil)) }
		after := func(d time.Duration, run apitest.Reply, status string) {
			t.Helper()
			s.Pass(d)
			s.Get("/v1/runs/" + run.ID()).Has(M{"status": status})
		}
		// The answer waits for a pause, also through a restart.
		first := write()
		after(3*time.Second, first, "queued")
		write().Has(M{"id": first.ID()})
		s.Restart(0)
		after(3900*time.Millisecond, first, "queued")
		after(200*time.Millisecond, first, "completed")

		// Without a pause, it waits three times as long.
		second := write()
		for range 3 {
			after(3900*time.Millisecond, second, "queued")
			write().Has(M{"id": second.ID()})
		}
		after(400*time.Millisecond, second, "completed")

		// An attendant's answer stops the return to the agent, and the user's next message starts it again.
		path := "/v1/conversations/" + first.Str("conversation_id")
		s.Patch(path, M{"status": "human"}).Want(200)
		s.Pass(9 * time.Minute)
		s.Post(path+"/messages", M{"role": "assistant", "content": "One moment."}).Want(201)
		s.Pass(time.Hour)
		write().Want(409)
		s.Pass(10 * time.Minute)
		s.Get("/v1/conversations?status=active").Has(M{"data": []M{{"id": first.Str("conversation_id")}}})

		s.Pass(23 * time.Hour)
		write().Want(202).Has(M{"conversation_id": first.Str("conversation_id")})
		s.Pass(25 * time.Hour)
		next := write().Str("conversation_id")
		equal(t, next == first.Str("conversation_id"), false)
		// Writing to the old conversation by its id does not take the key back.
		s.Post(path+"/messages", M{"role": "user", "content": "Old"}).Want(201)
		write().Has(M{"conversation_id": next})
	})
}

func TestARepeatOfAMessageThatJoinedARunIsNotRefusedByALimit(t *testing.T) {
	f, agent, _, _ := held(t)
	send := func(key string) apitest.Reply {
		return ask(f.WithHeader("Idempotency-Key", key), agent, queued(key, M{"tenant_external_id": "acme"}))
	}
	ask(f.Client, agent, queued("Hold", M{"tenant_external_id": "acme"})).Want(202)
	apitest.Eventually(t, "the model to be asked", func() bool { return len(f.model.Requests()) > 1 })
	shared := send("first").Want(202).ID()
	send("second").Has(M{"id": shared})
	f.Patch("/v1/tenants/acme", M{"status": "suspended"}).Want(200)
	send("second").Want(202).Has(M{"id": shared})
	send("third").Fails(403, "TENANT_SUSPENDED")
}
