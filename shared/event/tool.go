package event

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"bancada/shared/dispatch"
	"bancada/shared/fault"
	"bancada/shared/ids"
	"bancada/shared/store"
	"bancada/shared/workflow"
)

// ToolName is the name of the built-in.
const ToolName = "schedule_event"

const (
	// A time just past means "now": the model took a moment to answer.
	grace    = time.Minute
	maxYears = 10
)

const schema = `{"type":"object","required":["title","at"],"properties":{
"title":{"type":"string","minLength":1,"maxLength":200,"description":"What the event is, in a few words."},
"at":{"type":"string","description":"When it happens, in RFC 3339 with the user's offset, such as 2030-01-31T09:00:00-03:00."},
"notes":{"type":"string","maxLength":4000,"description":"Anything that will be needed then."}}}`

// Tool returns the built-in that schedules an event.
func (c Calendar) Tool() dispatch.Builtin {
	return dispatch.Builtin{
		Name: ToolName, Label: "Schedule an event", Schema: json.RawMessage(schema), Idempotent: true, Run: c.schedule,
		Description: "Schedules an appointment, a reminder or a follow-up for a time in the future.",
	}
}

// schedule names the event after its call, so a repeated call finds the event that it made.
func (c Calendar) schedule(ctx context.Context, call dispatch.Call, _ json.RawMessage) (string, error) {
	id := ids.New("evt")
	if _, suffix, ok := strings.Cut(call.ID, "_"); ok {
		id = "evt_" + suffix
	}
	var r store.Record[record]
	err := store.Retry(ctx, func() (err error) {
		if r, err = store.Read[record](ctx, c.ports.Store, key(call.Scope(), id)); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if r.Value, err = parse(id, call); err != nil {
			return err
		}
		// An attempt that died before its write leaves a job that ends by itself, so each has its own.
		job := workflow.Job{Kind: Kind, Account: call.Account, Tenant: call.Tenant, ID: id + "." + ids.Suffix(), At: r.Value.At.UTC()}
		if err := c.ports.Workflow.Start(ctx, job); err != nil {
			return fmt.Errorf("start the event's timer: %w", err)
		}
		return c.ports.Store.Write(ctx, save(call.Scope(), r, time.Time{})...)
	})
	if err != nil {
		return "", err
	}
	result, err := json.Marshal(struct {
		ID     string    `json:"id"`
		Title  string    `json:"title"`
		At     time.Time `json:"at"`
		Status Status    `json:"status"`
	}{id, r.Value.Title, r.Value.At, r.Value.Status})
	return string(result), err
}

func parse(id string, call dispatch.Call) (record, error) {
	var args struct {
		Title string `json:"title"`
		At    string `json:"at"`
		Notes string `json:"notes"`
	}
	if err := json.Unmarshal(call.Arguments, &args); err != nil {
		return record{}, fmt.Errorf("decode checked arguments: %w", err)
	}
	now := time.Now().UTC()
	at, err := time.Parse(time.RFC3339, args.At)
	var problem string
	switch {
	case err != nil:
		problem = "must be an RFC 3339 time with an offset"
	case at.Before(now.Add(-grace)):
		problem = "is in the past"
	case at.After(now.AddDate(maxYears, 0, 0)):
		problem = fmt.Sprintf("is more than %d years away", maxYears)
	}
	if problem != "" {
		// A model has no clock, so it is told the time to correct itself with.
		return record{}, fault.ValidationFailed.Field("at", "%s; it is now %s", problem, now.Format("Monday, "+time.RFC3339))
	}
	return record{PublicURL: call.PublicURL, Event: Event{
		ID: id, Title: args.Title, At: at, Notes: args.Notes, Status: Scheduled, Tenant: call.Tenant.Ptr(),
		AgentID: call.AgentID, ConversationID: call.SessionID, RunID: call.StreamID, UserID: call.UserID,
		CreatedAt: now.Truncate(time.Millisecond),
	}}, nil
}
