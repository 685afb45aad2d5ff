package console_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/shared/run/channel/channeltest"
)

const shopToken = "shop-token-4f9a2c71"

// outside stands in for what a deployment talks to: a model, a shop's API and page, WhatsApp and Telegram.
// The browser's scripts steer it over HTTP.
type outside struct {
	t          testing.TB
	url        string
	refunds    atomic.Int32
	readings   atomic.Int32
	gate       chan struct{}
	messengers *channeltest.Server

	mu      sync.Mutex
	lessons []lesson
}

// lesson is how the model answers a question that has some words. A later lesson wins.
type lesson struct {
	When       string
	Calls      []toolCall
	Think, Say string
	Fail       llm.Class
	// Gated holds the answer until the script opens the gate.
	Gated bool
}

type toolCall struct {
	Name      string
	Arguments json.RawMessage
}

func newOutside(t testing.TB) *outside {
	o := &outside{t: t, gate: make(chan struct{}, 1), messengers: channeltest.New(t)}
	o.messengers.Upload("photo", "image/png", llmtest.PNG())
	o.messengers.Upload("voice", "audio/wav", silence())
	mux := http.NewServeMux()
	mux.HandleFunc("POST /lessons", o.teach)
	mux.HandleFunc("POST /gate", func(http.ResponseWriter, *http.Request) { o.gate <- struct{}{} })
	mux.HandleFunc("POST /refunded", func(w http.ResponseWriter, _ *http.Request) { o.reply(w, o.refunds.Swap(0)) })
	mux.HandleFunc("POST /delivery", o.delivery)
	mux.HandleFunc("POST /sent", func(w http.ResponseWriter, _ *http.Request) {
		o.reply(w, append([]channeltest.Message{}, o.messengers.Sent()...))
	})
	mux.HandleFunc("POST /credentials", func(w http.ResponseWriter, _ *http.Request) {
		o.reply(w, map[string]string{"accessToken": channeltest.AccessToken, "appSecret": channeltest.AppSecret, "botToken": channeltest.BotToken})
	})
	mux.HandleFunc("POST /update", o.update)
	mux.HandleFunc("GET /page", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<html><title>Prices</title><p>A cleaning costs %d reais.</p></html>", 170+10*o.readings.Add(1))
	})
	mux.HandleFunc("/shop/", o.shop)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *outside) config() string {
	return fmt.Sprintf("  - { provider: plain, wire: chat, base_url: %q, models: [{ id: no-tools, supports_tools: false }] }\n", o.url) +
		"default_transcription_model: " + llmtest.Whisper + "\n" + o.messengers.Config()
}

func (o *outside) teach(w http.ResponseWriter, r *http.Request) {
	var more []lesson
	if err := json.NewDecoder(r.Body).Decode(&more); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lessons = append(o.lessons, more...)
}

func (o *outside) lessonFor(question string) lesson {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := question[strings.LastIndex(question, "\n")+1:] // Retrieved passages come first.
	for _, l := range slices.Backward(o.lessons) {
		if strings.Contains(last, l.When) {
			return l
		}
	}
	return lesson{Say: "Noted."}
}

func (o *outside) answer(r llmtest.Request) llmtest.Reply {
	if r.Image != nil {
		return llmtest.Reply{}
	}
	if r.Audio != nil {
		return llmtest.Say("Tem horário amanhã de manhã?")
	}
	l := o.lessonFor(r.Question())
	if len(l.Calls) > 0 && len(r.Results()) == 0 {
		reply := llmtest.Reply{Thinking: l.Think}
		for _, call := range l.Calls {
			reply = reply.And(call.Name, string(call.Arguments))
		}
		return reply
	}
	if l.Gated {
		select {
		case <-o.gate:
		case <-o.t.Context().Done():
		}
	}
	return llmtest.Reply{Text: l.Say, Error: l.Fail}
}

// shop checks its token, and counts refunds.
func (o *outside) shop(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	status, body := http.StatusOK, `{"order":"42","status":"shipped","arrives":"Monday"}`
	switch {
	case r.URL.Path == "/shop/echo":
		body = r.URL.Query().Get("text")
	case r.Header.Get("Authorization") != "Bearer "+shopToken:
		status, body = http.StatusUnauthorized, `{"error":"a bearer token is required"}`
	case r.URL.Path == "/shop/refunds":
		body = fmt.Sprintf(`{"refund":%d}`, o.refunds.Add(1))
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func (o *outside) reply(w http.ResponseWriter, body any) {
	if err := json.NewEncoder(w).Encode(body); err != nil {
		o.t.Error(err)
	}
}

// delivery answers with the request in which WhatsApp would deliver a person's message.
func (o *outside) delivery(w http.ResponseWriter, r *http.Request) {
	var m struct {
		channeltest.Person
		Number, ID string
		// Fields is the message's JSON, from "type" on.
		Fields string
	}
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.sign(w, channeltest.Delivery(m.Sends(m.Number, m.ID, time.Now().Unix(), m.Fields)))
}

// update answers with the request in which Telegram would deliver a greeting, and the address that the bot has for it.
func (o *outside) update(w http.ResponseWriter, _ *http.Request) {
	o.sign(w, channeltest.Update(1, 7001, "Hello?"))
}

func (o *outside) sign(w http.ResponseWriter, body string) {
	name, value := o.messengers.Sign(body)
	headers := map[string]string{name: value, "Content-Type": "application/json"}
	o.reply(w, map[string]any{"method": http.MethodPost, "body": body, "headers": headers, "botURL": o.messengers.Webhook()})
}

// silence returns three seconds of it, as 16-bit mono WAV.
func silence() []byte {
	const rate, size = 8000, 3 * 2 * 8000
	le := binary.LittleEndian
	wav := append(le.AppendUint32([]byte("RIFF"), 36+size), "WAVEfmt "...)
	for _, field := range []uint32{16, 1<<16 | 1, rate, 2 * rate, 16<<16 | 2} {
		wav = le.AppendUint32(wav, field)
	}
	return append(le.AppendUint32(append(wav, "data"...), size), make([]byte, size)...)
}
