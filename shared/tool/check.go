package tool

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/vault"
)

var (
	namePattern = regexp.MustCompile(`^http_[a-z0-9_]+$`)
	methods     = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
)

// The limits of a request's templates, with what it inherits.
const (
	maxFields       = 500 // In each of query, headers and cookies.
	maxPlaceholders = 2000
	maxSecrets      = 50 // A reply is searched for each.
)

// CheckName fails with fault.ToolNameInvalid.
func CheckName(name string) error {
	if len(name) > MaxNameLength || !namePattern.MatchString(name) {
		return fault.ToolNameInvalid.Field("name", "must be http_ and then 1 to 120 lower-case letters, digits or underscores, as in http_get_order")
	}
	return nil
}

// CheckTimeout fails with fault.ToolTimeoutInvalid. maxHold is the deployment's ceiling for one connection.
func CheckTimeout(ms int64, callback bool, maxHold time.Duration) error {
	switch {
	case ms < 1:
		return fault.ToolTimeoutInvalid.Field("timeout_ms", "must be at least 1")
	case callback && ms > MaxCallbackTimeoutMS:
		return fault.ToolTimeoutInvalid.Field("timeout_ms", "must be at most %d (seven days)", MaxCallbackTimeoutMS)
	case !callback && ms > maxHold.Milliseconds():
		return fault.ToolTimeoutInvalid.Field("timeout_ms", `this deployment holds a connection for at most %d ms; with "callback": true a tool may take seven days`, maxHold.Milliseconds())
	}
	return nil
}

// withDefaults returns d as it is stored.
func (d Definition) withDefaults() Definition {
	d.URL = strings.TrimSpace(d.URL)
	d.Method = strings.ToUpper(cmp.Or(d.Method, http.MethodPost))
	d.BodyFormat = cmp.Or(d.BodyFormat, FormatJSON)
	d.TimeoutMS, d.IsActive, d.RequiresApproval = new(d.Timeout()), new(d.Active()), new(d.NeedsApproval())
	d.ApprovalTimeoutMS = cmp.Or(d.ApprovalTimeoutMS, DefaultApprovalTimeoutMS)
	d.MaxResponseChars = cmp.Or(d.MaxResponseChars, DefaultMaxResponseChars)
	if d.Repeatable() == (d.Method == http.MethodGet) {
		d.Idempotent = nil // A default that was merely echoed must not outlive a change of method.
	}
	if absent(d.Body) {
		d.Body = nil
	}
	if absent(d.InputSchema) {
		d.InputSchema = nil
	}
	return d
}

// Check applies every rule that needs no storage to a request with an absolute URL.
// It does not look at the name in Auth.Secret.
func (r Request) Check(guard *egress.Guard) error {
	if err := checkURL(guard, "url", r.URL); err != nil {
		return err
	}
	if r.Method != "" && !slices.Contains(methods, r.Method) {
		return fault.ValidationFailed.Field("method", "must be one of %s", strings.Join(methods, ", "))
	}
	for _, check := range []func() error{r.checkNames, r.checkBody, r.checkPlaceholders, r.checkStyles} {
		if err := check(); err != nil {
			return err
		}
	}
	return r.Auth.check(guard)
}

func checkURL(guard *egress.Guard, field, raw string) error {
	origin, _, query := splitURL(raw)
	if hasPlaceholder(origin) || origin == "" && (strings.HasPrefix(raw, "{{") || strings.HasPrefix(raw, "${")) {
		return fault.ToolURLInvalid.Field(field, "no placeholder may stand in the scheme, host or port")
	}
	if err := guard.CheckURL(origin); err != nil {
		return fault.ToolURLInvalid.Field(field, "%v", err)
	}
	if strings.ContainsAny(raw, "\r\n\t\x00") {
		return fault.ToolURLInvalid.Field(field, "must not hold a line break or another control character")
	}
	for _, pair := range query.split("&") {
		name, _, _ := pair.cut("=")
		if _, ok := name.fixed(); !ok {
			return fault.ToolURLInvalid.Field(field, "a placeholder in the query must be a value, as in ?name={{argument}}")
		}
	}
	return nil
}

func (r Request) checkNames() error {
	if len(r.fixedParams()) > maxFields {
		return fault.ValidationFailed.Field("query", "has more than the limit of %d parameters, with those of the URL", maxFields)
	}
	for _, g := range r.groups() {
		if len(g.values) > maxFields {
			return fault.ValidationFailed.Field(g.field, "has more than the limit of %d names", maxFields)
		}
		seen := map[string]bool{}
		for _, name := range sortedKeys(g.values) {
			field := g.field + "." + name
			switch {
			case name == "" || hasPlaceholder(name):
				return fault.ValidationFailed.Field(field, "a name must be fixed text; only its value is a template")
			case g.field != "query" && !httpguts.ValidHeaderFieldName(name):
				return fault.ValidationFailed.Field(field, "%q is not a valid name in HTTP", name)
			case g.field == "headers" && !httpguts.ValidHeaderFieldValue(g.values[name]):
				return fault.ValidationFailed.Field(field, "must not hold a line break or another control character")
			case g.field == "headers" && seen[strings.ToLower(name)]:
				return fault.ValidationFailed.Field(field, "is set twice, in different cases")
			}
			seen[strings.ToLower(name)] = true
		}
	}
	return nil
}

