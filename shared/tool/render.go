package tool

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"bancada/shared/base/ordered"
	"bancada/shared/base/runcontext"
	"bancada/shared/platform/secret"
)

// Inputs are what a request's placeholders stand for.
type Inputs struct {
	Arguments Arguments
	// Spread names an object argument whose members take the place of the declared
	// arguments that no template names.
	Spread string
	// A secret that is not here is the empty string.
	Secrets map[string]secret.Secret
	Identity
	Context runcontext.Values
}

// CheckContextName fails for a name that no ${context:name} can have.
func CheckContextName(name string) error {
	if !runcontext.ValidName(name) {
		return fmt.Errorf("in ${context:%.80s}, a name is up to 64 letters, digits, _, . or -, and starts with a letter or _", name)
	}
	return nil
}

// RunValue returns what ${run:name} stands for in a call, and whether there is such a name.
func RunValue(id Identity, name string) (value string, known bool) {
	switch name {
	case "tenant_external_id":
		return string(id.Tenant), true
	case "user_id":
		return id.UserID, true
	case "session_id":
		return id.SessionID, true
	}
	return "", false
}

// Rendered is a request that is ready to send, but for an OAuth token. It holds secrets in the clear.
type Rendered struct {
	Method string
	URL    *url.URL
	Header http.Header
	// Body is nil when there is none.
	Body []byte
}

// MaxSentBytes limits the values in one request or statement, each counted as often as it is written.
const MaxSentBytes = 4 << 20

// renderer keeps the first fault and carries on, which spares every step an error result.
type renderer struct {
	Request
	in  Inputs
	err error
	// spent counts towards MaxSentBytes.
	spent int
}

// Render fills in the templates of a request that has passed [Request.Check]. Each value
// is escaped for where it stands. The error is written for the model, and holds no secret.
func (r Request) Render(in Inputs) (Rendered, error) {
	w := &renderer{Request: r, in: in}
	w.Headers, w.Query, w.Cookies = w.available(r.Headers), w.available(r.Query), w.available(r.Cookies)
	w.Method = cmp.Or(r.Method, http.MethodPost)
	origin, path, query := splitURL(r.URL)
	fixed := r.fixedParams()

	target := origin + w.path(path)
	if rawQuery := w.query(query, fixed); rawQuery != "" {
		target += "?" + rawQuery
	}
	out := Rendered{Method: w.Method, Header: w.headers()}
	w.body(&out, fixed)
	var err error
	if out.URL, err = url.Parse(target); err != nil {
		w.fail("the tool's URL is not valid")
	}
	if w.err != nil {
		return Rendered{}, w.err
	}
	return out, nil
}

// available returns the templates, less those that name an optional secret which is absent.
func (w *renderer) available(templates map[string]string) map[string]string {
	if len(w.OptionalSecrets) == 0 {
		return templates
	}
	templates = maps.Clone(templates)
	maps.DeleteFunc(templates, func(_, text string) bool {
		return slices.ContainsFunc(parseTemplate(text), func(p piece) bool {
			return p.source == secretValue && w.in.Secrets[p.text].Empty() && slices.Contains(w.OptionalSecrets, p.text)
		})
	})
	return templates
}

