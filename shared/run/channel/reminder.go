package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
)

// maxHeld is how many answers wait for one person. Releasing them must fit one write.
const maxHeld = 20

// Reminder is a message that the company begins with.
type Reminder struct {
	To       string          `json:"to" minLength:"1" maxLength:"160" doc:"A phone number with its country code, the person's id on the messenger, or their user_id."`
	Template json.RawMessage `json:"template,omitempty" doc:"whatsapp: an approved template, as WhatsApp's own object or just a name. Its language defaults to the tenant's, or else the agent's."`
	Text     string          `json:"text,omitempty" maxLength:"4096" doc:"With a template, what it says, for the conversation and the agent. Without one, the Markdown to send."`
}

// Reminded is a reminder that is on its way.
type Reminded struct {
	ID             string   `json:"id"`
	ConversationID string   `json:"conversation_id"`
	Tenant         *string  `json:"tenant_external_id"`
	UserID         string   `json:"user_id"`
	Content        string   `json:"content" doc:"What the conversation records."`
	Delivery       Delivery `json:"delivery"`
}

// Remind records a reminder in its person's conversation, and queues it.
func (sv *Service) Remind(ctx context.Context, s scope.Scope, channelID string, r Reminder) (Reminded, error) {
	d, err := sv.desk(ctx, s, channelID)
	if err != nil {
		return Reminded{}, err
	}
	t, err := sv.Accounts.Tenants.Read(ctx, s.AccountID(), d.channel.Tenant)
	if err := cmp.Or(err, t.CheckActive()); err != nil {
		return Reminded{}, err
	}
	to, err := recipient(d.channel.Value.Type, r.To)
	if err != nil {
		return Reminded{}, err
	}
	if r.Text = strings.TrimSpace(r.Text); r.Template != nil {
		var words string
		if r.Template, words, err = d.template(ctx, "template", r.Template); err != nil {
			return Reminded{}, err
		}
		r.Text = cmp.Or(r.Text, words)
	} else if r.Text == "" {
		return Reminded{}, fault.ValidationFailed.Field("template", "is required, unless there is text")
	}
	if !ids.Reserved(ctx) {
		ctx = ids.Reserve(ctx, ids.Suffix())
	}
	done := Reminded{ID: ids.For(ctx, deliveryPrefix), Tenant: d.channel.Tenant.Ptr(), Content: r.Text, Delivery: Delivery{Status: Pending}}
	err = store.Retry(ctx, func() error {
		p, err := d.person(ctx, to)
		if err != nil {
			return err
		}
		c, err := d.conversation(ctx, p)
		if err != nil {
			return err
		}
		done.ConversationID, done.UserID = c.ID, c.UserID
		return sv.post(ctx, c, bySystem(r.Text, false), r.Template, d.put(p))
	})
	return done, err
}

// recipient returns the user_id that a reminder's "to" names. A phone may be written as people do.
func recipient(t Type, to string) (string, error) {
	id := strings.TrimPrefix(strings.TrimSpace(to), userID(t, ""))
	if digits := strings.NewReplacer("+", "", " ", "", "-", "", "(", "", ")", "", ".", "").Replace(id); isNumber(digits) && !strings.HasPrefix(id, "-") {
		return userID(t, digits), nil
	}
	// WhatsApp's own ids are a country's code, a dot, and letters and digits.
	if country, _, dotted := strings.Cut(id, "."); t != "whatsapp" || !dotted || len(country) != 2 || !validID(id) {
		return "", fault.ValidationFailed.Field("to", "must be a phone number with its country code, or a person's id on %s", t)
	}
	return userID(t, id), nil
}

func (d desk) template(ctx context.Context, param string, raw json.RawMessage) (json.RawMessage, string, error) {
	language, err := d.language(ctx, d.scope, d.channel.Value.AgentID)
	if err != nil {
		return nil, "", err
	}
	return checkTemplate(d.channel.Value.Type, param, raw, language)
}

// hold returns the ops that keep an answer until its person writes again, and that ask them to
// with the reopen_template. It returns none if the answer must fail. p was refused after it left at sentAt.
func (d desk) hold(ctx context.Context, o *outgoing, p *part, sentAt time.Time) ([]store.Op, error) {
	reopen := d.channel.Value.Config.ReopenTemplate
	if reopen == nil || o.Template != nil {
		return nil, nil
	}
	who, err := d.person(ctx, o.UserID)
	if err != nil || len(who.Held) >= maxHeld && o.Stage != Held {
		return nil, err
	}
	if *p = (part{}); o.Stage == Held {
		return []store.Op{o.put(d.scope)}, nil
	}
	if who.HeardAt.After(sentAt) { // They have written while the refusal was on its way.
		return d.enqueue(ctx, d.scope, o)
	}
	o.Stage, o.Reason, who.Held = Held, "", append(who.Held, o.ref)
	ops := []store.Op{o.put(d.scope), store.Delete(o.place(d.scope)), d.put(who)}
	if len(who.Held) > 1 {
		return ops, nil // They have been asked already.
	}
	c, err := d.Conversations.Get(ctx, d.scope, o.Conversation)
	if errors.Is(err, fault.ConversationNotFound) {
		return []store.Op{o.put(d.scope)}, nil
	} else if err != nil {
		return nil, err
	}
	template, words, err := d.template(ctx, "config.reopen_template", reopen)
	if err != nil {
		return nil, err
	}
	asking, err := d.sendAs(ctx, c, ids.New(deliveryPrefix), template, bySystem(words, true))
	return append(ops, asking...), err
}

// release returns the ops that put a person's held answers back in their queue, ahead of newer ones.
func (d desk) release(ctx context.Context, p *person) (ops []store.Op, err error) {
	for _, r := range p.Held {
		o, err := d.outgoing(ctx, d.scope, r)
		if errors.Is(err, store.ErrNotFound) || err == nil && o.Stage != Held {
			continue
		} else if err != nil {
			return nil, err
		}
		queued, err := d.enqueue(ctx, d.scope, o)
		if err != nil {
			return nil, err
		}
		ops = append(ops, queued...)
	}
	p.Held = nil
	return ops, nil
}
