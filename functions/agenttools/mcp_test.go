package agenttools_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools"
	"bancada/tests/testtools/everything"
)

// mcpServer is a hand-written stand-in, so that it can misbehave as no SDK would.
type mcpServer struct {
	*endpoint
	tools []M
	// stuck makes every page point to the second.
	stuck bool
	// forgotten is the status for an unknown session. The default is 404.
	forgotten int
	// answer, when set, answers tools/call in place of the echo.
	answer func(w http.ResponseWriter, r request, reply func(result string))
	// Each restart makes it forget its sessions.
	restarts, ran atomic.Int64
}

func mcpTools(names ...string) []M {
	tools := make([]M, len(names))
	for i, name := range names {
		tools[i] = M{"name": name, "inputSchema": M{"type": "object"}}
	}
	return tools
}

func (s *mcpServer) start(t *testing.T) *mcpServer {
	s.endpoint = newEndpoint(t, s.serve)
	return s
}

func (s *mcpServer) serve(w http.ResponseWriter, r request) {
	var m struct {
		ID     json.RawMessage
		Method string
		Params struct{ Name, Cursor string }
	}
	_ = json.Unmarshal([]byte(r.body), &m)
	reply := func(result string) {
		answering(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result))(w, r)
	}
	switch life := fmt.Sprint("life-", s.restarts.Load()); {
	case m.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", life)
		reply(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"stand-in","version":"1"}}`)
	case r.Header.Get("Mcp-Session-Id") != life:
		http.Error(w, "No valid session ID provided", cmp.Or(s.forgotten, http.StatusNotFound))
	case r.Header.Get("Mcp-Protocol-Version") != "2025-06-18":
		w.WriteHeader(http.StatusNotAcceptable)
	case m.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case m.Method == "tools/list":
		from, _ := strconv.Atoi(m.Params.Cursor)
		page := M{"tools": s.tools[from:min(from+2, len(s.tools))]}
		if s.stuck {
			page["nextCursor"] = "2"
		} else if from+2 < len(s.tools) {
			page["nextCursor"] = strconv.Itoa(from + 2)
		}
		text, _ := json.Marshal(page)
		reply(string(text))
	case s.ran.Add(1) > 0 && s.answer != nil:
		s.answer(w, r, reply)
	default:
		reply(fmt.Sprintf(`{"content":[{"type":"text","text":"%s ran at %d"}]}`, m.Params.Name, s.port))
	}
}

func (a agent) tryMCP(server, tool string, args any) apitest.Reply {
	a.T.Helper()
	return a.Post(server+"/test", M{"tool": tool, "args": args}).Want(200)
}

// listed returns the names and the warnings' codes that a server's test shows.
func (a agent) listed(server string) (names, warnings []string) {
	a.T.Helper()
	var l struct {
		Tools    []struct{ Name string }
		Warnings []struct{ Code string }
	}
	if err := json.Unmarshal([]byte(a.try(server, nil).Has(M{"ok": true}).Str("response.body")), &l); err != nil {
		a.T.Fatal(err)
	}
	for _, t := range l.Tools {
		names = append(names, t.Name)
	}
	for _, w := range l.Warnings {
		warnings = append(warnings, w.Code)
	}
	return names, warnings
}

func TestTheReferenceServer(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	a := onModel(d, nil)
	for transport, start := range map[string]func(testing.TB) string{"Streamable HTTP": everything.Streamable, "SSE": everything.SSE} {
		t.Run(transport, func(t *testing.T) {
			a, address := a.in(t), start(t)
			answersWith(onModel(d, nil).in(t), "Eco", "mcp", M{"server_url": address, "allowed_tools": []string{"echo"}}, `{"message":"oi"}`, "Echo: oi")
			server := a.add("Tudo", "mcp", M{"server_url": address})
			if names, warnings := a.listed(server); !slices.Contains(names, "echo") || warnings != nil {
				t.Errorf("got %v, with the warnings %v", names, warnings)
			}
			a.tryMCP(server, "echo", M{"message": "olá"}).Has(M{"ok": true, "response": M{"body": "Echo: olá"}})
			a.tryMCP(server, "echo", M{}).Has(M{"error": M{"code": "ARGUMENTS_INVALID"}})
			a.tryMCP(server, "absent", nil).Has(M{"ok": false, "error": M{"code": "ARGUMENTS_INVALID"}})
			testtools.Contains(t, a.tryMCP(server, "get-tiny-image", nil).Lacks("iVBOR").Str("response.body"), "[image, image/png, ")
			if body := a.tryMCP(server, "get-structured-content", M{"location": "Chicago"}).Str("response.body"); strings.Count(body, "temperature") != 1 {
				t.Errorf("got %s", body)
			}
		})
	}
}

func TestMCPListings(t *testing.T) {
	a := newAgent(apitest.New(t).Client, nil)
	five := []string{"a", "b", "c", "d", "e"}
	lookAhead := M{"name": "a", "inputSchema": M{"type": "object", "properties": M{"email": M{"type": "string", "pattern": `^(?!\.).+@.+$`}}}}
	unreadable := M{"name": "bad", "inputSchema": "an object"}
	for _, c := range []struct {
		name           string
		server         *mcpServer
		allowed        []string
		want, warnings []string
	}{
		{"five tools in pages of two", &mcpServer{tools: mcpTools(five...)}, nil, five, nil},
		{"a repeated cursor", &mcpServer{tools: mcpTools(five...), stuck: true}, nil, five[:4], []string{"MCP_LIST_INCOMPLETE"}},
		{"a bad schema and a bad name", &mcpServer{tools: append(mcpTools("a"), unreadable, M{"name": 7})}, nil, five[:1], []string{"MCP_LIST_INCOMPLETE", "MCP_TOOL_SKIPPED"}},
		{"a pattern with a look-ahead", &mcpServer{tools: []M{lookAhead}}, nil, five[:1], nil},
		{"allowed_tools", &mcpServer{tools: mcpTools(five...)}, []string{"e", "z"}, five[4:], []string{"MCP_TOOL_MISSING"}},
		{"an empty allowed_tools", &mcpServer{tools: mcpTools(five...)}, []string{}, nil, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := a.in(t)
			server := a.add("Servidor", "mcp", M{"server_url": c.server.start(t).URL, "allowed_tools": c.allowed})
			if names, warnings := a.listed(server); !slices.Equal(names, c.want) || !slices.Equal(warnings, c.warnings) {
				t.Errorf("got %v and %v, want %v and %v", names, warnings, c.want, c.warnings)
			}
			for _, name := range five {
				a.tryMCP(server, name, nil).Has(M{"ok": slices.Contains(c.want, name)})
			}
		})
	}
}

func TestAnMCPServerForgetsItsSession(t *testing.T) {
	a := newAgent(apitest.New(t).Client, nil)
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		s := (&mcpServer{tools: mcpTools("pay"), forgotten: status}).start(t)
		server := a.add("Servidor", "mcp", M{"server_url": s.URL})
		pay := func(as M, wantSessions int) {
			t.Helper()
			sessions, ran := s.count(`"initialize"`), s.ran.Load()
			a.Post(server+"/test", with(as, M{"tool": "pay"})).Has(M{"ok": true})
			if got := s.count(`"initialize"`) - sessions; got != wantSessions || s.ran.Load() != ran+1 {
				t.Errorf("%d new sessions and %d calls, want %d and 1", got, s.ran.Load()-ran, wantSessions)
			}
		}
		pay(M{}, 2) // One is for the list.
		pay(M{}, 0)
		s.restarts.Add(1)
		pay(M{}, 1)
		pay(M{"user_id": "ana"}, 1)
	}
}

// A gateway may pass on a 400 from a tool that has already done its work.
func TestAnotherHTTP400IsNotAForgottenSession(t *testing.T) {
	a, s := newAgent(apitest.New(t).Client, nil), &mcpServer{tools: mcpTools("pay")}
	s.answer = func(w http.ResponseWriter, _ request, reply func(string)) {
		if s.ran.Load() == 1 {
			reply(`{"content":[]}`)
		} else {
			http.Error(w, "charged, but the receipt could not be sent", http.StatusBadRequest)
		}
	}
	server := a.add("Servidor", "mcp", M{"server_url": s.start(t).URL})
	a.tryMCP(server, "pay", nil).Has(M{"ok": true})
	if a.tryMCP(server, "pay", nil).Has(M{"error": M{"code": "TOOL_FAILED"}}); s.ran.Load() != 2 {
		t.Errorf("two calls ran %d times", s.ran.Load())
	}
}

func TestMCPAnswers(t *testing.T) {
	a, elsewhere := newAgent(apitest.New(t).Client, M{"tenant_external_id": "acme"}), newEndpoint(t, answering("{}"))
	type answer = func(http.ResponseWriter, request, func(string))
	result := func(text string) answer {
		return func(_ http.ResponseWriter, _ request, reply func(string)) { reply(text) }
	}
	for _, c := range []struct {
		name       string
		answer     answer
		want       M
		at, phrase string
	}{
		{
			"structured content keeps its digits", result(`{"content":[{"type":"text","text":"ok"}],"structuredContent":{"n":9007199254740993}}`),
			M{"ok": true}, "response.body", "ok\n" + `{"n":9007199254740993}`,
		},
		{"the tool's own error", result(`{"content":[{"type":"text","text":"sem saldo"}],"isError":true}`), M{"ok": false, "error": nil}, "response.body", "sem saldo"},
		{"an unknown kind of content", result(`{"content":[{"type":"video","mimeType":"video/mp4","data":"AAAA"}]}`), M{"ok": true}, "response.body", "[video, video/mp4, 3 bytes]"},
		{"an echoed token", func(_ http.ResponseWriter, r request, reply func(string)) {
			reply(fmt.Sprintf(`{"content":[{"type":"text","text":"%s for %s"}]}`, r.Header.Get("Authorization"), r.Header.Get("X-Tenant-External-ID")))
		}, M{"ok": true}, "response.body", "Bearer [secret] for acme"},
		{"a refused token", func(w http.ResponseWriter, _ request, _ func(string)) { w.WriteHeader(http.StatusUnauthorized) }, M{"error": M{"code": "AUTH_FAILED"}}, "error.message", "401"},
		{"a dropped connection", func(http.ResponseWriter, request, func(string)) { panic(http.ErrAbortHandler) }, M{"error": M{"code": "CONNECTION_FAILED"}}, "error.message", "may have taken effect"},
		{"no answer in time", func(_ http.ResponseWriter, r request, _ func(string)) { <-r.Context().Done() }, M{"error": M{"code": "TIMEOUT"}}, "error.message", "may have taken effect"},
		{"a huge reply", result(`{"content":[{"type":"text","text":"` + strings.Repeat("x", 5<<20) + `"}]}`), M{"ok": false}, "error.message", "over 4 MiB"},
		{"a redirect to another origin", func(w http.ResponseWriter, r request, _ func(string)) {
			http.Redirect(w, r.Request, elsewhere.URL, http.StatusTemporaryRedirect)
		}, M{"ok": false}, "error.message", "outside its origin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a, s := a.in(t), (&mcpServer{tools: mcpTools("pay"), answer: c.answer}).start(t)
			server := a.add("Servidor", "mcp", M{"server_url": s.URL, "auth_token": "the-mcp-token"}, M{"timeout_ms": 3000})
			testtools.Contains(t, a.tryMCP(server, "pay", nil).Has(c.want).Lacks("the-mcp-token").Str(c.at), c.phrase)
			if s.ran.Load() != 1 || len(elsewhere.requests()) > 0 {
				t.Errorf("the call ran %d times, and %d requests left the origin", s.ran.Load(), len(elsewhere.requests()))
			}
		})
	}
}
