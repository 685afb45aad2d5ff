package accounts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"bancada/shared/agent"
	"bancada/shared/agent/suite"
	"bancada/shared/api/manifest"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/document"
	"bancada/shared/platform/resource"
	"bancada/shared/tool"
	"bancada/shared/tool/agenttool"
	"bancada/shared/wiring/withtools"
)

// agentBatch is how many agents share their round trips.
const agentBatch = 32

func (x *exporter) agents(ctx context.Context, after string, emit func(string, part) bool) error {
	var batch []resource.Row[agent.Agent]
	flush := func() (more bool, err error) {
		parts, err := x.showAgents(ctx, batch)
		for i := 0; err == nil && i < len(parts); i++ {
			if !emit(batch[i].Position, parts[i]) {
				return false, nil
			}
		}
		batch = nil
		return err == nil, err
	}
	for row, err := range x.parts.Agents().Source(ctx, x.scope, scope.AccountWide, resource.Listing[agent.Definition]{})(after, resource.Long.Max) {
		if err != nil {
			return err
		}
		if row.Value.Value.Status != agent.Archived || x.ids {
			batch = append(batch, row)
		}
		if len(batch) == agentBatch {
			if more, err := flush(); !more {
				return err
			}
		}
	}
	_, err := flush()
	return err
}

func (x *exporter) showAgents(ctx context.Context, batch []resource.Row[agent.Agent]) ([]part, error) {
	var (
		group errgroup.Group
		known names
		own   = make([][]agenttool.Stored, len(batch))
		tests = make([][]suite.Entry, len(batch))
		named = make([][]string, len(batch))
		tools = withtools.AgentTools(x.parts)
	)
	for i, row := range batch {
		group.Go(func() (err error) {
			named[i], err = x.sharedTools(ctx, row.Value.Value.Tools)
			return err
		})
		group.Go(func() (err error) {
			own[i], err = tools.All(ctx, x.scope, agenttool.Owner{Tenant: row.Value.Tenant, AgentID: row.Value.ID})
			return err
		})
		group.Go(func() (err error) {
			tests[i], err = suite.NewStore(x.parts.Store).Of(ctx, x.scope, row.Value)
			return err
		})
	}
	group.Go(func() (err error) {
		known, err = x.readNames(ctx, batch)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	parts := make([]part, len(batch))
	for i, row := range batch {
		e, d := row.Value, row.Value.Value
		k := d.KnowledgeAccess
		d.Tools = named[i]
		a := manifest.Agent{
			Stored: x.stored(e.ID), Profile: d.Profile, Tenant: e.Tenant.Ptr(), Configuration: d.Configuration,
			KnowledgeAccess: manifest.Knowledge{Mode: k.Mode, Folders: known.of(k.FolderIDs), Tags: known.of(k.TagIDs), Documents: known.of(k.DocumentIDs)},
			Handoff:         manifest.Handoff{Enabled: d.Handoff.Enabled, Agents: known.of(d.Handoff.AgentIDs), ReturnAfterMinutes: d.Handoff.ReturnAfterMinutes},
			Skills:          known.of(d.SkillIDs),
			HasDraft:        x.ids && d.Draft != nil,
		}
		if d.Draft != nil {
			parts[i].warnings = append(parts[i].warnings, fault.Warn("DRAFT_LEFT_OUT", "the agent %q has a draft; only its published configuration is exported", d.Name))
		}
		parts[i].warnings = append(parts[i].warnings, x.addOwnTools(&a, own[i])...)
		for _, t := range tests[i] {
			if t.Value.FromRunID == "" {
				a.Tests = append(a.Tests, manifest.Test{Stored: x.stored(t.ID), Test: t.Value.Test}.Normal(a))
			}
		}
		parts[i].Agents = []manifest.Agent{a.Normal()}
	}
	return parts, nil
}

// names maps ids, of any kind, to how a manifest refers to them.
type names map[string]string

// of leaves out what has been deleted or archived, which does nothing for an agent.
func (n names) of(ids []string) []string {
	var all []string
	for _, id := range ids {
		if name, ok := n[id]; ok {
			all = append(all, name)
		}
	}
	return all
}

func (x *exporter) readNames(ctx context.Context, batch []resource.Row[agent.Agent]) (names, error) {
	gather := func(ids func(agent.Definition) []string) []string {
		var all []string
		for _, row := range batch {
			all = append(all, ids(row.Value.Value)...)
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	known := names{}
	skills, err := x.parts.Skills().Find(ctx, x.scope, gather(func(d agent.Definition) []string { return d.SkillIDs })...)
	if err != nil {
		return nil, err
	}
	for _, s := range skills {
		known[s.ID] = s.Value.Name
	}
	targets, err := x.parts.Agents().Find(ctx, x.scope, gather(func(d agent.Definition) []string { return d.Handoff.AgentIDs })...)
	if err != nil {
		return nil, err
	}
	for id, a := range targets {
		if a.Value.Status != agent.Archived {
			known[id] = manifest.Agent{Profile: a.Value.Profile}.Ref()
		}
	}
	titles, err := document.Names(ctx, x.parts.Store, x.scope, gather(func(d agent.Definition) []string {
		return slices.Concat(d.KnowledgeAccess.FolderIDs, d.KnowledgeAccess.TagIDs, d.KnowledgeAccess.DocumentIDs)
	})...)
	maps.Copy(known, titles)
	return known, err
}

func (x *exporter) addOwnTools(a *manifest.Agent, tools []agenttool.Stored) (warnings []fault.Warning) {
	seen := map[string]int{}
	for _, t := range tools {
		own := manifest.OwnTool{Stored: x.stored(t.ID), Definition: t.Definition}
		own.Config = t.View(x.whole, agenttool.Owner{}).Config
		if t.ConfigType != t.Type && !x.ids { // No request can create a tool in this state.
			own.Type, own.IsActive = t.ConfigType, false
			warnings = append(warnings, fault.Warn("TOOL_TYPE_CHANGED", "the tool %q of %q has the config of a %s, and is exported as an inactive one", t.Name, a.Name, t.ConfigType))
		}
		if field, _ := own.Credential(); field != "" {
			own = own.WithCredential("${env:" + variableFor(*a, t.Name, seen[t.Name], field) + "}")
		}
		seen[t.Name]++
		a.OwnTools = append(a.OwnTools, own.Normal())
	}
	for _, name := range manifest.Automatic {
		if seen[name] == 0 {
			a.WithoutTools = append(a.WithoutTools, name)
		}
	}
	return warnings
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// variableFor names a credential's variable. The hash keeps two tools with like names from
// sharing one, which would send one's credential to the other's host.
func variableFor(a manifest.Agent, tool string, nth int, field string) string {
	sum := sha256.Sum256([]byte(scope.Join(manifest.Tenant(a.Tenant), a.ExternalID, a.Name, tool, strconv.Itoa(nth))))
	return notInVariable.ReplaceAllString(strings.ToUpper(fmt.Sprintf("%s %.40s %x", field, tool, sum[:4])), "_")
}

// sharedTools returns an agent's list of tools, less tenants' if the export leaves tenants out.
func (x *exporter) sharedTools(ctx context.Context, names []string) ([]string, error) {
	if _, confined := x.scope.Confined(); !confined {
		return names, nil
	}
	found, err := tool.Kind.In(x.parts.Store).Find(ctx, x.whole, names...)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return found[name].Tenant != scope.AccountWide }), err
}
