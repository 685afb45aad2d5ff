package system_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestPastEachLimitTheRefusalNamesIt(t *testing.T) {
	d, _ := apitest.WithModel(t, nil)
	project := d.Post("/v1/projects", M{"name": "P"}).Want(201).ID()
	integrations := "/v1/projects/" + project + "/integrations"
	sync, query := integrations+"/"+d.Post(integrations, M{"name": "I"}).Want(201).ID()+"/tools/sync", "/v1/agents/"+d.NewAgent(nil)+"/query"
	long := func(n int) string { return strings.Repeat("ç", n) }
	tools := make([]M, 1001)
	for i := range tools {
		tools[i] = M{"name": fmt.Sprint("http_", i), "url": "https://shop.example"}
	}
	for _, c := range []struct {
		reply  apitest.Reply
		status int
		limit  string
	}{
		{d.Post("/v1/tools", M{"description": long(1<<19 + 1)}), 413, "1 MiB"},
		{d.Post(sync, M{"openapi": long(2<<20 + 1)}), 413, "4 MiB"},
		{d.Post("/v1/tools", `{"body":`+strings.Repeat("[", 100_000)), 400, "64"},
		{d.Post("/v1/tools", M{"name": "http_a", "url": "https://shop.example", "input_schema": M{"type": "object", "description": long(33 << 10)}}), 400, "64 KiB"},
		{d.Post(query, M{"query": long(100_001)}), 400, "100"},
		{d.Post("/v1/skills", M{"name": "a", "body": long(100_001)}), 400, "100"},
		{d.Put("/v1/tool-secrets", M{"name": "K", "value": long(8<<10 + 1)}), 400, "16 KiB"},
		{d.Post(sync, M{"tools": tools}), 400, "1000"},
	} {
		if message := c.reply.Want(c.status).Str("message"); !strings.Contains(strings.ReplaceAll(message, ",", ""), c.limit) || len(message) > 500 {
			t.Errorf("want the limit %q, briefly, in %s", c.limit, c.reply)
		}
	}
	d.Post(query, M{"query": long(100_000)}).Want(200)
	d.Post("/v1/skills", M{"name": "a", "body": long(100_000)}).Want(201)
	d.Put("/v1/tool-secrets", M{"name": "K", "value": long(8 << 10)}).Want(200)
}

// The bomb never ends, so a reply at all shows that reading stopped.
func TestACompressionBombIsCut(t *testing.T) {
	var member bytes.Buffer
	zipped := gzip.NewWriter(&member)
	fmt.Fprint(zipped, strings.Repeat("a", 16<<20))
	testtools.Must(t, zipped.Close())
	bomb := tooltest.New(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Encoding", "gzip")
		for err := error(nil); err == nil; {
			_, err = w.Write(member.Bytes())
		}
	})
	apitest.New(t).Post("/v1/tools/test-draft", M{"name": "http_a", "url": bomb.URL}).Want(200).Has(`{"ok":true,"response":{"truncated":true}}`)
}

// flood sends requests until one is refused. A new minute may begin meanwhile, and admit more.
func flood(c *apitest.Client, path string) apitest.Reply {
	reply := c.Get(path)
	for n := 0; n < 50 && reply.Status == http.StatusOK; n++ {
		reply = c.Get(path)
	}
	return reply.Fails(http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED").Has(M{"limit_of": "account"})
}

func TestAFloodDoesNotKeepTheOwnerFromStoppingIt(t *testing.T) {
	d, _ := apitest.WithModel(t, nil)
	agent, tenant, admin := "/v1/agents/"+d.NewAgent(nil), d.As("member", "acme"), d.As("admin", "")
	keyID := tenant.Get("/v1/me").Str("key_id")
	d.Operator.Patch("/v1/accounts/"+d.AccountID, M{"limits": M{"requests_per_minute": 4}}).Want(http.StatusOK)

	flood(tenant, "/v1/agents")
	flood(admin, "/v1/agents")
	d.Get("/v1/me").Want(http.StatusOK)
	d.Get("/v1/audit").Want(http.StatusOK)
	d.Patch(agent, M{"status": "inactive"}).Want(http.StatusOK)

	// The owner's own requests are limited too, but never those that list and revoke keys.
	flood(d.Client, "/v1/agents")
	for range 5 {
		d.Get("/v1/keys").Want(http.StatusOK)
	}
	d.Delete("/v1/keys/" + keyID).Want(http.StatusNoContent)
	tenant.Get("/v1/agents").Fails(http.StatusUnauthorized, "INVALID_API_KEY")
}
