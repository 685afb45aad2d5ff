// Package ids makes the opaque, prefixed ids of every resource. Ids sort by
// creation time, which is what orders lists.
package ids

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

var entropy = &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 0)}

// New returns a fresh id such as "agt_01k9…". Ids are not secrets.
func New(prefix string) string { return prefix + "_" + Suffix() }

// Suffix returns the part of a fresh id that follows the prefix.
func Suffix() string {
	return strings.ToLower(ulid.MustNew(ulid.Timestamp(time.Now()), entropy).String())
}

// Floor returns a text that sorts before the ids made from t on, and after the earlier ones.
func Floor(prefix string, t time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(uint64(max(t.UnixMilli(), 0))) // It fails only after the year 10889.
	return prefix + "_" + strings.ToLower(id.String()[:10])
}

const (
	// ReservedFor is how long an Idempotency-Key holds its reservation.
	ReservedFor = 24 * time.Hour
	// MaxAge is how much older than its record a reserved id can be, with an hour to spare.
	MaxAge = ReservedFor + time.Hour
)

type reservation struct{}

// Reserve makes [For] return ids with this suffix. An Idempotency-Key reserves one, so
// that a request which died half-way finds its own work when it is repeated.
func Reserve(ctx context.Context, suffix string) context.Context {
	return context.WithValue(ctx, reservation{}, suffix)
}

// Reserved reports whether ctx belongs to a request that may be a repeat.
func Reserved(ctx context.Context) bool { return ctx.Value(reservation{}) != nil }

// For returns the id of the one resource that this request creates.
func For(ctx context.Context, prefix string) string {
	if suffix, ok := ctx.Value(reservation{}).(string); ok {
		return prefix + "_" + suffix
	}
	return New(prefix)
}

// Spent returns ctx without its reservation, for work that goes on to create other things.
func Spent(ctx context.Context) context.Context { return context.WithValue(ctx, reservation{}, nil) }

// Digest returns the first bytes of data's SHA-256, in hex. It names what is too long, or too private, to be a key itself.
func Digest[T ~string | ~[]byte](data T, bytes int) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:bytes])
}
