package mcp_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bancada/tests/apitest"
)

type M = apitest.M

// newShop echoes a request's body, then the headers that the query names. At /fail it answers 422.
func newShop(t testing.TB) (url string, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		body, _ := io.ReadAll(r.Body)
		if w.Header().Set("Content-Type", "text/plain"); r.URL.Path == "/fail" {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		_, _ = w.Write(body)
		for _, name := range r.URL.Query()["show"] {
			fmt.Fprintf(w, " %s=%s", name, r.Header.Get(name))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

var orderSchema = M{"type": "object", "required": []string{"id"}, "properties": M{"id": M{"type": "integer"}}}

func addTool(c *apitest.Client, name, url string, more M) string {
	c.T.Helper()
	body := M{"name": name, "url": url, "input_schema": orderSchema}
	maps.Copy(body, more)
	return c.Post("/v1/tools", body).Want(201).ID()
}

func addAgent(c *apitest.Client, more M) (path string) {
	c.T.Helper()
	body := M{"name": "Loja", "model": "gpt-5.6-luna", "configuration": M{"system_prompt": "Atenda."}}
	maps.Copy(body, more)
	return "/v1/agents/" + c.Post("/v1/agents", body).Want(201).ID()
}

func callBody(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

// call sends a bare tools/call: no initialize before it, and no Accept header.
func call(c *apitest.Client, path, name, arguments string) apitest.Reply {
	c.T.Helper()
	return c.Post(path, callBody(name, arguments)).Want(200)
}

func text(s string) M { return M{"result": M{"content": []M{{"type": "text", "text": s}}}} }

var unknownTool = M{"id": 1, "error": M{"code": -32602}}

const listBody = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func lists(c *apitest.Client, path string, want ...string) {
	c.T.Helper()
	if got := c.Post(path, listBody).Want(200).Each("result.tools", "name"); !slices.Equal(got, want) {
		c.T.Errorf("%s lists %v, want %v", path, got, want)
	}
}

func TestABareCall(t *testing.T) {
	d := apitest.New(t)
	shop, calls := newShop(t)
	d.Put("/v1/tool-secrets", M{"name": "KEY", "value": "the-shop-key"}).Want(200)
	addTool(d.Client, "http_order", shop+"?show=X-Key", M{"label": "Order", "description": "Finds one.", "headers": M{"X-Key": "${secret:KEY}"}})
	addTool(d.Client, "http_signed", shop+"?show=X-Tool-Call-ID&show=X-Bancada-Signature", nil)
	addTool(d.Client, "http_refused", shop+"/fail", nil)

	d.Post("/v1/mcp", listBody).Has(M{"result": M{"tools": []M{{"name": "http_order", "title": "Order", "description": "Finds one.", "inputSchema": orderSchema}, {}, {}}}})
	call(d.Client, "/v1/mcp", "http_order", `{"id":12345678901234567891}`).Has(text("HTTP 200\n" + `{"id":12345678901234567891} X-Key=[secret]`)).Lacks("isError")
	if got := call(d.Client, "/v1/mcp", "http_signed", `{"id":1}`).Str("result.content.0.text"); !strings.Contains(got, "ID=call_") || !strings.Contains(got, "Signature=ey") {
		t.Errorf("the call has no id or no signature: %s", got)
	}
	call(d.Client, "/v1/mcp", "http_refused", `{"id":1}`).Has(text("HTTP 422\n" + `{"id":1}`)).Has(M{"result": M{"isError": true}})

	before := calls.Load()
	for _, arguments := range []string{`{"id":"x"}`, `null`, `[1]`} {
		call(d.Client, "/v1/mcp", "http_order", arguments).Has(M{"result": M{"isError": true}})
	}
	once := d.WithHeader("Idempotency-Key", "one-call")
	if first, again := call(once, "/v1/mcp", "http_signed", `{"id":1}`), call(once, "/v1/mcp", "http_signed", `{"id":1}`); string(first.Body) != string(again.Body) {
		t.Errorf("the repeat gave %s after %s", again, first)
	}
	if n := calls.Load() - before; n != 1 {
		t.Errorf("three invalid calls and a repeated one made %d requests", n)
	}
}

func TestWhatIsOffered(t *testing.T) {
	d := apitest.New(t)
	shop, _ := newShop(t)
	all := addTool(d.Client, "http_all", shop+"?show=X-Tenant-External-ID&show=X-User-ID", nil)
	addTool(d.Client, "http_acme", shop, M{"tenant_external_id": "acme"})
	hidden := map[string]M{
		"http_rival": {"tenant_external_id": "rival"}, "http_approved": {"requires_approval": true},
		"http_callback": {"callback": true}, "http_off": {"is_active": false},
	}
	for name, fields := range hidden {
		addTool(d.Client, name, shop, fields)
	}
	acme := d.As("member", "acme", "tools:call")

	lists(d.Client, "/v1/mcp", "http_all")
	lists(d.Client, "/v1/mcp?tenant_external_id=acme", "http_acme", "http_all")
	lists(acme, "/v1/mcp", "http_acme", "http_all")
	lists(d.NewAccount(M{}), "/v1/mcp")
	for _, name := range append(slices.Collect(maps.Keys(hidden)), "", strings.Repeat("x", 5000)) {
		call(acme, "/v1/mcp", name, `{"id":1}`).Has(unknownTool)
	}
	acme.Post("/v1/mcp?user_id=ana+", callBody("http_all", `{"id":1}`)).Fails(400, "VALIDATION_FAILED") // Its header would read as ana's.
	call(acme, "/v1/mcp?user_id=ana", "http_all", `{"id":1}`).Has(text("HTTP 200\n" + `{"id":1} X-Tenant-External-ID=acme X-User-ID=ana`))
	acme.Post("/v1/mcp?tenant_external_id=rival", listBody).Fails(400, "TENANT_MISMATCH")
	d.As("member", "acme").Post("/v1/mcp", listBody).Fails(403, "INVALID_SCOPE")

	d.Patch("/v1/tools/"+all, M{"requires_approval": true}).Want(200)
	call(acme, "/v1/mcp", "http_all", `{"id":1}`).Has(unknownTool)
}

func TestAnAgentsTools(t *testing.T) {
	d := apitest.New(t)
	shop, _ := newShop(t)
	addTool(d.Client, "http_order", shop, nil)
	addTool(d.Client, "http_other", shop, nil)
	agent := addAgent(d.Client, M{"tenant_external_id": "acme", "tools": []string{"http_order"}, "handoff_config": M{"enabled": true}})
	own := M{"name": "Ver pedido", "type": "api_rest", "config": M{"endpoint_url": shop + "?show=X-Agent-ID&show=X-Tenant-External-ID"}}
	d.Post(agent+"/tools", own).Want(201)
	own["requires_approval"] = true
	d.Post(agent+"/tools", own).Want(201)

	listed := d.Post(agent+"/mcp", listBody).Has(M{"result": M{"tools": []M{{"name": "http_order"}, {"title": "Ver pedido"}}}})
	call(d.Client, agent+"/mcp", listed.Str("result.tools.1.name"), `{}`).
		Has(text("HTTP 200\n{} X-Agent-ID=" + strings.TrimPrefix(agent, "/v1/agents/") + " X-Tenant-External-ID=acme"))
	for _, name := range []string{"http_other", "transfer_call", listed.Str("result.tools.1.name") + "_2"} {
		call(d.Client, agent+"/mcp", name, `{"id":1}`).Has(unknownTool)
	}
	d.As("member", "rival", "tools:call").Post(agent+"/mcp", listBody).Fails(404, "AGENT_NOT_FOUND")
	d.Patch(agent, M{"status": "inactive"}).Want(200)
	d.Post(agent+"/mcp", listBody).Fails(409, "AGENT_NOT_ACTIVE")
}

func TestTheProtocolsEdges(t *testing.T) {
	d := apitest.New(t)
	shop, calls := newShop(t)
	addTool(d.Client, "http_order", shop, nil)

	if r := d.Post("/v1/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`).Want(202); len(r.Body) > 0 {
		t.Errorf("a notification was answered: %s", r)
	}
	d.Get("/v1/mcp").Fails(405, "METHOD_NOT_ALLOWED")
	good := callBody("http_order", `{"id":1}`)
	for _, body := range []string{
		"[" + strings.Repeat(good+",", 16) + good + "]",
		"", "{", `{"id":1}`, strings.Replace(good, "2.0", "1.0", 1), strings.Replace(good, `"id":1,`, "", 1),
		strings.Replace(good, `"id":1,`, `"id":{},`, 1), callBody("http_order", strings.Repeat("[", 70)+strings.Repeat("]", 70)),
	} {
		d.Post("/v1/mcp", body).Fails(400, "VALIDATION_FAILED")
	}
	d.WithHeader("Mcp-Protocol-Version", "1999-01-01").Post("/v1/mcp", good).Fails(400, "VALIDATION_FAILED")
	d.WithHeader("Origin", "https://elsewhere.example").Post("/v1/mcp", good).Fails(403, "PERMISSION_DENIED")
	if calls.Load() > 0 {
		t.Errorf("%d malformed requests made a call", calls.Load())
	}

	d.Post("/v1/mcp", strings.Replace(good, `"id":1,`, `"id":"a\"b",`, 1)).Has(M{"id": `a"b`}).Has(text("HTTP 200\n" + `{"id":1}`))
	d.Post("/v1/mcp", "["+good+"]").Has([]M{text("HTTP 200\n" + `{"id":1}`)})
}

// A plain call skips the SDK, and one with _meta does not. They must answer alike.
func TestTheShortcutAgreesWithTheSDK(t *testing.T) {
	d := apitest.New(t)
	shop, _ := newShop(t)
	addTool(d.Client, "http_order", shop, nil)
	addTool(d.Client, "http_refused", shop+"/fail", nil)
	for _, id := range []string{`0`, `-7`, `"é\n"`, `""`} {
		for _, params := range []string{
			`"name":"http_order","arguments":{"id":9007199254740993}`, `"name":"http_refused","arguments":{"id":1}`,
			`"name":"http_order"`, `"name":"http_order","arguments":null`, `"name":"<absent>"`, `"name":null`,
		} {
			const form = `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{%s}}`
			plain := d.Post("/v1/mcp", fmt.Sprintf(form, id, params)).Want(200)
			full := d.Post("/v1/mcp", fmt.Sprintf(form, id, params+`,"_meta":{"progressToken":1}`)).Want(200)
			plain.Has(full.Body)
			full.Has(plain.Body)
		}
	}
}
