package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"bancada/cmd/bancada/client"
	"bancada/shared/api/manifest"
	"bancada/shared/base/ordered"
	"bancada/shared/tool"
)

// mask stands for a credential on both sides of a comparison, and tells the API to keep its value.
const mask = "********"

// planOwnTools matches by name; tools that share one are matched in order.
func (p *planner) planOwnTools(ctx context.Context, a *pair) {
	var left []manifest.OwnTool
	if a.have != nil {
		left = slices.Clone(a.have.OwnTools)
	} else {
		for _, name := range manifest.Automatic { // It will be born with these, whose ids nobody knows yet.
			var born manifest.OwnTool
			born.Name = name
			left = append(left, born)
		}
	}
	for _, e := range a.want.tools {
		e.name += " of " + a.want.name
		if i := slices.IndexFunc(left, func(t manifest.OwnTool) bool { return t.Name == e.want.Name }); i >= 0 {
			p.planOwnTool(ctx, a.ref, e, new(left[i]))
			left = slices.Delete(left, i, i+1)
		} else {
			p.planOwnTool(ctx, a.ref, e, nil)
		}
	}
	for _, t := range left {
		at := place{kind: "own tool", name: t.Name + " of " + a.want.name}
		if slices.Contains(a.want.want.WithoutTools, t.Name) {
			p.change(deletion, at, nil, func(ctx context.Context) error { return p.writeOwn(ctx, at, http.MethodDelete, a.ref, t, nil) })
		} else if !slices.Contains(manifest.Automatic, t.Name) {
			p.prune(hasList(a.want.node, "own_tools"), deletion, at, a.ref.child("tools", t.ID))
		}
	}
}

func (p *planner) planOwnTool(ctx context.Context, agent *ref, e entry[manifest.OwnTool], old *manifest.OwnTool) {
	want := fieldsOf(e.want.WithCredential(mask))
	field, value := p.credential(e, old)
	body := fieldsOf(e.want.WithCredential(value))
	var config struct{ Auth *tool.Auth }
	if json.Unmarshal(e.want.Config, &config) == nil {
		p.checkSecrets(ctx, e.place, tool.Request{Auth: config.Auth})
	}
	if old == nil {
		p.reconcile(e.place, agent.child("tools", ""), nil, body)
		return
	}
	have := fieldsOf(old.WithCredential(mask))
	p.keepApproval(e.place, have, want)
	action, diffs := update, differences("", have, want)
	if p.Rotate && field != "" && value != mask {
		diffs = append(diffs, Difference{"config." + field, ordered.Encode(mask), ordered.Encode("a new value")})
	}
	if len(diffs) == 0 {
		p.Unchanged++
		return
	}
	if old.ID == "" { // To its reader, the plan makes this tool along with its agent.
		action, diffs, body["config"] = create, nil, orEmpty(body["config"])
	} else {
		body = patch(diffs, body)
	}
	p.change(action, e.place, diffs, func(ctx context.Context) error { return p.writeOwn(ctx, e.place, http.MethodPatch, agent, *old, body) })
}

func orEmpty(config []byte) []byte {
	if config == nil {
		return []byte("{}")
	}
	return config
}

// credential returns the field and the value to send: its variable's, or else the mask that keeps the stored one.
func (p *planner) credential(e entry[manifest.OwnTool], old *manifest.OwnTool) (field, value string) {
	field, text := e.want.Credential()
	if field == "" {
		return "", ""
	}
	name := variable.FindStringSubmatch(text)[1]
	if value = p.Getenv(name); value != "" {
		return field, value
	}
	stored := ""
	if old != nil {
		stored, _ = old.Credential()
	}
	if stored != field {
		p.addf(e.place, "config."+field, "set the variable %s to this credential; the account does not hold it yet", name)
	}
	return field, mask
}

// writeOwn changes an own tool, first finding it by name if it was born during this run.
func (p *planner) writeOwn(ctx context.Context, at place, method string, agent *ref, t manifest.OwnTool, body fields) error {
	r := agent.child("tools", t.ID)
	if r.id == "" {
		born, err := client.List[named](ctx, p.api, r.list())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(born, func(n named) bool { return n.Name == t.Name })
		if i < 0 {
			return fmt.Errorf("the new agent has no automatic tool %s; apply again", t.Name)
		}
		r.id = born[i].ID
	}
	return p.write(ctx, at, method, r, body)
}
