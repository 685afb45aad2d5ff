package llm

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxExpansion bounds the copies that references and nested choices can make of a small schema.
const maxExpansion = 2000

// simplifier rewrites a schema so that every subschema has one type or is an anyOf of such.
type simplifier struct {
	root  object
	style schemaStyle
	nodes int
	// hoisted are the references that stay references, in the order of their names in $defs.
	hoisted []string
	// open is set on meeting what a closed schema cannot say.
	open bool
}

func simplify(root object, style schemaStyle) json.RawMessage {
	s := &simplifier{root: root, style: style}
	out := s.node(root, []string{"#"})
	var defs object
	for i := 0; i < len(s.hoisted); i++ { // The list grows as it is walked.
		ref := s.hoisted[i]
		defs = append(defs, member{"ref" + strconv.Itoa(i), s.node(s.resolve(ref), []string{ref})})
	}
	if style == schemaClosed && (s.open || defs != nil) {
		return nil
	}
	if defs != nil {
		out = out.with("$defs", defs)
	}
	return raw(out)
}

// node rewrites one subschema. within lists the references being expanded around it.
func (s *simplifier) node(value any, within []string) object {
	o, _ := value.(object)
	s.nodes++
	for {
		if parts := field[[]any](o, "allOf"); o.has("allOf") {
			o = o.without("allOf")
			for _, part := range parts {
				part, _ := part.(object)
				o = merge(part, o)
			}
			continue
		}
		ref := field[string](o, "$ref")
		if ref == "" {
			break
		}
		if slices.Contains(within, ref) || s.nodes > maxExpansion {
			if !slices.Contains(s.hoisted, ref) {
				s.hoisted = append(s.hoisted, ref)
			}
			return object{{"$ref", "#/$defs/ref" + strconv.Itoa(slices.Index(s.hoisted, ref))}}
		}
		within = append(slices.Clip(within), ref)
		o = merge(s.resolve(ref), o.without("$ref"))
	}
	if o.has("const") {
		o = o.with("enum", []any{field[any](o, "const")}).without("const")
	}
	branches, rest := s.branches(o)
	if len(branches) == 0 {
		return s.leaf(rest, within)
	}
	var anyOf []any
	for _, branch := range branches {
		if branch, _ := branch.(object); compatible(rest, branch) {
			typed := s.node(merge(rest.without("description"), branch), within)
			if nested := field[[]any](typed, "anyOf"); nested != nil {
				anyOf = append(anyOf, nested...)
			} else {
				anyOf = append(anyOf, typed)
			}
		}
	}
	if len(anyOf) == 0 {
		return s.node(rest, within)
	}
	out := object{{"anyOf", anyOf}}
	if only, _ := anyOf[0].(object); len(anyOf) == 1 {
		out = only
	}
	if description := field[string](o, "description"); description != "" && !out.has("$ref") {
		out = out.with("description", description)
	}
	return out
}

// branches takes one choice out of a schema: a combinator, or its several types.
func (s *simplifier) branches(o object) (branches []any, rest object) {
	if s.nodes > 2*maxExpansion {
		o = o.without("anyOf", "oneOf")
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		if list := field[[]any](o, key); len(list) > 0 {
			return list, o.without(key)
		}
	}
	if field[string](o, "type") != "" {
		return nil, o
	}
	types := field[[]any](o, "type")
	if len(types) == 0 {
		types = impliedTypes(o)
	}
	for _, t := range types {
		name, _ := t.(string)
		if enum := field[[]any](o, "enum"); name != "" && (enum == nil || len(ofType(enum, name)) > 0) {
			branches = append(branches, object{{"type", name}})
		}
	}
	return branches, o.without("type")
}

func impliedTypes(o object) []any {
	switch {
	case o.has("enum"):
	case o.has("properties") || o.has("required") || o.has("additionalProperties"):
		return []any{"object"}
	case o.has("items") || o.has("prefixItems"):
		return []any{"array"}
	}
	return []any{"string", "number", "boolean", "object", "array", "null"}
}

