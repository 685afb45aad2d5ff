package run

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"

	"bancada/shared/agent"
	"bancada/shared/base/ahead"
	"bancada/shared/base/fault"
	"bancada/shared/base/runcontext"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/tenant"
)

// classSuspended is the failure of a run whose tenant was suspended while it waited.
const classSuspended llm.Class = "suspended"

// admission is what a request was let in as.
type admission struct {
	agent  agent.Agent
	scope  scope.Scope
	tenant tenant.Tenant
	slot   slot
	// conversation is the one that the request names, as it was read beside the agent, or nil.
	conversation *conversation.Conversation
}

// admit finds a request's agent and tenant, holds the request to the tenant's limits, and gives
// it the tenant's settings. It does so once, however often the request loses a race.
func (e *Engine) admit(ctx context.Context, c account.Caller, req *Request, runID string) (err error) {
	if req.admitted != nil {
		return nil
	}
	in, readConversation := &admission{}, e.readAhead(ctx, c, *req)
	in.tenant, err = e.Accounts.TenantFor(ctx, c, req.AgentID, req.Tenant, func() (_, id scope.TenantID, err error) {
		in.agent, in.scope, err = e.findAgent(ctx, c, req.AgentID, req.Tenant)
		id, _ = in.scope.Confined()
		return in.agent.Tenant, id, err
	})
	if in.conversation = readConversation(in.scope); err != nil {
		return err
	}
	t := in.tenant
	if req.admitted = in; req.Test != nil {
		err = t.CheckActive() // A test must not keep the tenant's users waiting, so only budgets limit it.
	} else {
		err = e.Accounts.Metered(c).Admit(ctx, t, req.UserID, func() error { return e.checkTenant(ctx, *req, runID) })
	}
	req.Timezone, req.TenantLanguage, req.TenantContext = cmp.Or(req.Timezone, t.Timezone), t.Language, t.Context
	return err
}

// readAhead begins to read a request's conversation, in the tenant that the request is likely to be
// for. What it returns gives nil if that guess was wrong, or if there is more to find out.
func (e *Engine) readAhead(ctx context.Context, c account.Caller, req Request) func(scope.Scope) *conversation.Conversation {
	if req.ConversationID == "" {
		return func(scope.Scope) *conversation.Conversation { return nil }
	}
	guess := e.Accounts.LikelyTenant(c, req.AgentID, req.Tenant)
	read := ahead.Start(func() (conversation.Conversation, error) {
		return e.Conversations.Get(ctx, c.Scope.Narrow(guess), req.ConversationID)
	})
	return func(actual scope.Scope) *conversation.Conversation {
		if conv, err := read(); err == nil && actual.Owns(guess) && conv.RunID == "" {
			return &conv
		}
		return nil
	}
}

// namedConversation uses what was read ahead only once, since a second try means that it has changed.
func (e *Engine) namedConversation(ctx context.Context, s scope.Scope, req Request) (conversation.Conversation, error) {
	if in := req.admitted; in != nil && in.conversation != nil {
		c := *in.conversation
		in.conversation = nil
		return c, nil
	}
	return e.Conversation(ctx, s, req.ConversationID)
}

// checkTenant applies the rest of the tenant's rules, and takes a slot for a run that starts at once.
func (e *Engine) checkTenant(ctx context.Context, req Request, runID string) (err error) {
	in := req.admitted
	if !req.ByToken { // A token's context was checked when it was made, and its holder cannot mend it.
		if err := in.tenant.CheckContext(req.Context); err != nil {
			return err
		}
	}
	// The account's budget is left to the reads that a run makes anyway.
	err = account.Account{ID: in.scope.AccountID()}.Budget(e.Journal.Store, in.tenant).Check(ctx)
	if req.Queue && errors.Is(err, fault.TierLimit) {
		if conv, findErr := e.findConversation(ctx, in.scope, in.agent, req); findErr != nil || conv.Status == conversation.Human {
			return findErr // A message for a person costs nothing.
		}
	}
	if err == nil && !req.Queue {
		in.slot, err = e.takeSlot(ctx, in.scope, in.tenant, runID)
	}
	return err
}

// finishAdmission lists a tenant at its first run, or frees the slot of a request that failed.
func (e *Engine) finishAdmission(ctx context.Context, in *admission, failed error) {
	if in == nil {
		return
	}
	if failed != nil {
		e.freeSlot(ctx, in.scope, in.slot)
	} else if err := e.Accounts.Tenants.Note(ctx, in.scope.AccountID(), in.tenant); err != nil {
		slog.WarnContext(ctx, "could not list a new tenant; its next run will", "error", err)
	}
}

// owners reads a run's account and tenant afresh, since the run may have waited for days.
func (e *Engine) owners(ctx context.Context, h *Head) (account.Account, tenant.Tenant, error) {
	readTenant := e.Accounts.Tenants.ReadAhead(ctx, h.Account, h.Tenant)
	owner, err := e.Accounts.Get(ctx, h.Account)
	t, tenantErr := readTenant()
	return owner.Value, t, cmp.Or(err, tenantErr)
}

// checkActive fails with TenantSuspended.
func (e *Engine) checkActive(ctx context.Context, h *Head) error {
	t, err := e.Accounts.Tenants.Read(ctx, h.Account, h.Tenant)
	return cmp.Or(err, t.CheckActive())
}

// context returns the request's context, with the tenant's laid over it.
func (o Options) context() runcontext.Values {
	if len(o.TenantContext) == 0 {
		return o.Context
	}
	all := runcontext.Values{}
	maps.Copy(all, o.Context)
	maps.Copy(all, o.TenantContext)
	return all
}
