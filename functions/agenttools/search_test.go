package agenttools_test

import (
	"fmt"
	"net/http"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// newSearchServices stands in for SerpApi, Brave and SearXNG. Its replies are hand-written
// from their documentation. It returns the operator's file that points at it.
func newSearchServices(t *testing.T) (*endpoint, string) {
	e := newEndpoint(t, func(w http.ResponseWriter, r request) {
		q, status, body := r.URL.Query(), http.StatusOK, ""
		two := func(link, snippet string) string {
			return fmt.Sprintf(`[{"title":"Café",%[1]q:"https://a.example",%[2]q:"Grãos & moagem"},{"title":"Chá",%[1]q:"https://b.example",%[2]q:"Folhas"}]`, link, snippet)
		}
		switch service := r.URL.Path + " " + q.Get("q"); {
		case q.Get("api_key") == "revoked-key":
			status, body = http.StatusUnauthorized, `{"error":"Invalid API key revoked-key"}`
		case service == "/serp/search nada":
			body = `{"search_metadata":{"status":"Success"},"error":"Google hasn't returned any results for this query."}`
		case service == "/brave/res/v1/web/search nada":
			body = `{"type":"search"}`
		case service == "/searx/search nada":
			body = `{"results":[],"unresponsive_engines":[]}`
		case r.URL.Path == "/serp/search":
			body = `{"organic_results":` + two("link", "snippet") + `}`
		case r.URL.Path == "/brave/res/v1/web/search":
			body = `{"web":{"results":` + two("url", "description") + `}}`
		case r.URL.Path == "/searx/search" && q.Get("format") == "json":
			body = `{"results":` + two("url", "content") + `}`
		default:
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
	return e, fmt.Sprintf("search: {serpapi_url: %[1]s/serp, brave_url: %[1]s/brave, searxng_url: %[1]s/searx}\n", e.URL)
}

const firstHit = `[{"title":"Café","url":"https://a.example","snippet":"Grãos & moagem"}]`

func TestSearchEngines(t *testing.T) {
	services, config := newSearchServices(t)
	a := newAgent(apitest.New(t, apitest.Options{Config: config}).Client, nil)
	for engine, want := range map[string]string{
		"google": "google own-key ", "bing": "bing own-key ", "duckduckgo": "duckduckgo own-key ", "brave": "  own-key", "searxng": "  ",
	} {
		tool := a.add(engine, "search", M{"engine": engine, "api_key": "own-key", "max_results": 1})
		a.try(tool, M{"query": "café & chá"}).Has(M{"ok": true, "response": M{"body": firstHit}})
		r := services.last()
		q := r.URL.Query()
		if got := q.Get("engine") + " " + q.Get("api_key") + " " + r.Header.Get("X-Subscription-Token"); got != want || q.Get("q") != "café & chá" {
			t.Errorf("%s: got %q from %s, want %q", engine, got, r.URL, want)
		}
		a.try(tool, M{"query": "nada"}).Has(M{"ok": true, "response": M{"body": "[]"}})
	}
}

func TestSearchKeys(t *testing.T) {
	services, config := newSearchServices(t)
	d := apitest.New(t, apitest.Options{Config: config, Env: map[string]string{"SERPAPI_API_KEY": "platform-key"}})
	a := newAgent(d.Client, nil)
	tool, query := a.add("Busca", "search", M{"engine": "google"}), M{"query": "café"}
	uses := func(key string) apitest.Reply {
		t.Helper()
		report := a.try(tool, query).Lacks(key)
		if got := services.last().URL.Query().Get("api_key"); got != key {
			t.Errorf("got %q, want %q", got, key)
		}
		return report
	}
	uses("platform-key")
	d.Put("/v1/tool-secrets", M{"name": "SERPAPI_API_KEY", "value": "account-key"}).Want(200)
	uses("account-key")
	a.Patch(tool, M{"config": M{"engine": "google", "api_key": "revoked-key"}}).Want(200)
	testtools.Contains(t, uses("revoked-key").Has(M{"ok": false}).Str("error.message"), "401", "Invalid API key")

	testtools.Contains(t, a.try(a.add("Brave", "search", M{"engine": "brave"}), query).Str("error.message"), "config.api_key", "BRAVE_API_KEY")
}
