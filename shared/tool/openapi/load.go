package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"bancada/shared/base/ordered"
	"bancada/shared/base/yamljson"
)

// unresolvedKey stands in for a $ref that leads nowhere, so that it costs only the
// operations that use it, and the library never sees a reference that it could fetch.
const unresolvedKey = "x-bancada-unresolved"

func unresolved(extensions map[string]any) error {
	switch ref, found := extensions[unresolvedKey].(string); {
	case !found:
		return nil
	case strings.HasPrefix(ref, "#"):
		return fmt.Errorf("$ref %q names nothing in the document", ref)
	default:
		return fmt.Errorf("$ref %q is outside the document and is never fetched; bundle the document into one file", ref)
	}
}

// load reads a document of any supported version as OpenAPI 3.
func load(data []byte) (doc *openapi3.T, err error) {
	root, err := yamljson.Parse(data)
	if err != nil {
		return nil, err
	}
	version := yamljson.Child(root, "openapi")
	if version == nil {
		version = yamljson.Child(root, "swagger")
	}
	if version == nil {
		return nil, errors.New(`this is not an OpenAPI document: it has no "openapi" or "swagger" field`)
	}
	swagger := version.Value == "2" || version.Value == "2.0"
	if v := version.Value + "."; !swagger && !strings.HasPrefix(v, "3.0.") && !strings.HasPrefix(v, "3.1.") {
		return nil, yamljson.At(version, "version %q is not supported; 2.0, 3.0 and 3.1 are", version.Value)
	}
	version.Tag = "!!str"
	// A fault in what no tool needs must not stop the import.
	yamljson.Remove(root, "info", "tags", "externalDocs", "webhooks")
	dropOldDrafts(root, false)
	(&mender{root: root, swagger: swagger, index: map[*yaml.Node]map[string]*yaml.Node{}}).mend(root)

	defer func() {
		if r := recover(); r != nil { // The library trusts its input more than we can.
			doc, err = nil, fmt.Errorf("the document is malformed: %v", r)
		}
		// The library reports two attempts at reading, and the second says where.
		if _, where, ok := strings.Cut(fmt.Sprint(err), "construct errors:"); ok {
			err = fmt.Errorf("a value has the wrong type:%s", where)
		}
	}()
	if !swagger {
		return openapi3.NewLoader().LoadFromData(yamljson.JSON(root))
	}
	var old openapi2.T
	if err := openapi2.UnmarshalFromData(yamljson.JSON(root), &old); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&old)
}

// dropOldDrafts removes two forms of older JSON Schema, for which the library would refuse the whole
// document: "items" as a list, and "required" as a flag on a property. named says that n's keys are names, not keywords.
func dropOldDrafts(n *yaml.Node, named bool) {
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			dropOldDrafts(item, false)
		}
		return
	}
	if required := yamljson.Child(n, "required"); !named && required != nil && required.Kind == yaml.ScalarNode &&
		yamljson.Child(n, "type") != nil && yamljson.Child(n, "in") == nil {
		yamljson.Remove(n, "required")
	}
	for key, value := range yamljson.Entries(n) {
		switch {
		case named:
			dropOldDrafts(value, false)
		case key.Value == "items" && value.Kind == yaml.SequenceNode:
			*value = yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: value.Line}
		case !slices.Contains([]string{"example", "examples", "default", "enum", "const"}, key.Value):
			dropOldDrafts(value, slices.Contains([]string{"properties", "definitions", "schemas", "$defs", "responses"}, key.Value))
		}
	}
}

// formatKey carries Swagger's collectionFormat, which the library's conversion loses
// for form fields, for tsv, and where it is left to its default.
const formatKey = "x-bancada-collection-format"

// mender prepares the tree for the library.
type mender struct {
	root    *yaml.Node
	swagger bool
	// index spares each $ref a search through thousands of schemas.
	index map[*yaml.Node]map[string]*yaml.Node
}

func (m *mender) mend(n *yaml.Node) {
	if ref := yamljson.Child(n, "$ref"); ref != nil && ref.Kind == yaml.ScalarNode && !m.resolves(ref.Value) {
		n.Content = []*yaml.Node{yamljson.String(unresolvedKey), yamljson.String(ref.Value)}
		return
	}
	if t := yamljson.Child(n, "type"); m.swagger && t != nil && t.Value == "array" && yamljson.Child(n, "in") != nil {
		format := yamljson.String("csv")
		if given := yamljson.Child(n, "collectionFormat"); given != nil {
			format = given
		}
		n.Content = append(n.Content, yamljson.String(formatKey), format)
	}
	// Only a mapping's names are used, and the library would follow its targets.
	for _, target := range yamljson.Entries(yamljson.Child(yamljson.Child(n, "discriminator"), "mapping")) {
		target.Value = "unused"
	}
	for key, value := range yamljson.Entries(n) {
		if key.Value == "enum" || key.Value == "const" || key.Value == "default" {
			markLongIntegers(append([]*yaml.Node{value}, value.Content...))
		}
	}
	for _, child := range n.Content {
		m.mend(child)
	}
}

// longInteger marks digits that pass through the library as text, since it would round them.
const longInteger = "x-bancada-integer "

var longDigits = regexp.MustCompile(`^-?[1-9]\d{15,}$`)

func markLongIntegers(values []*yaml.Node) {
	for _, v := range values {
		if v.Tag != "!!str" && longDigits.MatchString(v.Value) {
			v.Tag, v.Value = "!!str", longInteger+v.Value
		}
	}
}

// exact returns a value of the document with all its digits.
func exact(v any) any {
	text, _ := v.(string)
	if digits, ok := strings.CutPrefix(text, longInteger); ok {
		return json.Number(digits)
	}
	return v
}

func (m *mender) resolves(ref string) bool {
	pointer, err := url.PathUnescape(ref)
	if err != nil || !strings.HasPrefix(pointer, "#/") {
		return false
	}
	n := m.root
	for part := range strings.SplitSeq(pointer[2:], "/") {
		if n = m.child(n, ordered.UnescapeStep(part)); n == nil {
			return false
		}
	}
	return true
}

func (m *mender) child(n *yaml.Node, key string) *yaml.Node {
	if n.Kind != yaml.MappingNode {
		return yamljson.Child(n, key)
	}
	if m.index[n] == nil {
		m.index[n] = map[string]*yaml.Node{}
		for k, v := range yamljson.Entries(n) {
			m.index[n][k.Value] = v
		}
	}
	return m.index[n][key]
}
