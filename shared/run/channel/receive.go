package channel

import (
	"cmp"
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/vault"
)

const (
	// MaxDelivery is the size of Meta's largest.
	MaxDelivery = 3 << 20
	// remembered outlasts the seven days for which Meta repeats a delivery.
	remembered = 8 * 24 * time.Hour
	// maxText is far above what the messengers let a person write, and fits an item of the store.
	maxText = 48 << 10
)

// Target is what an inbound URL names.
type Target struct {
	Type      Type
	Account   scope.AccountID
	ChannelID string
}

// incoming is an event in its person's queue.
type incoming struct {
	Event   event  `json:"event"`
	Channel string `json:"channel"`
	UserID  string `json:"user_id,omitempty"`
	// Suffix names the message to the inbox, as an Idempotency-Key would.
	Suffix  string    `json:"suffix"`
	Arrived time.Time `json:"arrived"`
	// BusyUntil keeps other workers off it while one is at work, or pauses.
	BusyUntil time.Time `json:"busy_until,omitzero"`
	Tries     int       `json:"tries,omitempty"`
}

func userID(t Type, id string) string { return string(t) + ":" + id }

// forged is also the answer for a channel that does not exist, so that it confirms none.
func forged() error {
	return fault.SignatureInvalid.New("no channel's secret verifies this delivery")
}

// Handshake checks the token with which a messenger asks whether an address is its owner's.
func (sv *Service) Handshake(ctx context.Context, t Target, token secret.Secret) error {
	s := scope.Account(t.Account)
	found, err := store.Read[route](ctx, sv.Journal.Store, routeKey(s, t.Type, "id", t.ChannelID))
	if errors.Is(err, store.ErrNotFound) {
		return forged()
	} else if err != nil {
		return err
	}
	values, err := sv.Vault.Open(ctx, s, vault.Ref{Name: found.Value.Handshake, Tenant: found.Value.Tenant})
	if err != nil {
		return err
	}
	if want := sv.reveal(t.Type, values[0]); want == "" || !hmac.Equal([]byte(want), []byte(token.Reveal())) {
		return fault.SignatureInvalid.New("the verify token is not the channel's")
	}
	return nil
}

func (sv *Service) reveal(t Type, v vault.Value) string {
	return link{baseURL: sv.describe(Definition{Type: t}).baseURL, credential: v}.token()
}

// Receive verifies a delivery and stores what is new in it, in three round trips: the routes,
// their secrets, and the writes. After an error the messenger repeats the delivery.
func (sv *Service) Receive(ctx context.Context, t Target, h http.Header, body []byte) error {
	v, s := vendors[t.Type], scope.Account(t.Account)
	batches, err := v.split(body)
	if err != nil {
		return unreadableDelivery(err)
	}
	keys := make([]store.Key, len(batches))
	for i, b := range batches {
		if keys[i] = routeKey(s, t.Type, "address", b.address); b.address == "" {
			keys[i] = routeKey(s, t.Type, "id", t.ChannelID)
		}
	}
	routes, hash, err := sv.verified(ctx, t, keys, func(key secret.Secret) bool { return v.verify(h, body, key) })
	if err != nil {
		return err
	}
	type routed struct {
		route
		event
	}
	var all []routed
	for i, b := range batches {
		r, ok := routes[keys[i]]
		if !ok {
			slog.WarnContext(ctx, "an update is for no channel whose secret verifies it", "account_id", t.Account, "address", conversation.Excerpt(b.address, 64))
			continue
		}
		events, err := v.read(b.raw)
		if err == nil && len(all)+len(events) > maxEvents {
			err = errTooMany
		}
		if err != nil {
			return unreadableDelivery(err)
		}
		for _, e := range events {
			all = append(all, routed{r, e})
		}
	}
	var writes errgroup.Group
	writes.SetLimit(64)
	for _, each := range all {
		sv.accept(ctx, &writes, s.Narrow(each.Tenant), t.Type, hash, each.route, each.event)
	}
	return writes.Wait()
}

func unreadableDelivery(err error) error {
	if errors.Is(err, errTooMany) {
		return fault.PayloadTooLarge.New("the delivery is refused: %v", err)
	}
	return fault.ValidationFailed.New("the delivery is not a JSON object")
}

