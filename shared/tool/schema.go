package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
)

// MaxSchemaBytes limits an input_schema, without its white space.
const MaxSchemaBytes = 64 << 10

// NoArguments is the schema of a tool that has none.
const NoArguments = `{"type":"object","properties":{}}`

// JSONTypes are the names that "type" can have.
var JSONTypes = []string{"string", "number", "integer", "boolean", "object", "array", "null"}

var (
	combinators = []string{"anyOf", "oneOf", "allOf"}
	typeStandIn = []string{"type", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"}
)

// CheckSchema applies the rules that let every provider accept an input_schema. An
// absent schema passes. The error is fault.ToolSchemaInvalid, with the path of the first fault.
func CheckSchema(raw json.RawMessage) error { return new(SchemaBudget).Check(raw) }

// SchemaBudget bounds the work of checking the many schemas of one sync, or of one MCP server.
// It counts subschemas, and the costlier parts of a schema as several. The zero value is ready.
type SchemaBudget struct{ spent int }

const maxSchemaWork = 100_000

func (b *SchemaBudget) spentUp() error {
	if b.spent > maxSchemaWork {
		return schemaFault("", "the schemas before it have used up the limit of %d subschemas in one list; send fewer tools at once", maxSchemaWork)
	}
	return nil
}

// Check is [CheckSchema].
func (b *SchemaBudget) Check(raw json.RawMessage) error {
	if absent(raw) {
		return nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return schemaFault("", "is not JSON: %v", err)
	}
	if compact.Len() > MaxSchemaBytes {
		return schemaFault("", "takes %d bytes, over the limit of 64 KiB", compact.Len())
	}
	if err := b.spentUp(); err != nil {
		return err
	}
	w, err := readSchema(compact.Bytes())
	if err != nil {
		return err
	}
	defer func() { b.spent += w.work() }()
	root := w.root
	if t, _ := root.Get("type"); t != "object" {
		return schemaFault("type", `the root must have "type": "object"`)
	}
	for _, word := range combinators {
		if root.Has(word) {
			return schemaFault(word, "the root cannot have %s; put it under a property", word)
		}
	}
	if err := w.node(root, "", false, nil); err != nil {
		return err
	}
	_, err = w.compile(false)
	return err
}

func absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

func schemaFault(path, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = path + ": " + message
	}
	return fault.ToolSchemaInvalid.Field("input_schema", "%s", message).With(fault.Extras{Path: path})
}

func below(path, step string) string { return strings.TrimPrefix(path+"."+step, ".") }

// schemaWalk visits a schema in the order in which it was written.
type schemaWalk struct {
	root   ordered.Object
	extent extent
	// targets remembers where each $ref leads.
	targets map[string]ordered.Object
	// looks counts what finding declared properties has visited, and classes the costly parts of patterns.
	looks, classes int
}

// maxLooks stops a schema in which each "required" leads through a long chain of references.
const maxLooks = 500_000

// work is about how long checking the schema took, as a number of plain subschemas.
func (w *schemaWalk) work() int {
	e := w.extent
	return e.schemas + e.schemas*(e.schemas+2*len(e.refs))/2000 + e.values/8 + e.paths/500 + w.looks/100 + 5*w.classes
}

// node checks one schema. outer holds the schemas that this one is a branch of, whose
// properties its "required" may name too.
func (w *schemaWalk) node(v any, path string, needsType bool, outer []ordered.Object) error {
	s, ok := v.(ordered.Object)
	if _, isBool := v.(bool); isBool && !needsType {
		return nil
	}
	if !ok {
		return schemaFault(path, `must be a schema object, such as {"type": "string"}`)
	}
	if needsType && !slices.ContainsFunc(typeStandIn, s.Has) {
		return schemaFault(path, `missing "type" (or one of anyOf/oneOf/allOf/enum/const/$ref)`)
	}
	within := append(slices.Clip(outer), s)
	for _, m := range s {
		if err := w.keyword(s, m, path, within); err != nil {
			return err
		}
	}
	return nil
}

