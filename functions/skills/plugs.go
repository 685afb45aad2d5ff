package skills

import (
	"context"
	"slices"

	"bancada/shared/agent"
	"bancada/shared/agent/skill"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/account"
)

// maxPlugged bounds the agent's record, and the batch that every run reads.
const maxPlugged = 1000

type plug struct {
	AgentID string `path:"agent_id"`
	SkillID string `path:"skill_id"`
}

func (a api) plugged(ctx context.Context, c account.Caller, in struct {
	AgentID string `path:"agent_id"`
	resource.Filter
}) (List, error) {
	owner, err := a.agents.Get(ctx, c.Scope, in.AgentID)
	if err != nil {
		return List{}, err
	}
	page, total, err := a.skills.ListOf(ctx, c.Scope, in.Filter, owner.Value.SkillIDs)
	return List{page.Data, total, page.More}, err
}

func (a api) plug(ctx context.Context, c account.Caller, in plug) (httpapi.NoContent, error) {
	_, err := a.agents.Update(ctx, c.Scope, in.AgentID, "", func(owner *agent.Agent) ([]store.Op, error) {
		wanted := owner.Value.SkillIDs
		if !slices.Contains(wanted, in.SkillID) {
			wanted = append(wanted, in.SkillID)
		}
		found, err := a.skills.Find(ctx, c.Scope.Under(owner.Tenant), wanted...)
		switch {
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(found, func(e skill.Entry) bool { return e.ID == in.SkillID }):
			return nil, fault.SkillNotFound.New("there is no skill %.140q that this agent can use", in.SkillID)
		case len(found) > maxPlugged:
			return nil, fault.ValidationFailed.New("the agent is at the limit of %d skills", maxPlugged)
		}
		// Deleted skills are dropped. A global one stays, since the operator's file may get it back.
		owner.Value.SkillIDs = slices.DeleteFunc(wanted, func(id string) bool {
			return !skill.IsGlobal(id) && !slices.ContainsFunc(found, func(e skill.Entry) bool { return e.ID == id })
		})
		return nil, nil
	})
	return httpapi.NoContent{}, err
}

func (a api) unplug(ctx context.Context, c account.Caller, in plug) (httpapi.NoContent, error) {
	_, err := a.agents.Update(ctx, c.Scope, in.AgentID, "", func(owner *agent.Agent) ([]store.Op, error) {
		owner.Value.SkillIDs = slices.DeleteFunc(owner.Value.SkillIDs, func(id string) bool { return id == in.SkillID })
		return nil, nil
	})
	return httpapi.NoContent{}, err
}
