// Package runcontext owns a query's context: named values from the caller's own server, which
// prompts, tool templates and SQL read as ${context:name}. The model cannot set them.
package runcontext

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
)

// MaxBytes limits the names and values together.
const MaxBytes = 16 << 10

const namePattern = `[A-Za-z_][A-Za-z0-9_.-]{0,63}`

// Values maps each name to a JSON string or number, so that a number keeps its digits.
type Values map[string]json.RawMessage

var (
	validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + namePattern + `$`) })
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{context:(` + namePattern + `)\}`) })
)

// ValidName reports whether a value can have this name.
func ValidName(name string) bool { return validName().MatchString(name) }

// Check fails with ValidationFailed, about the request's field "context".
func (v Values) Check() error {
	bytes := 0
	for _, name := range slices.Sorted(maps.Keys(v)) {
		text, ok := v.Text(name)
		switch bytes += len(name) + len(text); {
		case !ValidName(name):
			return fault.ValidationFailed.Field("context", "the name %.80q must be up to 64 letters, digits, _, . or -, and start with a letter or _", name)
		case strings.HasPrefix(name, "channel_"):
			return fault.ValidationFailed.Field("context."+name, "names that start with channel_ are reserved")
		case !ok:
			return fault.ValidationFailed.Field("context."+name, "must be a string or a number")
		case bytes > MaxBytes:
			return fault.ValidationFailed.Field("context", "is over the limit of %d KiB", MaxBytes>>10)
		}
	}
	return nil
}

// Value returns a string or a json.Number, or false if there is no such name.
func (v Values) Value(name string) (any, bool) {
	switch value, _ := ordered.Parse(v[name]); value.(type) {
	case string, json.Number:
		return value, true
	}
	return nil, false
}

// Text returns a value as text, or false if there is no such name.
func (v Values) Text(name string) (string, bool) {
	value, ok := v.Value(name)
	if !ok {
		return "", false
	}
	return fmt.Sprint(value), true
}

// Expand fills in a prompt, in one pass, so that a value is never read as a template. A name that
// is absent gets nothing, and is returned.
func (v Values) Expand(prompt string) (expanded string, absent []string) {
	if !strings.Contains(prompt, "${context:") {
		return prompt, nil
	}
	return reference().ReplaceAllStringFunc(prompt, func(found string) string {
		name := reference().FindStringSubmatch(found)[1]
		text, ok := v.Text(name)
		if !ok && !slices.Contains(absent, name) {
			absent = append(absent, name)
		}
		return text
	}), absent
}
