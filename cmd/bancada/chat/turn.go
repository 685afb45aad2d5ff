package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
	"bancada/shared/base/sleep"
)

// turn is one question, and what has been shown of its run.
type turn struct {
	*Chat
	run client.Run
	raw json.RawMessage
	// shown is the text of the current step, and open whether it ends in mid-line.
	shown string
	open  bool
	// calls holds the status at which each call was last shown.
	calls map[string]string
}

func (c *Chat) turn(ctx context.Context, message string) error {
	t := &turn{Chat: c, calls: map[string]string{}}
	err := t.start(ctx, message)
	if err == nil {
		err = t.follow(ctx)
	}
	t.endLine()
	if t.run.ConversationID != "" {
		c.ConversationID = t.run.ConversationID
	}
	if ctx.Err() != nil {
		t.cancel(ctx)
		return ctx.Err()
	}
	if c.JSON != nil && t.raw != nil {
		if err := json.NewEncoder(c.JSON).Encode(t.raw); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return t.finish()
}

func (t *turn) start(ctx context.Context, message string) error {
	resp, err := t.API.Open(ctx, http.MethodPost, client.Path("agents", t.agent.ID, "query"), struct {
		Options
		Query       string       `json:"query"`
		Stream      bool         `json:"stream"`
		Attachments []attachment `json:"attachments,omitempty"`
	}{t.Options, message, t.agent.Configuration.Streaming, t.unsent})
	t.unsent = nil // Also after a refusal, which every later message would otherwise meet.
	if refusal := client.Refusal(err); refusal.Code == "RUN_FAILED" {
		t.run.ID = refusal.RunID
		return nil
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			return fmt.Errorf("read the run: %w", err)
		}
		return t.update(body)
	}
	for event := range client.Events(resp.Body) {
		if err := t.show(event); err != nil {
			return fmt.Errorf("read the %s event: %w", event.Name, err)
		}
		if event.Name == "approval_required" {
			break // The run goes on without the stream, and follow takes it from here.
		}
	}
	return nil
}

func (t *turn) show(event client.Event) error {
	var data struct {
		client.ToolCall
		Delta          string `json:"delta"`
		RunID          string `json:"run_id"`
		ConversationID string `json:"conversation_id"`
		Message        string `json:"message"`
	}
	if err := json.Unmarshal(event.Data, &data); err != nil {
		return err
	}
	switch event.Name {
	case "start":
		t.run.ID, t.run.ConversationID = data.ID, data.ConversationID
	case "content":
		t.write(data.Delta)
	case "reset":
		t.note(term.Dim.Of("↺ The model starts this answer again."))
		t.shown = ""
	case "tool_call", "tool_result":
		t.showCall(data.ToolCall)
	case "done":
		return t.update(event.Data)
	case "error":
		if t.run.ID == "" {
			return &client.Error{Message: data.Message}
		}
	}
	return nil
}

func (t *turn) update(raw json.RawMessage) error {
	t.raw, t.run = raw, client.Run{}
	if err := json.Unmarshal(raw, &t.run); err != nil {
		return fmt.Errorf("read the run: %w", err)
	}
	for _, call := range t.run.ToolCalls {
		t.showCall(call)
	}
	return nil
}