func (w *renderer) fail(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

// affords counts bytes that are about to be written, and fails the request past the limit. A
// template that repeats a placeholder would otherwise multiply a large argument.
func (w *renderer) affords(bytes int) bool {
	if w.spent += bytes; w.spent > MaxSentBytes {
		w.fail("the request would be over the limit of %d MiB", MaxSentBytes>>20)
	}
	return w.spent <= MaxSentBytes
}

// argument returns the value of a placeholder, or none once the request is too large.
func (w *renderer) argument(path string) (any, bool) {
	if w.spent > MaxSentBytes {
		return nil, false
	}
	v, ok := w.in.Arguments.Lookup(path)
	if e := measure(v); !w.affords(e.text + 4*e.values) {
		return nil, false
	}
	return v, ok
}

// context returns the value of ${context:name}, and fails the request if the call has none.
func (w *renderer) context(name string) any {
	if !w.affords(len(w.in.Context[name])) {
		return nil
	}
	v, ok := w.in.Context.Value(name)
	if !ok {
		w.fail("the tool needs ${context:%s}, and this call's context has no %[1]s", name)
	}
	return v
}

// affordsNamed counts a style that writes a name, and any keys above it, before each of v's values.
func (w *renderer) affordsNamed(name string, v any) bool {
	const perValue = 100 // Each is also compared with every fixed parameter.
	e := measure(v)
	return w.affords(e.paths + e.values*(len(name)+perValue))
}

// text expands t where only text can stand. There an absent argument is empty.
func (w *renderer) text(t template, escapeLiteral, escape func(string) string) string {
	var b strings.Builder
	for _, p := range t {
		switch p.source {
		case literal:
			b.WriteString(escapeLiteral(p.text))
		case argument:
			v, _ := w.argument(p.text)
			b.WriteString(escape(asText(v)))
		case secretValue:
			if value := w.in.Secrets[p.text].Reveal(); w.affords(len(value)) {
				b.WriteString(escape(value))
			}
		case runValue:
			v, _ := RunValue(w.in.Identity, p.text)
			if v == "" {
				w.fail("the tool needs ${run:%s}, and this call has no %[1]s", p.text)
			}
			b.WriteString(escape(v))
		case contextValue:
			b.WriteString(escape(asText(w.context(p.text))))
		}
	}
	return b.String()
}

// value expands t where any JSON value can stand. It reports false for an absent argument.
func (w *renderer) value(t template) (any, bool) {
	if name, ok := t.only(); ok {
		return w.argument(name)
	}
	if len(t) == 1 && t[0].source == contextValue {
		return w.context(t[0].text), true // A number stays a number.
	}
	return w.text(t, verbatim, verbatim), true
}

// loose returns the declared arguments that no template names, less any that would
// pass for a fixed parameter. Frameworks merge query and body, so that holds for both.
func (w *renderer) loose(fixed []string) ordered.Object {
	args, named := w.in.Arguments, w.Arguments()
	members := args.values
	if w.in.Spread != "" {
		spread, _ := args.values.Get(w.in.Spread)
		members, _ = spread.(ordered.Object)
	}
	loose, shadows := ordered.Object{}, shadowing(fixed)
	for _, m := range members {
		_, declared := slices.BinarySearch(args.declared, m.Key)
		if (w.in.Spread != "" || declared) && !names(named, m.Key) && !shadows(m.Key) {
			loose = append(loose, m)
		}
	}
	return loose
}

// names reports whether one of the placeholders names the argument or a part of it.
func names(placeholders []string, argument string) bool {
	return slices.ContainsFunc(placeholders, func(p string) bool {
		rest, ok := strings.CutPrefix(p, argument)
		return ok && (rest == "" || rest[0] == '.')
	})
}

func (r Request) takesBody() bool { return r.writes() && r.BodyFormat != FormatNone }

func (r Request) writes() bool {
	return r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch
}

func (w *renderer) headers() http.Header {
	h := http.Header{}
	for _, name := range sortedKeys(w.Headers) {
		v, _ := w.value(parseTemplate(w.Headers[name]))
		if v == nil || ReservedHeader(name) {
			continue
		}
		h.Set(name, w.HeaderStyles[name].inline(name, v, verbatim))
	}
	cookies := h.Values("Cookie")
	for _, p := range w.templateParams(w.Cookies, w.CookieStyles, sortedKeys(w.Cookies)) {
		cookies = append(cookies, url.QueryEscape(p.name)+"="+p.value)
	}
	if len(cookies) > 0 {
		h.Set("Cookie", strings.Join(cookies, "; "))
	}
	if a := w.Auth; a != nil {
		switch value := w.in.Secrets[a.Secret]; {
		case a.Type == Bearer:
			h.Set("Authorization", "Bearer "+value.Reveal())
		case a.Type == Basic:
			h.Set("Authorization", "Basic "+a.BasicCredentials(value).Reveal())
		case a.Type == APIKey && a.Header != "":
			h.Set(a.Header, value.Reveal())
		}
	}
	for name, values := range h {
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			w.fail("the header %s cannot hold a line break or another control character", name)
		}
	}
	return h
}

// BasicCredentials returns what follows "Basic " in the Authorization header.
func (a Auth) BasicCredentials(value secret.Secret) secret.Secret {
	pair := value.Reveal()
	if a.Username != "" || !strings.Contains(pair, ":") {
		pair = a.Username + ":" + pair
	}
	return secret.New(base64.StdEncoding.EncodeToString([]byte(pair)))
}

// reservedHeaders are the trusted ones, and those that frame the message.
var reservedHeaders = []string{
	"x-account-id", "x-tenant-external-id", "x-agent-id", "x-user-id", "x-session-id", "x-stream-id",
	"x-tool-call-id", "x-bancada-signature", "x-callback-url",
	"host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "trailer", "accept-encoding",
}

// ReservedHeader reports whether a header is one that a tool cannot set.
func ReservedHeader(name string) bool {
	// CGI and its heirs read an underscore as a hyphen.
	return slices.Contains(reservedHeaders, strings.ReplaceAll(strings.ToLower(name), "_", "-"))
}