func (r Request) checkBody() error {
	body, err := r.parseBody()
	if err != nil {
		return fault.ValidationFailed.Field("body", "%v", err)
	}
	text, _ := body.(string)
	_, whole := parseTemplate(text).only()
	_, isObject := body.(ordered.Object)
	switch {
	case body != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		return fault.ValidationFailed.Field("body", "a %s request has no body; use query", r.Method)
	case body != nil && r.BodyFormat == FormatNone:
		return fault.ValidationFailed.Field("body", "with body_format none there is no body")
	case r.BodyFormat == FormatXML:
		if err := checkXML(parseTemplate(text)); err != nil {
			return fault.ValidationFailed.Field("body", "%v", err)
		}
	case r.BodyFormat == FormatText && !whole:
		// Nothing could keep a value in its place inside text of an unknown syntax.
		return fault.ValidationFailed.Field("body", `with body_format text it must be one argument, as in "{{text}}"`)
	case (r.BodyFormat == FormatForm || r.BodyFormat == FormatMultipart) && body != nil && !isObject && !whole:
		return fault.ValidationFailed.Field("body", "with body_format %s it must be an object", r.BodyFormat)
	}
	walkBody(body, "body", func(string, string) {}, func(field, key string) {
		if _, ok := parseTemplate(key).fixed(); !ok && err == nil {
			err = fault.ValidationFailed.Field(field, "the key %q holds a placeholder; only values are templates", key)
		}
	})
	return err
}

func (r Request) checkPlaceholders() error {
	placeholders, secrets := 0, map[string]bool{}
	for field, t := range r.templates() {
		for _, p := range t {
			if p.source != literal {
				placeholders++
			}
			if p.source == secretValue {
				secrets[p.text] = true
			}
			_, known := RunValue(Identity{}, p.text)
			switch {
			case placeholders > maxPlaceholders || len(secrets) > maxSecrets:
				return fault.ValidationFailed.Field(field, "the templates are over the limit of %d placeholders, or of %d different secrets", maxPlaceholders, maxSecrets)
			case p.source == secretValue && !vault.ValidName(p.text):
				return fault.SecretNameInvalid.Field(field, "in ${secret:%s}, a name is 1 to 128 letters, digits, _ or -", p.text)
			case p.source == runValue && !known:
				return fault.ValidationFailed.Field(field, "${run:%s} is unknown; use tenant_external_id, user_id or session_id", p.text)
			case p.source == contextValue && CheckContextName(p.text) != nil:
				return fault.ValidationFailed.Field(field, "%v", CheckContextName(p.text))
			case p.source == literal && (strings.Contains(p.text, "${secret:") || strings.Contains(p.text, "${run:") || strings.Contains(p.text, "${context:")):
				return fault.ValidationFailed.Field(field, "a placeholder lacks its closing }, or holds another placeholder")
			}
		}
	}
	return nil
}

func (r Request) checkStyles() error {
	for _, place := range []struct {
		field   string
		styles  map[string]Style
		allowed []string
	}{
		{"query_styles", r.QueryStyles, append(slices.Sorted(maps.Keys(delimiters)), "deepObject")},
		{"path_styles", r.PathStyles, []string{"simple", "label", "matrix"}},
		{"header_styles", r.HeaderStyles, []string{"simple"}},
		{"cookie_styles", r.CookieStyles, []string{"form"}},
	} {
		for _, name := range sortedKeys(place.styles) {
			if style := place.styles[name].Style; style != "" && !slices.Contains(place.allowed, style) {
				return fault.ValidationFailed.Field(place.field+"."+name, "the style must be one of %s", strings.Join(place.allowed, ", "))
			}
		}
	}
	return nil
}

func (a *Auth) check(guard *egress.Guard) error {
	if a == nil {
		return nil
	}
	for _, f := range []struct {
		name string
		set  bool
		of   AuthType
	}{
		{"username", a.Username != "", Basic}, {"header", a.Header != "", APIKey}, {"query", a.Query != "", APIKey},
		{"token_url", a.TokenURL != "", OAuth2}, {"client_id", a.ClientID != "", OAuth2}, {"scopes", len(a.Scopes) > 0, OAuth2},
		{"token_params", len(a.TokenParams) > 0, OAuth2},
	} {
		if f.set && a.Type != f.of {
			return fault.ValidationFailed.Field("auth."+f.name, "belongs to the type %s, not %s", f.of, a.Type)
		}
	}
	switch {
	case a.Secret == "":
		return fault.ValidationFailed.Field("auth.secret", "must name a secret in the vault")
	case strings.Contains(a.Username, ":") || hasPlaceholder(a.Username):
		return fault.ValidationFailed.Field("auth.username", "must be fixed text with no colon")
	case a.Type == APIKey && (a.Header == "") == (a.Query == ""):
		return fault.ValidationFailed.Field("auth", "the type api_key needs either header or query")
	case a.Header != "" && (!httpguts.ValidHeaderFieldName(a.Header) || ReservedHeader(a.Header)):
		return fault.ValidationFailed.Field("auth.header", "%q is not a header that a tool may set", a.Header)
	case a.Type != OAuth2:
		return nil
	case a.ClientID == "" || hasPlaceholder(a.ClientID):
		return fault.ValidationFailed.Field("auth.client_id", "the type oauth2 needs it, as fixed text")
	case hasPlaceholder(a.TokenURL):
		return fault.ToolURLInvalid.Field("auth.token_url", "must not hold a placeholder")
	}
	for _, name := range sortedKeys(a.TokenParams) {
		if slices.Contains([]string{"", "client_id", "client_secret", "scope"}, name) {
			return fault.ValidationFailed.Field("auth.token_params", "cannot set %q; use auth's own client_id, secret and scopes", name)
		} else if hasPlaceholder(name + a.TokenParams[name]) {
			return fault.ValidationFailed.Field("auth.token_params."+name, "must be fixed text")
		}
	}
	if err := guard.CheckURL(a.TokenURL); err != nil {
		return fault.ToolURLInvalid.Field("auth.token_url", "%v", err)
	}
	return nil
}
