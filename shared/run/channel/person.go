package channel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/run/conversation"
)

// idleHours is the silence after which a person's next message begins a conversation, unless the agent sets its own.
const idleHours = 24

// person is what a channel knows of one user. One person can have several ids there: a phone,
// an id of the messenger's, and a new one with each new phone. All lead to one user_id.
type person struct {
	UserID string `json:"user_id"`
	// SameAs is the user_id that this id leads to, and Aliases are the ids that lead to this one.
	SameAs  string   `json:"same_as,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// To is where messages go.
	To string `json:"to,omitempty"`

	HeardAt time.Time `json:"heard_at,omitzero"`
	// Count is how many messages came in the minute of HeardAt. Last is the latest, so that none counts twice.
	Count int    `json:"count,omitempty"`
	Last  string `json:"last,omitempty"`
	// WarnedAt is when the person was last told to slow down.
	WarnedAt time.Time `json:"warned_at,omitzero"`
	// Held has the answers that wait for the person to write.
	Held []ref `json:"held,omitempty"`

	line, rev string
}

// desk is the work on one channel.
type desk struct {
	*Service
	scope   scope.Scope
	channel Channel
	vendor  vendor
	hash    hasher
}

// desk fails with ChannelNotFound for a channel that s does not own.
func (sv *Service) desk(ctx context.Context, s scope.Scope, id string) (desk, error) {
	c, err := sv.Channels.Get(ctx, s, id)
	if err == nil {
		err = sv.Channels.CheckOwner(s, c)
	}
	if err != nil {
		return desk{}, err
	}
	hash, err := sv.hasher(ctx, s.AccountID())
	return desk{sv, s.Narrow(c.Tenant), c, vendors[c.Value.Type], hash}, err
}

// message returns the hash of a message's id on this channel.
func (d desk) message(id string) string { return d.hash.message(d.channel.Value.Address, id) }

func (d desk) personKey(line string) store.Key { return lineKey(d.scope, line, "person", d.channel.ID) }

// record returns what is stored under one id, or a person that is not stored yet.
func (d desk) record(ctx context.Context, user string) (person, error) {
	line := d.hash.line(user)
	r, err := store.Read[person](ctx, d.Journal.Store, d.personKey(line))
	if errors.Is(err, store.ErrNotFound) {
		_, id, _ := strings.Cut(user, ":")
		r.Value, err = person{UserID: user, To: id}, nil
	}
	r.Value.line, r.Value.rev = line, r.Rev
	return r.Value, err
}

// person returns the person that an id leads to.
func (d desk) person(ctx context.Context, user string) (person, error) {
	p, err := d.record(ctx, user)
	for hops := 0; err == nil && p.SameAs != "" && hops < 3; hops++ {
		p, err = d.record(ctx, p.SameAs)
	}
	return p, err
}

func (d desk) put(p person) store.Op {
	return store.Put(d.personKey(p.line), p).IfRev(p.rev).Until(resource.Now().Add(d.Retention))
}

// alias returns the op that makes another id lead to p, and lists it in p.
func (d desk) alias(p *person, user string) store.Op {
	const most = 10
	if !slices.Contains(p.Aliases, user) {
		p.Aliases = append(slices.Clone(p.Aliases[max(0, len(p.Aliases)-most+1):]), user)
	}
	return store.Put(d.personKey(d.hash.line(user)), person{UserID: user, SameAs: p.UserID}).Until(resource.Now().Add(d.Retention))
}

// identify returns an event's sender, and the ops that tie their ids together. The caller writes p with them.
func (d desk) identify(ctx context.Context, e event) (p person, ops []store.Op, err error) {
	t := d.channel.Value.Type
	if p, err = d.person(ctx, userID(t, e.From)); err != nil {
		return p, nil, err
	}
	others := []string{userID(t, e.From)}
	if validID(e.NewID) {
		others = append(others, userID(t, e.NewID))
	}
	if e.Phone != "" {
		others = append(others, userID(t, e.Phone))
	}
	if e.Phone != "" && (p.To != e.Phone || p.rev == "") {
		switch byPhone, err := d.person(ctx, userID(t, e.Phone)); {
		case err != nil:
			return p, nil, err
		case byPhone.rev == "" || byPhone.UserID == p.UserID:
		case byPhone.HeardAt.IsZero(): // Only reminders have gone to that phone.
			others = append(others, byPhone.UserID)
			if ops, err = d.takeConversation(ctx, byPhone, p); err != nil {
				return p, nil, err
			}
		case p.rev == "" && byPhone.UserID == userID(t, e.Phone): // They wrote before the messenger gave them an id.
			p = byPhone
		}
	}
	p.To = cmp.Or(e.Phone, e.NewID, e.From)
	// Each is written again with every message, so that it lasts as long as the person's own record.
	for _, user := range slices.Compact(slices.Sorted(slices.Values(others))) {
		if user != p.UserID {
			ops = append(ops, d.alias(&p, user))
		}
	}
	return p, ops, nil
}

// takeConversation returns the ops that give one id's conversation of reminders to the person who
// turned out to have that id, unless they are in the middle of another.
func (d desk) takeConversation(ctx context.Context, from, to person) ([]store.Op, error) {
	reminders, err := d.conversation(ctx, from)
	if err != nil || reminders.Rev() == "" {
		return nil, err
	}
	own, err := d.conversation(ctx, to)
	if err != nil || own.Busy() != nil || own.Status == conversation.Human || len(own.Waiting) > 0 {
		return nil, err
	}
	reminders.Rename(to.UserID, own.Key)
	reminders.Channel = own.Channel
	_, ops, err := d.Conversations.Save(ctx, reminders)
	return ops, err
}

// conversation returns a person's conversation, or a new one that is not stored yet.
func (d desk) conversation(ctx context.Context, p person) (conversation.Conversation, error) {
	agentID := d.channel.Value.AgentID
	c := conversation.New(ids.New(conversation.Prefix), d.scope.AccountID(), d.channel.Tenant, agentID, p.UserID)
	c.Channel = &conversation.Channel{ID: d.channel.ID, Type: string(d.channel.Value.Type), Line: p.line}
	id, err := d.Conversations.Name(ctx, &c, d.channel.ID+":"+p.UserID)
	if err != nil || id == "" {
		return c, err
	}
	current, err := d.Conversations.Get(ctx, d.scope, id)
	if errors.Is(err, fault.ConversationNotFound) || err == nil && (current.UserID != p.UserID || current.Channel == nil) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	found, err := d.Agents.ReadOnly().Find(ctx, d.scope, agentID)
	if hours := cmp.Or(found[agentID].Value.Configuration.IdleHours, idleHours); current.IdleFor(time.Duration(hours * float64(time.Hour))) {
		c.Channel = current.Channel
		c.Replace(current)
		return c, err
	}
	return current, err
}
