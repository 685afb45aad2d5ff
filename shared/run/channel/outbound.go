package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/run/webhook"
)

const (
	// patience is how long a messenger may keep asking for a pause.
	patience = 24 * time.Hour
	maxPause = 5 * time.Minute
	// reportTries covers a report that arrives before the reply to its message has been stored.
	reportTries = 4
)

// attempt names one call for one part of a delivery.
type attempt struct {
	ref
	Part int `json:"part"`
	Try  int `json:"try"`
}

const tagFormat = "bancada %s %s %d %d"

func (a attempt) tag() string { return fmt.Sprintf(tagFormat, a.Conversation, a.ID, a.Part, a.Try) }

func (d desk) sentKey(message string) store.Key { return messageKey(d.scope, message, "sent") }

// send makes one call for the first delivery in a queue. The part is claimed first, and a claim
// that lapses ends as unknown: no messenger can be asked whether it took a message.
func (w *Worker) send(ctx context.Context, s scope.Scope, first store.Record[ref]) (wait time.Time, err error) {
	o, err := w.outgoing(ctx, s, first.Value)
	if errors.Is(err, store.ErrNotFound) || err == nil && o.Stage != Pending {
		return wait, w.Journal.Store.Write(ctx, store.Delete(first.Key).IfRev(first.Rev)) // Its conversation was deleted.
	} else if err != nil {
		return wait, err
	}
	if i := o.find(sending); i >= 0 {
		if lapses := o.Parts[i].At.Add(claimTime); time.Now().Before(lapses) {
			return lapses, nil
		}
		o.Parts[i].Status, o.Reason = Unknown, "the server stopped while it was being sent"
		return wait, w.save(ctx, s, o, Pending)
	}
	if time.Now().Before(o.NextAt) {
		return o.NextAt, nil
	}
	d, l, p, parcels, err := w.pack(ctx, s, o)
	if f, ok := errors.AsType[*failure](err); ok {
		o.Parts, o.Reason = append(o.Parts, part{Status: Failed}), f.Reason
		return wait, w.save(ctx, s, o, Pending)
	} else if err != nil {
		return wait, err
	}
	if len(o.Parts) == 0 {
		o.Parts = make([]part, len(parcels))
	}
	o.Tries++
	a := attempt{o.ref, o.find(""), o.Tries}
	o.Parts[a.Part] = part{sending, a.Try, resource.Now()}
	if err := w.Journal.Commit(ctx, o.put(s)); err != nil {
		return wait, err
	}

	m := parcels[a.Part]
	m.to, m.tag = p.To, a.tag()
	calling, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	got, err := d.vendor.send(calling, l, m)
	ctx, cancel = afterwards(ctx)
	defer cancel()
	result := failed(Sent, "")
	if err != nil && !errors.As(err, &result) {
		result = failed(Unknown, "the messenger's reply could not be read")
	}
	var also []store.Op
	if got.id != "" {
		also = append(also, store.Put(d.sentKey(d.message(got.id)), a).Until(o.Expires))
	}
	if err := d.settle(ctx, a, result.outcome, result.after, also...); err != nil {
		return wait, err
	}
	return wait, d.learnSpelling(ctx, p, got.to)
}

