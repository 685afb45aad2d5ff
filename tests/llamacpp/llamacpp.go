// Package llamacpp gives a test a real model: SmolLM2-135M-Instruct, served by llama.cpp.
// It is tiny and easily confused, so a test should assert on what Bancada did with its answers.
package llamacpp

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"bancada/shared/models/llm"
	"bancada/shared/models/local"
	"bancada/shared/platform/config"
	"bancada/tests/testtools"
)

// Window is the model's context window, in tokens.
const Window = 2048

// Wires lists the formats that llama.cpp speaks.
func Wires() []llm.Wire { return []llm.Wire{llm.WireChat, llm.WireResponses, llm.WireAnthropic} }

// Model returns the id under which [Server.Config] offers the model in a wire format.
func Model(wire llm.Wire) string { return "llama-" + string(wire) + "/smollm2" }

// Server is a running llama.cpp, behind a proxy that records what it is asked.
type Server struct {
	URL string
	// Config is an operator's file with a provider for each of [Wires].
	Config string

	mu       sync.Mutex
	requests []Request
}

// Request is a prompt as llama.cpp got it, with the status of its reply.
type Request struct {
	Path, Body string
	Status     int
}

// Start starts a server that ends with the test. It answers one request at a time.
func Start(t testing.TB) *Server {
	t.Helper()
	address, found := serve(t, "smollm2-135m.gguf", "--alias", "smollm2", "--ctx-size", strconv.Itoa(Window), "--temp", "0", "--cache-ram", "256")
	s := &Server{}
	proxy := httptest.NewServer(s.recording(address))
	t.Cleanup(proxy.Close)
	s.URL = proxy.URL

	var providers []config.Provider
	for _, wire := range Wires() {
		p := found
		p.Provider, p.Wire, p.BaseURL = "llama-"+string(wire), string(wire), s.URL+"/v1"
		p.Models = []config.Model{{ID: Model(wire), ContextWindow: found.Models[0].ContextWindow}}
		providers = append(providers, p)
	}
	file, err := yaml.Marshal(map[string][]config.Provider{"providers": providers})
	if err != nil {
		t.Fatal(err)
	}
	s.Config = string(file)
	return s
}

func serve(t testing.TB, model string, args ...string) (address *url.URL, found config.Provider) {
	t.Helper()
	port := strconv.Itoa(testtools.FreePort(t))
	// One thread, because several wait for each other by spinning, which is slow on a busy machine.
	cmd := exec.Command(testtools.Find(t, "llama", "bin/llama-server"), append(args, "--model", testtools.Find(t, "llama", model),
		"--host", "127.0.0.1", "--port", port, "--parallel", "1", "--threads", "1", "--offline", "--no-webui")...)
	cmd.Env = []string{"HOME=" + t.TempDir()} // It also takes its settings from variables.
	address = &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	testtools.Serve(t, cmd, os.Kill, func() (err error) {
		found, err = local.Find(t.Context(), address.String())
		return err
	})
	return address, found
}

// So small a model answers differently from one minute to the next, so the proxy tells it a fixed time.
var dateLine = regexp.MustCompile(`\[Date and time: [^\]]*\]`)

const fixedDateLine = "[Date and time: Thursday, 2026-12-31 12:13, UTC (UTC+00:00)]"

func (s *Server) recording(address *url.URL) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The server refuses one that was cut.
		sent := dateLine.ReplaceAll(body, []byte(fixedDateLine))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(sent)), int64(len(sent))
		proxy := httputil.NewSingleHostReverseProxy(address)
		proxy.ModifyResponse = func(reply *http.Response) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.requests = append(s.requests, Request{r.URL.Path, string(body), reply.StatusCode})
			return nil
		}
		proxy.ServeHTTP(w, r)
	}
}

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
