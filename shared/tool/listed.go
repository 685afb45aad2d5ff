package tool

import (
	"encoding/json"
	"slices"

	"bancada/shared/base/distinct"
	"bancada/shared/base/ordered"
)

// Listed returns the schema of a tool that a server lists, in a form that providers accept. The
// server checks its own arguments, so what cannot be mended is dropped: the result may admit more.
func (b *SchemaBudget) Listed(raw json.RawMessage) (json.RawMessage, error) {
	if absent(raw) {
		return nil, nil
	}
	if err := b.spentUp(); err != nil {
		return nil, err
	}
	w, err := readSchema(raw)
	if err != nil {
		return nil, err
	}
	if t := ordered.Field[string](w.root, "type"); t != "" && t != "object" {
		return nil, schemaFault("type", "arguments are an object, and the root has the type %.40q", t)
	}
	b.spent += w.work()
	root := w.plainRoot()
	w.root, w.targets = root, map[string]ordered.Object{}
	for _, schema := range []ordered.Object{w.mend(root), outline(root)} {
		if raw = ordered.Encode(schema); len(raw) > MaxSchemaBytes {
			err = schemaFault("", "takes %d bytes, over the limit of 64 KiB", len(raw))
		} else if w, err = readSchema(raw); err == nil {
			_, err = w.compile(true)
			if b.spent += w.work(); err == nil {
				return raw, nil
			}
		}
	}
	return nil, err
}

// plainRoot returns the root as one object schema, with the properties of all that it is composed of.
func (w *schemaWalk) plainRoot() ordered.Object {
	root := w.root.Without("anyOf", "oneOf", "allOf", "$ref", "not", "enum", "const").With("type", "object")
	if !slices.ContainsFunc(combinators, w.root.Has) && !w.root.Has("$ref") {
		return root
	}
	type part struct {
		schema ordered.Object
		// optional is set inside an alternative.
		optional bool
	}
	var names []string
	var required []any
	forms, followed := map[string][]any{}, map[string]bool{}
	for pending := []part{{w.root, false}}; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		for _, m := range ordered.Field[ordered.Object](p.schema, "properties") {
			if forms[m.Key] == nil {
				names = append(names, m.Key)
			}
			forms[m.Key] = append(forms[m.Key], m.Value)
		}
		if !p.optional {
			required = append(required, ordered.Field[[]any](p.schema, "required")...)
		}
		for _, word := range combinators {
			for _, branch := range ordered.Field[[]any](p.schema, word) {
				schema, _ := branch.(ordered.Object)
				pending = append(pending, part{schema, p.optional || word != "allOf"})
			}
		}
		if ref := ordered.Field[string](p.schema, "$ref"); ref != "" && !followed[ref] {
			followed[ref] = true
			target, _ := w.resolve(ref) // A broken one adds nothing.
			pending = append(pending, part{target, p.optional})
		}
	}
	properties := make(ordered.Object, len(names))
	for i, name := range names {
		if properties[i] = (ordered.Member{Key: name, Value: forms[name][0]}); len(distinctValues(forms[name])) > 1 {
			properties[i].Value = ordered.Object{{Key: "anyOf", Value: distinctValues(forms[name])}}
		}
	}
	return root.Without("additionalProperties", "unevaluatedProperties").With("properties", properties).With("required", required)
}

func distinctValues(values []any) []any {
	return distinct.By(values, func(v any) string { return string(ordered.Encode(v)) })
}

// mend returns a subschema without what is not JSON Schema, and with the "items" that providers want.
func (w *schemaWalk) mend(v any) ordered.Object {
	s, _ := v.(ordered.Object)
	out := ordered.Object{}
	for _, m := range s {
		if value := w.mendKeyword(s, m); value != nil || m.Key == "const" || m.Key == "default" {
			out = append(out, ordered.Member{Key: m.Key, Value: value})
		}
	}
	if t, _ := out.Get("type"); !out.Has("items") && (t == "array" || slices.Contains(ordered.Field[[]any](out, "type"), any("array"))) {
		out = out.With("items", ordered.Object{})
	}
	return out
}

// mendKeyword returns nil for a keyword that is to be dropped.
func (w *schemaWalk) mendKeyword(s ordered.Object, m ordered.Member) any {
	list, isList := m.Value.([]any)
	_, isBool := m.Value.(bool)
	var kept []any
	switch m.Key {
	case "$schema", "$id": // They would change how the rest is read.
	case "$ref":
		if _, err := w.resolve(m.Value); err == nil {
			return m.Value
		}
	case "type":
		if kept = knownTypes(m.Value); !isList && kept != nil {
			return m.Value
		}
	case "required":
		kept = slices.DeleteFunc(distinctValues(list), func(v any) bool {
			name, isText := v.(string)
			return !isText || s.Has("properties") && !ordered.Field[ordered.Object](s, "properties").Has(name)
		})
	case "properties", "patternProperties", "$defs", "definitions":
		children := ordered.Object{}
		for _, child := range ordered.Field[ordered.Object](s, m.Key) {
			children = append(children, ordered.Member{Key: child.Key, Value: w.mend(child.Value)})
		}
		return children
	case "anyOf", "oneOf", "allOf", "prefixItems":
		for _, branch := range list {
			kept = append(kept, w.mend(branch))
		}
	case "items":
		if isList { // A tuple, as drafts before 2020 wrote one.
			return w.mend(ordered.Object{{Key: "anyOf", Value: list}})
		}
		return w.mend(m.Value)
	case "additionalProperties":
		if isBool {
			return m.Value
		}
		return w.mend(m.Value)
	case "exclusiveMinimum", "exclusiveMaximum": // In draft 4 they were flags.
		if !isBool {
			return m.Value
		}
	default:
		return m.Value
	}
	if len(kept) == 0 {
		return nil
	}
	if m.Key == "type" && len(kept) < len(list) {
		return nil // Without the unknown type, the others would refuse its values.
	}
	return kept
}

func knownTypes(v any) (known []any) {
	types, isList := v.([]any)
	if !isList {
		types = []any{v}
	}
	for _, t := range types {
		if name, _ := t.(string); slices.Contains(JSONTypes, name) {
			known = append(known, t)
		}
	}
	return known
}

// outline is the last resort: the names of the arguments, with their types and descriptions.
func outline(root ordered.Object) ordered.Object {
	properties := ordered.Object{}
	for _, m := range ordered.Field[ordered.Object](root, "properties") {
		s, _ := m.Value.(ordered.Object)
		brief := ordered.Object{{Key: "type", Value: ordered.Field[any](s, "type")}}
		if description := ordered.Field[string](s, "description"); description != "" {
			brief = brief.With("description", shorten(description))
		}
		properties = append(properties, ordered.Member{Key: m.Key, Value: brief})
	}
	return new(schemaWalk).mend(ordered.Object{
		{Key: "type", Value: "object"}, {Key: "properties", Value: properties}, {Key: "required", Value: ordered.Field[any](root, "required")},
	})
}
