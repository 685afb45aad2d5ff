// Package apply makes an account match a manifest, through the public API. [Read] checks
// the file, [File.Plan] compares it with the account, and [Plan.Run] makes the changes.
// Nothing is written until the first two have found no fault.
package apply

import (
	"cmp"
	"errors"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"bancada/shared/agent"
	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/base/yamljson"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/tenant"
	"bancada/shared/tool"
	"bancada/shared/tool/agenttool"
	"bancada/shared/tool/selection"
)

// File is a manifest that has been read and checked.
type File struct {
	name         string
	root         *yaml.Node
	agents       []agentEntry
	tools        []entry[manifest.Tool]
	skills       []entry[manifest.Skill]
	integrations []integrationEntry
	channels     []entry[manifest.Channel]
	// reader checks the tools of OpenAPI files, which depend on the account's secrets.
	reader   reader
	tenants  []entry[manifest.TenantEntry]
	defaults *entry[tenant.Defaults]
	// accountWide says that the manifest leaves tenants out.
	accountWide bool
}

type entry[T any] struct {
	place
	want T
}

type agentEntry struct {
	entry[manifest.Agent]
	tools []entry[manifest.OwnTool]
	tests []entry[manifest.Test]
}

type integrationEntry struct {
	entry[manifest.Integration]
	tools       []entry[manifest.Tool]
	connections []entry[manifest.Connection]
	form        integrationForm
	document    []byte
}

var sections = []string{"agents", "tools", "skills", "integrations", "channels", "tenants", "tenant_defaults", "account_wide_only"}

// Read parses a manifest, and applies every rule that needs no account. Its error is a [*Problems].
func Read(name string, data []byte, getenv func(string) string) (*File, error) {
	r := reader{
		Problems: Problems{File: name}, seen: map[[2]string]int{}, getenv: getenv,
		// Which addresses are allowed is the deployment's to say. This guard never dials.
		guard: egress.New([]netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}),
	}
	root, err := yamljson.Parse(data)
	if syntax, ok := errors.AsType[*yamljson.Error](err); ok {
		r.List = append(r.List, Problem{syntax.Line, syntax.Message})
	} else if err != nil {
		r.List = append(r.List, Problem{Message: err.Error()})
	} else {
		r.checkSections(root)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	f, top := &File{name: name, root: root}, place{kind: "manifest", node: root}
	f.tools = r.tools(top, manifest.Integration{})
	for _, e := range decodeList[manifest.Skill](&r, top, "skills", "skill") {
		e.want.Name = strings.TrimSpace(e.want.Name)
		r.check(e.place, e.want.Check(), r.once(e.place, "name", e.want.Name))
		f.skills = append(f.skills, e)
	}
	for _, e := range decodeList[integrationForm](&r, top, "integrations", "integration", "tools", "connections") {
		f.integrations = append(f.integrations, r.integration(e))
	}
	for _, e := range decodeList[agentForm](&r, top, "agents", "agent", "own_tools", "tests") {
		f.agents = append(f.agents, r.agent(e))
	}
	f.channels = r.channels(top)
	r.tenants(f, top)
	f.reader = r
	return f, r.err()
}

type reader struct {
	Problems
	guard  *egress.Guard
	getenv func(string) string
	// seen holds the line of each name that must be unique.
	seen map[[2]string]int
}

func (r *reader) checkSections(root *yaml.Node) {
	if root.Kind != yaml.MappingNode || len(root.Content) == 0 {
		r.List = append(r.List, Problem{root.Line, "a manifest has at least one of agents, tools, skills, integrations, channels and tenants"})
	}
	for key, value := range yamljson.Entries(root) {
		switch {
		case key.Value == "has_more" && value.Value == "true":
			r.List = append(r.List, Problem{key.Line, `this is only one page of an export; "bancada export" writes them all`})
		case slices.Contains(sections, key.Value), strings.HasPrefix(key.Value, "x-"):
		case key.Value == "has_more", key.Value == "next_cursor", key.Value == "warnings": // A saved reply of GET /v1/export.
		default:
			r.List = append(r.List, Problem{key.Line, key.Value + ": a manifest has only agents, tools, skills, integrations, channels, tenants and tenant_defaults"})
		}
	}
}

