package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

// fields is an entry as a request body, in a form in which every kind compares alike.
type fields map[string]json.RawMessage

// fieldsOf returns an entry's fields, less its id and those that are named.
func fieldsOf(v any, without ...string) fields {
	var f fields
	_ = json.Unmarshal(ordered.Encode(v), &f) // Every entry is an object.
	for _, name := range append(without, "id") {
		delete(f, name)
	}
	return f
}

// Difference is one field that will change. From or To is null where it is not set.
type Difference struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
}

// differences descends into objects, so that a plan names the setting and not its block.
func differences(prefix string, have, want fields) []Difference {
	names := slices.AppendSeq(slices.Collect(maps.Keys(have)), maps.Keys(want))
	slices.Sort(names)
	var all []Difference
	for _, name := range slices.Compact(names) {
		from, to := have[name], want[name]
		var inFrom, inTo fields
		switch {
		case same(from, to):
		case json.Unmarshal(from, &inFrom) == nil && json.Unmarshal(to, &inTo) == nil && inFrom != nil && inTo != nil:
			all = append(all, differences(prefix+name+".", inFrom, inTo)...)
		default:
			all = append(all, Difference{prefix + name, from, to})
		}
	}
	return all
}

// same tells a field that is not set from one that is null.
func same(a, b json.RawMessage) bool { return (a == nil) == (b == nil) && ordered.Equal(a, b) }

// patch returns the top-level fields that differ. One that is not wanted is nil, and so sent as null.
func patch(diffs []Difference, want fields) fields {
	body := fields{}
	for _, d := range diffs {
		name, _, _ := strings.Cut(d.Field, ".")
		body[name] = want[name]
	}
	return body
}
