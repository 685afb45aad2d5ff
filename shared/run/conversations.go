package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/store"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/account"
)

// Conversation returns a conversation that s owns. Its RunID, if set, names a live run.
func (e *Engine) Conversation(ctx context.Context, s scope.Scope, id string) (conversation.Conversation, error) {
	c, err := e.Conversations.Get(ctx, s, id)
	if err != nil || c.RunID == "" {
		return c, err
	}
	s = s.Narrow(c.Tenant)
	r, err := e.load(ctx, s, c.RunID)
	if errors.Is(err, fault.RunNotFound) {
		// The run has expired, unless the write that made it is showing only in part.
		if time.Since(c.UpdatedAt) > time.Minute {
			c.RunID = ""
		}
		return c, nil
	}
	if err == nil {
		err = e.failIfAbandoned(ctx, r)
	}
	if err != nil || !r.Over() {
		return c, err
	}
	return e.Conversations.Get(ctx, s, id)
}

// Open begins a conversation with these turns. If they are nil, it has the agent's first message.
func (e *Engine) Open(ctx context.Context, c account.Caller, agentID, userID string, tenant *string, turns []conversation.Turn) (conversation.Conversation, error) {
	if err := scope.CheckID("user_id", userID); err != nil {
		return conversation.Conversation{}, err
	}
	a, s, err := e.findAgent(ctx, c, agentID, tenant)
	if err != nil {
		return conversation.Conversation{}, err
	}
	greeting, err := e.Tools.FirstMessage(ctx, s, a)
	if err != nil {
		return conversation.Conversation{}, err
	}
	if turns == nil && greeting != "" {
		turns = append(turns, conversation.Said(llm.Assistant(greeting)))
		turns[0].By = conversation.ByAgent
	}
	t, _ := s.Confined()
	conv, err := e.Conversations.Write(ctx, conversation.New(ids.For(ctx, conversation.Prefix), s.AccountID(), t, a.ID, userID), turns...)
	if conflicted(err) {
		return e.Conversations.Get(ctx, s, conv.ID) // An earlier try with this Idempotency-Key made it.
	}
	return conv, err
}

// findConversation returns the conversation that a request names, or a new one that is not stored yet.
func (e *Engine) findConversation(ctx context.Context, s scope.Scope, asked agent.Agent, req Request) (conversation.Conversation, error) {
	if req.ConversationID != "" {
		c, err := e.namedConversation(ctx, s, req)
		if errors.Is(err, fault.ConversationNotFound) || err == nil && ((c.UserID != "" || req.ByToken) && c.UserID != req.UserID || !slices.Contains(c.Agents, req.AgentID)) {
			err = fault.ConversationNotFound.Field("conversation_id", "there is no such conversation for this agent, tenant_external_id and user_id")
		}
		c.UserID = cmp.Or(c.UserID, req.UserID) // One that began anonymously is the first named user's.
		return c, err
	}
	tenant, _ := s.Confined()
	fresh := conversation.New(ids.New(conversation.Prefix), s.AccountID(), tenant, req.AgentID, req.UserID)
	if req.ConversationKey == "" {
		return fresh, nil
	}
	id, err := e.Conversations.Name(ctx, &fresh, req.ConversationKey)
	if err != nil || id == "" {
		return fresh, err
	}
	c, err := e.Conversation(ctx, s, id)
	if errors.Is(err, fault.ConversationNotFound) {
		return fresh, nil
	}
	if err == nil && (c.UserID != req.UserID || c.IdleFor(time.Duration(asked.Value.Configuration.IdleHours*float64(time.Hour)))) {
		fresh.Replace(c)
		return fresh, nil
	}
	return c, err
}

// lockConversation returns a request's conversation as the run with this id is to store it.
func (e *Engine) lockConversation(ctx context.Context, s scope.Scope, asked agent.Agent, req Request, runID string) (*conversation.Conversation, error) {
	c, err := e.findConversation(ctx, s, asked, req)
	switch {
	case err != nil:
		return nil, err
	case c.RunID == runID:
		return nil, store.ErrConflict // A repeat of this request has just started the run.
	case c.Busy() != nil:
		return nil, c.Busy()
	case c.Status == conversation.Human:
		return nil, handedOff(false)
	}
	c.RunID = runID
	return &c, nil
}

func handedOff(recorded bool) error {
	return fault.ConversationHandedOff.New(`a person has this conversation; PATCH it with {"status": "active"} to hand it back`).With(fault.Extras{Recorded: recorded})
}

// answeringAgent returns the agent that a conversation was last transferred to. If that one no
// longer runs, the agent that was asked takes the conversation back.
func (e *Engine) answeringAgent(ctx context.Context, s scope.Scope, asked agent.Agent, c *conversation.Conversation) (agent.Agent, []fault.Warning, error) {
	if c.AgentID == asked.ID {
		return asked, nil, nil
	}
	a, err := e.Agents.Runnable(ctx, s, c.AgentID)
	if errors.Is(err, fault.AgentNotActive) || errors.Is(err, fault.AgentNotFound) {
		return asked, []fault.Warning{fault.Warn("TRANSFER_UNDONE", "agent %s, which had the conversation, no longer runs", c.AgentID)}, nil
	}
	return a, nil, err
}