// decodeList reads the entries of a list, less the nested lists that the caller reads itself.
func decodeList[T any](r *reader, parent place, field, kind string, nested ...string) []entry[T] {
	list := yamljson.Child(parent.node, field)
	if yamljson.IsNull(list) {
		return nil
	}
	if list.Kind != yaml.SequenceNode {
		r.addf(parent, field, `must be a list, with a "-" before each %s`, kind)
		return nil
	}
	var entries []entry[T]
	for _, node := range list.Content {
		at := place{kind: kind, node: node}
		for _, key := range []string{"tenant_external_id", "name"} {
			if name := yamljson.Child(node, key); name != nil {
				at.name = name.Value
			}
		}
		if node.Kind != yaml.MappingNode {
			r.add(at, errors.New("must be a mapping of fields, such as name"))
			continue
		}
		own := *node
		yamljson.Remove(&own, nested...)
		want, err := shape.Decode[T](yamljson.JSON(&own))
		if err == nil && yamljson.Child(node, "id") != nil {
			err = fault.ValidationFailed.Field("id", "a manifest holds no id; things are matched by name")
		}
		if tenant := yamljson.Child(node, "tenant_external_id"); err == nil && !yamljson.IsNull(tenant) {
			_, err = scope.ParseTenant(&tenant.Value)
		}
		if err != nil {
			r.add(at, err)
			continue
		}
		entries = append(entries, entry[T]{at, want})
	}
	return entries
}

// check reports the first of the errors.
func (r *reader) check(at place, errs ...error) {
	if err := cmp.Or(errs...); err != nil {
		r.add(at, err)
	}
}

func (r *reader) once(at place, field string, key ...string) error {
	id := [2]string{at.kind + " " + field, scope.Join(key...)}
	if line, taken := r.seen[id]; taken {
		return fault.ValidationFailed.Field(field, "the %s on line %d has the same one", at.kind, line)
	}
	r.seen[id] = at.node.Line
	return nil
}

var absolute = regexp.MustCompile(`^\w+://`)

// anyHold stands for the longest time-out, which is the deployment's to say.
const anyHold = time.Duration(math.MaxInt64)

// tools reads the tools of an integration, or with the zero one, the account's own.
func (r *reader) tools(parent place, of manifest.Integration) []entry[manifest.Tool] {
	entries := decodeList[manifest.Tool](r, parent, "tools", "tool")
	for i, e := range entries {
		entries[i] = r.tool(e, of)
	}
	return entries
}

func (r *reader) tool(e entry[manifest.Tool], of manifest.Integration) entry[manifest.Tool] {
	e.want = e.want.Normal()
	t := e.want
	if !absolute.MatchString(t.URL) && (of.BaseURL != "" || of.PerTenant) {
		t.URL = "https://base.example/" + t.URL // Any will do: the real one has its own line for its own faults.
	}
	r.check(e.place, tool.CheckName(t.Name), r.once(e.place, "name", t.Name), t.Check(r.guard), tool.CheckSchema(t.InputSchema),
		tool.CheckTimeout(t.Timeout(), t.Callback, anyHold), selection.Check(t.ResponseSelect))
	if of.Name != "" {
		if t.TenantExternalID != nil && *t.TenantExternalID != manifest.Tenant(of.TenantExternalID) {
			r.addf(e.place, "tenant_external_id", "a tool has the tenant of its integration")
		}
		e.want.TenantExternalID = nil
	}
	return e
}

