package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"bancada/shared/tool"
)

// schema is the part of JSON Schema that an imported tool uses. Whatever is left out
// only narrows what is valid, and the API remains the judge of that.
type schema struct {
	Ref                  string             `json:"$ref,omitempty"`
	Type                 *openapi3.Types    `json:"type,omitempty"`
	Description          string             `json:"description,omitempty"`
	Format               string             `json:"format,omitempty"`
	Enum                 []any              `json:"enum,omitempty"`
	Default              any                `json:"default,omitempty"`
	Examples             []any              `json:"examples,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	MinLength            uint64             `json:"minLength,omitempty"`
	MaxLength            *uint64            `json:"maxLength,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Maximum              *float64           `json:"maximum,omitempty"`
	ExclusiveMinimum     *float64           `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum     *float64           `json:"exclusiveMaximum,omitempty"`
	MultipleOf           *float64           `json:"multipleOf,omitempty"`
	MinItems             uint64             `json:"minItems,omitempty"`
	MaxItems             *uint64            `json:"maxItems,omitempty"`
	UniqueItems          bool               `json:"uniqueItems,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*schema `json:"properties,omitzero"`
	AdditionalProperties any                `json:"additionalProperties,omitempty"` // A bool or a *schema.
	AnyOf                []*schema          `json:"anyOf,omitempty"`
	Defs                 map[string]*schema `json:"$defs,omitempty"`
}

// argument is one property of a tool's input.
type argument struct {
	name, description string
	required          bool
	schema            *openapi3.SchemaRef
}

// detail is how much of a schema is written out.
type detail struct {
	depth int
	// described is the depth to which descriptions and examples are kept.
	described int
}

// details are tried in turn until the schema fits: some APIs link every type to every other.
var details = []detail{{24, 24}, {24, 2}, {6, 2}, {4, 2}, {3, 2}, {2, 2}, {2, 1}, {1, 1}, {1, 0}}

// maxArguments is more than fit in a schema.
const maxArguments = tool.MaxSchemaBytes / len(`"a":{"type":"null"},`)

var errTooManyArguments = fmt.Errorf("its arguments alone need a schema of more than %d KiB", tool.MaxSchemaBytes>>10)

// inputSchema returns the schema of a tool's arguments, and whether it leaves out detail to fit.
func inputSchema(f flattener, args []argument) (raw json.RawMessage, cut bool, err error) {
	for i, d := range details {
		w := schemaWriter{flattener: f, detail: d, seen: map[*openapi3.Schema]*usage{}, defs: map[string]*schema{}}
		if err := w.survey(args); err != nil {
			return nil, false, err
		}
		if len(w.seen) > tool.MaxSchemaBytes/len(`{"type":"null"}`) {
			continue
		}
		if raw, err = json.Marshal(w.root(args)); err != nil || len(raw) <= tool.MaxSchemaBytes {
			return raw, i > 0 || w.cut, err
		}
	}
	return nil, false, errTooManyArguments
}

type usage struct {
	count, depth int
	def          string
}

// schemaWriter writes a schema in place where it is used once, and under $defs where it
// is used more often. That ends cycles, and keeps the size in step with the document's.
type schemaWriter struct {
	flattener
	detail
	seen map[*openapi3.Schema]*usage
	defs map[string]*schema
	cut  bool
}

// survey counts uses breadth first, so that each schema has its least depth.
func (w *schemaWriter) survey(args []argument) error {
	var level openapi3.SchemaRefs
	for _, a := range args {
		level = append(level, a.schema)
	}
	for depth := 1; len(level) > 0; depth++ {
		var next openapi3.SchemaRefs
		for _, ref := range level {
			s, err := w.flat(ref)
			if err != nil {
				return err
			}
			if w.seen[s] == nil {
				w.seen[s] = &usage{depth: depth}
				if depth < w.depth {
					next = append(next, children(s)...)
				}
			}
			w.seen[s].count++
		}
		level = next
	}
	return nil
}

func (w *schemaWriter) root(args []argument) *schema {
	root := &schema{Type: &openapi3.Types{"object"}, Properties: map[string]*schema{}, Defs: w.defs}
	for _, a := range args {
		p := w.use(a.schema)
		if w.described > 0 {
			p.Description = cmp.Or(strings.TrimSpace(a.description), p.Description)
		}
		root.Properties[a.name] = p
		if a.required {
			root.Required = append(root.Required, a.name)
		}
	}
	return root
}

func (w *schemaWriter) use(ref *openapi3.SchemaRef) *schema {
	s, _ := w.flat(ref) // The survey has met every error.
	u := w.seen[s]
	if u == nil {
		return anything(true)
	}
	if u.count == 1 || u.depth >= w.depth || isLeaf(s) {
		return w.write(s, u.depth)
	}
	if u.def == "" {
		u.def = unique(cmp.Or(identifier(path.Base(ref.Ref)), "shared"), func(name string) bool { return w.defs[name] != nil })
		def := new(schema)
		w.defs[u.def] = def
		*def = *w.write(s, u.depth)
	}
	return &schema{Ref: "#/$defs/" + u.def}
}

