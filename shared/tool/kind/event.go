package kind

import (
	"cmp"
	"encoding/json"

	"bancada/shared/base/ordered"
	"bancada/shared/tool"
	"bancada/shared/tool/builtin"
)

var scheduleEventKind = Kind{
	Name: builtin.ScheduleEvent, Label: "Schedule an event", About: "Tells the webhook when the time comes.", Automatic: true,
	config: func() Config { return new(eventConfig) },
	born:   func(string) (Config, bool) { return nil, false },
}

const eventSchema = `{"type":"object","required":["title","at"],"properties":{
"title":{"type":"string","minLength":1,"maxLength":200,"description":"What the event is, in a few words."},
"at":{"type":"string","description":"When it happens, in RFC 3339 with the user's offset, such as 2030-01-31T09:00:00-03:00."},
"notes":{"type":"string","maxLength":4000,"description":"Anything that will be needed then."}}}`

type eventConfig struct{ defaults }

// Mount returns a built-in, since events are stored by a package above this one.
func (eventConfig) Mount(o Own) Offer {
	return Offer{Tool: tool.Tool{
		Kind: tool.KindBuiltin, Config: ordered.Encode(Builtin{Name: builtin.ScheduleEvent}), Label: "Schedule an event", Idempotent: true,
		Description: cmp.Or(o.Description, "Schedules an appointment, a reminder or a follow-up for a time in the future."),
		Schema:      json.RawMessage(eventSchema),
	}}
}
