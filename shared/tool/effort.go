package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"bancada/shared/base/ordered"
)

// maxSteps bounds the check of one value. A step is a look at a value, or a schema applied to one.
const maxSteps = 250_000

// matchesPerStep is how many pairs of a character and a pattern's instruction make one step.
const matchesPerStep = 300

var errTooManySteps = fmt.Errorf("checking the JSON against its schema takes more than the limit of %d steps", maxSteps)

// survey goes over a value before the validator does, and takes every branch that the validator might. The validator
// cannot be stopped, and a few lines of alternatives that refer to each other double its work at
// every level, so its steps are counted first.
type survey struct {
	root    *jsonschema.Schema
	pending []application
	steps   int
	// declared holds the members that some schema names, and variants those that a schema
	// names in another case.
	declared map[*ordered.Member]bool
	variants []variant
	// nulls has the schemas that apply to each member whose value is null.
	nulls map[*ordered.Member][]*jsonschema.Schema
}

type application struct {
	schema *jsonschema.Schema
	value  any
	depth  int
}

type variant struct {
	member   *ordered.Member
	property string
}

func newSurvey(root *jsonschema.Schema, v any) *survey {
	y := &survey{root: root, pending: []application{{root, v, 0}}, declared: map[*ordered.Member]bool{}, nulls: map[*ordered.Member][]*jsonschema.Schema{}}
	for ; len(y.pending) > 0 && y.steps <= maxSteps; y.pending = y.pending[1:] {
		y.visit(y.pending[0])
	}
	return y
}

// misspelt returns an error for a key that differs from a declared property only in case. The
// schema has not checked its value, and a Go or .NET endpoint would take it for that property.
func (y *survey) misspelt() error {
	for _, v := range y.variants {
		if !y.declared[v.member] {
			return fmt.Errorf("the argument %.200q must be spelled %.200q, and be given once", v.member.Key, v.property)
		}
	}
	return nil
}

// withoutNulls returns v without the members that are null although none of their schemas allows that.
func (y *survey) withoutNulls(v any) any {
	switch v := v.(type) {
	case ordered.Object:
		kept := make(ordered.Object, 0, len(v))
		for i, m := range v {
			schemas := y.nulls[&v[i]]
			if schemas == nil || slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return s.Validate(nil) == nil }) {
				kept = append(kept, ordered.Member{Key: m.Key, Value: y.withoutNulls(m.Value)})
			}
		}
		return kept
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = y.withoutNulls(item)
		}
		return items
	}
	return v
}

// apply counts a look at a value, and queues those of the keywords that hold a schema.
func (y *survey) apply(value any, depth int, keywords ...any) {
	y.steps++
	text, _ := value.(string)
	for _, keyword := range keywords {
		if s, _ := keyword.(*jsonschema.Schema); s != nil && y.steps <= maxSteps {
			y.pending = append(y.pending, application{s, value, depth})
			y.steps += 1 + len(text)/256 + depth/8 // Each error copies its value's path.
		}
	}
}

func (y *survey) visit(a application) {
	s, v := a.schema, a.value
	y.apply(v, a.depth, s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else)
	if s.DynamicRef != nil {
		y.apply(v, a.depth, s.DynamicRef.Ref)
	}
	if r, d := s.RecursiveRef, s.DynamicRef; r != nil && r != y.root && r.RecursiveAnchor || d != nil && d.Ref != y.root && d.Anchor != "" {
		y.steps += maxSteps // Where it leads is known only while validating.
	}
	for _, branch := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
		y.apply(v, a.depth, branch)
	}
	if s.Const != nil {
		y.compare(v, *s.Const)
	}
	if s.Enum != nil {
		y.compare(v, s.Enum.Values...)
	}
	switch v := v.(type) {
	case string:
		y.match(s.Pattern, v)
	case ordered.Object:
		y.object(s, v, a.depth)
	case []any:
		y.array(s, v, a.depth)
	default:
		y.steps += measure(v).digits / 32
	}
}

func (y *survey) compare(v any, with ...any) {
	if _, isText := v.(string); isText {
		y.steps += len(with) / 64
		return
	}
	// A comparison ends with the smaller value, but both may hold long numbers.
	e := measure(v)
	y.steps += e.values + len(with)*e.comparing()/2
}

func (y *survey) match(re jsonschema.Regexp, text string) {
	if p, ok := re.(*pattern); ok {
		y.steps += p.size * len(text) / matchesPerStep
	} else if re != nil { // One of a metaschema's, which are small.
		y.steps += len(text) / 16
	}
}

func (y *survey) object(s *jsonschema.Schema, v ordered.Object, depth int) {
	y.steps += (len(s.Required) + len(s.Dependencies) + len(s.DependentSchemas) + len(s.DependentRequired)) / 8
	for i := 0; i < len(v) && y.steps <= maxSteps; i++ {
		m := &v[i]
		needs, _ := s.Dependencies[m.Key].([]string)
		y.steps += (len(needs)+len(s.DependentRequired[m.Key]))/8 + len(m.Key)/256
		y.apply(v, depth, s.Dependencies[m.Key], s.DependentSchemas[m.Key])
		y.apply(m.Key, depth, s.PropertyNames)
		y.apply(m.Value, depth+1, s.Properties[m.Key], s.AdditionalProperties, s.UnevaluatedProperties)
		for re, patterned := range s.PatternProperties {
			y.match(re, m.Key)
			y.apply(m.Value, depth+1, patterned)
		}
		others, _ := s.AdditionalProperties.(*jsonschema.Schema)
		if own := cmp.Or(s.Properties[m.Key], others); own != nil && m.Value == nil {
			y.nulls[m] = append(y.nulls[m], own)
		}
		if s.Properties[m.Key] != nil {
			y.declared[m] = true
			continue
		}
		y.steps += len(s.Properties) / 64
		for property := range s.Properties {
			if strings.EqualFold(property, m.Key) {
				y.variants = append(y.variants, variant{m, property})
				break
			}
		}
	}
}

func (y *survey) array(s *jsonschema.Schema, v []any, depth int) {
	if s.UniqueItems {
		// Items are found by a hash, which arrays and objects can be made to share.
		e := measure(v)
		if y.steps += e.comparing(); e.values > len(v)+1 {
			y.steps += e.comparing() * len(v) / 16
		}
	}
	positional, _ := s.Items.([]*jsonschema.Schema)
	positional = slices.Concat(positional, s.PrefixItems)
	y.steps += len(positional) / 64
	for i, item := range v {
		if y.apply(item, depth+1, s.Items, s.Items2020, s.AdditionalItems, s.Contains, s.UnevaluatedItems); i < len(positional) {
			y.apply(item, depth+1, positional[i])
		}
	}
}
