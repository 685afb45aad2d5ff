package simulation_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bancada/shared/platform/resource"
	"bancada/shared/run"
	"bancada/shared/run/channel"
	"bancada/tests/apitest"
	"bancada/tests/testtools/fakeclock"
)

// way is how a chat's messages come.
type way string

const (
	byKey      way = "by key"
	byToken    way = "by token"
	byWhatsApp way = "by WhatsApp"
)

var ways = []way{byKey, byToken, byWhatsApp, byWhatsApp}

// chat is a conversation that goes through the inbox, with an agent that talks on while a call waits.
type chat struct {
	*person
	way way
	// name is a phone number, which is in the user_id and in the conversation's key.
	name string
	// The rest is guarded by the world's mutex. accepted has the messages that got a
	// 2xx, or were recorded for a person, in the order in which they did.
	unsent, accepted []string
	token            *client
	// then is done once nothing is unsent. receipt is that of the person's erasure.
	then    func()
	receipt string
}

type message struct {
	Role, Author, Content string
	RunID                 string `json:"run_id"`
	Delivery              *channel.Delivery
}

const photo = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

func (w *world) newChat(clinic string, by way) *chat {
	phone := fmt.Sprint(5511900000000 + len(w.chats) + len(w.leavers))
	c := &chat{person: &person{clinic: clinic, id: phone}, way: by, name: phone}
	if by == byWhatsApp {
		c.id = "whatsapp:" + phone
	}
	w.chats = append(w.chats, c)
	return c
}

func (w *world) burst() {
	for len(w.chats) < 7 {
		w.newChat(clinics[(len(w.chats)+2)%len(clinics)], pick(w, ways))
	}
	c := pick(w, w.chats)
	for range 1 + w.random.IntN(3) {
		w.write(c, w.question(c.person))
	}
}

// write sends a message once the one before it has been accepted, as a channel does.
func (w *world) write(c *chat, text string) {
	var first bool
	w.locked(func() { first, c.unsent = len(c.unsent) == 0, append(c.unsent, text) })
	if first {
		w.sendNext(c, text)
	}
}

// sendNext sends a message until it is accepted, or refused for good.
func (w *world) sendNext(c *chat, text string) {
	again := func() { w.sendNext(c, text) }
	answered := func(r reply) {
		switch {
		case r.Status == http.StatusUnauthorized || w.mustWait(c.clinic, r):
			if w.retries = append(w.retries, again); r.Status == http.StatusUnauthorized {
				c.token = nil
			}
			return
		case r.Status/100 == 2 && c.way != byWhatsApp:
			w.answered[r.ID()] = answer{r.Status, c.id}
			fallthrough
		case r.Status/100 == 2 || r.At("recorded") == true || r.At("class") != nil: // A repeat may find that its run has failed.
			c.accepted = append(c.accepted, text)
		case r.At("limit_of") == nil:
			w.t.Errorf("a queued message got %s", r)
		}
		if c.unsent = c.unsent[1:]; len(c.unsent) > 0 {
			next := c.unsent[0]
			w.retries = append(w.retries, func() { w.sendNext(c, next) })
		} else if c.then != nil {
			w.retries = append(w.retries, c.then)
		}
	}
	// The marker lets a prompt show whose context it was filled from.
	who, body := M{"user_id": c.id, "context": M{"clinic": c.clinic + "#0"}}, M{"query": text, "conversation_key": c.name, "if_busy": "queue", "background": true}
	if strings.Contains(text, "lookup") {
		body["attachments"] = []M{{"data": photo, "mime_type": "image/png"}}
	}
	var from *client
	switch w.locked(func() { from = c.token }); {
	case c.way == byWhatsApp:
		w.deliver(c, text, answered)
		return
	case c.way == byKey:
		maps.Copy(body, who)
		from = w.keys[c.clinic]
	case from == nil:
		who["agent_id"] = w.chatAgent
		w.request(w.keys[c.clinic], http.MethodPost, "/v1/user-tokens", who, func(r reply) {
			if w.retries = append(w.retries, again); r.Status != http.StatusUnauthorized && !w.mustWait(c.clinic, r) {
				c.token = w.WithKey(r.Want(201).Str("token"))
			}
		})
		return
	}
	w.request(from.WithHeader("Idempotency-Key", strings.Fields(text)[0]), http.MethodPost, "/v1/agents/"+w.chatAgent+"/query", body, answered)
}

