package llm

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

// aliases maps the property names that a host refuses to those that it is shown.
type aliases map[string]string

// of returns the name under which a property is shown, and notes it if that is another.
func (a aliases) of(name string) string {
	if isSafeID(strings.ReplaceAll(name, ".", "_")) {
		return name
	}
	a[name] = SafeNames([]string{name})[0]
	return a[name]
}

// inSchema returns a schema with its properties renamed at any depth.
func (a aliases) inSchema(root any) any {
	return mapSchema(root, func(schema ordered.Object) ordered.Object {
		for i, m := range schema {
			switch m.Key {
			case "$ref":
				schema[i].Value = a.inPointer(ordered.Field[string](schema, m.Key))
			case "required":
				schema[i].Value = mapList(ordered.Field[[]any](schema, m.Key), func(item any) any {
					name, _ := item.(string)
					return a.of(name)
				})
			case "properties":
				named := ordered.Field[ordered.Object](schema, m.Key)
				for j := range named {
					named[j].Key = a.of(named[j].Key)
				}
			}
		}
		return schema
	})
}

// inPointer makes a reference follow the properties that it passes through.
func (a aliases) inPointer(ref string) string {
	steps := strings.Split(ref, "/")
	for i := 1; i < len(steps)-1; i++ {
		switch steps[i] {
		case "properties":
			i++
			name, _ := url.PathUnescape(steps[i])
			steps[i] = a.of(ordered.UnescapeStep(name))
		case "$defs", "definitions":
			i++
		}
	}
	return strings.Join(steps, "/")
}

// rename replaces the keys of arguments, at any depth.
func (a aliases) rename(arguments json.RawMessage) json.RawMessage {
	if len(a) == 0 {
		return arguments
	}
	parsed, err := ordered.Parse(arguments)
	if err != nil {
		return arguments
	}
	return ordered.Encode(mapTree(parsed, func(o ordered.Object) ordered.Object {
		for i, m := range o {
			if alias, ok := a[m.Key]; ok {
				o[i].Key = alias
			}
		}
		return o
	}))
}

// inverse maps the names that the host knows back to their own.
func (a aliases) inverse() aliases {
	inverse := make(aliases, len(a))
	for name, alias := range a {
		inverse[alias] = name
	}
	return inverse
}

// mapTree returns a copy of a JSON value in which f has been applied to each object, outermost first.
func mapTree(node any, f func(ordered.Object) ordered.Object) any {
	switch node := node.(type) {
	case ordered.Object:
		o := f(slices.Clone(node))
		for i := range o {
			o[i].Value = mapTree(o[i].Value, f)
		}
		return o
	case []any:
		return mapList(node, func(item any) any { return mapTree(item, f) })
	}
	return node
}

func mapList(list []any, f func(any) any) []any {
	mapped := make([]any, len(list))
	for i, item := range list {
		mapped[i] = f(item)
	}
	return mapped
}