// verified returns the routes under these keys whose own secrets verify a delivery. One that is
// for no channel, as one for another number of the same app is, must satisfy the URL's channel.
func (sv *Service) verified(ctx context.Context, t Target, keys []store.Key, verify func(secret.Secret) bool) (good map[store.Key]route, hash hasher, err error) {
	s := scope.Account(t.Account)
	own := routeKey(s, t.Type, "id", t.ChannelID)
	var signingKey errgroup.Group // A Lambda reads it again each minute, which must add no round trip.
	signingKey.Go(func() (err error) {
		hash, err = sv.hasher(ctx, t.Account)
		return err
	})
	items, err := sv.Journal.Store.BatchGet(ctx, append([]store.Key{own}, keys...)...)
	if err := cmp.Or(signingKey.Wait(), err); err != nil {
		return nil, nil, err
	}
	if len(items) > 1 {
		delete(items, own)
	}
	var routes []store.Record[route]
	var refs []vault.Ref
	for _, item := range items {
		r, err := store.Decode[route](item)
		if err != nil {
			return nil, nil, err
		}
		routes, refs = append(routes, r), append(refs, vault.Ref{Name: r.Value.Signing, Tenant: r.Value.Tenant})
	}
	values, err := sv.Vault.Open(ctx, s, refs...)
	if err != nil {
		return nil, nil, err
	}
	good, tried := map[store.Key]route{}, map[string]bool{}
	for i, r := range routes {
		key := sv.reveal(t.Type, values[i])
		if r.Value.Signing == "" {
			key = ownKey(hash, r.Value.Channel).Reveal()
		}
		if _, done := tried[key]; !done {
			tried[key] = key != "" && verify(secret.New(key))
		}
		if tried[key] {
			good[r.Key] = r.Value
		}
	}
	if len(good) == 0 {
		return nil, nil, forged()
	}
	return good, hash, nil
}

// accept stores an event unless it has been seen, and starts its timer at the same time. If either
// fails, the delivery is repeated, and so a timer is started for a message that has been seen too.
func (sv *Service) accept(ctx context.Context, writes *errgroup.Group, s scope.Scope, t Type, hash hasher, r route, e event) {
	in := incoming{Event: e.clipped(), Channel: r.Channel, Suffix: ids.Suffix(), Arrived: resource.Now()}
	in.Event.Of, in.Event.QuoteID = hash.message(r.Address, e.Of), hash.message(r.Address, e.QuoteID)
	if e.What != said {
		in.Event.ID = "" // It is kept only to mark the message as read.
	}
	line := hash("reports", e.Of)
	if e.What != report {
		if e.ID == "" || !validID(e.From) {
			slog.WarnContext(ctx, "a message has no id or no sender", "channel_id", r.Channel)
			return
		}
		in.UserID = userID(t, e.From)
		line = hash.line(in.UserID)
	}
	seen := hash.message(r.Address, e.ID)
	place := lineKey(s, line, "in", fmt.Sprintf("%019d", e.At), fmt.Sprintf("%019d", e.Sequence), in.Suffix)
	writes.Go(func() error {
		err := sv.Journal.Store.Write(ctx,
			store.Put(messageKey(s, seen, "seen"), struct{}{}).IfAbsent().Until(in.Arrived.Add(remembered)),
			store.Put(place, in).Until(in.Arrived.Add(sv.Retention)))
		if store.Conflicted(err, messageKey(s, seen, "seen")) {
			return nil
		}
		return err
	})
	writes.Go(func() error { return sv.startTimer(ctx, s, ReceiveKind, line, seen) })
}

// clipped returns the event with nothing in it that would be refused later.
func (e event) clipped() event {
	e.Text, e.Quote, e.Name = llm.CutText(e.Text, maxText), conversation.Excerpt(e.Quote, maxQuote), conversation.Excerpt(e.Name, 100)
	e.Outcome.Reason = conversation.Excerpt(e.Outcome.Reason, 300)
	if !isNumber(e.Phone) || !validID(e.Phone) {
		e.Phone = ""
	}
	if e.File != nil {
		e.File.Name = conversation.Excerpt(strings.Join(strings.Fields(e.File.Name), " "), 200)
	}
	return e
}

// startTimer ends the job's id with something new, since a job of one id runs only once.
func (sv *Service) startTimer(ctx context.Context, s scope.Scope, kind workflow.Kind, parts ...string) error {
	tenant, _ := s.Confined()
	job := workflow.Job{Kind: kind, Account: s.AccountID(), Tenant: tenant, ID: strings.Join(append(parts, ids.Suffix()), "/"), At: resource.Now(), Timer: true}
	if err := sv.Workflow.Start(ctx, job); err != nil {
		return fmt.Errorf("start a channel's timer: %w", err)
	}
	return nil
}
