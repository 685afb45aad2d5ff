package agenttools_test

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"bancada/tests/apitest"
)

type M = apitest.M

// agent is one agent, as one key sees it.
type agent struct {
	*apitest.Client
	id string
}

func newAgent(c *apitest.Client, fields M) agent {
	c.T.Helper()
	body := M{"name": "Loja", "model": "gpt-5.6-luna", "configuration": M{"system_prompt": "Atenda."}}
	maps.Copy(body, fields)
	return agent{c, c.Post("/v1/agents", body).Want(201).ID()}
}

func (a agent) in(t *testing.T) agent { return agent{a.In(t), a.id} }

func (a agent) tools() string { return "/v1/agents/" + a.id + "/tools" }

// add creates a tool, and returns its path.
func (a agent) add(name, kind string, config M, settings ...M) string {
	a.T.Helper()
	body := M{"name": name, "type": kind, "config": config}
	for _, more := range settings {
		maps.Copy(body, more)
	}
	return a.tools() + "/" + a.Post(a.tools(), body).Want(201).ID()
}

// automatic returns the path of the tool that the agent was born with.
func (a agent) automatic(kind string) string {
	a.T.Helper()
	return a.tools() + "/" + a.Get(a.tools()+"?type="+kind).Want(200).Str("data.0.id")
}

func (a agent) try(tool string, args any) apitest.Reply {
	a.T.Helper()
	return a.Post(tool+"/test", M{"args": args}).Want(200)
}

func with(base, changes M) M {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

// endpoint is a loopback server that remembers its requests.
type endpoint struct {
	URL  string
	port int
	t    testing.TB

	mu   sync.Mutex
	seen []request
}

type request struct {
	*http.Request
	body string
}

func newEndpoint(t testing.TB, answer func(http.ResponseWriter, request)) *endpoint {
	e := &endpoint{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		e.seen = append(e.seen, request{r, string(body)})
		e.mu.Unlock()
		answer(w, request{r, string(body)})
	}))
	t.Cleanup(server.Close)
	e.URL, e.port = server.URL, server.Listener.Addr().(*net.TCPAddr).Port
	return e
}

func answering(body string) func(http.ResponseWriter, request) {
	return func(w http.ResponseWriter, _ request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

func (e *endpoint) requests() []request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.seen)
}

func (e *endpoint) last() request {
	e.t.Helper()
	all := e.requests()
	if len(all) == 0 {
		e.t.Fatal("the endpoint got no request")
	}
	return all[len(all)-1]
}

// count returns how many requests had text in their bodies.
func (e *endpoint) count(text string) int {
	return len(slices.DeleteFunc(e.requests(), func(r request) bool { return !strings.Contains(r.body, text) }))
}
