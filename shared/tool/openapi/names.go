package openapi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bancada/shared/base/ids"
	"bancada/shared/tool"
)

const (
	namePrefix = "http_"
	// maxArgumentLength leaves room for a suffix within the providers' 64 characters.
	maxArgumentLength = 56
)

var (
	accents      = regexp.MustCompile(`\p{Mn}`)
	wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	notWord      = regexp.MustCompile(`[^a-z0-9]+`)
	notPlain     = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	variable     = regexp.MustCompile(`\{[^{}]*\}`)
)

func unaccented(s string) string { return accents.ReplaceAllString(norm.NFD.String(s), "") }

// snake turns "getHTTPStatus" into "get_http_status".
func snake(s string) string {
	s = wordBoundary.ReplaceAllString(unaccented(s), "${1}${3}_${2}${4}")
	return strings.Trim(notWord.ReplaceAllString(strings.ToLower(s), "_"), "_")
}

// identifier keeps a name as it is, if templates and providers take it so.
func identifier(s string) string {
	if notPlain.MatchString(s) {
		s = strings.Trim(notPlain.ReplaceAllString(unaccented(s), "_"), "_")
	}
	return s[:min(len(s), maxArgumentLength)]
}

func unique(name string, taken func(string) bool) string {
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = fmt.Sprintf("%s_%d", name, i)
	}
	return candidate
}

func sentences(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(s string) bool { return s == "" })), "\n\n")
}

// nameTools names each endpoint. All that would share a name get a suffix, so that an
// operation added to the document can never take over the name of another's tool.
func nameTools(prefix string, endpoints []endpoint) []string {
	names, uses := make([]string, len(endpoints)), map[string]int{}
	prefix = strings.TrimPrefix(snake(prefix)+"_", namePrefix)
	for i, e := range endpoints {
		own := snake(e.op.OperationID)
		if own == "" {
			own = snake(e.method + " " + strings.ReplaceAll(e.path, "{", " by "))
		}
		names[i] = namePrefix + strings.TrimPrefix(prefix+own, "_")
		uses[names[i]]++
	}
	for i, name := range names {
		if uses[name] > 1 || len(name) > tool.MaxNameLength {
			suffix := "_" + ids.Digest(endpoints[i].route(), 3)
			names[i] = name[:min(len(name), tool.MaxNameLength-len(suffix))] + suffix
		}
	}
	return names
}
