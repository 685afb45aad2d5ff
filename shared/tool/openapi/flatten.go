package openapi

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// flattener folds allOf into plain schemas, which models follow better and every
// provider takes. It remembers its results, so that a schema has one identity.
type flattener map[*openapi3.Schema]*openapi3.Schema

// flat returns the schema with no allOf, no read-only property, and its alternatives
// all under AnyOf: documents say oneOf of options that overlap, which would refuse
// arguments that the API accepts.
func (f flattener) flat(ref *openapi3.SchemaRef) (*openapi3.Schema, error) {
	if ref == nil || ref.Value == nil && ref.Ref == "" {
		return &openapi3.Schema{}, nil
	}
	if ref.Value == nil {
		return nil, errors.New("$ref " + ref.Ref + " leads only to itself")
	}
	if done, ok := f[ref.Value]; ok {
		return done, nil
	}
	out := &openapi3.Schema{Properties: openapi3.Schemas{}}
	if err := fold(out, ref.Value, map[*openapi3.Schema]bool{}); err != nil {
		return nil, err
	}
	dropped := map[string]bool{}
	for name, p := range out.Properties {
		if p != nil && p.Value != nil && (p.Value.ReadOnly || p.Value.Always != nil && !*p.Value.Always) {
			delete(out.Properties, name)
			dropped[name] = true
		}
	}
	out.Required = slices.DeleteFunc(out.Required, func(name string) bool {
		drop := dropped[name]
		dropped[name] = true // Several parts may require it.
		return drop
	})
	f[ref.Value] = out
	return out, nil
}

// fold adds s and its allOf to out; what is said last, and so most specifically, wins.
func fold(out, s *openapi3.Schema, seen map[*openapi3.Schema]bool) error {
	if s == nil || seen[s] {
		return nil
	}
	seen[s] = true
	if err := unresolved(s.Extensions); err != nil {
		return err
	}
	for _, part := range s.AllOf {
		if part == nil {
			continue
		}
		if err := fold(out, part.Value, seen); err != nil {
			return err
		}
	}
	foldProperties(out, s)
	// A base schema may list its subtypes under oneOf. Folded into one of those, it offers no choice.
	options := slices.Concat(s.OneOf, s.AnyOf)
	if len(options) > 0 && !slices.ContainsFunc(options, func(o *openapi3.SchemaRef) bool { return o != nil && seen[o.Value] }) {
		out.AnyOf, out.Discriminator = options, s.Discriminator
	}
	foldKeywords(out, s)
	return nil
}

func foldProperties(out, s *openapi3.Schema) {
	for name, p := range s.Properties {
		if earlier := out.Properties[name]; earlier != nil && p != nil && p.Value != nil && isLeaf(p.Value) {
			p = &openapi3.SchemaRef{Value: &openapi3.Schema{AllOf: openapi3.SchemaRefs{earlier, p}, ReadOnly: p.Value.ReadOnly}}
		}
		out.Properties[name] = p
	}
	out.Required = append(out.Required, s.Required...)
	if s.AdditionalProperties != (openapi3.AdditionalProperties{}) {
		out.AdditionalProperties = s.AdditionalProperties
	}
	if len(s.PatternProperties) > 0 {
		out.AdditionalProperties = openapi3.AdditionalProperties{Has: new(true)}
	}
}

func foldKeywords(out, s *openapi3.Schema) {
	if len(s.Type.Slice()) > 0 {
		out.Type = s.Type
	}
	if len(s.Enum) > 0 {
		out.Enum = s.Enum
	}
	if s.Const != nil {
		out.Enum = []any{s.Const}
	}
	if s.Default != nil {
		out.Default = s.Default
	}
	if s.Example != nil {
		out.Examples = []any{s.Example}
	}
	if len(s.Examples) > 0 {
		out.Examples = s.Examples[:1]
	}
	if len(s.PrefixItems) == 0 { // After prefixItems, items describes only the rest.
		out.Items = cmp.Or(s.Items, out.Items)
	}
	out.Description = cmp.Or(s.Description, out.Description, s.Title)
	out.XML = cmp.Or(s.XML, out.XML)
	out.Format = cmp.Or(s.Format, out.Format)
	out.ContentMediaType = cmp.Or(s.ContentMediaType, out.ContentMediaType)
	out.Pattern = cmp.Or(s.Pattern, out.Pattern)
	out.Nullable = out.Nullable || s.Nullable
	out.UniqueItems = out.UniqueItems || s.UniqueItems
	out.Min, out.Max = cmp.Or(s.Min, out.Min), cmp.Or(s.Max, out.Max)
	out.ExclusiveMin, out.ExclusiveMax = cmp.Or(s.ExclusiveMin, out.ExclusiveMin), cmp.Or(s.ExclusiveMax, out.ExclusiveMax)
	out.MultipleOf = cmp.Or(s.MultipleOf, out.MultipleOf)
	out.MinLength, out.MaxLength = max(s.MinLength, out.MinLength), cmp.Or(s.MaxLength, out.MaxLength)
	out.MinItems, out.MaxItems = max(s.MinItems, out.MinItems), cmp.Or(s.MaxItems, out.MaxItems)
}

func isLeaf(s *openapi3.Schema) bool {
	return len(s.AllOf)+len(s.OneOf)+len(s.AnyOf)+len(s.Properties) == 0 && s.Items == nil && s.AdditionalProperties.Schema == nil
}

// children lists the schemas directly inside a flat one, in a fixed order.
func children(s *openapi3.Schema) openapi3.SchemaRefs {
	var refs openapi3.SchemaRefs
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		refs = append(refs, s.Properties[name])
	}
	refs = append(append(refs, s.Items, s.AdditionalProperties.Schema), s.AnyOf...)
	return slices.DeleteFunc(refs, func(r *openapi3.SchemaRef) bool { return r == nil })
}
