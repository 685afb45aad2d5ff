package kind

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/platform/config"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
)

// Config is a pointer to one kind's config, as callers write it. Its struct tags are its first
// rules. A kind embeds defaults, and writes only the methods in which it differs.
type Config interface {
	// check applies the rules that tags cannot state. Its faults name fields of the config.
	check(*egress.Guard) error
	// Credential returns the field that is kept in the vault, or the zero value if there is none.
	Credential() Credential
	// Repeatable is the default of the tool's "idempotent".
	Repeatable() bool
	// Warnings returns what is legal but probably wrong.
	Warnings(Own) []fault.Warning
	// Mount returns what the tool adds to a run. Its name and settings are filled in afterwards.
	Mount(Own) Offer
}

type defaults struct{}

func (defaults) check(*egress.Guard) error    { return nil }
func (defaults) Credential() Credential       { return Credential{} }
func (defaults) Repeatable() bool             { return false }
func (defaults) Warnings(Own) []fault.Warning { return nil }
func (defaults) Mount(Own) Offer              { return Offer{} }

// Credential is the field of a config that holds a secret. A stored config has it empty.
type Credential struct {
	Field string
	Value *string
	// Destination says where the secret goes. A stored one is never sent to a new destination.
	Destination string
}

// Own is what a kind knows of an agent's own tool, besides its config.
type Own struct {
	Description string
	Active      bool
	Tenant      scope.TenantID
	Credential  vault.Ref
	// Revision changes with every write to the tool.
	Revision string
	// Handoff says that the agent may pass a conversation to a person, and Targets to which agents.
	Handoff bool
	Targets []Target
	// Search is the operator's settings. Only Warnings gets it.
	Search config.Search
}

// Offer is what one of an agent's own tools adds to a run. Any part may be empty.
type Offer struct {
	// Tool has no Kind if there is none.
	Tool                       tool.Tool
	Instructions, FirstMessage string
}

// Field is one control of a kind's form.
type Field struct {
	Name        string     `json:"name" doc:"The field of the config."`
	Label       string     `json:"label"`
	Control     string     `json:"control" enum:"text,password,number,area,json,schema,headers,select,toggle"`
	Required    bool       `json:"required,omitempty"`
	Mono        bool       `json:"mono,omitempty" doc:"It holds code or an address, not prose."`
	Rows        int        `json:"rows,omitempty"`
	Hint        string     `json:"hint,omitempty"`
	Placeholder string     `json:"placeholder,omitempty"`
	Choices     []Choice   `json:"choices,omitempty" doc:"For a select. The first is the default."`
	Beside      bool       `json:"beside,omitempty" doc:"It shares a row with the field before it."`
	When        *Condition `json:"when,omitempty"`
}

// Choice is one value of a select.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Condition shows a field only while another field has one of some values.
type Condition struct {
	Field string   `json:"field"`
	In    []string `json:"in" nullable:"false"`
}

const vaultedHint = "It goes to the vault. Leave the dots to keep it."

var schemaField = Field{Name: "input_schema", Label: "Arguments schema", Control: "schema", Hint: "Without one, each {{placeholder}} is a required string."}

func choices(values ...string) (all []Choice) {
	for _, v := range values {
		all = append(all, Choice{v, v})
	}
	return all
}

var originPart = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// origin parses only the start of an address, since the rest may be a template.
func origin(address string) string {
	u, err := url.Parse(originPart.FindString(address))
	if err != nil {
		return address
	}
	return egress.Origin(u)
}

func checkToken(field, value string) error {
	if !httpguts.ValidHeaderFieldValue(value) {
		return fault.ValidationFailed.Field(field, "must not hold a line break or another control character")
	}
	return nil
}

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
