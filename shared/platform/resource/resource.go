// Package resource stores what callers define, the same way for every kind.
//
// A record lives in its tenant's partition. The account's directory points to it, and
// is written in the same transaction: that makes names unique across tenants, finds a
// record by id, and lists all tenants at once with every write showing. What a scope
// cannot read is not found. Read [Kind], then [Collection].
package resource

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
)

// Kind describes one kind of resource. Only Name, Prefix and NotFound are required.
type Kind[T any] struct {
	// Name is in stored keys, messages and the audit trail.
	Name     string
	Prefix   string
	NotFound fault.Code
	// NameOf gives a name of up to 128 characters that is unique in the account. Such a
	// kind is stored and listed by name; any other is by id, which is by age.
	NameOf func(T) string
	// Claims gives further values that must be unique in the account.
	Claims func(T) []string
	// Conflict words the refusal of a taken name or claim. The holder's id is added to it.
	Conflict func(T) *fault.Error
	// Groups gives the ids of the parents under which the resource is also listed.
	Groups func(T) []string
	// Weight gives the bytes that a reply adds from outside the record, for the size of a page.
	Weight func(T) int
	// Expires gives the time when the resource goes, or zero. It must not change.
	Expires func(T) time.Time
}

// Entry is a stored resource.
type Entry[T any] struct {
	ID        string         `json:"id"`
	Tenant    scope.TenantID `json:"tenant,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
	Value     T              `json:"value"`
	// Rev changes with every write. It is the ETag, and the key for caches.
	Rev string `json:"-"`
}

// Collection is one kind's storage. It holds no state, so making one is free.
type Collection[T any] struct {
	Kind  Kind[T]
	Store store.Store
	// shared is set by ReadOnly.
	shared  bool
	decoder store.Decoder[Entry[T]]
}

// In returns the kind's collection in a store.
func (k Kind[T]) In(s store.Store) Collection[T] {
	return Collection[T]{Kind: k, Store: s, decoder: store.NewDecoder[Entry[T]]()}
}

// ReadOnly returns the collection for a caller that changes nothing in what it finds, and
// so can share it with others. That spares the requests that come in volume from decoding.
func (c Collection[T]) ReadOnly() Collection[T] {
	c.shared = true
	return c
}

// Now is the time as resources record it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// New returns an entry that is ready for Create.
func (c Collection[T]) New(ctx context.Context, tenant scope.TenantID, v T) Entry[T] {
	now := Now()
	return Entry[T]{ID: ids.For(ctx, c.Kind.Prefix), Tenant: tenant, CreatedAt: now, UpdatedAt: now, Value: v}
}

// Key returns where an entry is stored, for a condition in another write.
func (c Collection[T]) Key(s scope.Scope, e Entry[T]) store.Key {
	return c.SlotKey(s, e.Tenant, c.slot(e))
}

// SlotKey returns where a tenant's resource with this name (or id, for a kind without
// names) would be, so that it can join a wider BatchGet. [Open] reads the item.
func (c Collection[T]) SlotKey(s scope.Scope, tenant scope.TenantID, slot string) store.Key {
	return store.Key{Table: store.Resources, Partition: s.Partition(tenant), Sort: scope.Join(c.Kind.Name, slot)}
}

// Open decodes a stored entry.
func Open[T any](item store.Item) (Entry[T], error) {
	r, err := store.Decode[Entry[T]](item)
	r.Value.Rev = r.Rev
	return r.Value, err
}

// IsEntry reports whether an item is a stored entry, of any kind.
func IsEntry(item store.Item) bool {
	e, err := Open[json.RawMessage](item)
	return err == nil && e.ID != "" && e.Value != nil
}

func (c Collection[T]) open(item store.Item) (Entry[T], error) {
	if !c.shared {
		return Open[T](item)
	}
	r, err := c.decoder.Decode(item)
	r.Value.Rev = r.Rev
	return r.Value, err
}

func (c Collection[T]) slot(e Entry[T]) string {
	if c.Kind.NameOf != nil {
		return c.Kind.NameOf(e.Value)
	}
	return e.ID
}

// pointer is a directory item.
type pointer struct {
	ID     string         `json:"id"`
	Tenant scope.TenantID `json:"tenant,omitempty"`
	Slot   string         `json:"slot"`
}

// The directory's sections.
const (
	bySlot  = "slot"
	byID    = "id"
	byClaim = "claim"
	byGroup = "group"
)

func (c Collection[T]) directory(s scope.Scope, parts ...string) store.Key {
	return store.Key{Table: store.Resources, Partition: s.Directory("directory", c.Kind.Name), Sort: scope.Join(parts...)}
}

// claimKey hashes the claim, which can be longer than a key.
func (c Collection[T]) claimKey(s scope.Scope, claim string) store.Key {
	return c.directory(s, byClaim, ids.Digest(claim, 32))
}

// pointers returns the keys of every directory item that points to e.
func (c Collection[T]) pointers(s scope.Scope, e *Entry[T]) []store.Key {
	if e == nil {
		return nil
	}
	keys := []store.Key{c.directory(s, bySlot, c.slot(*e))}
	if c.Kind.Claims != nil {
		for _, claim := range c.Kind.Claims(e.Value) {
			keys = append(keys, c.claimKey(s, claim))
		}
	}
	if c.Kind.NameOf != nil {
		keys = append(keys, c.directory(s, byID, e.ID))
	}
	if c.Kind.Groups != nil {
		for _, group := range c.Kind.Groups(e.Value) {
			keys = append(keys, c.directory(s, byGroup, group, c.slot(*e)))
		}
	}
	return keys
}

// CheckMatch fails with PreconditionFailed unless an If-Match header is empty or names rev.
func CheckMatch(ifMatch, rev string) error {
	for tag := range strings.SplitSeq(ifMatch, ",") {
		// Proxies that compress weaken a tag; it still names the same revision.
		if tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`); ifMatch == "" || tag == "*" || tag == rev {
			return nil
		}
	}
	return fault.PreconditionFailed.New("the resource has changed since the ETag in If-Match; read it again")
}

// CheckTenant refuses a request that would move a resource from its tenant.
func CheckTenant(current scope.TenantID, requested *string) error {
	tenant, err := scope.ParseTenant(requested)
	if err == nil && tenant != current {
		return fault.ScopeImmutable.Field("tenant_external_id", "cannot be changed; delete the resource and create it again")
	}
	return err
}