func (w *schemaWalk) keyword(s ordered.Object, m ordered.Member, parent string, within []ordered.Object) error {
	path := below(parent, m.Key)
	switch m.Key {
	case "type":
		return checkType(s, m.Value, parent)
	case "required":
		if w.looks > maxLooks {
			return schemaFault(path, "finding the properties that are required takes more than the limit of %d steps; use fewer references", maxLooks)
		}
		return checkRequired(m.Value, path, w.declared(within...))
	case "$ref", "$dynamicRef", "$recursiveRef":
		if _, err := w.resolve(m.Value); err != nil {
			return schemaFault(parent, "%s %v", m.Key, err)
		}
	case "items":
		return w.node(m.Value, path, true, nil)
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems", "contains", "propertyNames":
		return w.node(m.Value, path, false, nil)
	case "not", "if", "then", "else":
		return w.node(m.Value, path, false, within)
	case "properties", "patternProperties", "$defs", "definitions":
		children, ok := m.Value.(ordered.Object)
		if !ok {
			return schemaFault(path, "must be an object")
		}
		for _, child := range children {
			if err := w.node(child.Value, below(path, child.Key), m.Key == "properties", nil); err != nil {
				return err
			}
		}
	case "anyOf", "oneOf", "allOf", "prefixItems":
		branches, _ := m.Value.([]any)
		if len(branches) == 0 {
			return schemaFault(path, "must be a list of at least one schema")
		}
		for i, branch := range branches {
			if err := w.node(branch, below(path, strconv.Itoa(i)), false, within); err != nil {
				return err
			}
		}
	}
	return nil
}

// declared returns the properties of some schemas, and of the schemas that they are composed of.
func (w *schemaWalk) declared(schemas ...ordered.Object) map[string]bool {
	names, followed := map[string]bool{}, map[string]bool{}
	for pending := slices.Clone(schemas); len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		properties := ordered.Field[ordered.Object](s, "properties")
		w.looks += 1 + len(s) + len(properties)
		for _, property := range properties {
			names[property.Key] = true
		}
		for _, word := range combinators {
			for _, part := range ordered.Field[[]any](s, word) {
				branch, _ := part.(ordered.Object)
				pending = append(pending, branch)
			}
		}
		if ref := ordered.Field[string](s, "$ref"); ref != "" && !followed[ref] {
			followed[ref] = true
			target, _ := w.resolve(ref) // A broken one is reported where it stands.
			pending = append(pending, target)
		}
	}
	return names
}

func checkType(s ordered.Object, v any, path string) error {
	types, ok := v.([]any)
	if !ok {
		types = []any{v}
	}
	for _, t := range types {
		name, _ := t.(string)
		if !slices.Contains(JSONTypes, name) {
			return schemaFault(path, "unknown type %s; use one of %s", ordered.Encode(t), strings.Join(JSONTypes, ", "))
		}
		if name == "array" && !s.Has("items") {
			return schemaFault(path, `an array needs "items"`)
		}
	}
	return nil
}

func checkRequired(v any, path string, declared map[string]bool) error {
	names, ok := v.([]any)
	if !ok {
		return schemaFault(path, `must be a list of property names, beside "properties"`)
	}
	for _, name := range names {
		if s, _ := name.(string); !declared[s] {
			return schemaFault(path, `%s is not in "properties"`, ordered.Encode(name))
		}
	}
	return nil
}

func (w *schemaWalk) resolve(ref any) (ordered.Object, error) {
	s, _ := ref.(string)
	if target, ok := w.targets[s]; ok {
		return target, nil
	}
	if s != "#" && !strings.HasPrefix(s, "#/") {
		return nil, errors.New(`must point inside the schema, as "#/$defs/name" does`)
	}
	target, isSchema := ordered.Follow(w.root, s).(ordered.Object)
	if !isSchema {
		return nil, fmt.Errorf("%q points at no schema", s)
	}
	w.targets[s] = target
	return target, nil
}
