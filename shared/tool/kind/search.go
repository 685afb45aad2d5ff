package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/platform/config"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
)

var searchKind = Kind{
	Name: "search", Label: "Web search", About: "Returns titles, links and snippets.",
	config:   func() Config { return new(searchConfig) },
	callable: func() Callable { return new(searchCall) },
	Form: []Field{
		{Name: "engine", Label: "Engine", Control: "select", Choices: choices("google", "bing", "duckduckgo", "brave", "searxng")},
		{Name: "max_results", Label: "Results", Control: "number", Placeholder: "5", Beside: true},
		{Name: "api_key", Label: "API key", Control: "password", Hint: "Without one, the secret SERPAPI_API_KEY or BRAVE_API_KEY is used."},
	},
}

const defaultResults = 5

type searchConfig struct {
	Engine     string `json:"engine" enum:"google,bing,duckduckgo,brave,searxng"`
	APIKey     string `json:"api_key,omitempty"`
	MaxResults *int   `json:"max_results,omitempty" minimum:"1"`
}

func (c *searchConfig) check(*egress.Guard) error { return checkToken("api_key", c.APIKey) }

func (c *searchConfig) Credential() Credential { return Credential{"api_key", &c.APIKey, c.Engine} }

func (c *searchConfig) Repeatable() bool { return true }

func (c *searchConfig) Warnings(o Own) []fault.Warning {
	if c.Engine != "searxng" || o.Search.SearXNGURL != "" {
		return nil
	}
	return []fault.Warning{fault.Warn("SEARCH_NOT_CONFIGURED", "searches will fail until the operator sets search.searxng_url")}
}

func (c *searchConfig) Mount(o Own) Offer {
	return Offer{Tool: tool.Tool{
		Kind: "search", Config: ordered.Encode(searchCall{*c, Vaulted{o.Credential}}),
		Description: cmp.Or(o.Description, "Searches the web, and returns each result's title, address and an excerpt."),
		Schema:      json.RawMessage(`{"type":"object","required":["query"],"properties":{"query":{"type":"string","minLength":1,"description":"What to search the web for."}}}`),
	}}
}

type searchCall struct {
	searchConfig
	Vaulted
}

func (c *searchCall) Call(ctx context.Context, a Attempt) (tool.Result, error) {
	count := *cmp.Or(c.MaxResults, new(defaultResults))
	b := backendOf(c.Engine, a.Search, count)
	base, err := url.Parse(b.base)
	if err != nil || base.Host == "" {
		return tool.Failure(tool.ToolFailed, "%s has no usable address; the operator sets search.%s_url in the BANCADA_CONFIG file", b.name, strings.ToLower(b.name)), nil
	}
	key := a.Credential
	if key.Empty() && b.keyName != "" {
		if key, err = a.ProviderKey(ctx, vault.KeyName{Name: b.keyName, Host: base.Hostname()}); err != nil {
			return tool.Result{}, err
		} else if key.Empty() {
			return tool.Failure(tool.AuthFailed, "there is no key for %s: set the tool's config.api_key, or the secret %s in the vault", b.name, b.keyName), nil
		}
	}
	if b.params.Set("q", a.Args.Text("query")); b.keyParam != "" {
		b.params.Set(b.keyParam, key.Reveal())
	}
	target := base.JoinPath(b.path)
	target.RawQuery = b.params.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return tool.Result{}, err
	}
	if req.Header.Set("Accept", "application/json"); b.keyHeader != "" {
		req.Header.Set(b.keyHeader, key.Reveal())
	}
	return a.Fetch(req, func(status int, body []byte) tool.Result { return b.result(status, body, count) }), nil
}

// backend is the service behind an engine.
type backend struct {
	name, base, path string
	params           url.Values
	// The key is looked up as keyName, and sent as keyParam or keyHeader.
	keyName, keyParam, keyHeader string
}

func backendOf(engine string, bases config.Search, count int) backend {
	switch engine {
	case "brave":
		return backend{
			name: "Brave", base: cmp.Or(bases.BraveURL, "https://api.search.brave.com"), path: "/res/v1/web/search",
			params:  url.Values{"count": {strconv.Itoa(min(count, 20))}, "text_decorations": {"false"}},
			keyName: "BRAVE_API_KEY", keyHeader: "X-Subscription-Token",
		}
	case "searxng":
		return backend{name: "SearXNG", base: bases.SearXNGURL, path: "/search", params: url.Values{"format": {"json"}}}
	}
	return backend{
		name: "SerpApi", base: cmp.Or(bases.SerpAPIURL, "https://serpapi.com"), path: "/search",
		params: url.Values{"engine": {engine}}, keyName: "SERPAPI_API_KEY", keyParam: "api_key",
	}
}

// maxHits is the most that any of the services returns.
const maxHits = 100

// searchReply has the fields of all three services. Decoding drops what does not fit the arrays.
type searchReply struct {
	Organic  [maxHits]*struct{ Title, Link, Snippet string } `json:"organic_results"`
	Metadata struct{ Status string }                         `json:"search_metadata"`
	Web      struct {
		Results [maxHits]*struct{ Title, URL, Description string }
	}
	Results      [maxHits]*struct{ Title, URL, Content string }
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	Error        json.RawMessage
}

type searchHit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

func (b backend) result(status int, body []byte, count int) tool.Result {
	var r searchReply
	readable := json.Unmarshal(body, &r) == nil
	hits := []searchHit{}
	for i := range maxHits {
		if h := r.Organic[i]; h != nil {
			hits = append(hits, searchHit{h.Title, h.Link, h.Snippet})
		} else if h := r.Web.Results[i]; h != nil {
			hits = append(hits, searchHit{html.UnescapeString(h.Title), h.URL, html.UnescapeString(h.Description)})
		} else if h := r.Results[i]; h != nil {
			hits = append(hits, searchHit{h.Title, h.URL, h.Content})
		}
	}
	switch {
	case b.name == "SearXNG" && status == http.StatusForbidden:
		return tool.Failure(tool.ToolFailed, "SearXNG answered HTTP 403; its settings need json in search.formats")
	// SerpApi also sets an error when it has simply found nothing.
	case status != http.StatusOK || len(r.Error) > 0 && r.Metadata.Status != "Success":
		return tool.Failure(tool.ToolFailed, "%s answered HTTP %d %s", b.name, status, r.Error)
	case !readable:
		return tool.Failure(tool.ToolFailed, "%s did not answer with search results", b.name)
	case len(hits) == 0 && len(r.Unresponsive) > 0:
		return tool.Failure(tool.ToolFailed, "SearXNG found nothing, and these of its engines did not answer: %s", r.Unresponsive)
	}
	return tool.Success(string(ordered.Encode(hits[:min(len(hits), count)])))
}
