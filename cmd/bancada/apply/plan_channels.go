package apply

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"bancada/shared/api/manifest"
	"bancada/shared/base/ordered"
	"bancada/shared/run/channel"
)

func (r *reader) channels(top place) []entry[manifest.Channel] {
	entries := decodeList[manifest.Channel](r, top, "channels", "channel")
	for i := range entries {
		e := &entries[i]
		if e.name = e.want.Key(); e.want.AgentID != "" {
			r.addf(e.place, "agent_id", "a manifest holds no id; name the agent in agent")
		}
		r.check(e.place, channel.Check(e.want.Type, e.want.Config), r.once(e.place, "config", e.name))
	}
	return entries
}

// planChannels follows the agents, since a channel needs its agent's id.
func (p *planner) planChannels(ctx context.Context, agents []*pair) {
	left := index(p.have.Channels, manifest.Channel.Key)
	for _, e := range p.file.channels {
		have, found := left[e.name]
		delete(left, e.name)
		for field, name := range channel.Secrets(e.want.Config) {
			if !slices.ContainsFunc(p.listed(ctx, "tool-secrets"), func(s *named) bool { return s.Name == name }) {
				p.addf(e.place, field, "must be the name of a secret; store it first, with PUT /v1/tool-secrets")
			}
		}
		if a := p.findAgent(e.place, "agent", e.want.Tenant, agents, e.want.Agent); a != nil {
			p.planChannel(e, a, have, found)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		p.prune(hasList(p.file.root, "channels"), deletion, place{kind: "channel", name: key}, &ref{collection: "channels", id: left[key].ID})
	}
}

func (p *planner) planChannel(e entry[manifest.Channel], a *pair, have manifest.Channel, found bool) {
	// The same agent may go by another name, and another by the same.
	if have.AgentID == a.ref.id {
		have.Agent = e.want.Agent
	} else if have.Agent == e.want.Agent {
		have.Agent = have.AgentID
	}
	e.want.Tenant = cmp.Or(e.want.Tenant, a.now().Tenant)
	action, method, diffs := create, http.MethodPost, []Difference(nil)
	if found {
		if action, method, diffs = update, http.MethodPatch, p.compare(e.place, fieldsOf(have, "agent_id"), fieldsOf(e.want)); len(diffs) == 0 {
			return
		}
	}
	p.change(action, e.place, diffs, func(ctx context.Context) error {
		body := fieldsOf(e.want, "agent")
		body["agent_id"] = ordered.Encode(a.ref.id)
		return p.write(ctx, e.place, method, &ref{collection: "channels", id: have.ID}, body)
	})
}