func (w *schemaWriter) write(s *openapi3.Schema, depth int) *schema {
	deeper := depth < w.depth
	w.cut = w.cut || !deeper && !isLeaf(s)
	out := constraints(s)
	if deeper {
		w.writeChildren(out, s)
	}
	if out.Type == nil && len(out.AnyOf)+len(out.Enum) == 0 {
		out.Type = anything(true).Type
	}
	if out.Type.Includes("array") && out.Items == nil {
		out.Items = anything(len(out.Type.Slice()) <= 2)
	}
	if s.Nullable {
		allowNull(out)
	}
	if depth > w.described {
		out.Description, out.Examples = "", nil
	}
	return out
}

func (w *schemaWriter) writeChildren(out *schema, s *openapi3.Schema) {
	if out.Type.Includes("array") && s.Items != nil {
		out.Items = w.use(s.Items)
	}
	if out.Type.Includes("object") {
		w.writeProperties(out, s)
	}
	for _, option := range s.AnyOf {
		out.AnyOf = append(out.AnyOf, w.use(option))
	}
}

func (w *schemaWriter) writeProperties(out *schema, s *openapi3.Schema) {
	if len(s.Properties)+len(s.Required) > 0 {
		out.Properties, out.Required = map[string]*schema{}, s.Required
	}
	for _, name := range s.Required { // A tool may require only what it declares.
		out.Properties[name] = anything(true)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		out.Properties[name] = w.use(s.Properties[name])
	}
	if extra := s.AdditionalProperties; extra.Schema != nil {
		out.AdditionalProperties = w.use(extra.Schema)
	} else if extra.Has != nil && len(s.AnyOf) == 0 {
		out.AdditionalProperties = *extra.Has
	}
}

// constraints returns what s says of itself, apart from the schemas inside it.
func constraints(s *openapi3.Schema) *schema {
	out := &schema{
		Type: typeOf(s), Description: strings.TrimSpace(s.Description), Format: s.Format,
		Default: exact(s.Default), Examples: s.Examples,
		MinLength: s.MinLength, MaxLength: s.MaxLength,
		MinItems: s.MinItems, MaxItems: s.MaxItems, UniqueItems: s.UniqueItems,
	}
	for _, v := range s.Enum {
		out.Enum = append(out.Enum, exact(v))
	}
	out.Minimum, out.ExclusiveMinimum = bound(s.Min, s.ExclusiveMin)
	out.Maximum, out.ExclusiveMaximum = bound(s.Max, s.ExclusiveMax)
	if s.MultipleOf != nil && *s.MultipleOf > 0 {
		out.MultipleOf = s.MultipleOf
	}
	if _, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil { // Compiling would spell out every repeat.
		out.Pattern = s.Pattern
	} else { // Go has no look-around, but the model can still read it.
		out.Description = sentences(out.Description, "Must match "+s.Pattern)
	}
	if d := s.Discriminator; d != nil {
		out.Description = sentences(out.Description, fmt.Sprintf("%q says which option is meant: %s.", d.PropertyName, strings.Join(optionNames(s), ", ")))
	}
	return out
}

func optionNames(s *openapi3.Schema) []string {
	if len(s.Discriminator.Mapping) > 0 {
		return slices.Sorted(maps.Keys(s.Discriminator.Mapping))
	}
	var names []string
	for _, option := range s.AnyOf {
		if option != nil && option.Ref != "" {
			names = append(names, path.Base(option.Ref))
		}
	}
	return names
}

// bound reads both spellings of an exclusive bound: 3.0's flag and 3.1's number.
func bound(limit *float64, exclusive openapi3.ExclusiveBound) (inclusive, excluded *float64) {
	if exclusive.Bool != nil && *exclusive.Bool {
		return nil, limit
	}
	return limit, exclusive.Value
}

// typeOf returns the declared types, else the one that the other keywords imply, else nil.
func typeOf(s *openapi3.Schema) *openapi3.Types {
	var types openapi3.Types
	for _, t := range s.Type.Slice() {
		if slices.Contains(tool.JSONTypes, t) && !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	switch {
	case len(types) > 0:
		return &types
	case len(s.Properties)+len(s.Required) > 0 || s.AdditionalProperties != (openapi3.AdditionalProperties{}):
		return &openapi3.Types{"object"}
	case s.Items != nil:
		return &openapi3.Types{"array"}
	}
	return nil
}

// anything spells out "any value", since every property needs a type and every array its items.
func anything(arrays bool) *schema {
	s := &schema{Type: &openapi3.Types{"string", "number", "boolean", "object", "null"}}
	if arrays {
		*s.Type = append(*s.Type, "array")
		s.Items = anything(false)
	}
	return s
}

func allowNull(s *schema) {
	if s.Type != nil && !s.Type.Includes("null") {
		*s.Type = append(*s.Type, "null")
	}
	if len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, func(v any) bool { return v == nil }) {
		s.Enum = append(s.Enum, nil)
	}
	if len(s.AnyOf) > 0 {
		s.AnyOf = append(s.AnyOf, &schema{Type: &openapi3.Types{"null"}})
	}
}
