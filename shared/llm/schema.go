package llm

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// schemaStyle is the form in which a host accepts JSON Schema. A rewritten schema may
// admit more than the original, never less: arguments are checked against the original.
type schemaStyle int

const (
	// schemaLiteral is the schema as its author wrote it.
	schemaLiteral schemaStyle = iota
	// schemaPlainKeys renames the properties whose names Anthropic refuses.
	schemaPlainKeys
	// schemaTyped is Kimi's: one type or an anyOf in every subschema, and few keywords.
	schemaTyped
	// schemaGemini is schemaTyped with Gemini's keywords.
	schemaGemini
	// schemaClosed is for Anthropic's structured output: typed, finite, with no open object.
	schemaClosed
)

// keywords lists, by style, the constraints that a host takes. The others are said in the description.
var keywords = map[schemaStyle][]string{
	schemaTyped:  {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"},
	schemaGemini: {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "default"},
}

type fitted struct {
	// schema is nil when there is no schemaClosed form.
	schema  json.RawMessage
	aliases aliases
}

type fitKey struct {
	schema string
	style  schemaStyle
}

// fits saves parsing every tool's schema at every step. It is keyed by content, so it cannot be stale.
var fits = sync.OnceValue(func() *lru.Cache[fitKey, fitted] {
	cache, _ := lru.New[fitKey, fitted](1024) // It fails only for a size below 1.
	return cache
})

func fitSchema(schema json.RawMessage, style schemaStyle) fitted {
	key := fitKey{string(schema), style}
	f, ok := fits().Get(key)
	if !ok {
		f = rewrite([]byte(key.schema), style)
		fits().Add(key, f)
	}
	return f
}

func rewrite(schema []byte, style schemaStyle) fitted {
	parsed, _ := parse(schema)
	root, _ := parsed.(object)
	if len(root) == 0 {
		root = object{{"type", "object"}}
	}
	if field[string](root, "type") == "object" && !root.has("properties") {
		root = root.with("properties", object{})
		schema = raw(root)
	}
	switch style {
	case schemaLiteral:
		return fitted{schema: schema}
	case schemaPlainKeys:
		renamed := aliases{}
		if plain := renamed.inSchema(root); len(renamed) > 0 {
			return fitted{raw(plain), renamed}
		}
		return fitted{schema: schema}
	default:
		return fitted{schema: simplify(root, style)}
	}
}

// aliases maps the property names that a host refuses to those that it is shown.
type aliases map[string]string

// inSchema renames properties at any depth, and notes each one.
func (a aliases) inSchema(node any) any {
	return mapTree(node, func(o object) object {
		if properties := field[object](o, "properties"); properties != nil {
			properties = slices.Clone(properties)
			for i, p := range properties {
				if !isSafeID(strings.ReplaceAll(p.key, ".", "_")) {
					a[p.key] = SafeNames([]string{p.key})[0]
					properties[i].key = a[p.key]
				}
			}
			o = o.with("properties", properties)
		}
		if required := slices.Clone(field[[]any](o, "required")); required != nil {
			for i, name := range required {
				if name, _ := name.(string); a[name] != "" {
					required[i] = a[name]
				}
			}
			o = o.with("required", required)
		}
		return o
	})
}

// outward gives arguments the names that the host knows.
func (a aliases) outward(arguments json.RawMessage) json.RawMessage {
	if len(a) == 0 {
		return arguments
	}
	parsed, ok := parse(arguments)
	if !ok {
		return arguments
	}
	return raw(mapTree(parsed, func(o object) object {
		for i, m := range o {
			if alias, ok := a[m.key]; ok {
				o[i].key = alias
			}
		}
		return o
	}))
}

// inward gives arguments their own names back.
func (a aliases) inward(arguments json.RawMessage) json.RawMessage {
	inverse := make(aliases, len(a))
	for name, alias := range a {
		inverse[alias] = name
	}
	return inverse.outward(arguments)
}

// mapTree returns a copy of a JSON value in which f has been applied to each object, outermost first.
func mapTree(node any, f func(object) object) any {
	switch node := node.(type) {
	case object:
		o := f(slices.Clone(node))
		for i := range o {
			o[i].value = mapTree(o[i].value, f)
		}
		return o
	case []any:
		list := make([]any, len(node))
		for i, item := range node {
			list[i] = mapTree(item, f)
		}
		return list
	}
	return node
}