// pack returns all that sending a delivery takes. It fails with a *failure if that can never be done.
func (w *Worker) pack(ctx context.Context, s scope.Scope, o *outgoing) (d desk, l link, p person, parcels []parcel, err error) {
	if d, err = w.desk(ctx, s, o.Channel); errors.Is(err, fault.ChannelNotFound) {
		err = failed(Failed, "the channel was deleted")
	}
	if err == nil {
		l, err = w.link(ctx, s, d.channel)
	}
	if err == nil {
		p, err = d.person(ctx, o.UserID)
	}
	if err != nil || o.Template != nil {
		return d, l, p, []parcel{{template: o.Template}}, err
	}
	turn, err := w.Conversations.Turn(ctx, s, o.Conversation, o.Turn)
	for _, piece := range w.split(turn.Answer(), w.describe(d.channel.Value.Definition).style) {
		parcels = append(parcels, parcel{piece: piece})
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && len(parcels) < max(len(o.Parts), 1) {
		err = failed(Failed, "the message has no text, or was erased")
	}
	return d, l, p, parcels, err
}

// save stores a delivery, and takes it out of its queue if nothing is left to send. was is the status
// that it showed before. If it has now gone wrong, the same write tells the agent's webhook.
func (sv *Service) save(ctx context.Context, s scope.Scope, o *outgoing, was Status, also ...store.Op) error {
	var ops []store.Op
	if o.Stage == Pending && (o.find(Failed) >= 0 || o.find("") < 0 && o.find(sending) < 0) {
		o.Stage, ops = "", append(ops, store.Delete(o.place(s)))
	}
	if is := o.view().Status; is != was && (is == Failed || is == Unknown) {
		slog.WarnContext(ctx, "a channel's answer may not have arrived", "channel_id", o.Channel, "conversation_id", o.Conversation, "status", is)
		told, err := sv.undelivered(ctx, s, o)
		if err != nil {
			return err
		}
		ops = append(ops, told...)
	}
	return sv.Journal.Commit(ctx, slices.Concat([]store.Op{o.put(s)}, ops, also)...)
}

// undelivered returns the ops that post message.undelivered, or none if the message or its channel has been deleted.
func (sv *Service) undelivered(ctx context.Context, s scope.Scope, o *outgoing) ([]store.Op, error) {
	via, channelErr := sv.Channels.Get(ctx, s, o.Channel)
	c, conversationErr := sv.Conversations.Get(ctx, s, o.Conversation)
	turn, err := sv.Conversations.Turn(ctx, s, o.Conversation, o.Turn)
	switch err := cmp.Or(channelErr, conversationErr, err); {
	case errors.Is(err, fault.ChannelNotFound), errors.Is(err, fault.ConversationNotFound), errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil || turn.Answer() == "":
		return nil, err
	}
	url, err := sv.Agents.WebhookURL(ctx, s, c.AgentID)
	if err != nil {
		return nil, err
	}
	return webhook.Enqueue(ctx, sv.Journal.Store, sv.Workflow, webhook.Message{
		Type: webhook.MessageUndelivered, URL: url, PublicURL: via.Value.PublicURL, Account: c.Account, Tenant: c.Tenant,
		Data: webhook.Data{
			AgentID: c.AgentID, ConversationID: c.ID, ConversationKey: c.Key, RunID: turn.RunID, UserID: c.UserID,
			Content: new(webhook.Text(turn.Answer())), Status: string(o.view().Status), Reason: o.Reason,
		},
	})
}

// settle records what a reply or a report says of one attempt. pause is the least that the messenger asked for.
func (d desk) settle(ctx context.Context, a attempt, got outcome, pause time.Duration, also ...store.Op) error {
	return store.Retry(ctx, func() error {
		o, err := d.outgoing(ctx, d.scope, a.ref)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if err != nil || o.Channel != d.channel.ID || a.Part < 0 || a.Part >= len(o.Parts) || o.Parts[a.Part].Try != a.Try {
			if len(also) == 0 {
				return nil
			}
			return d.Journal.Store.Write(ctx, also...)
		}
		was := o.view().Status
		switch p := &o.Parts[a.Part]; {
		case got.Status == Pending && o.Stage != "" && time.Since(o.QueuedAt) < patience:
			// Meta asks for 1, 4, 16… seconds.
			o.NextAt = resource.Now().Add(max(min(pause, patience), min(time.Second<<min(2*o.Refusals, 16), maxPause)))
			*p, o.Refusals, o.Reason = part{}, o.Refusals+1, got.Reason
		case got.Status == Pending:
			p.Status, o.Reason = Failed, got.Reason
		case got.Status.rank() <= p.Status.rank():
		default:
			sentAt := p.At
			if p.Status, o.Refusals = got.Status, 0; got.Reason != "" {
				o.Reason = got.Reason
			}
			if got.Closed {
				if ops, err := d.hold(ctx, o, p, sentAt); err != nil {
					return err
				} else if ops != nil {
					return d.Journal.Commit(ctx, append(ops, also...)...)
				}
			}
		}
		return d.save(ctx, d.scope, o, was, also...)
	})
}

// applyReport records what a messenger says of a sent message. Other programs may send from the
// same number, so one about an unknown message is dropped.
func (d desk) applyReport(ctx context.Context, in incoming, done store.Op) error {
	var a attempt
	if _, err := fmt.Sscanf(in.Event.Tag, tagFormat, &a.Conversation, &a.ID, &a.Part, &a.Try); err != nil {
		sent, err := store.Read[attempt](ctx, d.Journal.Store, d.sentKey(in.Event.Of))
		switch a = sent.Value; {
		case errors.Is(err, store.ErrNotFound) && in.Event.Tag == "" && in.Tries < reportTries:
			return errLater
		case errors.Is(err, store.ErrNotFound):
			return d.Journal.Store.Write(ctx, done)
		case err != nil:
			return err
		}
	}
	if err := d.settle(ctx, a, in.Event.Outcome, 0); err != nil {
		return err
	}
	return d.Journal.Store.Write(ctx, done)
}

// learnSpelling ties a phone that a reminder went to, to the messenger's own spelling of it, under
// which the person will answer. Brazilian numbers can differ by their ninth digit.
func (d desk) learnSpelling(ctx context.Context, p person, spelling string) error {
	if !p.HeardAt.IsZero() || !isNumber(spelling) || strings.HasSuffix(p.UserID, ":"+spelling) {
		return nil
	}
	other := userID(d.channel.Value.Type, spelling)
	known, err := d.person(ctx, other)
	if err != nil || known.UserID == p.UserID {
		return err
	}
	if known.rev == "" {
		alias := d.alias(&p, other)
		return d.Journal.Commit(ctx, d.put(p), alias.IfAbsent())
	}
	ops, err := d.takeConversation(ctx, p, known)
	if err != nil {
		return err
	}
	alias := d.alias(&known, p.UserID)
	return d.Journal.Commit(ctx, append([]store.Op{d.put(known), alias}, ops...)...)
}