// leaf rewrites a schema of one type, keeping only what applies to that type.
func (s *simplifier) leaf(o object, within []string) object {
	name := field[string](o, "type")
	if name == "" { // Nothing satisfies it, and the check of the arguments will say so.
		name = "null"
	}
	out := object{{"type", name}}
	if enum := ofType(field[[]any](o, "enum"), name); len(enum) > 0 && name != "null" {
		out = out.with("enum", enum)
	}
	switch name {
	case "object":
		out = append(out, s.members(o, within)...)
	case "array":
		items := field[any](o, "items")
		if tuple := slices.Concat(field[[]any](o, "prefixItems"), field[[]any](o, "items")); len(tuple) > 0 {
			if more := field[object](o, "items"); more != nil {
				tuple = append(tuple, more)
			}
			items = object{{"anyOf", tuple}}
		}
		if schema, _ := items.(object); !slices.ContainsFunc(schema, func(m member) bool { return slices.Contains(shaping, m.key) }) {
			// Every array needs items, so "anything" has to stop short of another array.
			items, s.open = object{{"type", []any{"string", "number", "boolean", "object", "null"}}}, true
		}
		out = out.with("items", s.node(items, within))
	}
	description := field[string](o, "description")
	for _, m := range o {
		switch applies, known := constraints[m.key]; {
		case !known || name == "null" || applies != "" && applies != strings.Replace(name, "integer", "number", 1):
		case slices.Contains(keywords[s.style], m.key):
			out = append(out, m)
		default:
			description += " (" + m.key + ": " + string(raw(m.value)) + ")"
		}
	}
	if description != "" {
		out = out.with("description", strings.TrimSpace(description))
	}
	return out
}

func (s *simplifier) members(o object, within []string) object {
	properties := object{}
	for _, p := range field[object](o, "properties") {
		if p.value != false {
			properties = append(properties, member{p.key, s.node(p.value, within)})
		}
	}
	out := object{{"properties", properties}}
	required := slices.DeleteFunc(slices.Clone(field[[]any](o, "required")), func(name any) bool {
		key, _ := name.(string)
		return !properties.has(key)
	})
	if len(required) > 0 {
		out = out.with("required", required)
	}
	more, closed := field[object](o, "additionalProperties"), field[any](o, "additionalProperties") == false
	switch {
	case s.style == schemaClosed:
		s.open = s.open || more != nil || len(properties) == 0 && !closed
		out = out.with("additionalProperties", false)
	case len(more) > 0:
		out = out.with("additionalProperties", s.node(more, within))
	case closed:
		out = out.with("additionalProperties", false)
	}
	return out
}

// shaping lists the keywords that say what kind of value a schema takes.
var shaping = []string{"type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf", "properties", "items"}

// constraints gives the type to which each keyword applies; "" is any.
var constraints = map[string]string{
	"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number", "multipleOf": "number",
	"minLength": "string", "maxLength": "string", "pattern": "string", "format": "string",
	"minItems": "array", "maxItems": "array", "uniqueItems": "array",
	"minProperties": "object", "maxProperties": "object", "not": "", "default": "",
}

// resolve follows a local JSON pointer. What is not there admits anything.
func (s *simplifier) resolve(ref string) object {
	pointer, _ := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if steps[0] != "#" {
		return nil
	}
	var at any = s.root
	for _, step := range steps[1:] {
		list, _ := at.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
			continue
		}
		o, _ := at.(object)
		at = field[any](o, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	o, _ := at.(object)
	return o
}

// merge returns a schema for what satisfies both. Where it cannot keep both, over wins.
func merge(base, over object) object {
	for _, m := range over {
		value := m.value
		switch {
		case !base.has(m.key):
		case m.key == "$ref":
			base = base.with("allOf", append(slices.Clone(field[[]any](base, "allOf")), object{m}))
			continue
		case m.key == "type" && field[string](base, "type") != "" && field[string](over, "type") != "integer":
			continue
		case m.key == "required" || m.key == "allOf":
			list := slices.Clone(field[[]any](base, m.key))
			for _, item := range field[[]any](over, m.key) {
				if name, isName := item.(string); !isName || !slices.Contains(list, any(name)) {
					list = append(list, item)
				}
			}
			value = list
		case m.key == "properties":
			properties := field[object](base, m.key)
			for _, p := range field[object](over, m.key) {
				if properties.has(p.key) {
					p.value = object{{"allOf", []any{p.value, field[any](properties, p.key)}}}
				}
				properties = properties.with(p.key, p.value)
			}
			value = properties
		}
		base = base.with(m.key, value)
	}
	return base
}

// compatible reports whether a branch's type leaves room for its parent's.
func compatible(parent, branch object) bool {
	number := strings.NewReplacer("integer", "number")
	a, b := field[string](parent, "type"), field[string](branch, "type")
	return a == "" || b == "" || number.Replace(a) == number.Replace(b)
}

func ofType(values []any, name string) []any {
	return slices.DeleteFunc(slices.Clone(values), func(value any) bool {
		switch value := value.(type) {
		case string:
			return name != "string"
		case bool:
			return name != "boolean"
		case json.Number:
			return name != "number" && (name != "integer" || strings.Contains(strings.TrimSuffix(string(value), ".0"), "."))
		case object:
			return name != "object"
		case []any:
			return name != "array"
		}
		return name != "null"
	})
}
