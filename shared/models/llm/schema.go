package llm

import (
	"encoding/json"
	"slices"

	"bancada/shared/base/cache"
	"bancada/shared/base/ordered"
)

// schemaStyle is the form in which a host accepts JSON Schema. A rewritten schema may
// admit more than the original, never less: arguments are checked against the original.
type schemaStyle int

const (
	// schemaLiteral is the schema as its author wrote it.
	schemaLiteral schemaStyle = iota
	// schemaPlainKeys renames the properties whose names Anthropic refuses.
	schemaPlainKeys
	// schemaPlainPatterns says in words the patterns that OpenAI refuses.
	schemaPlainPatterns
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
	schema json.RawMessage
	// outward renames arguments for the host, and inward renames them back.
	outward, inward aliases
}

type fitKey struct {
	schema string
	style  schemaStyle
}

// fits saves parsing every tool's schema at every step. It is keyed by content, so it cannot be stale.
var fits = cache.New[fitKey, fitted](32 << 20)

func fitSchema(schema json.RawMessage, style schemaStyle) fitted {
	key := fitKey{string(schema), style}
	f, ok := fits.Get(key)
	if !ok {
		f = rewrite([]byte(key.schema), style)
		fits.Put(key, f, len(schema)+len(f.schema))
	}
	return f
}

func rewrite(schema []byte, style schemaStyle) fitted {
	parsed, err := ordered.Parse(schema)
	if err != nil && json.Valid(schema) {
		return asWritten(schema, style)
	}
	root, _ := parsed.(ordered.Object)
	if len(root) == 0 {
		root = ordered.Object{{Key: "type", Value: "object"}}
	}
	if ordered.Field[string](root, "type") == "object" && !root.Has("properties") {
		root = root.With("properties", ordered.Object{})
		schema = ordered.Encode(root)
	}
	switch style {
	case schemaLiteral:
		return fitted{schema: schema}
	case schemaPlainKeys:
		renamed := aliases{}
		if plain := renamed.inSchema(root); len(renamed) > 0 {
			return fitted{ordered.Encode(plain), renamed, renamed.inverse()}
		}
		return fitted{schema: schema}
	case schemaPlainPatterns:
		var mover patternMover
		if plain := mapSchema(root, mover.inSubschema); mover.moved {
			schema = ordered.Encode(plain)
		}
		return fitted{schema: schema}
	default:
		if simple, ok := simplify(root, style, len(schema)); ok {
			return fitted{schema: simple}
		}
		return asWritten(schema, style)
	}
}

// asWritten is for a schema that cannot be rewritten. If the host refuses it, the run has the host's reason.
func asWritten(schema []byte, style schemaStyle) fitted {
	if style == schemaClosed {
		return fitted{}
	}
	return fitted{schema: schema}
}

// mapSchema returns a copy of a schema, or of a list of them, in which f has changed each subschema, innermost first.
func mapSchema(node any, f func(ordered.Object) ordered.Object) any {
	if list, ok := node.([]any); ok {
		return mapList(list, func(item any) any { return mapSchema(item, f) })
	}
	schema, ok := node.(ordered.Object)
	if !ok {
		return node
	}
	schema = slices.Clone(schema)
	for i, m := range schema {
		switch m.Key {
		case "enum", "const", "default", "examples": // These hold values, not schemas.
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			named := slices.Clone(ordered.Field[ordered.Object](schema, m.Key))
			for j := range named {
				named[j].Value = mapSchema(named[j].Value, f)
			}
			schema[i].Value = named
		default:
			schema[i].Value = mapSchema(m.Value, f)
		}
	}
	return f(schema)
}
