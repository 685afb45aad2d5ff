package dispatch

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"bancada/shared/platform/secret"
	"bancada/shared/tool"
	"bancada/shared/tool/kind"
)

// SendHTTP implements kind.Clients.
func (a *attempt) SendHTTP(ctx context.Context, config tool.HTTP) (tool.Result, error) {
	x := &exchange{attempt: a}
	request, refused := x.render(config, a.Args)
	if refused != nil {
		return *refused, nil
	}
	result, err := x.retry(ctx, request)
	if a.report != nil && err == nil {
		if x.first != nil {
			request.Header = x.first
		}
		a.report.Request = a.show(request)
	}
	return result, err
}

// render fills in the request's templates, or returns the result of a call that cannot be sent.
func (x *exchange) render(config tool.HTTP, args tool.Arguments) (tool.Rendered, *tool.Result) {
	secrets := x.resolve(config.Request)
	// A test goes ahead, and reports the secret as unresolved.
	if auth := config.Request.Auth; auth != nil && !x.values[auth.Secret].Found() && x.report == nil {
		return tool.Rendered{}, new(tool.Failure(tool.AuthFailed, "%s, which the tool's auth needs, is not in the vault. The call was not sent.", x.describe(auth.Secret)))
	}
	request, err := config.Request.Render(tool.Inputs{Arguments: args, Spread: config.Spread, Secrets: secrets, Identity: x.Call.Identity, Context: x.Call.Context})
	if err != nil {
		return request, new(tool.Refused(err))
	}
	return request, nil
}

// resolve returns the secrets that may go to the request's host, and prepares x for OAuth.
func (x *exchange) resolve(r tool.Request) map[string]secret.Secret {
	host, secrets := tool.Hostname(r.URL), make(map[string]secret.Secret, len(x.refs))
	for _, name := range slices.Sorted(maps.Keys(x.refs)) {
		if x.values[name].Found() || !slices.Contains(r.OptionalSecrets, name) {
			secrets[name] = x.secret(name, host)
		}
	}
	switch auth := r.Auth; {
	case auth == nil:
	case auth.Type == tool.Basic:
		x.scrubBasic(*auth, secrets[auth.Secret])
	case auth.Type == tool.OAuth2:
		value := secrets[auth.Secret]
		if !value.Empty() { // The token is as good as the secret, so both hosts must be allowed.
			value = x.secret(auth.Secret, tool.Hostname(auth.TokenURL))
		}
		x.oauth = x.newOAuth(*auth, value, x.values[auth.Secret].Version)
	}
	if x.Call.CallbackURL != "" {
		x.scrub.Add(secret.New(x.Call.CallbackURL)) // Whoever has it can answer the call.
	}
	return secrets
}

func (a *attempt) scrubBasic(auth tool.Auth, value secret.Secret) {
	if value.Empty() {
		return
	}
	a.scrub.Add(auth.BasicCredentials(value))
	if user, password, ok := strings.Cut(value.Reveal(), ":"); ok && auth.Username == "" {
		if password == "" {
			password = user // Some APIs take their key as the user.
		}
		a.scrub.Add(secret.New(password))
	}
}

func (a *attempt) show(r tool.Rendered) *SentRequest {
	shown := &SentRequest{Method: r.Method, URL: a.scrub.Text(r.URL.String()), Headers: a.showHeaders(r.Header)}
	if r.Body != nil {
		shown.Body = new(a.scrub.Text(string(r.Body)))
	}
	return shown
}

func (a *attempt) showHeaders(h http.Header) map[string]string {
	shown := make(map[string]string, len(h))
	for name, values := range h {
		shown[a.scrub.Text(name)] = a.scrub.Text(strings.Join(values, ", "))
	}
	return shown
}

// Answer turns what a tool posted to its callback URL into the call's result: decoded,
// scrubbed and cut like a reply. Pass up to one byte more than [tool.MaxReplyBytes].
func (d *Dispatcher) Answer(ctx context.Context, t tool.Tool, c tool.Call, contentType string, body []byte) (tool.Result, error) {
	var config tool.HTTP
	err := json.Unmarshal(t.Config, &config)
	x := &exchange{attempt: &attempt{d: d, Attempt: kind.Attempt{Tool: t, Call: c}, opened: opened{refs: config.Refs()}}}
	if err == nil {
		x.values, err = x.read(ctx)
	}
	if err != nil {
		return tool.Result{}, err
	}
	x.resolve(config.Request)
	if x.oauth != nil {
		x.scrub.Add(x.oauth.cached())
	}
	result := tool.Result{Status: tool.StatusComplete}
	result.Text, result.Truncated = reply{header: http.Header{"Content-Type": {contentType}}, body: body, limit: tool.MaxReplyBytes}.text()
	return x.finish(x.selected(ctx, result)), nil
}
