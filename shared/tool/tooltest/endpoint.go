// Package tooltest is a stand-in for the system that a tool calls. It listens on
// loopback and remembers what arrived.
package tooltest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Request is one request as it arrived.
type Request struct {
	Method string
	// Target is the path and query, as they were written.
	Target string
	Header http.Header
	Body   string
}

// Endpoint is a server that ends with its test.
type Endpoint struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	requests []Request
}

// New starts an endpoint. With a nil handler it answers 200 "ok".
func New(t testing.TB, handler http.HandlerFunc) *Endpoint {
	e := &Endpoint{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that was cut short is recorded as it came.
		e.mu.Lock()
		e.requests = append(e.requests, Request{r.Method, r.RequestURI, r.Header.Clone(), string(body)})
		e.mu.Unlock()
		if handler == nil {
			_, _ = io.WriteString(w, "ok")
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL
	return e
}

// Take returns the requests since the last Take, and stops the test unless there are n.
func (e *Endpoint) Take(n int) []Request {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	requests := slices.Clone(e.requests)
	if e.requests = nil; len(requests) != n {
		e.t.Fatalf("the endpoint got %d requests, want %d: %.2000v", len(requests), n, requests)
	}
	return requests
}

// One returns the only request since the last Take.
func (e *Endpoint) One() Request {
	e.t.Helper()
	return e.Take(1)[0]
}