// checkChats checks that no message was lost, doubled or reordered, and that each waiting call's outcome was told once.
func (w *world) checkChats() {
	taken, told := map[string]int{}, map[string]int{}
	for _, r := range w.runs {
		for line := range strings.SplitSeq(r.Query, "\n") {
			taken[line]++
		}
		if r.TriggerCall != nil {
			told[r.TriggerCall.CallID]++
		}
	}
	for _, c := range w.chats {
		var found resource.List[struct{ ID string }]
		if w.Get("/v1/conversations?user_id=" + c.id).Want(200).Into(&found); len(found.Data) != min(len(c.accepted), 1) || len(c.unsent) > 0 {
			w.t.Errorf("%s has %d conversations, and never sent %q", c.id, len(found.Data), c.unsent)
		}
		for _, conversation := range found.Data {
			var got struct{ Messages []message }
			w.Get("/v1/conversations/" + conversation.ID + "?limit=1000").Has(M{"run_id": nil, "queued_run_ids": []M{}}).Into(&got)
			var said, inOrder []string
			for _, m := range got.Messages {
				if m.Role != "user" {
					continue
				}
				// A channel records a refused message at once, ahead of those that are queued.
				if said = append(said, strings.TrimPrefix(m.Content, "[file] ")); c.way != byWhatsApp || m.RunID != "" {
					inOrder = append(inOrder, m.Content)
				}
			}
			if slices.Sort(said); !slices.Equal(said, slices.Sorted(slices.Values(c.accepted))) || !within(inOrder, c.accepted) {
				w.t.Errorf("%s wrote %q %s, and the conversation has %+v", c.id, c.accepted, c.way, got.Messages)
			}
			if c.way == byWhatsApp {
				w.checkAnswers(c, conversation.ID, got.Messages)
			}
		}
		for _, text := range c.accepted {
			if taken[text] > 1 {
				w.t.Errorf("%q is in %d runs", text, taken[text])
			}
		}
	}
	for _, r := range w.runs {
		for _, c := range r.ToolCalls {
			if owed := r.ConversationKey != nil && c.Decision != nil && c.Status != run.CallCancelled; told[c.ID] > 1 || owed && told[c.ID] == 0 {
				w.t.Errorf("the outcome of %s was told %d times", orderOf(c), told[c.ID])
			}
			w.seen["outcome told"] += told[c.ID]
		}
	}
}

// Three people write at once, one of them for a refund. Each round the process dies one moment later.
func TestBurstsSurviveACrashAtEveryWrite(t *testing.T) {
	stride := int64(1)
	if apitest.Rehearsing() {
		stride = 7
	}
	w := newWorld(t, 1, map[string]int{})
	fakeclock.Test(t, func(t *testing.T) {
		w.open(t)
		defer w.close()
		for moment, died := int64(1), true; died && !t.Failed(); moment += stride {
			crashes := w.seen["crash"]
			w.process.fuse.Store(moment)
			for i, plan := range []string{"", "", " refund"} {
				c := w.newChat(clinics[i], byKey)
				for _, words := range []string{"", plan} {
					w.write(c, w.newMarker(c.person)+words)
				}
			}
			for step := 0; step < 3 || w.pending(); step++ {
				if step > 100 {
					t.Fatalf("after dying at moment %d, these never ended: %+v", moment, w.unfinished())
				}
				w.pass(time.Duration(min(step+1, 8)) * time.Second)
				w.checkPromises()
				w.decideAs("approve")
			}
			died = w.seen["crash"] > crashes
		}
		w.settle()
		w.checkTheEnd()
		for _, r := range w.runs {
			if r.Status != run.Completed {
				t.Errorf("%q is %s: %+v", r.Query, r.Status, r.Error)
			}
		}
		if t.Log(w.seen); int64(w.seen["crash"]) < 50/stride || w.seen["outcome told"] != len(w.chats)/3 {
			t.Errorf("with %d chats, the rounds got to %v", len(w.chats), w.seen)
		}
	})
}

// pending reports whether some message, run or call has not come to rest.
func (w *world) pending() (pending bool) {
	w.locked(func() {
		pending = slices.ContainsFunc(w.chats, func(c *chat) bool { return len(c.unsent) > 0 }) || slices.ContainsFunc(w.leavers, func(c *chat) bool { return !c.erased })
	})
	return pending || len(w.unfinished()) > 0
}
