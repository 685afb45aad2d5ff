package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/telemetry"
	"bancada/shared/tenancy/account"
)

type publicURLKey struct{}

// WithPublicURL gives a request the address that it came to, for when the operator set none.
func WithPublicURL(ctx context.Context, url string) context.Context {
	return context.WithValue(ctx, publicURLKey{}, url)
}

// PublicURL returns the base of signed links and callbacks, with no closing slash.
func PublicURL(ctx context.Context) string {
	url, _ := ctx.Value(publicURLKey{}).(string)
	return url
}

// endpoint takes one request through a route.
type endpoint struct {
	*Router
	route *route
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	start, requestID, ctx := time.Now(), begin(w), req.Context()
	if url := e.config.PublicURL; url != "" {
		ctx = WithPublicURL(ctx, url)
	}
	ctx, end := telemetry.Request(telemetry.With(ctx, telemetry.IDs{Request: requestID}), req, e.route.Path)
	gate := e.gate
	if e.route.Admits && req.URL.RawQuery != "" {
		gate = gate.Expecting(req.URL.Query().Get("tenant_external_id"))
	}
	caller, err := gate.Admit(ctx, apiKey(req), requestID, e.route.Need)
	tenant, _ := caller.Scope.Confined()
	ctx = telemetry.With(ctx, telemetry.IDs{Account: caller.Account.ID, Tenant: tenant})
	var a answer
	if err == nil {
		a, err = e.serve(ctx, w, req, caller)
	}
	if err != nil {
		a = failure(err, requestID)
	}
	a.send(w)
	end(a.Status)
	e.log(ctx, a.Status, time.Since(start), err)
}

func (e endpoint) serve(ctx context.Context, w http.ResponseWriter, req *http.Request, c account.Caller) (a answer, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	if err := checkOrigin(w.Header(), req, c); err != nil {
		return a, err
	}
	return e.metered(ctx, w.Header(), c, func() (answer, error) { return e.answer(ctx, w, req, c) })
}

func (e endpoint) answer(ctx context.Context, w http.ResponseWriter, req *http.Request, c account.Caller) (a answer, err error) {
	body, err := readBody(w, req, e.route.MaxBody)
	if err != nil {
		return a, err
	}
	call := func(ctx context.Context) (answer, error) { return e.route.call(ctx, c, req, body) }
	key := req.Header.Get("Idempotency-Key")
	if key == "" && e.route.OwnKey {
		key = fingerprint("", req, body)
	}
	if key != "" && e.route.Method == http.MethodPost && e.route.Once != Never && c.Can(account.AnyKey|account.UserToken) {
		return e.once(ctx, c, key, req, body, call)
	}
	return call(ctx)
}

// begin sets the headers of every answer, and returns the request's id.
func begin(w http.ResponseWriter) string {
	id, h := ids.New("req"), w.Header()
	h.Set("X-Request-Id", id)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	return id
}

func apiKey(req *http.Request) secret.Secret {
	var bearer string
	if scheme, key, _ := strings.Cut(req.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(key)
	}
	return secret.New(cmp.Or(bearer, req.Header.Get("X-Api-Key")))
}

func readBody(w http.ResponseWriter, req *http.Request, limit int64) ([]byte, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, fault.PayloadTooLarge.New("the request body is over the limit of %d MiB", limit>>20)
	} else if err != nil {
		return nil, fault.ValidationFailed.New("the request body ended early").Because(err)
	}
	return body, nil
}

// log names the route, not the path: a path can hold a callback's signature.
func (e endpoint) log(ctx context.Context, status int, took time.Duration, err error) {
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("route", e.route.ID), slog.Int("status", status), slog.Int64("latency_ms", took.Milliseconds())}
	if err != nil {
		attrs = append(attrs, slog.String("error_code", fault.From(err).Code.Name))
		if _, refused := fault.AsRefusal(err); !refused && ctx.Err() == nil {
			level, attrs = slog.LevelError, append(attrs, slog.String("error", err.Error()))
		}
	}
	slog.LogAttrs(ctx, level, "request", attrs...)
}
