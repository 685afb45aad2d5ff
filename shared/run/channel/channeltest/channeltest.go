// Package channeltest is a stand-in for WhatsApp's Cloud API and Telegram's Bot API. It holds
// requests to the vendors' published rules, and fails the test that breaks one. Read [Server] first.
package channeltest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"unicode/utf16"
)

// The only credentials that the stand-in takes.
const (
	AccessToken = "EAAG-stand-in-access-token"
	AppSecret   = "stand-in-app-secret"
	BotToken    = "7000000002:stand-in-bot-key"
)

const maxLength = 4096

// Message is one that a messenger was asked to send.
type Message struct {
	// ID is the messenger's. From is the id of the number or the bot.
	ID, From, To string
	// Text has its markup. A template has none, but a name, a language and parameters.
	Text               string
	Template, Language string
	Parameters         []string
	// Tag comes back in WhatsApp's reports.
	Tag string
}

// Fate is what becomes of a message.
type Fate int

// The fates. Only Taken and Cut messages reach their person.
const (
	Taken Fate = iota
	// Throttled is a 429.
	Throttled
	// Blocked is a refusal for good.
	Blocked
	// Cut closes the connection in place of the reply.
	Cut
)

type file struct {
	mediaType string
	data      []byte
}

// Server is both messengers. It closes each connection, so it also serves a test on a fake clock
// if it is started outside the bubble. It is safe for concurrent use.
type Server struct {
	URL string

	t  testing.TB
	mu sync.Mutex
	// open has those whose 24 hours are running.
	open            map[string]bool
	files           map[string]file
	sent            []Message
	typing          int
	webhook, secret string
	decide          func(Message) Fate
	beforeDownload  func()
}

// New starts a stand-in that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, open: map[string]bool{}, files: map[string]file{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /graph/{number}/messages", bearer(s.graphSend))
	mux.HandleFunc("GET /graph/{id}", bearer(s.graphMedia))
	mux.HandleFunc("GET /media/{id}", bearer(s.download))
	mux.HandleFunc("POST /telegram/{bot}/{method}", s.botCall)
	mux.HandleFunc("GET /telegram/file/bot"+BotToken+"/files/{id}", s.download)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config returns the part of the operator's file that leads to the stand-in.
func (s *Server) Config() string {
	return fmt.Sprintf("channels:\n  whatsapp_url: %s/graph\n  telegram_url: %[1]s/telegram\n", s.URL)
}

// Sent returns the messages that reached people, in order.
func (s *Server) Sent() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

// Typing returns how often a typing sign was asked for.
func (s *Server) Typing() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.typing
}

// Webhook returns the address that the bot delivers to, or "".
func (s *Server) Webhook() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.webhook
}

// Decide gives each valid message its fate from now on. f is called by one request at a time.
func (s *Server) Decide(f func(Message) Fate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decide = f
}

// Upload keeps a file that a person has sent.
func (s *Server) Upload(id, mediaType string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[id] = file{mediaType, data}
}

// BeforeDownload holds up each download until f has returned. f must not use the stand-in.
func (s *Server) BeforeDownload(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beforeDownload = f
}

// CloseWindows lets WhatsApp's 24 hours pass for everybody.
func (s *Server) CloseWindows() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.open)
}

// Sign returns the header with which its messenger would deliver a body, and starts the senders' 24 hours.
func (s *Server) Sign(body string) (name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var d delivery
	if json.Unmarshal([]byte(body), &d) != nil || d.Object == "" {
		return "X-Telegram-Bot-Api-Secret-Token", s.secret
	}
	for _, e := range d.Entry {
		for _, c := range e.Changes {
			for _, who := range c.Value.Contacts {
				if c.Value.Statuses == nil {
					s.open[who.Phone], s.open[who.UserID] = true, true
				}
			}
		}
	}
	return Signature(AppSecret, body)
}

// Signature returns the header with which a Meta app that has this secret delivers a body.
func Signature(appSecret, body string) (name, value string) {
	mac := hmac.New(sha256.New, []byte(appSecret))
	mac.Write([]byte(body))
	return "X-Hub-Signature-256", "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// take decides a message's fate, and gives it an id if it reaches its person.
func (s *Server) take(m *Message) (fate Fate) {
	if s.decide != nil {
		fate = s.decide(*m)
	}
	if fate == Taken || fate == Cut {
		m.ID = fmt.Sprint("wamid.SENT", len(s.sent))
		s.sent = append(s.sent, *m)
	}
	if fate == Cut {
		panic(http.ErrAbortHandler)
	}
	return fate
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	f, ok := s.files[r.PathValue("id")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if s.beforeDownload != nil {
		s.beforeDownload()
	}
	w.Header().Set("Content-Type", f.mediaType)
	_, _ = w.Write(f.data) // A caller that has gone finds out by itself.
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

func answer(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, args...)
}

func encode(v any) string {
	raw, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(raw)
}
