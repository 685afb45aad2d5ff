// Package toolbox is all that a run needs of tools. [Toolbox.Mount] gathers an agent's account
// tools, built-ins, own tools and MCP servers' tools into one list. [Toolbox.Check], [Toolbox.Do]
// and [Toolbox.Answer] handle one call. The package also defines the built-ins.
package toolbox

import (
	"context"
	"slices"

	"bancada/shared/agent"
	"bancada/shared/agent/skill"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/models/image"
	"bancada/shared/run/event"
	"bancada/shared/run/memory"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
	"bancada/shared/tool/agenttool"
	"bancada/shared/tool/dispatch"
	"bancada/shared/tool/kind"
)

// Toolbox mounts tools and calls them. It is safe for concurrent use.
type Toolbox struct {
	dispatcher *dispatch.Dispatcher
	account    *tool.Store
	own        *agenttool.Store
	agents     agent.Store
	skills     skill.Store
	builtins   []dispatch.Builtin
}

// New does no I/O. The built-ins are the dispatcher's.
func New(d *dispatch.Dispatcher, account *tool.Store, own *agenttool.Store, agents agent.Store, skills skill.Store, builtins []dispatch.Builtin) *Toolbox {
	return &Toolbox{d, account, own, agents, skills, builtins}
}

// Check returns the arguments that [Toolbox.Do] would use, which are what an approver must be
// shown. It sends nothing. After an error, the call's result is [tool.Refused].
func (b *Toolbox) Check(t tool.Tool, c tool.Call) (tool.Arguments, error) {
	return b.dispatcher.Check(t, c)
}

// Do makes the call, unless its tool has been deleted or switched off since it was mounted. A
// call that fails is a result. An error is a fault of the platform; unless the tool is a
// built-in, the call then had no effect.
func (b *Toolbox) Do(ctx context.Context, t tool.Tool, c tool.Call) (tool.Result, error) {
	return b.dispatcher.DoIf(ctx, t, c, func(ctx context.Context) error { return b.allowed(ctx, t, c) })
}

// Answer turns what a tool posted to its callback URL into the call's result. Pass up to one
// byte more than [tool.MaxReplyBytes].
func (b *Toolbox) Answer(ctx context.Context, t tool.Tool, c tool.Call, contentType string, body []byte) (tool.Result, error) {
	return b.dispatcher.Answer(ctx, t, c, contentType, body)
}

// Builtins returns the tools that Bancada itself carries out.
func Builtins(skills skill.Store, library *retrieval.Library, calendar event.Calendar, images *image.Studio, accounts account.Store, notes memory.Store) []dispatch.Builtin {
	return []dispatch.Builtin{loadSkill(skills), searchKnowledge(library, accounts), scheduleEvent(calendar), generateImage(images, accounts), remember(notes), forget(notes)}
}

// builtin takes one of package builtin's names.
func (b *Toolbox) builtin(name string) dispatch.Builtin {
	return b.builtins[slices.IndexFunc(b.builtins, func(t dispatch.Builtin) bool { return t.Name == name })]
}

// FirstMessage returns the text that opens a conversation with the agent, or "".
func (b *Toolbox) FirstMessage(ctx context.Context, s scope.Scope, a agent.Agent) (string, error) {
	own, err := b.own.All(ctx, s, OwnerOf(a))
	for _, t := range own {
		if offer, _ := t.Mount(OwnerOf(a), kind.Own{}); t.IsActive && offer.FirstMessage != "" {
			return offer.FirstMessage, nil
		}
	}
	return "", err
}

// OwnerOf returns the agent as the owner of its tools.
func OwnerOf(a agent.Agent) agenttool.Owner { return agenttool.Owner{Tenant: a.Tenant, AgentID: a.ID} }