func (r *reader) integration(e entry[integrationForm]) integrationEntry {
	out := integrationEntry{
		entry: entry[manifest.Integration]{e.place, e.want.Integration}, form: e.want, document: r.document(e),
		tools: r.tools(e.place, e.want.Integration), connections: decodeList[manifest.Connection](r, e.place, "connections", "connection"),
	}
	r.check(e.place, r.once(e.place, "name", e.want.Project, e.want.Name), r.endpoint(&out.want.Endpoint))
	for i, c := range out.connections {
		r.check(c.place, r.once(c.place, "tenant_external_id", e.want.Project, e.want.Name, c.want.Tenant), r.endpoint(&out.connections[i].want.Endpoint))
	}
	if len(out.connections) > 0 && !e.want.PerTenant {
		r.addf(e.place, "connections", `need "per_tenant: true"`)
	}
	return out
}

func (r *reader) endpoint(e *tool.Endpoint) error {
	if err := manifest.Expand("base_url", &e.BaseURL, r.getenv); err != nil {
		return err
	}
	return e.Check(r.guard)
}

// agentForm is an agent with the fields that the API also takes at the top.
type agentForm struct {
	manifest.Agent
	Model           string   `json:"model,omitempty"`
	DefaultModel    string   `json:"default_model,omitempty"`
	ReasoningEffort string   `json:"reasoning_effort,omitempty"`
	FallbackModels  []string `json:"fallback_models,omitempty"`
}

func lift[T string | []string](field string, top T, into *T) error {
	if len(top) > 0 && len(*into) > 0 {
		return fault.ValidationFailed.Field(field, "is given twice")
	}
	if len(top) > 0 {
		*into = top
	}
	return nil
}

func (r *reader) agent(e entry[agentForm]) agentEntry {
	form, a := e.want, e.want.Normal()
	c := &a.Configuration
	r.check(e.place, lift("model", form.Model, &c.Model), lift("default_model", form.DefaultModel, &c.Model),
		lift("reasoning_effort", form.ReasoningEffort, &c.ReasoningEffort), lift("fallback_models", form.FallbackModels, &c.FallbackModels),
		manifest.Expand("webhook_url", &a.WebhookURL, r.getenv), a.Check(), agent.CheckWebhook(r.guard, a.WebhookURL),
		agent.CheckResponseSchema(tool.CheckSchema, c.ResponseSchema))
	switch {
	case c.Model == "":
		r.addf(e.place, "configuration.model", "is required")
	case a.Status == "archived":
		r.addf(e.place, "status", "to archive an agent, remove it from the manifest and apply with --prune")
	case a.ExternalID != "":
		r.check(e.place, r.once(e.place, "external_id", a.ExternalID))
	case r.once(e.place, "name", manifest.Tenant(a.Tenant), a.Name) != nil:
		r.addf(e.place, "name", "is ambiguous: an earlier agent has the same name and tenant; give each an external_id")
	}
	out := agentEntry{entry[manifest.Agent]{e.place, a}, decodeList[manifest.OwnTool](r, e.place, "own_tools", "own tool"), r.tests(e.place, a)}
	for i := range out.tools {
		r.ownTool(&out.tools[i])
	}
	for _, name := range a.WithoutTools {
		if !slices.Contains(manifest.Automatic, name) {
			r.addf(e.place, "without_tools", "%q is not one of %s", name, strings.Join(manifest.Automatic, ", "))
		} else if slices.ContainsFunc(out.tools, func(t entry[manifest.OwnTool]) bool { return t.want.Name == name }) {
			r.addf(e.place, "without_tools", "%q is in own_tools too", name)
		}
	}
	return out
}

var variable = regexp.MustCompile(`^\$\{env:([A-Za-z_]\w*)\}$`)

func (r *reader) ownTool(e *entry[manifest.OwnTool]) {
	if field, text := e.want.Credential(); field != "" && !variable.MatchString(text) {
		r.addf(e.place, "config."+field, "a manifest holds no secret value; write ${env:NAME}, and set that variable when you apply")
		return
	}
	var unset error
	e.want.EditWebhookURL(func(address *string) { unset = manifest.Expand("config.webhook_url", address, r.getenv) })
	config, err := agenttool.CheckConfig(e.want.Type, e.want.Config, r.guard)
	if r.check(e.place, unset, err, e.want.Check(anyHold)); err == nil {
		e.want.Config = config
		e.want = e.want.Normal()
	}
}
