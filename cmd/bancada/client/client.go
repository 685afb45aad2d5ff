// Package client calls a Bancada deployment through its public API. It repeats a request
// only where that cannot do anything twice. Start at [New].
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bancada/shared/base/shape"
	"bancada/shared/base/sleep"
	"bancada/shared/platform/secret"
)

// Client is one deployment, and a key to it. It is safe for concurrent use.
type Client struct {
	base string
	key  secret.Secret
	http *http.Client
	// Waiting, if set, is told before each pause between attempts.
	Waiting func(pause time.Duration, cause error)
}

// New returns a client for the deployment at base, with or without its "/v1".
func New(base string, key secret.Secret) (*Client, error) {
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an address such as http://127.0.0.1:8080", base)
	}
	// A redirect would turn a write into a GET, which then seems to succeed.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1"), key: key, http: &http.Client{CheckRedirect: stay}}, nil
}

// Error is a refusal by the API.
type Error struct {
	Status    int    `json:"-"`
	Code      string `json:"error_code"`
	Message   string `json:"message"`
	Path      string `json:"path"`
	ID        string `json:"id"`
	RunID     string `json:"run_id"`
	RequestID string `json:"request_id"`
	Detail    struct {
		Param string `json:"param"`
	} `json:"error"`
	retryAfter time.Duration
}

func (e *Error) Error() string {
	switch {
	case e.Code == "":
		return e.Message
	case e.Status >= http.StatusInternalServerError && e.RequestID != "":
		return fmt.Sprintf("%s (%s, %s)", e.Message, e.Code, e.RequestID)
	}
	return fmt.Sprintf("%s (%s)", e.Message, e.Code)
}

// Refusal returns the API's error inside err, or an empty one.
func Refusal(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{}
}

// Path joins a route's segments under /v1, escaping each.
func Path(segments ...string) string {
	path := "/v1"
	for _, s := range segments {
		path += "/" + url.PathEscape(s)
	}
	return path
}

// Get reads one resource into out.
func (c *Client) Get(ctx context.Context, path string, out any) error {
	return c.Do(ctx, http.MethodGet, path, nil, out)
}

// Do sends in as JSON and reads the reply into out. Either may be nil.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	resp, err := c.Open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && out != nil {
		if err = json.Unmarshal(body, out); !json.Valid(body) {
			return foreign(resp)
		}
	}
	if err != nil {
		return fmt.Errorf("read the reply to %s %s: %w", method, path, err)
	}
	return nil
}

const attempts = 6

// Open sends a request and returns a 2xx reply unread; any other is an [*Error].
func (c *Client) Open(ctx context.Context, method, path string, in any) (_ *http.Response, err error) {
	var body []byte
	if in != nil {
		if body, err = shape.Marshal(in); err != nil {
			return nil, err
		}
	}
	once := rand.Text()
	for attempt := 1; ; attempt++ {
		resp, err := c.send(ctx, method, path, body, once)
		refusal := Refusal(err)
		if attempt == attempts || refusal.Status != http.StatusTooManyRequests && refusal.Code != "SERVICE_UNAVAILABLE" {
			return resp, err
		}
		pause := min(max(refusal.retryAfter, time.Duration(attempt)*time.Second), time.Minute)
		if c.Waiting != nil {
			c.Waiting(pause, err)
		}
		if err := sleep.For(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (c *Client) send(ctx context.Context, method, path string, body []byte, once string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.key.Reveal())
	if len(body) > 0 {
		req.Header.Set("Content-Type", "application/json")
	}
	if method == http.MethodPost {
		req.Header.Set("Idempotency-Key", once)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, noAnswer(req.URL.Host, errors.Unwrap(err))
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	e := &Error{Status: resp.StatusCode}
	if err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(e); err != nil || e.Code == "" {
		e.Message = foreign(resp).Error()
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	}
	return nil, e
}

// foreign describes a reply from something else: a proxy, a login page, another program.
func foreign(resp *http.Response) error {
	if to := resp.Header.Get("Location"); to != "" {
		return fmt.Errorf("%s redirects to %s; check the address", resp.Request.URL.Redacted(), to)
	}
	return fmt.Errorf("%s answered %s, and not as Bancada does; check the address", resp.Request.URL.Redacted(), resp.Status)
}

// ErrUnreachable means that no connection was made, so the request did nothing.
var ErrUnreachable = errors.New("cannot reach")

func noAnswer(host string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, host, op.Err)
	}
	return fmt.Errorf("no answer from %s: %w", host, err)
}

// Pages calls visit with each page of a list, following its cursors.
func Pages[P any](ctx context.Context, c *Client, path string, visit func(P)) error {
	u, err := url.Parse(path)
	if err != nil {
		return err
	}
	for {
		var (
			raw  json.RawMessage
			page P
			next struct {
				Cursor string `json:"next_cursor"`
			}
		)
		if err := c.Get(ctx, u.String(), &raw); err != nil {
			return err
		}
		if err := errors.Join(json.Unmarshal(raw, &page), json.Unmarshal(raw, &next)); err != nil {
			return fmt.Errorf("read a page of %s: %w", path, err)
		}
		visit(page)
		if next.Cursor == "" {
			return nil
		}
		query := u.Query()
		query.Set("cursor", next.Cursor)
		u.RawQuery = query.Encode()
	}
}

// List returns every item of a list, under whichever key the route uses.
func List[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	type page struct {
		Data    []T `json:"data"`
		Tools   []T `json:"tools"`
		Skills  []T `json:"skills"`
		Secrets []T `json:"secrets"`
	}
	var all []T
	err := Pages(ctx, c, path, func(p page) {
		all = append(append(append(append(all, p.Data...), p.Tools...), p.Skills...), p.Secrets...)
	})
	return all, err
}
