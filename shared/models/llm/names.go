package llm

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"bancada/shared/base/ids"
)

const maxName = 64

// SafeNames returns, in order, a distinct name that every provider accepts for each
// of names. A safe name stays as it is. Any other gets a readable stem and a hash of
// the original, so it does not change when other tools come and go. Of equal names
// the first keeps its own, and the rest are numbered.
func SafeNames(names []string) []string {
	safe, taken := make([]string, len(names)), make(map[string]bool, len(names))
	for i, name := range names {
		if isSafeName(name) && !taken[name] {
			safe[i], taken[name] = name, true
		}
	}
	for i, name := range names {
		if safe[i] != "" {
			continue
		}
		mark := ""
		if !isSafeName(name) {
			mark = "_" + ids.Digest(name, 3)
		}
		base := stem(name)
		for n, suffix := 2, mark; safe[i] == ""; n, suffix = n+1, fmt.Sprintf("%s_%d", mark, n) {
			if alias := base[:min(len(base), maxName-len(suffix))] + suffix; !taken[alias] {
				safe[i], taken[alias] = alias, true
			}
		}
	}
	return safe
}

func isSafeName(name string) bool { return isSafeID(name) && isLetter(rune(name[0])) }

func isSafeID(id string) bool {
	return id != "" && len(id) <= maxName && !strings.ContainsFunc(id, isUnsafe)
}

func isLetter(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }

func isUnsafe(r rune) bool { return !isLetter(r) && (r < '0' || r > '9') && r != '_' && r != '-' }

// stem keeps what is readable of a name: "Ligar avó" gives "Ligar_avo".
func stem(name string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	s := strings.Join(strings.FieldsFunc(unaccented, isUnsafe), "_")
	if s == "" || !isLetter(rune(s[0])) {
		return strings.TrimSuffix("tool_"+s, "_")
	}
	return s
}
