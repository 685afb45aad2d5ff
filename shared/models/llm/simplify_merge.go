package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

// resolve follows a local JSON pointer. What is not there admits anything.
func (s *simplifier) resolve(ref string) ordered.Object {
	o, _ := ordered.Follow(s.root, ref).(ordered.Object)
	return o
}

// merge returns a schema for what satisfies both. Where it cannot keep both, over wins.
func (s *simplifier) merge(base, over ordered.Object) ordered.Object {
	if !s.afford(base) || !s.afford(over) {
		return nil
	}
	merged := combine(base, over, func(key string, old, value any) any {
		oldList, _ := old.([]any)
		list, _ := value.([]any)
		switch name, _ := old.(string); {
		case key == "$ref", key == "type" && name != "" && value != "integer":
			return old
		case key == "required" || key == "allOf":
			return union(oldList, list)
		case key == "properties":
			return combine(ordered.Field[ordered.Object](base, key), ordered.Field[ordered.Object](over, key), func(_ string, old, value any) any {
				return ordered.Object{{Key: "allOf", Value: []any{value, old}}}
			})
		}
		return value
	})
	// A schema holds one reference, so a second waits in allOf.
	if ref := ordered.Field[string](over, "$ref"); ref != "" && base.Has("$ref") {
		return merged.With("allOf", append(slices.Clone(ordered.Field[[]any](merged, "allOf")), ordered.Object{{Key: "$ref", Value: ref}}))
	}
	return merged
}

// combine returns the members of both objects. choose gives the value of a key that is in both.
func combine(base, over ordered.Object, choose func(key string, old, value any) any) ordered.Object {
	out, at := slices.Clone(base), positions(base)
	for _, m := range over {
		if i, ok := at[m.Key]; ok {
			out[i].Value = choose(m.Key, out[i].Value, m.Value)
		} else {
			out = append(out, m)
		}
	}
	return out
}

func positions(o ordered.Object) map[string]int {
	at := make(map[string]int, len(o))
	for i, m := range o {
		at[m.Key] = i
	}
	return at
}

// union joins two lists, and keeps each string once.
func union(a, b []any) []any {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(a, b), func(item any) bool {
		name, isName := item.(string)
		repeated := isName && seen[name]
		seen[name] = true
		return repeated
	})
}

// compatible reports whether a branch's type leaves room for its parent's.
func compatible(parent, branch ordered.Object) bool {
	a, b := ordered.Field[string](parent, "type"), ordered.Field[string](branch, "type")
	return a == "" || b == "" || widen(a) == widen(b)
}

func widen(typeName string) string { return strings.Replace(typeName, "integer", "number", 1) }

func ofType(values []any, name string) []any {
	return slices.DeleteFunc(slices.Clone(values), func(value any) bool {
		switch value := value.(type) {
		case string:
			return name != "string"
		case bool:
			return name != "boolean"
		case json.Number:
			return name != "number" && (name != "integer" || strings.Contains(strings.TrimSuffix(string(value), ".0"), "."))
		case ordered.Object:
			return name != "object"
		case []any:
			return name != "array"
		}
		return name != "null"
	})
}
