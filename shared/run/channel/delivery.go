package channel

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/run/conversation"
)

// Status says how far a message has got.
type Status string

// The statuses. They are stored and public, but for sending.
const (
	Pending   Status = "pending"
	Held      Status = "held"
	sending   Status = "sending"
	Unknown   Status = "unknown"
	Sent      Status = "sent"
	Failed    Status = "failed"
	Delivered Status = "delivered"
	Read      Status = "read"
)

// rank orders what can be learnt of a sent message. Reports come in any order, and none takes it back.
func (s Status) rank() int {
	return slices.Index([]Status{sending, Unknown, Sent, Failed, Delivered, Read}, s)
}

// Delivery is what callers see of a message's way to its channel.
type Delivery struct {
	Status Status `json:"status" enum:"pending,held,sent,delivered,read,failed,unknown" doc:"held waits for the person to answer the reopen_template. unknown may have left, and is not sent again."`
	Reason string `json:"reason,omitempty" doc:"Why it failed, is unknown or is still pending."`
}

// ref names a delivery.
type ref struct {
	Conversation string `json:"conversation"`
	ID           string `json:"id"`
}

func (r ref) key(s scope.Scope) store.Key {
	return conversation.Beside(s, r.Conversation, "delivery", r.ID)
}

// outgoing is a stored delivery. Its text is in its turn.
type outgoing struct {
	ref
	Channel  string          `json:"channel"`
	UserID   string          `json:"user_id"`
	Turn     int             `json:"turn"`
	Template json.RawMessage `json:"template,omitempty"`
	// Line and Order are its place in a queue. Round counts the times that it was put there.
	Line  string `json:"line"`
	Order string `json:"order"`
	Round int    `json:"round"`
	// Stage is Pending while it is in the queue, Held while it waits for the person, and then empty.
	Stage  Status `json:"stage,omitempty"`
	Parts  []part `json:"parts,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Tries counts all calls, and Refusals those in a row that asked for a pause, which lasts until NextAt.
	Tries    int       `json:"tries,omitempty"`
	Refusals int       `json:"refusals,omitempty"`
	NextAt   time.Time `json:"next_at,omitzero"`
	QueuedAt time.Time `json:"queued_at"`
	Expires  time.Time `json:"expires"`

	rev string
}

// part is one message of an answer that was split. It has no status until it is claimed.
type part struct {
	Status Status    `json:"status,omitempty"`
	Try    int       `json:"try,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

func (o *outgoing) find(s Status) int {
	return slices.IndexFunc(o.Parts, func(p part) bool { return p.Status == s })
}

func (o *outgoing) view() Delivery {
	switch {
	case o.find(Failed) >= 0:
		return Delivery{Failed, o.Reason}
	case o.Stage != "":
		return Delivery{o.Stage, o.Reason}
	}
	least := slices.MinFunc(o.Parts, func(a, b part) int { return a.Status.rank() - b.Status.rank() }).Status
	if least == Unknown {
		return Delivery{least, o.Reason}
	}
	return Delivery{Status: least}
}

func (o *outgoing) put(s scope.Scope) store.Op {
	return store.Put(o.key(s), o).IfRev(o.rev).Until(o.Expires)
}

func (o *outgoing) place(s scope.Scope) store.Key { return lineKey(s, o.Line, "out", o.Order) }

func (sv *Service) outgoing(ctx context.Context, s scope.Scope, r ref) (*outgoing, error) {
	found, err := store.Read[outgoing](ctx, sv.Journal.Store, r.key(s))
	found.Value.rev = found.Rev
	return &found.Value, err
}

// enqueue starts a delivery's timer, and returns the ops that store it and put it in its queue.
func (sv *Service) enqueue(ctx context.Context, s scope.Scope, o *outgoing) ([]store.Op, error) {
	o.Stage, o.Round, o.QueuedAt, o.Reason = Pending, o.Round+1, resource.Now(), ""
	err := sv.startTimer(ctx, s, SendKind, o.Line, o.Conversation, o.ID, strconv.Itoa(o.Round))
	return []store.Op{o.put(s), store.Put(o.place(s), o.ref).Until(o.Expires)}, err
}

// Send returns the ops that store a channel's conversation with further turns, and send the last
// turn's answer. Write them at once. If they are never written, nothing is sent.
func (sv *Service) Send(ctx context.Context, c conversation.Conversation, turns ...conversation.Turn) ([]store.Op, error) {
	return sv.sendAs(ctx, c, ids.New(deliveryPrefix), nil, turns...)
}

const deliveryPrefix = "dlv"

func (sv *Service) sendAs(ctx context.Context, c conversation.Conversation, id string, template json.RawMessage, turns ...conversation.Turn) ([]store.Op, error) {
	turns = slices.Clone(turns)
	turns[len(turns)-1].Delivery = id
	c, saved, err := sv.Conversations.Save(ctx, c, turns...)
	if err != nil {
		return nil, err
	}
	queued, err := sv.enqueue(ctx, scope.Tenant(c.Account, c.Tenant), &outgoing{
		ref: ref{c.ID, id}, Channel: c.Channel.ID, UserID: c.UserID, Turn: c.Turns - 1, Template: template,
		Line: c.Channel.Line, Order: ids.Suffix(), Expires: c.UpdatedAt.Add(sv.Retention),
	})
	return append(saved, queued...), err
}

// Post stores and sends one message of a request, once for each Idempotency-Key. It fails with
// store.ErrConflict if the conversation has changed.
func (sv *Service) Post(ctx context.Context, c conversation.Conversation, turn conversation.Turn) error {
	return sv.post(ctx, c, turn, nil)
}

func (sv *Service) post(ctx context.Context, c conversation.Conversation, turn conversation.Turn, template json.RawMessage, also ...store.Op) error {
	id := ids.For(ctx, deliveryPrefix)
	if ids.Reserved(ctx) {
		if _, err := sv.outgoing(ctx, scope.Tenant(c.Account, c.Tenant), ref{c.ID, id}); !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	ops, err := sv.sendAs(ctx, c, id, template, turn)
	if err != nil {
		return err
	}
	return sv.Journal.Commit(ctx, append(ops, also...)...)
}

// Deliveries returns, by id, how far the answers of some turns have got. It reads nothing if none was sent.
func (sv *Service) Deliveries(ctx context.Context, c conversation.Conversation, turns []conversation.Turn) (map[string]*Delivery, error) {
	var keys []store.Key
	for _, t := range turns {
		if t.Delivery != "" {
			keys = append(keys, ref{c.ID, t.Delivery}.key(scope.Tenant(c.Account, c.Tenant)))
		}
	}
	found := map[string]*Delivery{}
	if len(keys) == 0 {
		return found, nil
	}
	items, err := sv.Journal.Store.BatchGet(ctx, keys...)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		r, err := store.Decode[outgoing](item)
		if err != nil {
			return nil, err
		}
		found[r.Value.ID] = new(r.Value.view())
	}
	return found, nil
}
