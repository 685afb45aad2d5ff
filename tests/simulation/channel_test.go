package simulation_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"bancada/shared/run/channel"
	"bancada/shared/run/channel/channeltest"
	"bancada/shared/run/webhook"
)

// openChannels gives each clinic a WhatsApp number of one Meta app. A number's id is its clinic's name.
func (w *world) openChannels() {
	for name, value := range map[string]string{"TOKEN": channeltest.AccessToken, "APP": channeltest.AppSecret, "VERIFY": "a-verify-token"} {
		w.Put("/v1/tool-secrets", M{"name": name, "value": value}).Want(200)
	}
	for _, clinic := range clinics {
		config := M{"phone_number_id": clinic, "access_token_secret": "TOKEN", "app_secret": "APP", "verify_token_secret": "VERIFY"}
		created := w.Post("/v1/channels", M{"type": "whatsapp", "agent_id": w.chatAgent, "tenant_external_id": clinic, "config": config}).Want(201)
		w.inbound = strings.TrimPrefix(created.Str("inbound_url"), w.URL)
	}
	png, _ := base64.StdEncoding.DecodeString(photo) // It is a constant.
	w.whatsApp.Upload("photo", "image/png", png)
	w.whatsApp.Decide(func(m channeltest.Message) (fate channeltest.Fate) {
		w.wantOnly(m.From, "an answer on WhatsApp", m.Text)
		w.locked(func() {
			if n := w.delays.IntN(12); n <= int(channeltest.Cut) {
				fate = channeltest.Fate(n)
			}
		})
		return fate
	})
}

// deliver posts a message as Meta does, and keeps it for a repeat.
func (w *world) deliver(c *chat, text string, then func(reply)) {
	w.onWhatsApp = true
	fields := fmt.Sprintf(`"type":"text","text":{"body":%q}`, text)
	if strings.Contains(text, "lookup") {
		fields = fmt.Sprintf(`"type":"image","image":{"id":"photo","mime_type":"image/png","caption":%q}`, text)
	}
	body := channeltest.Delivery(channeltest.Person{Phone: c.name}.Sends(c.clinic, "wamid."+strings.Fields(text)[0], time.Now().Unix(), fields))
	post := func(then func(reply)) {
		w.request(w.WithKey("").WithHeader(w.whatsApp.Sign(body)), http.MethodPost, w.inbound, body, then)
	}
	post(func(r reply) {
		w.deliveries = append(w.deliveries, func() { post(nil) })
		then(r.Want(200))
	})
}

// redeliver repeats an earlier delivery, whose sender may have been erased since.
func (w *world) redeliver() {
	var earlier []func()
	if w.locked(func() { earlier = w.deliveries }); len(earlier) > 0 {
		pick(w, earlier)()
		w.saw("redelivery")
	}
}

// checkAnswers compares a conversation with what its person got: every answer once and in order,
// or else the conversation and the webhook both say that it may not have arrived.
func (w *world) checkAnswers(c *chat, id string, messages []message) {
	var got []string
	for _, m := range w.whatsApp.Sent() {
		if m.To == c.name && m.From == c.clinic {
			got = append(got, m.Text)
		}
	}
	var sure, possible []string
	undelivered := 0
	for i, m := range messages {
		if m.Delivery == nil {
			last := i == len(messages)-1 || messages[i+1].RunID != m.RunID
			if m.Role == "assistant" && m.RunID == "" || last && w.runs[m.RunID].Status == "completed" && w.runs[m.RunID].Transfer == nil {
				w.t.Errorf("%s was never sent an answer after %+v", c.id, m)
			}
			continue
		}
		switch w.seen["answer of "+m.Author]++; m.Delivery.Status {
		case channel.Sent:
			sure, possible = append(sure, m.Content), append(possible, m.Content)
		case channel.Unknown:
			possible = append(possible, m.Content)
			fallthrough
		case channel.Failed:
			undelivered++
		default:
			w.t.Errorf("the answer %q to %s is still %+v", m.Content, c.id, m.Delivery)
		}
	}
	if !within(sure, got) || !within(got, possible) {
		w.t.Errorf("%s got %q, and should have got %q and no more than %q", c.id, got, sure, possible)
	}
	w.seen["answer undelivered"] += undelivered
	for _, h := range w.hooks {
		if h.Type == webhook.MessageUndelivered && h.Data.ConversationID == id {
			undelivered--
		}
	}
	if undelivered != 0 {
		w.t.Errorf("the webhook missed %d of the undelivered answers to %s", undelivered, c.id)
	}
}

// within reports whether all has every text of some, in that order.
func within(some, all []string) bool {
	for _, text := range some {
		i := slices.Index(all, text)
		if i < 0 {
			return false
		}
		all = all[i+1:]
	}
	return true
}
