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
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/account"
)

const (
	// perMinute is how many messages of one sender are taken. An album of photos comes as many.
	perMinute = 30
	// maxTries gives up a message that keeps failing or killing the worker, so that it does not hold up later ones.
	maxTries = 8
	// fetchTries is fewer, since the person waits meanwhile.
	fetchTries = 4
	fetchTime  = time.Minute
	maxQuote   = 300
)

// errLater means that an event cannot be dealt with yet, through no fault of Bancada's.
var errLater = errors.New("not yet")

// receive deals with the first event in a queue, and takes it out. Every step of that may be repeated.
func (w *Worker) receive(ctx context.Context, s scope.Scope, r store.Record[incoming]) (time.Time, error) {
	in := &r.Value
	if time.Now().Before(in.BusyUntil) {
		return in.BusyUntil, nil
	}
	d, err := w.desk(ctx, s, in.Channel)
	if errors.Is(err, fault.ChannelNotFound) {
		return time.Time{}, w.Journal.Store.Write(ctx, store.Delete(r.Key))
	} else if err != nil {
		return time.Time{}, err
	}
	keep := func(ctx context.Context, d time.Duration) error {
		in.BusyUntil = resource.Now().Add(d)
		op := store.Put(r.Key, in).IfRev(r.Rev).Until(in.Arrived.Add(w.Retention))
		r.Rev = op.Rev
		return w.Journal.Commit(ctx, op)
	}
	if in.Tries++; in.Event.What == report { // Two workers may apply one at once, so it needs no claim.
		err = d.applyReport(ctx, *in, store.Delete(r.Key))
	} else {
		claim := claimTime
		if in.Event.File != nil {
			claim += fetchTime
		}
		if err := keep(ctx, claim); err != nil {
			return time.Time{}, err
		}
		err = w.pass(ctx, d, *in, store.Delete(r.Key).IfRev(r.Rev))
	}
	if err == nil || errors.Is(err, store.ErrConflict) {
		return time.Time{}, err
	}
	if !errors.Is(err, errLater) {
		slog.ErrorContext(ctx, "a channel's message will be tried again", "channel_id", in.Channel, "error", err)
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	err = keep(ctx, workflow.Backoff(in.Tries))
	return in.BusyUntil, err
}

// pass gives a person's message to the inbox, or else tells them why not. done takes it out of its queue.
func (w *Worker) pass(ctx context.Context, d desk, in incoming, done store.Op) error {
	e := in.Event
	p, c, err := d.arrive(ctx, in)
	if err != nil {
		return err
	}
	text, err := d.withQuote(ctx, c, e)
	record := func(sentence *Sentence) error {
		if e.File != nil {
			text = named("file", text)
		}
		return d.answer(ctx, p, c.ID, text, sentence, done)
	}
	switch {
	case err != nil:
		return err
	case e.What == renamed, e.What == aside && e.Text == "":
		return w.Journal.Store.Write(ctx, done)
	case e.What == aside:
		return record(nil)
	case p.Count > perMinute:
		return record(new(TooFast))
	case in.Tries > maxTries:
		return record(new(CannotAnswer))
	case e.What == unreadable && c.Status != conversation.Human: // An attendant is told of it, and answers.
		return record(new(CannotRead))
	}

	err = w.ask(ctx, d, in, done.Key, c, Heard{AgentID: d.channel.Value.AgentID, ConversationID: c.ID, UserID: p.UserID, Text: text, PublicURL: d.channel.Value.PublicURL})
	if err == nil || errors.Is(err, fault.ConversationHandedOff) {
		if e.ID == "" {
			return w.Journal.Store.Write(ctx, done)
		}
		excerpt := store.Put(conversation.Quote(d.scope, c.ID, d.message(e.ID)), conversation.Excerpt(e.Text, maxQuote)).Until(resource.Now().Add(min(d.Retention, remembered)))
		return w.Journal.Store.Write(ctx, done, excerpt)
	}
	sentence, final := sentenceFor(err, in)
	if !final {
		return err
	}
	slog.WarnContext(ctx, "a channel's message did not reach its agent", "channel_id", d.channel.ID, "conversation_id", c.ID, "error", err)
	return record(&sentence)
}

// sentenceFor returns what to tell a person whose message was refused, or false if trying again may help.
func sentenceFor(err error, in incoming) (Sentence, bool) {
	if f, ok := errors.AsType[*failure](err); ok {
		return CannotOpen, f.Status == Failed || in.Tries >= fetchTries
	}
	switch refusal, ok := fault.AsRefusal(err); {
	case !ok || errors.Is(err, fault.ConversationNotFound):
		return 0, false
	case refusal.Code.Kind == fault.Throttled:
		return TooFast, true
	case refusal.Param == FileParam:
		return CannotRead, true
	}
	return Unavailable, true
}

// FileParam names a message's file in a refusal.
const FileParam = "attachments[0]"

// arrive notes that a person has written, which releases their held answers, and returns their stored conversation.
func (d desk) arrive(ctx context.Context, in incoming) (p person, c conversation.Conversation, err error) {
	e := in.Event
	err = store.Retry(ctx, func() error {
		var ops, released []store.Op
		if p, ops, err = d.identify(ctx, e); err != nil || p.Last == in.Suffix {
			return err
		}
		if e.What != renamed {
			if !p.HeardAt.Truncate(time.Minute).Equal(in.Arrived.Truncate(time.Minute)) {
				p.Count = 0
			}
			p.Count, p.Last, p.HeardAt = p.Count+1, in.Suffix, in.Arrived
			if released, err = d.release(ctx, &p); err != nil {
				return err
			}
		}
		return d.Journal.Commit(ctx, slices.Concat([]store.Op{d.put(p)}, ops, released)...)
	})
	if err != nil || e.What == renamed {
		return p, c, err
	}
	err = store.Retry(ctx, func() error {
		if c, err = d.conversation(ctx, p); err != nil {
			return err
		}
		via := *c.Channel
		if via.Phone, via.Name = e.Phone, cmp.Or(e.Name, via.Name); c.Rev() == "" || via != *c.Channel {
			c.Channel = &via
			c, err = d.Conversations.Write(ctx, c)
		}
		return err
	})
	return p, c, err
}

// ask shows that an answer is coming, fetches the message's file, and queues the message. place is where it waits.
func (w *Worker) ask(ctx context.Context, d desk, in incoming, place store.Key, c conversation.Conversation, h Heard) error {
	owner, err := w.Accounts.Get(ctx, d.scope.AccountID())
	if err != nil {
		return err
	}
	l, err := w.link(ctx, d.scope, d.channel)
	if err == nil && c.Status != conversation.Human {
		typing, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		if err := d.vendor.acknowledge(typing, l, in.Event); err != nil {
			slog.InfoContext(ctx, "could not show that an answer is being written", "channel_id", d.channel.ID, "error", err)
		}
	}
	if f := in.Event.File; f != nil {
		fetching, cancel := context.WithTimeout(ctx, fetchTime)
		defer cancel()
		if err == nil { // Text needs no token to reach the agent, but a file does.
			err = w.fetching.Acquire(fetching, 1)
		}
		if err != nil {
			return err
		}
		defer w.fetching.Release(1)
		h.MediaType, h.Filename = f.MediaType, f.Name
		if h.Data, err = d.vendor.fetch(fetching, l, *f); err != nil {
			return err
		}
		// A download can outlast its sender's erasure, which would then miss the stored file.
		if _, err := w.Journal.Store.Get(ctx, place); errors.Is(err, store.ErrNotFound) {
			return store.ErrConflict
		} else if err != nil {
			return err
		}
	}
	caller := account.Caller{Scope: d.scope.By(scope.Actor{KeyName: d.channel.ID}), Account: owner.Value}
	return w.hear(ids.Reserve(ctx, in.Suffix), caller, h)
}

// answer records a message that no run takes, and sends a sentence if there is one.
func (d desk) answer(ctx context.Context, p person, conversationID, text string, sentence *Sentence, done store.Op) error {
	ops := []store.Op{done}
	if sentence != nil && *sentence == TooFast {
		// A flood gets one answer a minute: each costs money, and the sender may be another program.
		p, err := d.record(ctx, p.UserID)
		if err != nil {
			return err
		} else if time.Since(p.WarnedAt) < time.Minute {
			sentence = nil
		} else {
			p.WarnedAt = resource.Now()
			ops = append(ops, d.put(p))
		}
	}
	return store.Retry(ctx, func() error {
		c, err := d.Conversations.Get(ctx, d.scope, conversationID)
		if err != nil {
			return err
		}
		heard := conversation.Said(llm.User(text))
		heard.Unanswered = true
		var saved []store.Op
		if sentence == nil {
			_, saved, err = d.Conversations.Save(ctx, c, heard)
		} else if told, stockErr := d.Stock(ctx, c, *sentence); stockErr != nil {
			return stockErr
		} else {
			saved, err = d.Send(ctx, c, heard, told)
		}
		if err == nil {
			err = d.Journal.Commit(ctx, append(saved, ops...)...)
		}
		for _, op := range ops {
			if store.Conflicted(err, op.Key) {
				return errLater // Another worker has taken the message over, or the person has changed.
			}
		}
		return err
	})
}

// withQuote returns a message's text, after that of the message which it answers, where that is known.
func (d desk) withQuote(ctx context.Context, c conversation.Conversation, e event) (string, error) {
	if e.QuoteID != "" {
		own, err := store.Read[string](ctx, d.Journal.Store, conversation.Quote(d.scope, c.ID, e.QuoteID))
		if e.Quote = own.Value; errors.Is(err, store.ErrNotFound) {
			e.Quote, err = d.sentText(ctx, c.UserID, e.QuoteID)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return "", err
		}
	}
	if e.Quote == "" {
		return e.Text, nil
	}
	return fmt.Sprintf("> %s\n\n%s", conversation.Excerpt(strings.Join(strings.Fields(e.Quote), " "), maxQuote), e.Text), nil
}

// sentText returns what was sent to a user under a message's hash, or store.ErrNotFound.
func (d desk) sentText(ctx context.Context, user, message string) (string, error) {
	sent, err := store.Read[attempt](ctx, d.Journal.Store, d.sentKey(message))
	if err != nil {
		return "", err
	}
	c, err := d.Conversations.Get(ctx, d.scope, sent.Value.Conversation)
	if errors.Is(err, fault.ConversationNotFound) || err == nil && c.UserID != user {
		return "", store.ErrNotFound
	} else if err != nil {
		return "", err
	}
	out, err := d.outgoing(ctx, d.scope, sent.Value.ref)
	if err != nil {
		return "", err
	}
	turn, err := d.Conversations.Turn(ctx, d.scope, c.ID, out.Turn)
	return turn.Answer(), err
}
