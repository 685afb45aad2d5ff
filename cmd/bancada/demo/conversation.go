package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
	"bancada/shared/base/sleep"
)

const refundTool = "http_refund"

var burst = []string{"hi", "the grinder from order 1041 is not the one I wanted", "can I get a refund?"}

// converse shows a chat as people have them on a phone.
func (d *demo) converse(ctx context.Context) error {
	agent, err := d.setUpChat(ctx)
	if err != nil {
		return fmt.Errorf("set up the chat: %w", err)
	}
	d.heading("6. On her phone, Ana sends three messages in a row, and gets one answer")
	first, err := d.exchange(ctx, agent, burst...)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(first.ToolCalls, func(c client.ToolCall) bool { return c.Status == "waiting_approval" })
	if i < 0 {
		d.out.Printf("\n  %s\n", term.Yellow.Of("This model asked for no refund, so nothing waits. --stand-in shows the rest."))
		return nil
	}
	refund := first.ToolCalls[i]

	d.heading("7. The refund waits for approval, and the chat goes on")
	d.out.Printf("  %s\n", term.Yellow.Of("Waiting: "+refund.Name+" "+string(refund.Arguments)))
	if _, err := d.exchange(ctx, agent, "meanwhile, where is order 1042?"); err != nil {
		return err
	}
	if d.shop.refunds.Load() != 0 {
		return errors.New("the shop got a refund that nobody approved; please report this")
	}

	d.heading("8. Someone approves it, and Ana is told without asking")
	if err := d.api.Do(ctx, http.MethodPost, client.Path("runs", first.ID, "tool-calls", refund.ID, "approve"), struct{}{}, nil); err != nil {
		return fmt.Errorf("approve the refund: %w", err)
	}
	err = d.showAnswer(ctx, first.ConversationID, new(client.Run), func(r client.Run) bool { return r.Trigger == "call" })
	if err == nil {
		d.out.Printf("\n  %s\n", term.Dim.Of("The shop made "+term.Count(int(d.shop.refunds.Load()), "refund")+"."))
	}
	return err
}

func (d *demo) addRefunds(ctx context.Context) error {
	return d.api.Do(ctx, http.MethodPost, "/v1/tools", json.RawMessage(`{
		"name": "`+refundTool+`", "description": "Refunds an order.", "url": "`+d.shop.URL+`/refunds", "requires_approval": true,
		"headers": {"Authorization": "Bearer ${secret:SHOP_TOKEN}"},
		"input_schema": {"type": "object", "required": ["order_id"], "properties": {"order_id": {"type": "string"}}}}`), nil)
}

func (d *demo) setUpChat(ctx context.Context) (agentID string, err error) {
	var agent struct {
		ID string `json:"id"`
	}
	model, _ := json.Marshal(d.Model) // A string always encodes.
	err = d.api.Do(ctx, http.MethodPost, "/v1/agents", json.RawMessage(`{"name": "Chat", "tools": ["`+toolName+`", "`+refundTool+`"],
		"configuration": {"model": `+string(model)+`, "temperature": 0, "reply_delay_ms": 1000, "on_wait": "continue",
		"system_prompt": "You answer a shop's customers in one sentence. When one wants a refund, call the tool for it at once."}}`), &agent)
	return agent.ID, err
}

// exchange sends messages without waiting between them, and shows the answer to the last.
func (d *demo) exchange(ctx context.Context, agentID string, messages ...string) (run client.Run, err error) {
	for _, text := range messages {
		d.out.Printf("  Ana:    %s\n", text)
		err := d.api.Do(ctx, http.MethodPost, client.Path("agents", agentID, "query"), json.RawMessage(`{"query": "`+text+`",
			"tenant_external_id": "acme", "user_id": "ana", "conversation_key": "ana's phone", "if_busy": "queue", "background": true}`), &run)
		if err != nil {
			return run, fmt.Errorf("send a message: %w", err)
		}
	}
	id := run.ID
	err = d.showAnswer(ctx, run.ConversationID, &run, func(r client.Run) bool { return r.ID == id })
	return run, err
}

// showAnswer polls for the end of a run of the conversation. A company would get the webhook run.finished.
func (d *demo) showAnswer(ctx context.Context, conversationID string, run *client.Run, wanted func(client.Run) bool) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		runs, err := client.List[client.Run](ctx, d.api, "/v1/runs?conversation_id="+conversationID)
		if i := slices.IndexFunc(runs, wanted); i >= 0 {
			switch *run = runs[i]; run.Status {
			case "completed":
				d.out.Printf("  Agent:  %s\n", term.Green.Of(strings.Join(strings.Fields(run.Content), " ")))
				return nil
			case "failed", "cancelled":
				return fmt.Errorf("the run is %s: %s", run.Status, run.Error.Message)
			}
		}
		if err = errors.Join(err, sleep.For(ctx, 100*time.Millisecond)); err != nil {
			return fmt.Errorf("wait for the agent: %w", err)
		}
	}
}
