package dispatch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"bancada/shared/base/sleep"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/telemetry"
	"bancada/shared/tool"
)

const (
	maxRetries   = 2
	maxRedirects = 5
	firstBackoff = 100 * time.Millisecond
)

// exchange is the sending of one HTTP call: its retries, its redirects and its token.
type exchange struct {
	*attempt
	oauth   *oauth
	renewed bool
	// first is the headers that the call first went out with.
	first http.Header
}

// stopped is an error that kept a request from leaving, and is not the network's.
type stopped struct{ error }

// retry sends the request, again if that is both allowed and likely to help.
func (x *exchange) retry(ctx context.Context, request tool.Rendered) (tool.Result, error) {
	for n := 0; ; n++ {
		answer, err := x.follow(ctx, request)
		if ours, ok := errors.AsType[stopped](err); ok {
			return tool.Result{}, ours.error
		}
		if denied, ok := errors.AsType[tokenRefusal](err); ok {
			if x.sent.Load() { // The token was for a redirect or a retry.
				return x.lost(ctx, denied), nil
			}
			return tool.Failure(tool.AuthFailed, "%v. The call had no effect.", denied), nil
		}
		if x.retries(ctx, n, answer, err) {
			continue
		}
		if err != nil {
			return x.lost(ctx, err), nil
		}
		return x.result(answer), nil
	}
}

// retries reports whether a request that has had n retries is to be sent again, and first waits
// for that. It is not if the deadline leaves no time, or if the tool was revoked meanwhile.
func (a *attempt) retries(ctx context.Context, n int, answer reply, err error) bool {
	temporary := err != nil && !errors.Is(err, egress.ErrBlocked) || err == nil && answer.temporary()
	if !temporary || !a.Tool.Idempotent || n == maxRetries {
		return false
	}
	h, wait := answer.header, firstBackoff<<(2*n)
	wait = wait/2 + rand.N(wait/2)
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		wait = max(wait, time.Duration(seconds)*time.Second)
	} else if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		wait = max(wait, time.Until(at))
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= wait {
		return false
	}
	return sleep.For(ctx, wait) == nil && a.confirm(ctx) == nil
}

// follow sends the request, and what its redirects ask for within the origin.
func (x *exchange) follow(ctx context.Context, request tool.Rendered) (reply, error) {
	for hops := 0; ; hops++ {
		answer, err := x.authorized(ctx, request)
		if err != nil || !answer.redirects() {
			return answer, err
		}
		next, err := request.URL.Parse(answer.header.Get("Location"))
		reads := request.Method == http.MethodGet || request.Method == http.MethodHead
		switch {
		case err != nil:
			answer.note = "its Location is not a URL"
		case egress.Origin(next) != egress.Origin(request.URL):
			answer.note = "it leads to another origin: " + answer.header.Get("Location")
		case hops == maxRedirects:
			answer.note = fmt.Sprintf("it is past the limit of %d redirects", maxRedirects)
		case answer.status == http.StatusMovedPermanently && !reads:
			// As a GET it would seem to succeed while doing nothing.
			answer.note = fmt.Sprintf("a 301 would turn the %s into a GET; the tool's URL should be %s", request.Method, answer.header.Get("Location"))
		}
		if answer.note != "" {
			return answer, nil
		}
		next.User = nil
		request.URL = next
		if !reads && (answer.status == http.StatusFound || answer.status == http.StatusSeeOther) {
			request.Method, request.Body, request.Header = http.MethodGet, nil, request.Header.Clone()
			request.Header.Del("Content-Type")
		}
	}
}

// authorized sends one request, and again with a new OAuth token if the old one is refused.
func (x *exchange) authorized(ctx context.Context, request tool.Rendered) (reply, error) {
	if x.oauth == nil {
		return x.send(ctx, request, secret.Secret{})
	}
	var stale secret.Secret
	for {
		token, err := x.oauth.token(ctx, stale)
		if err != nil {
			return reply{}, err
		}
		x.scrub.Add(token)
		sentBefore := x.sent.Load()
		if err := x.confirm(ctx); err != nil {
			return reply{}, stopped{err}
		}
		answer, err := x.send(ctx, request, token)
		// After a redirect the call may have had its effect, so the refusal is the answer.
		if err != nil || answer.status != http.StatusUnauthorized || x.renewed || sentBefore && !x.Tool.Idempotent {
			return answer, err
		}
		x.renewed, stale = true, token
		x.sent.Store(sentBefore)
	}
}

func (x *exchange) send(ctx context.Context, r tool.Rendered, token secret.Secret) (reply, error) {
	req, err := http.NewRequestWithContext(x.watch(ctx), r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return reply{}, err
	}
	req.Header = r.Header.Clone()
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "Bancada")
	}
	telemetry.Inject(ctx, req.Header)
	if x.expectsCallback() {
		req.Header.Set("X-Callback-URL", x.Call.CallbackURL)
	}
	if !token.Empty() {
		req.Header.Set("Authorization", "Bearer "+token.Reveal())
	}
	if err := x.d.signer.Sign(ctx, req, r.Body, x.Call.PublicURL, x.Call.Identity, x.Call.ID); err != nil {
		return reply{}, stopped{err}
	}
	if x.first == nil {
		x.first = req.Header
	}
	client := x.d.guard.Once()
	if x.Tool.Idempotent {
		client = x.d.guard.Client()
	}
	return x.receive(client.Do(req))
}

func (x *exchange) expectsCallback() bool { return x.Tool.Callback && x.Call.CallbackURL != "" }

func (x *exchange) result(answer reply) tool.Result {
	x.heading = fmt.Sprintf("HTTP %d\n", answer.status)
	r := tool.Result{Status: tool.StatusError}
	switch {
	case answer.status == http.StatusAccepted && x.expectsCallback():
		r.Status = tool.StatusAccepted
	case answer.status/100 == 2:
		r.Status = tool.StatusComplete
	}
	if r.Text, r.Truncated = answer.text(); answer.note != "" {
		r.Text, r.Truncated = "The redirect was not followed: "+answer.note, false
	}
	if x.report != nil {
		x.report.Response = &Response{Status: answer.status, Headers: x.showHeaders(answer.header)}
	}
	return r
}
