package kind

import (
	"encoding/json"
	"strings"

	"bancada/shared/base/ordered"
	"bancada/shared/tool"
)

// node is as much of JSON Schema as the kinds' own schemas need.
type node struct {
	Type        any              `json:"type"` // A name, or a list of them.
	Items       *node            `json:"items,omitempty"`
	Description string           `json:"description,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Properties  map[string]*node `json:"properties,omitzero"`
	Required    []string         `json:"required,omitempty"`
}

func newObject() *node { return &node{Type: "object", Properties: map[string]*node{}} }

// placeholderSchema makes each placeholder a required string. In {{a.b}}, a is an object.
// Those that takesList names may also be lists; it may be nil.
func placeholderSchema(paths []string, takesList func(path string) bool) json.RawMessage {
	root, nodes := newObject(), 0
	for _, path := range paths {
		n := root
		for name := range strings.SplitSeq(path, ".") {
			if n.Type != "object" {
				*n = *newObject()
			}
			if n.Properties[name] == nil {
				if nodes++; nodes > tool.MaxSchemaBytes/len(`{"type":"string"}`) {
					return ordered.Encode(root) // It is too large already, and CheckSchema will say so.
				}
				n.Properties[name], n.Required = &node{Type: "string"}, append(n.Required, name)
			}
			n = n.Properties[name]
		}
		if n.Type == "string" && takesList != nil && takesList(path) {
			n.Type, n.Items = []string{"array", "string"}, &node{Type: []string{"string", "number"}}
		}
	}
	return ordered.Encode(root)
}
