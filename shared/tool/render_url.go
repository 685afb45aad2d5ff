package tool

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

// splitURL takes a URL template apart. A fragment is never sent, so it is dropped.
func splitURL(raw string) (origin string, path, query template) {
	if scheme, rest, ok := strings.Cut(raw, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		end := strings.IndexAny(rest+"/", "/?#")
		origin, raw = scheme+"://"+rest[:end], rest[end:]
	}
	target, _, _ := parseTemplate(raw).cut("#")
	path, query, _ = target.cut("?")
	return origin, path, query
}

// Hostname returns the host, without its port, of an absolute URL template.
func Hostname(rawURL string) string {
	origin, _, _ := splitURL(rawURL)
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// escapeWritten escapes what a URL's author left unescaped, and keeps what they escaped.
// Otherwise net/url would encode the whole path anew, and turn a value's %2F into a slash.
func escapeWritten(s string) string {
	var b strings.Builder
	for i := range len(s) {
		c := s[i]
		keep := c > ' ' && c < 0x7f && !strings.ContainsRune("\"#%<>\\^`{|}", rune(c))
		if c == '%' && i+2 < len(s) {
			_, err := hex.DecodeString(s[i+1 : i+3])
			keep = err == nil
		}
		if keep {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

func (w *renderer) path(t template) string {
	var b strings.Builder
	for _, p := range t {
		if p.source == literal {
			b.WriteString(escapeWritten(p.text))
			continue
		}
		var text, name string
		if p.source == argument {
			v, _ := w.argument(p.text)
			if name = fmt.Sprintf("the argument %q", p.text); v == nil {
				w.fail("%s is required: it is part of the URL's path", name)
			}
			if w.affordsNamed(p.text, v) {
				text = w.PathStyles[p.text].inline(p.text, v, url.PathEscape)
			}
		} else {
			text, name = w.text(template{p}, verbatim, url.PathEscape), "the run's "+p.text
		}
		if p.source != secretValue && (text == "" || text == "." || text == "..") {
			w.fail(`%s is part of the URL's path, so it cannot be empty, "." or ".."`, name)
		}
		b.WriteString(text)
	}
	return b.String()
}

// fixedParams returns the names that the URL, query and auth set, or would set.
func (r Request) fixedParams() []string {
	fixed := sortedKeys(r.Query)
	_, _, query := splitURL(r.URL)
	for _, pair := range query.split("&") {
		if name, _ := paramOf(pair); name != "" {
			fixed = append(fixed, name)
		}
	}
	if name := r.authParam(); name != "" {
		fixed = append(fixed, name)
	}
	return fixed
}

func (r Request) authParam() string {
	if r.Auth == nil || r.Auth.Type != APIKey {
		return ""
	}
	return r.Auth.Query
}

// paramOf splits one name=value of a URL's own query.
func paramOf(pair template) (string, template) {
	key, value, _ := pair.cut("=")
	written, _ := key.fixed()
	name, _ := url.QueryUnescape(escapeWritten(written)) // What escapeWritten gives always unescapes.
	return name, value
}

// shadowing returns a test of whether some server would take a name for one of the fixed parameters.
func shadowing(fixed []string) func(name string) bool {
	keys := make([]string, len(fixed))
	for i, name := range fixed {
		keys[i] = paramKey(name)
	}
	return func(name string) bool {
		name = paramKey(name)
		return slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(name, key) || strings.HasPrefix(key, name) })
	}
}

var underscores = strings.NewReplacer(".", "_", " ", "_")

// paramKey spells a name as the most lenient servers read it: ASP.NET ignores case, PHP
// reads dots and spaces as underscores, and for many a[b] and [a] overwrite a.
func paramKey(name string) string {
	name = underscores.Replace(strings.ToLower(strings.TrimSpace(name)))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '[' || r == ']' || r == 0 }), "[") + "["
}

// styled writes one parameter. An object's members bring names that the model chose,
// so those that would pass for another of the taken names are left out.
func (w *renderer) styled(name string, v any, style Style, taken []string) []param {
	if !w.affordsNamed(name, v) {
		return nil
	}
	params := style.params(name, v)
	if _, ok := v.(ordered.Object); !ok || !w.affords(len(strings.Join(taken, ""))) {
		return params
	}
	shadows := shadowing(slices.DeleteFunc(slices.Clone(taken), func(t string) bool { return t == name }))
	return slices.DeleteFunc(params, func(p param) bool { return p.name != name && shadows(p.name) })
}

func (w *renderer) templateParams(templates map[string]string, styles map[string]Style, taken []string) []param {
	var params []param
	for _, name := range sortedKeys(templates) {
		v, _ := w.value(parseTemplate(templates[name]))
		params = append(params, w.styled(name, v, styles[name], taken)...)
	}
	return params
}

// maxMembers bounds the work of comparing each member's names with every other's.
const maxMembers = 500

func (w *renderer) memberParams(members ordered.Object, taken []string) []param {
	if len(members) > maxMembers {
		w.fail("a query or a form takes at most %d arguments", maxMembers)
		return nil
	}
	taken = slices.Clone(taken)
	for _, m := range members {
		taken = append(taken, m.Key)
	}
	var params []param
	for _, m := range members {
		params = append(params, w.styled(m.Key, m.Value, w.QueryStyles[m.Key], taken)...)
	}
	return params
}

func (w *renderer) query(written template, fixed []string) string {
	var pairs []string
	auth := w.authParam()
	add := func(params []param) {
		for _, p := range params {
			if auth == "" || p.name != auth {
				pairs = append(pairs, p.String())
			}
		}
	}
	for _, pair := range written.split("&") {
		name, value := paramOf(pair)
		if _, whole := value.only(); whole {
			v, _ := w.value(value)
			add(w.styled(name, v, w.QueryStyles[name], fixed))
		} else if len(pair) > 0 && (auth == "" || name != auth) {
			pairs = append(pairs, w.text(pair, escapeWritten, escapeQuery))
		}
	}
	add(w.templateParams(w.Query, w.QueryStyles, fixed))
	if !w.takesBody() {
		add(w.memberParams(w.loose(fixed), fixed))
	}
	if auth != "" {
		pairs = append(pairs, param{auth, escapeQuery(w.in.Secrets[w.Auth.Secret].Reveal())}.String())
	}
	return strings.Join(pairs, "&")
}

func (p param) String() string { return escapeQuery(p.name) + "=" + p.value }
