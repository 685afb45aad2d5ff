package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Schema is a compiled input_schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	declared []string
}

// CompileSchema compiles a schema without applying [CheckSchema]'s rules. An absent one
// declares no argument. The error is fault.ToolSchemaInvalid.
func CompileSchema(raw json.RawMessage) (*Schema, error) { return compile(raw, patternOrAny) }

// patternOrAny lets every text match a pattern that RE2 lacks the syntax for, such as a
// look-ahead. Only a schema that came by [CheckListedSchema] can have one.
func patternOrAny(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	return regexp.Compile("")
}

// compile uses RE2 when patterns is nil.
func compile(raw json.RawMessage, patterns jsonschema.RegexpEngine) (*Schema, error) {
	if absent(raw) {
		raw = json.RawMessage(NoArguments)
	}
	doc, err := parseJSON(raw)
	if err == nil {
		err = checkNumbers(doc)
	}
	if err != nil {
		return nil, schemaFault("", "%v", err)
	}
	const location = "bancada:///input_schema"
	c := jsonschema.NewCompiler()
	c.UseRegexpEngine(patterns)
	c.UseLoader(jsonschema.SchemeURLLoader{}) // The default loader reads local files.
	if err := c.AddResource(location, unordered(doc)); err != nil {
		return nil, schemaFault("", "%v", err)
	}
	s := &Schema{}
	if s.compiled, err = c.Compile(location); err != nil {
		if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
			if found := mismatches(invalid.Err); len(found) > 0 {
				return nil, schemaFault(found[0].path, "%s", found[0].reason)
			}
		}
		return nil, schemaFault("", "does not compile as JSON Schema: %s", strings.ReplaceAll(err.Error(), location, ""))
	}
	root, _ := doc.(object)
	for name := range (schemaWalk{root}).declared(root, map[string]bool{}) {
		s.declared = append(s.declared, name)
	}
	slices.Sort(s.declared)
	return s, nil
}

// Arguments are a call's arguments, checked against its schema.
type Arguments struct {
	values   object
	declared []string
}

// Parse reads and checks a call's arguments. No text at all counts as {}. The error is
// written for the model, so that it can correct the call.
func (s *Schema) Parse(raw json.RawMessage) (Arguments, error) {
	if absent(bytes.TrimSpace(raw)) {
		raw = json.RawMessage("{}")
	}
	doc, err := parseJSON(raw)
	if err != nil {
		return Arguments{}, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	values, ok := doc.(object)
	if !ok {
		return Arguments{}, errors.New("the arguments must be a JSON object")
	}
	if err := checkNumbers(values); err != nil {
		return Arguments{}, err
	}
	if !affordable(s.compiled, values) {
		return Arguments{}, fmt.Errorf("checking the arguments against the tool's schema takes more than the limit of %d steps", maxSteps)
	}
	if err := s.compiled.Validate(unordered(values)); err != nil {
		const most = 8
		var reasons []string
		for _, m := range mismatches(err) {
			reasons = append(reasons, strings.TrimPrefix(m.path+": "+m.reason, ": "))
		}
		reasons = slices.Compact(reasons)
		return Arguments{}, fmt.Errorf("the arguments do not match the tool's schema: %s", strings.Join(reasons[:min(most, len(reasons))], "; "))
	}
	return Arguments{values, s.declared}, nil
}

// JSON returns the arguments as one JSON object.
func (a Arguments) JSON() json.RawMessage { return json.RawMessage(encodeJSON(a.values)) }

// Lookup returns the value that {{path}} stands for: nil, a bool, a string, a
// json.Number, a []any or a map[string]any.
func (a Arguments) Lookup(path string) (any, bool) {
	v, ok := a.lookup(path)
	return unordered(v), ok
}

// lookup prefers an argument whose own name has dots to a path into another.
func (a Arguments) lookup(path string) (any, bool) {
	if v, ok := a.values.get(path); ok {
		// Unless it is undeclared: it would then pass for a nested value that the schema constrains.
		if !strings.Contains(path, ".") || slices.Contains(a.declared, path) {
			return v, true
		}
	}
	var at any = a.values
	for step := range strings.SplitSeq(path, ".") {
		var ok bool
		if at, ok = child(at, step); !ok {
			return nil, false
		}
	}
	return at, true
}

// checkNumbers refuses 1e999999999, which the validator would expand digit by digit.
func checkNumbers(v any) error {
	const most = 400
	switch v := v.(type) {
	case json.Number:
		digits, exponent, _ := strings.Cut(strings.ToLower(string(v)), "e")
		if e, _ := strconv.Atoi(exponent); len(digits) > most || e > most || e < -most {
			return fmt.Errorf("a number has more than the limit of %d digits", most)
		}
	case object:
		for _, m := range v {
			if err := checkNumbers(m.value); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range v {
			if err := checkNumbers(item); err != nil {
				return err
			}
		}
	}
	return nil
}

type mismatch struct{ path, reason string }

// mismatches returns the innermost causes of a validation error, in a stable order.
func mismatches(err error) []mismatch {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []mismatch{{reason: err.Error()}}
	}
	if len(invalid.Causes) == 0 {
		reason := invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		return []mismatch{{strings.Join(invalid.InstanceLocation, "."), reason}}
	}
	var all []mismatch
	for _, cause := range invalid.Causes {
		all = append(all, mismatches(cause)...)
	}
	slices.SortStableFunc(all, func(a, b mismatch) int { return strings.Compare(a.path, b.path) })
	return all
}
