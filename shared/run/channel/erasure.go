package channel

import (
	"context"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/scope"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/store"
)

// Erasure returns what channels store outside conversations. It goes before conversations, which
// a waiting message would begin again, and before secrets, without which a bot's webhook would stay.
func (sv *Service) Erasure() []erasure.Kind {
	return []erasure.Kind{
		erasure.OfTenant("channels", sv.Channels, func(ctx context.Context, s scope.Scope, c Channel) ([]store.Op, error) {
			sv.disconnect(ctx, s, c)
			return routeOps(s, &c, nil), nil
		}, "channel routes"),
		{Name: "channel_contacts", Places: []string{"channel people"}, Find: sv.findContacts, Sweep: sv.sweep},
		// These are keyed hashes. They stay until they expire, so that a redelivery brings nothing back.
		{Places: []string{"channel message"}},
	}
}

// Contact is what a channel knows of a user, as their export shows it.
type Contact struct {
	UserID   string    `json:"user_id"`
	OtherIDs []string  `json:"other_ids,omitempty"`
	HeardAt  time.Time `json:"last_message_at,omitzero"`
}

// contacts returns a user's record on each channel. It reads nothing for one of the company's own users.
func (sv *Service) contacts(ctx context.Context, s erasure.Subject) ([]store.Record[person], hasher, error) {
	if t, _, _ := strings.Cut(s.UserID, ":"); vendors[Type(t)] == nil {
		return nil, nil, nil
	}
	hash, err := sv.hasher(ctx, s.Account)
	if err != nil {
		return nil, nil, err
	}
	records, err := store.ReadAll[person](ctx, sv.Journal.Store, under(lineKey(s.Scope(), hash.line(s.UserID), "person", "")))
	return records, hash, err
}

func (sv *Service) findContacts(ctx context.Context, s erasure.Subject, _ string) (page erasure.Page, err error) {
	records, _, err := sv.contacts(ctx, s)
	for _, r := range records {
		page.Data = append(page.Data, erasure.Record{ID: r.Key.Sort, Export: func(context.Context) (any, error) {
			return Contact{r.Value.UserID, r.Value.Aliases, r.Value.HeardAt}, nil
		}})
	}
	return page, err
}

// sweep removes people's records and other ids, and the messages that are on their way.
func (sv *Service) sweep(ctx context.Context, s erasure.Subject) error {
	if s.IsTenant() {
		for _, digit := range "0123456789abcdef" {
			if err := sv.Journal.Clear(ctx, under(lineKey(s.Scope(), string(digit))), nil); err != nil {
				return err
			}
		}
		return nil
	}
	records, hash, err := sv.contacts(ctx, s)
	if err != nil || hash == nil {
		return err
	}
	// The user's own go last, since they lead to the rest.
	users := []string{s.UserID}
	for _, r := range records {
		users = slices.Concat(r.Value.Aliases, users)
	}
	for _, user := range users {
		err := sv.Journal.Clear(ctx, under(lineKey(s.Scope(), hash.line(user), "")), func(item store.Item) bool {
			p, err := store.Decode[person](item) // A phone can have passed to somebody else.
			return err == nil && user != s.UserID && p.Value.SameAs != "" && p.Value.SameAs != s.UserID
		})
		if err != nil {
			return err
		}
	}
	return nil
}
