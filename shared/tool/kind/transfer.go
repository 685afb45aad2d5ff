package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"bancada/shared/base/ordered"
	"bancada/shared/tool"
)

// A call to these two kinds sends nothing. It returns a tool.Transfer, which the run carries out.

var transferCallKind = Kind{
	Name: tool.KindTransferCall, Label: "Hand off to a person", About: "Offered once handoff is on, under Details.", Automatic: true,
	config:   func() Config { return new(toPerson) },
	callable: func() Callable { return new(transferCall) },
	born:     func(string) (Config, bool) { return nil, true },
}

var transferToAgentKind = Kind{
	Name: tool.KindTransferToAgent, Label: "Transfer to an agent", About: "Offered once agents are chosen, under Details.", Automatic: true,
	config:   func() Config { return new(toAgent) },
	callable: func() Callable { return new(transferCall) },
	born:     func(string) (Config, bool) { return nil, true },
}

// Target is an agent that a run may be transferred to.
type Target struct{ ID, Name, Description string }

type toPerson struct{ defaults }

func (toPerson) Mount(o Own) Offer {
	if !o.Handoff {
		return Offer{}
	}
	return Offer{Tool: tool.Tool{
		Kind: tool.KindTransferCall,
		Description: cmp.Or(o.Description,
			"Hands the conversation to a person, and ends your part in it. Use it when the user asks for one, or when you cannot help."),
		Schema: json.RawMessage(`{"type":"object","required":["reason"],"properties":{"reason":{"type":"string","maxLength":4000,` +
			`"description":"Why, for the person who takes over."}}}`),
	}}
}

type toAgent struct{ defaults }

// Mount lists the targets in the schema, so that checking the arguments refuses any other agent.
func (toAgent) Mount(o Own) Offer {
	if len(o.Targets) == 0 {
		return Offer{}
	}
	lines := []string{cmp.Or(o.Description, "Passes the conversation to an agent that is better suited to it, which then answers the user."), "The agents:"}
	var ids []string
	for _, t := range o.Targets {
		ids = append(ids, t.ID)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("- %s: %s. %s", t.ID, t.Name, t.Description)), " "))
	}
	return Offer{Tool: tool.Tool{
		Kind: tool.KindTransferToAgent, Description: strings.Join(lines, "\n"),
		Schema: fmt.Appendf(nil, `{"type":"object","required":["agent_id"],"properties":{"agent_id":{"type":"string","enum":%s}}}`, ordered.Encode(ids)),
	}}
}

type transferCall struct{ Vaulted }

// Call reads only the argument that the tool's schema declares, since no other was checked.
func (transferCall) Call(_ context.Context, a Attempt) (tool.Result, error) {
	to := tool.Transfer{Reason: a.Args.Text("reason")}
	if a.Tool.Kind == tool.KindTransferToAgent {
		to = tool.Transfer{AgentID: a.Args.Text("agent_id")}
	}
	return tool.Result{Status: tool.StatusComplete, Transfer: &to}, nil
}