// follow reads the run until it is over. One way serves a stream that was cut, a run
// that outlasted its request, and one that waits for approval.
func (t *turn) follow(ctx context.Context) error {
	for pause := time.Duration(0); ; pause = min(pause+200*time.Millisecond, 2*time.Second) {
		switch t.run.Status {
		case "completed", "failed", "cancelled":
			return nil
		case "waiting_approval":
			if err := t.decide(ctx); err != nil {
				return err
			}
		}
		if t.run.ID == "" {
			return io.ErrUnexpectedEOF
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
		var raw json.RawMessage
		if err := t.API.Get(ctx, client.Path("runs", t.run.ID), &raw); err != nil {
			return fmt.Errorf("follow %s, which may still be going: %w", t.run.ID, err)
		}
		if err := t.update(raw); err != nil {
			return err
		}
	}
}

func (t *turn) decide(ctx context.Context) error {
	for _, call := range t.run.ToolCalls {
		if call.Status != "waiting_approval" {
			continue
		}
		route := client.Path("runs", t.run.ID, "tool-calls", call.ID)
		if !t.Interactive {
			return fmt.Errorf("%w: POST %s/approve, or /deny", ErrWaiting, route)
		}
		// In full: nobody should approve what they have seen only the start of.
		t.Notes.Printf("%s %s %s\n", term.Yellow.Of("?"), call.Name, string(call.Arguments))
		answer, err := t.read(ctx, "Approve this call? [y/N] ")
		if err != nil {
			return fmt.Errorf("%w: %w", ErrWaiting, err)
		}
		verb := "/deny"
		if strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
			verb = "/approve"
		}
		if err := t.API.Do(ctx, http.MethodPost, route+verb, struct{}{}, nil); err != nil {
			return fmt.Errorf("%w: POST %s: %w", ErrWaiting, route+verb, err)
		}
	}
	return nil
}

func (t *turn) finish() error {
	for _, w := range t.run.Warnings {
		t.note(term.Yellow.Of("! " + w.Message))
	}
	for _, call := range t.run.ToolCalls {
		if call.Status == "waiting_approval" {
			t.note(term.Yellow.Of("! " + call.Name + " still waits: POST " + client.Path("runs", t.run.ID, "tool-calls", call.ID) + "/approve, or /deny"))
		}
	}
	switch t.run.Status {
	case "failed":
		return fmt.Errorf("%s failed (%s): %s", t.run.ID, t.run.Error.Class, t.run.Error.Message)
	case "cancelled":
		return fmt.Errorf("%s was cancelled", t.run.ID)
	}
	if !strings.HasSuffix(strings.TrimSpace(t.shown), strings.TrimSpace(t.run.Content)) {
		t.write(t.run.Content)
		t.endLine()
	}
	switch to := t.run.Transfer; {
	case to != nil && to.Type == "human":
		t.note(term.Yellow.Of("! Handed over to a person: " + to.Reason))
	case t.run.FinishReason == "length" || t.run.FinishReason == "max_steps" || t.run.FinishReason == "refusal":
		t.note(term.Yellow.Of("! The answer ended early: " + t.run.FinishReason))
	}
	return nil
}

// cancel stops the run, which would otherwise go on calling tools after Ctrl-C.
func (t *turn) cancel(ctx context.Context) {
	if t.run.ID == "" {
		t.note(term.Yellow.Of("! If the run had begun, it goes on."))
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	if err := t.API.Do(ctx, http.MethodPost, client.Path("runs", t.run.ID, "cancel"), nil, nil); err != nil {
		t.note(term.Yellow.Of("! Could not cancel " + t.run.ID + ": " + err.Error()))
	}
}

func (t *turn) showCall(call client.ToolCall) {
	before, seen := t.calls[call.ID]
	t.calls[call.ID] = call.Status
	if !seen {
		t.note(term.Dim.Of("→ " + call.Name + " " + term.Line(string(call.Arguments), 160)))
		t.shown = ""
	}
	switch call.Status {
	case before, "", "running", "waiting_approval":
	case "complete":
		t.note(term.Dim.Of(fmt.Sprintf("← %s, %d ms: %s", call.Name, call.LatencyMS, term.Line(call.Result, 160))))
	default:
		t.note(term.Red.Of(fmt.Sprintf("← %s, %s: %s", call.Name, call.Status, term.Line(call.Result, 400))))
	}
}

func (t *turn) write(text string) {
	if t.shown += text; t.JSON == nil && text != "" {
		t.Out.Printf("%s", text)
		t.open = !strings.HasSuffix(text, "\n")
	}
}

func (t *turn) endLine() {
	if t.open {
		t.Out.Printf("\n")
		t.open = false
	}
}

func (t *turn) note(text term.Styled) {
	t.endLine()
	t.Notes.Printf("%s\n", text)
}
