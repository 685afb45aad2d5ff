package httpapi

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/account"
)

// Once is what a route does when a request repeats an Idempotency-Key. With Replay and
// Resume, ids.For gives every attempt the same id, so one that died is not done twice.
type Once int

const (
	// Replay sends the first answer again, waiting for it if need be.
	Replay Once = iota
	// Resume calls the handler again, which answers from what has that id. It suits
	// answers that stream, that depend on the key, or that hold links which expire.
	Resume
	// Never ignores the header, for an answer that reveals a key.
	Never
)

const (
	maxKeyLength = 255
	// A buffered route is cut off at 29 seconds, a long one at 280.
	shortWait, longWait = 25 * time.Second, 270 * time.Second
)

// claim binds an Idempotency-Key to one request.
type claim struct {
	Request string `json:"request"`
	Suffix  string `json:"suffix"`
	// BusyUntil is when an attempt that has not answered is assumed to have crashed.
	BusyUntil time.Time `json:"busy_until,omitzero"`
	// Repeated keeps the claim after a refusal: another attempt may have done the work.
	Repeated bool      `json:"repeated,omitempty"`
	Expires  time.Time `json:"expires"`
	Answer   *answer   `json:"answer,omitempty"`
	// BodyBlob holds an answer's body that is too large for the item.
	BodyBlob string `json:"body_blob,omitempty"`
	// Listed says that erasure can find the answer, and Erased that it has.
	Listed bool `json:"listed,omitempty"`
	Erased bool `json:"erased,omitempty"`
}

type repeatedKey struct{}

// Repeated reports whether an earlier attempt with this Idempotency-Key left no answer. It
// may have done its work, which matters where that work cannot be found again by its id.
func Repeated(ctx context.Context) bool { return ctx.Value(repeatedKey{}) == true }

func (e endpoint) once(ctx context.Context, c account.Caller, key string, req *http.Request, body []byte, call func(context.Context) (answer, error)) (answer, error) {
	if len(key) > maxKeyLength {
		return answer{}, fault.ValidationFailed.Field("Idempotency-Key", "must have at most %d characters", maxKeyLength)
	}
	tenant, _ := c.Scope.Confined()
	place := digest(key, []byte(e.route.ID), []byte(concretePath(req)), []byte(namedTenant(c, body)))
	if t := c.Token; t != nil {
		place = digest(key, []byte(place), []byte(t.AgentID), []byte(t.UserID))
	}
	at := store.Key{Table: store.Activity, Partition: c.Scope.Partition(tenant, "idempotency", place), Sort: "claim"}
	held, err := e.claim(ctx, at, fingerprint(key, req, body))
	if err != nil {
		return answer{}, err
	}
	if held.Value.Answer != nil {
		return e.replay(ctx, held.Value)
	}
	work := ctx
	if e.route.Once == Replay {
		// A caller that times out will ask again, and should find the answer waiting.
		work = context.WithoutCancel(ctx)
	}
	work = context.WithValue(work, repeatedKey{}, held.Value.Repeated)
	a, err := call(ids.Reserve(work, held.Value.Suffix))
	if settleErr := e.settle(context.WithoutCancel(ctx), c, held, a, err, func() map[string]string { return e.requestFields(req, body) }); settleErr != nil && !errors.Is(settleErr, store.ErrConflict) {
		slog.WarnContext(ctx, "idempotency claim not settled; a repeat waits for it to lapse", "error", settleErr)
	}
	return a, err
}

// claim returns a claim that either has its answer, or is this attempt's to work on.
func (e endpoint) claim(ctx context.Context, at store.Key, request string) (store.Record[claim], error) {
	patience, lease := shortWait, 35*time.Second
	if e.route.Long {
		patience, lease = longWait, e.config.MaxHold+time.Minute
	}
	for giveUp, pause := time.Now().Add(patience), 10*time.Millisecond; ; pause = min(2*pause, time.Second) {
		held, err := store.Read[claim](ctx, e.store, at)
		switch now := time.Now(); {
		case errors.Is(err, store.ErrNotFound):
			held.Value = claim{Request: request, Suffix: ids.Suffix(), Expires: now.Add(ids.ReservedFor)}
		case err != nil:
			return held, err
		case held.Value.Request != request:
			return held, fault.IdempotencyConflict.Field("Idempotency-Key", "was used for a different request in the last 24 hours")
		case held.Value.Erased:
			return held, fault.IdempotencyConflict.Field("Idempotency-Key", "was used for a request that was carried out, and whose reply has since been erased")
		case held.Value.Answer != nil, e.route.Once == Resume && held.Value.Repeated:
			return held, nil
		case !now.Before(held.Value.BusyUntil):
			held.Value.Repeated = true
		case now.After(giveUp):
			return held, fault.ServiceUnavailable.New("the first request with this Idempotency-Key is still running; try again")
		default:
			if err := sleep.For(ctx, pause); err != nil {
				return held, err
			}
			continue
		}
		if e.route.Once == Replay {
			held.Value.BusyUntil = time.Now().Add(lease)
		}
		put := store.Put(at, held.Value).IfRev(held.Rev).Until(held.Value.Expires)
		if err := e.store.Write(ctx, put); !errors.Is(err, store.ErrConflict) {
			held.Rev = put.Rev
			return held, err
		}
	}
}

// settle records how an attempt ended.
func (e endpoint) settle(ctx context.Context, c account.Caller, held store.Record[claim], a answer, failed error, fields func() map[string]string) error {
	if failed != nil {
		a = failure(failed, c.Scope.Actor().RequestID)
	}
	v := held.Value
	var ops []store.Op
	switch {
	case failed != nil && a.Status < http.StatusInternalServerError && !v.Repeated && !fault.From(failed).Extras.Recorded:
		// A refusal that left nothing behind frees the key.
		return e.store.Write(ctx, store.Delete(held.Key).IfRev(held.Rev))
	case e.route.Once == Resume:
		return nil
	case a.write != nil || failed != nil && a.Status != http.StatusBadGateway:
		v.BusyUntil = time.Time{} // The next attempt goes ahead at once, with the same id.
	default:
		tenant, _ := c.Scope.Confined()
		v.Listed, ops = true, listReply(c.Scope, held.Key, v.Expires, marks(tenant, fields(), a.Body))
		if v.Answer = &a; len(a.Body) > store.MaxData/2 {
			v.BodyBlob = blob.Expiring + scope.Path("idempotency", string(c.Account.ID), v.Suffix)
			if err := e.blobs.Put(ctx, v.BodyBlob, a.Body, "application/json"); err != nil {
				return err
			}
			a.Body = nil
		}
	}
	return e.store.Write(ctx, append(ops, store.Put(held.Key, v).IfRev(held.Rev).Until(v.Expires))...)
}

func (e endpoint) replay(ctx context.Context, v claim) (a answer, err error) {
	a = *v.Answer
	a.header = map[string]string{"Idempotent-Replayed": "true"}
	if v.BodyBlob != "" {
		a.Body, err = e.blobs.Get(ctx, v.BodyBlob)
	}
	return a, err
}

// digest is keyed with the Idempotency-Key, which is not stored, because a body can hold a password.
func digest(key string, parts ...[]byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range parts {
		sum := sha256.Sum256(part)
		mac.Write(sum[:])
	}
	return hex.EncodeToString(mac.Sum(nil))
}
