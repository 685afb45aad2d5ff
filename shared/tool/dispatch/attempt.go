package dispatch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"bancada/shared/base/fault"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/secret"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
	"bancada/shared/tool/kind"
)

// attempt is one call in progress. It is the kind.Clients that its kind is given.
type attempt struct {
	kind.Attempt
	opened
	d       *Dispatcher
	allowed func(context.Context) error

	// values are the call's secrets, by name, as they were at readAt.
	values     map[string]vault.Value
	readAt     time.Time
	unresolved []string
	// scrub holds every secret that the call has used, and whatever was derived from one.
	scrub secret.Scrubber

	// sent is set as soon as the call may have reached its tool.
	sent atomic.Bool
	// heading goes before the result's text, and is neither scrubbed nor cut.
	heading string
	// listing is what an MCP server offered, when the call was to list it.
	listing listing
	// report is set only in a test, and records the exchange.
	report *Report
}

func (d *Dispatcher) begin(t tool.Tool, c tool.Call) (a *attempt, err error) {
	a = &attempt{d: d}
	a.Attempt = kind.Attempt{Tool: t, Call: c, Search: d.config.Search, Clients: a}
	a.opened, err = d.open(t)
	return a, err
}

func (a *attempt) run(ctx context.Context) (result tool.Result, err error) {
	if a.Args, err = a.d.parse(a.Tool, a.Call); err != nil {
		return a.finish(tool.Refused(err)), nil
	}
	ctx, cancel := context.WithTimeout(ctx, a.hold())
	defer cancel()
	result, err = a.call(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil || a.sent.Load():
		result = a.lost(ctx, err)
	case errors.Is(err, errCredentialGone):
		result = tool.Failure(tool.AuthFailed, "%v. The call was not sent.", err)
	case errors.As(err, new(tool.Revocation)):
		result = tool.Failure(tool.Revoked, "%v. The call was not sent.", err)
	default:
		return tool.Result{}, a.scrubError(err)
	}
	return a.finish(a.selected(ctx, result)), nil
}

func (a *attempt) call(ctx context.Context) (_ tool.Result, err error) {
	if a.values, err = a.read(ctx); err != nil {
		return tool.Result{}, err
	}
	if _, has := a.refs[kind.OwnSecret]; has {
		if a.Credential = a.secret(kind.OwnSecret, ""); a.Credential.Empty() {
			return tool.Result{}, errCredentialGone
		}
	}
	return a.callable.Call(ctx, a.Attempt)
}

// hold is how long the connection may stay open. Only a callback can outlast the ceiling.
func (a *attempt) hold() time.Duration {
	return min(a.Tool.Timeout(), cmp.Or(a.d.config.MaxHold, a.Tool.Timeout()))
}

// watch returns a context whose HTTP requests set a.sent once they have a connection.
func (a *attempt) watch(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { a.sent.Store(true) },
	})
}

// lost is the result of a call that ended in a network error, a time-out or a cancellation.
func (a *attempt) lost(ctx context.Context, err error) tool.Result {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // The URL is not the model's to see.
	}
	var r tool.Result
	switch {
	case errors.Is(err, egress.ErrBlocked):
		r = tool.Failure(tool.EgressBlocked, "the tool's host is blocked: %v", egress.ErrBlocked)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r = tool.Failure(tool.Timeout, "the tool did not answer within %d ms", a.hold().Milliseconds())
	case ctx.Err() != nil:
		r = tool.Failure(tool.Cancelled, "the call was cancelled")
	default:
		r = tool.Failure(tool.ConnectionFailed, "the connection to the tool failed: %s", a.cause(err))
	}
	if !a.sent.Load() {
		r.Text += ". The call was not sent."
		return r
	}
	r.Status = tool.StatusUnknown
	r.Text += ". The call was sent, so its outcome is unknown: it may have taken effect."
	if !a.Tool.Idempotent {
		r.Text += " Do not repeat it without checking."
	}
	return r
}

// cause describes a network error. Only a test shows addresses: a run's reader may be a
// tenant, who is not told where the account's tools go.
func (a *attempt) cause(err error) string {
	switch {
	case a.report != nil:
		return err.Error()
	case errors.As(err, new(*net.DNSError)):
		return "its host name could not be resolved"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its TLS certificate is not trusted"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// scrubError keeps a driver's message from carrying a secret to the log.
func (a *attempt) scrubError(err error) error {
	if clean := a.scrub.Text(err.Error()); clean != err.Error() {
		return fault.InternalError.New("internal error").Because(errors.New(clean))
	}
	return err
}

// finish makes a kind's result fit to leave the package. A kind sets Truncated when its
// text is only the start of what there was.
func (a *attempt) finish(r tool.Result) tool.Result {
	if r.Code == "" {
		r.Text, r.Truncated = a.present(r.Text, r.Truncated, cmp.Or(a.Tool.MaxChars, tool.DefaultMaxResponseChars))
	} else {
		// The tool's limit is for its replies; our own explanations stay whole.
		r.Text, _ = a.present(r.Text, false, 4000)
	}
	if a.report != nil && a.report.Response != nil {
		a.report.Response.Body, a.report.Response.Truncated = r.Text, r.Truncated
	}
	if strings.TrimSpace(r.Text) == "" {
		r.Text = "(no content)" // Some providers refuse an empty result.
	}
	r.Text = a.heading + r.Text
	if a.sent.Load() {
		r.Warnings = append(r.Warnings, a.secretWarnings()...)
	}
	return r
}

// present scrubs before it cuts, so that no secret survives by straddling the cut.
func (a *attempt) present(text string, partial bool, limit int) (string, bool) {
	if partial {
		text = a.scrub.Head(text)
	} else {
		text = a.scrub.Text(text)
	}
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	shown := 0
	for i := range text {
		if shown == limit {
			text, partial = text[:i], true
			break
		}
		shown++
	}
	if partial {
		text += fmt.Sprintf("\n[truncated: only the first %d characters are shown]", shown)
	}
	return text, partial
}
