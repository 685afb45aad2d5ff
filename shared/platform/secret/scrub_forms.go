package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"

	"bancada/shared/base/distinct"
)

// The fewest letters and digits that are looked for without what stands between them.
// Fewer would match ordinary text, and sooner if they may be words.
const (
	minEncoded = 8
	minWords   = 20
)

func (s Secret) forms() (exact, loose []string) {
	if s.Empty() {
		return nil, nil
	}
	h := s.open()
	h.once.Do(func() { h.exact, h.loose = exactForms(h.value), looseForms(h.value) })
	return h.exact, h.loose
}

// exactForms returns the spellings of v that no unescaping would turn back into v.
func exactForms(v string) []string {
	core := strings.TrimSpace(v) // A header loses the rest.
	if core == "" {
		return nil
	}
	all := []string{
		core, strings.ReplaceAll(core, " ", "+"), asLatin1(core), inLatin1(core),
		strings.ReplaceAll(core, `"`, `""`), strings.ReplaceAll(core, "'", "''"), // CSV and SQL.
		base64.StdEncoding.EncodeToString([]byte(v)), base64.URLEncoding.EncodeToString([]byte(v)),
	}
	// These keep a short value's "+" and "/", without which too little of it may be left.
	for _, part := range inBase64(core) {
		if len(part) >= minEncoded && len(alphanumerics(part)) < minEncoded {
			all = append(all, part, strings.NewReplacer("+", "-", "/", "_").Replace(part))
		}
	}
	return distinct.Of(all)
}

// looseForms returns the spellings of v that are compared by their letters and digits
// alone, so that it does not matter how they are wrapped, indented, quoted or punctuated.
func looseForms(v string) []string {
	core := strings.TrimSpace(v)
	encoded := hex.EncodeToString([]byte(core))
	all := []string{encoded, strings.ToUpper(encoded), base64.StdEncoding.EncodeToString([]byte(v))}
	for _, once := range inBase64(core) {
		all = append(all, inBase64(once)...) // Basic credentials, in a request that is echoed in base64.
	}
	// Base64 is never decoded, so what may be inside it has to be spelt out.
	quoted, _ := json.Marshal(core) // A string always encodes.
	inJSON := string(quoted[1 : len(quoted)-1])
	for _, inner := range distinct.Of([]string{core, url.QueryEscape(core), url.PathEscape(core), html.EscapeString(core), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)}) {
		all = append(all, inBase64(inner)...)
	}
	if len(alphanumerics(core)) >= minWords {
		all = append(all, core)
	}
	for i := range all {
		all[i] = alphanumerics(all[i])
	}
	// The hex of four digits is eight digits, which any long number might hold.
	tooShort := func(form string) bool {
		return len(form) < minEncoded || len(core) < minEncoded && strings.EqualFold(form, encoded)
	}
	return distinct.Of(slices.DeleteFunc(all, tooShort))
}

// inBase64 returns the characters that v alone decides inside longer base64, at each of its three alignments.
func inBase64(v string) []string {
	var parts []string
	for shift := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, shift), v...))
		if from, to := (shift*8+5)/6, (shift+len(v))*8/6; from < to {
			parts = append(parts, encoded[from:to])
		}
	}
	return parts
}

// asLatin1 is what many servers make of a header's UTF-8.
func asLatin1(v string) string {
	runes := make([]rune, len(v))
	for i := range len(v) {
		runes[i] = rune(v[i])
	}
	return string(runes)
}

// inLatin1 is v with one byte for each character that fits in one, as JavaScript's escape has it.
func inLatin1(v string) string {
	var b []byte
	for _, r := range v {
		if r <= 0xff {
			b = append(b, byte(r)) //nolint:gosec // It fits.
		} else {
			b = append(b, string(r)...)
		}
	}
	return string(b)
}

func isAlphanumeric(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 26 }

func alphanumerics(text string) string {
	var kept strings.Builder
	kept.Grow(len(text))
	for i := range len(text) {
		if isAlphanumeric(text[i]) {
			kept.WriteByte(text[i])
		}
	}
	return kept.String()
}
