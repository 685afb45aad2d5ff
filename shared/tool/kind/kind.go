// Package kind is the one table of the kinds of tool. Each kind has one file, which holds its
// config, its rules, its form in the console, and how it is mounted and called. The API, the
// OpenAPI document, the manifest, mounting and dispatch all read the table, and name no kind.
//
// Functions that only store tools link this package too, so a kind reaches heavy clients, such
// as the SQL drivers, through [Clients]. Read [Kind], then search.go for a whole example.
package kind

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/base/shape"
	"bancada/shared/platform/egress"
	"bancada/shared/tool"
)

// table is the whole list, in the order in which the console offers it. Names are public, and
// are stored with tools and runs, so renaming one is a migration.
var table = []Kind{
	restKind,
	databaseKind,
	mcpKind,
	searchKind,
	actionKind,
	firstMessageKind,
	clarificationKind,
	transferCallKind,
	transferToAgentKind,
	scheduleEventKind,
	httpKind,
	builtinKind,
}

// Kind is one row of the table. As JSON it is what the console builds its forms from.
type Kind struct {
	Name      Name    `json:"type"`
	Label     string  `json:"label"`
	About     string  `json:"about"`
	Automatic bool    `json:"automatic" doc:"Every agent is born with one. It reaches nothing outside, and cannot be tested."`
	Lists     bool    `json:"lists_tools" doc:"It is a server, and mounts the tools that the server lists."`
	Form      []Field `json:"form,omitempty" doc:"The fields of its config."`

	// config returns an empty config. It is nil for a kind that cannot be an agent's own tool.
	config func() Config
	// callable returns an empty mounted config. It is nil for a kind that mounts as another kind, or as no tool.
	callable func() Callable
	// born returns the config with which an automatic tool starts, and whether it starts active.
	born func(language string) (Config, bool)
}

// Name is a kind's name, which the API calls a tool's type.
type Name string

// Schema lists the types for requests and for the OpenAPI document.
func (Name) Schema(huma.Registry) *huma.Schema {
	s := &huma.Schema{Type: huma.TypeString}
	for _, name := range Names(func(Kind) bool { return true }) {
		s.Enum = append(s.Enum, name)
	}
	s.PrecomputeMessages()
	return s
}

// All returns the kinds that an agent's own tool can have.
func All() []Kind {
	return slices.DeleteFunc(slices.Clone(table), func(k Kind) bool { return k.config == nil })
}

// Names returns the names of those among [All] that match, sorted.
func Names(match func(Kind) bool) (names []string) {
	for _, k := range All() {
		if match(k) {
			names = append(names, string(k.Name))
		}
	}
	slices.Sort(names)
	return names
}

// Of returns the kind with this name, or the zero Kind.
func Of(name Name) Kind {
	if i := slices.IndexFunc(table, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return table[i]
	}
	return Kind{}
}

// Born returns the config with which a new agent gets this automatic tool, and whether it is active.
func (k Kind) Born(language string) (config json.RawMessage, active bool) {
	c, active := k.born(language)
	if c != nil {
		config = ordered.Encode(c)
	}
	return config, active
}

// Parse reads and checks a config that a caller wrote. Its error is a fault that names the field.
func Parse(name Name, raw json.RawMessage, guard *egress.Guard) (Config, error) {
	k := Of(name)
	if k.config == nil {
		return nil, fault.ValidationFailed.Field("type", "%.40q is not a type of tool", name)
	}
	switch raw = bytes.TrimSpace(raw); {
	case len(raw) == 0 || raw[0] == '[' && string(bytes.TrimSpace(raw[1:])) == "]": // PHP writes an empty object so.
		raw = nil
	case raw[0] != '{':
		return nil, fault.ValidationFailed.Field("config", "expected an object")
	}
	c := k.config()
	err := shape.Into(c, raw, nil)
	if err == nil {
		err = c.check(guard)
	}
	return c, renamed(err, "", "config.")
}

// Decode reads a config that [Parse] has passed. With no text, it returns the empty config.
func (k Kind) Decode(raw json.RawMessage) Config {
	if k.config == nil {
		return &defaults{} // A later release stored it.
	}
	c := k.config()
	_ = json.Unmarshal(raw, c) // It was encoded from this very type.
	return c
}

// Open reads the config of a mounted tool.
func Open(t tool.Tool) (Callable, error) {
	k := Of(Name(t.Kind))
	if k.callable == nil {
		return nil, fmt.Errorf("tool %q is of the unknown kind %q", t.Name, t.Kind)
	}
	c := k.callable()
	if len(t.Config) > 0 {
		if err := json.Unmarshal(t.Config, c); err != nil {
			return nil, fmt.Errorf("decode the config of tool %q: %w", t.Name, err)
		}
	}
	return c, nil
}

// renamed moves a fault from a field that starts with from to one that starts with to.
func renamed(err error, from, to string) error {
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Param != "" && strings.HasPrefix(e.Param, from) {
		e.Param, e.Message = to+strings.TrimPrefix(e.Param, from), to+strings.TrimPrefix(e.Message, from)
	}
	return err
}
