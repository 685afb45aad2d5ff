package kind

import (
	"net/url"
	"regexp"

	"golang.org/x/net/http/httpguts"

	"bancada/shared/base/fault"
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
