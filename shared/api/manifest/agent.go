package manifest

import (
	"cmp"
	"encoding/json"
	"slices"

	"bancada/shared/agent"
	"bancada/shared/agent/suite"
	"bancada/shared/base/distinct"
	"bancada/shared/base/fault"
	"bancada/shared/base/shape"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/tool"
	"bancada/shared/tool/agenttool"
	"bancada/shared/tool/kind"
)

// Agent is an agent, with its published configuration.
type Agent struct {
	Stored
	agent.Profile
	// These two hide the profile's, which hold ids.
	KnowledgeAccess Knowledge `json:"knowledge_access,omitzero" required:"false"`
	Handoff         Handoff   `json:"handoff_config,omitzero" required:"false"`

	Tenant        *string             `json:"tenant_external_id,omitempty"`
	Configuration agent.Configuration `json:"configuration"`
	Skills        []string            `json:"skills,omitempty" doc:"The names of the plugged skills."`
	OwnTools      []OwnTool           `json:"own_tools,omitempty"`
	WithoutTools  []string            `json:"without_tools,omitempty" doc:"The automatic tools that the agent does not have."`
	Tests         []Test              `json:"tests,omitempty" doc:"Those that were made from runs are left out."`
	HasDraft      bool                `json:"unsaved_changes,omitempty" doc:"Only with ids=true."`
}

// Knowledge is an agent's knowledge access, by name.
type Knowledge struct {
	Mode      retrieval.Mode `json:"access_mode,omitempty" enum:"inclusive,exclusive"`
	Folders   []string       `json:"folders,omitempty"`
	Tags      []string       `json:"tags,omitempty"`
	Documents []string       `json:"documents,omitempty" doc:"Titles."`
}

// Handoff says to whom an agent may pass a conversation.
type Handoff struct {
	Enabled            bool     `json:"enabled,omitempty"`
	Agents             []string `json:"agents,omitempty" doc:"External ids, or else names."`
	ReturnAfterMinutes int      `json:"return_after_minutes,omitempty" minimum:"0" maximum:"43200"`
}

// Automatic holds the names of the tools that every agent is born with.
var Automatic = kind.Names(func(k kind.Kind) bool { return k.Automatic })

// Ref is how other agents name this one.
func (a Agent) Ref() string { return cmp.Or(a.ExternalID, a.Name) }

// Normal returns the agent with every list whose order means nothing sorted.
func (a Agent) Normal() Agent {
	k := &a.KnowledgeAccess
	k.Mode = unless(k.Mode, retrieval.Inclusive)
	for _, names := range []*[]string{&a.Skills, &a.WithoutTools, &a.Handoff.Agents, &k.Folders, &k.Tags, &k.Documents} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	a.Tools = distinct.Of(a.Tools)
	a.OwnTools = slices.SortedStableFunc(slices.Values(a.OwnTools), func(x, y OwnTool) int { return cmp.Compare(x.Name, y.Name) })
	a.Tests = slices.SortedStableFunc(slices.Values(a.Tests), func(x, y Test) int { return cmp.Compare(x.Name, y.Name) })
	return a
}

// Test is one of an agent's tests.
type Test struct {
	Stored
	suite.Test
}

// Normal returns the test without the tenant that it has from its agent.
func (t Test) Normal(a Agent) Test {
	if Tenant(t.Tenant) == Tenant(a.Tenant) {
		t.Tenant = nil
	}
	return t
}

// OwnTool is one of an agent's own tools. In place of a credential it has "${env:NAME}".
type OwnTool struct {
	Stored
	agenttool.Definition
}

// Normal returns the tool without the defaults that it can leave out.
func (t OwnTool) Normal() OwnTool {
	plain := agenttool.Stored{Definition: t.Definition, ConfigType: t.Type}
	plain.Idempotent = nil
	t.Idempotent = nilIf(t.Idempotent, plain.Repeatable())
	t.ApprovalTimeoutMS = unless(t.ApprovalTimeoutMS, tool.DefaultApprovalTimeoutMS)
	t.MaxResponseChars = unless(t.MaxResponseChars, tool.DefaultMaxResponseChars)
	if string(t.Config) == "{}" {
		t.Config = nil
	}
	return t
}

// Credential returns the name and the text of the config's credential, if it has one.
func (t OwnTool) Credential() (field, text string) {
	var config map[string]json.RawMessage
	_ = json.Unmarshal(t.Config, &config) // What is not an object has no credential.
	for _, k := range kind.All() {
		if field := k.Decode(nil).Credential().Field; field != "" && json.Unmarshal(config[field], &text) == nil && text != "" {
			return field, text
		}
	}
	return "", ""
}

// WithCredential returns the tool with other text in its credential, if it has one.
func (t OwnTool) WithCredential(text string) OwnTool {
	var config map[string]json.RawMessage
	if field, _ := t.Credential(); field != "" && json.Unmarshal(t.Config, &config) == nil {
		// Neither can fail: one is a string, and the other was just decoded.
		config[field], _ = shape.Marshal(text)
		t.Config, _ = shape.Marshal(config)
	}
	return t
}

// Ambiguities warns of the agents that apply could not tell apart.
func (m *Manifest) Ambiguities() []fault.Warning {
	var warnings []fault.Warning
	seen := map[[2]string]int{}
	for _, a := range m.Agents {
		if key := [2]string{Tenant(a.Tenant), a.Name}; a.ExternalID == "" {
			if seen[key]++; seen[key] == 2 {
				warnings = append(warnings, fault.Warn("AGENT_AMBIGUOUS", "several agents are named %q; apply refuses them until each has an external_id", a.Name))
			}
		}
	}
	return warnings
}
