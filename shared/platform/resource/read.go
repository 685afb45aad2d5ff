package resource

import (
	"context"
	"errors"
	"slices"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
)

// Get returns the entry with this id, or the kind's NotFound. It takes at most two round trips.
func (c Collection[T]) Get(ctx context.Context, s scope.Scope, id string) (Entry[T], error) {
	if c.Kind.NameOf != nil {
		return c.follow(ctx, s, c.directory(s, byID, id), id)
	}
	return c.Named(ctx, s, id)
}

// Named returns the entry with this name, or the kind's NotFound.
func (c Collection[T]) Named(ctx context.Context, s scope.Scope, name string) (Entry[T], error) {
	found, err := c.Find(ctx, s, name)
	e, ok := found[name]
	if err == nil && !ok {
		err = c.Kind.Missing(name)
	}
	return e, err
}

// Claimed returns the entry that holds a claim, or the kind's NotFound.
func (c Collection[T]) Claimed(ctx context.Context, s scope.Scope, claim string) (Entry[T], error) {
	return c.follow(ctx, s, c.claimKey(s, claim), claim)
}

// Find returns the entries that exist among any number of names (or ids, for a kind
// without names). A confined scope, such as a run's, takes one round trip; others up to two.
func (c Collection[T]) Find(ctx context.Context, s scope.Scope, slots ...string) (map[string]Entry[T], error) {
	if len(slots) == 0 {
		return map[string]Entry[T]{}, nil
	}
	tenant, confined := s.Confined()
	keys := make([]store.Key, 0, 2*len(slots))
	for _, slot := range slots {
		keys = append(keys, c.SlotKey(s, scope.AccountWide, slot))
		if !confined {
			keys = append(keys, c.directory(s, bySlot, slot))
		} else if tenant != scope.AccountWide {
			keys = append(keys, c.SlotKey(s, tenant, slot))
		}
	}
	found, directory := make(map[string]Entry[T], len(slots)), c.directory(s).Partition
	for len(keys) > 0 {
		items, err := c.Store.BatchGet(ctx, keys...)
		if err != nil {
			return nil, err
		}
		keys = nil
		for key, item := range items {
			if key.Partition != directory {
				e, err := c.open(item)
				if err != nil {
					return nil, err
				}
				found[c.slot(e)] = e
			} else if p, err := store.Decode[pointer](item); err != nil {
				return nil, err
			} else if p.Value.Tenant != scope.AccountWide {
				keys = append(keys, c.SlotKey(s, p.Value.Tenant, p.Value.Slot))
			}
		}
	}
	return found, nil
}

// Readable returns which of these ids, or names, of a kind exist for a tenant's scope.
// It decodes none of them, so the caller need not know the kind's type.
func Readable(ctx context.Context, st store.Store, s scope.Scope, kind string, slots []string) (map[string]bool, error) {
	c, readable := Kind[struct{}]{Name: kind}.In(st), map[string]bool{}
	own, _ := s.Confined()
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(slots))), maxBatch) {
		var keys []store.Key
		for _, slot := range some {
			keys = append(keys, c.SlotKey(s, scope.AccountWide, slot), c.SlotKey(s, own, slot))
		}
		items, err := st.BatchGet(ctx, keys...)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			if _, ok := items[key]; ok {
				readable[some[i/2]] = true
			}
		}
	}
	return readable, nil
}

// follow reads a pointer and then its entry, again if a rename came between the two.
func (c Collection[T]) follow(ctx context.Context, s scope.Scope, key store.Key, what string) (e Entry[T], err error) {
	err = store.Retry(ctx, func() error {
		p, err := store.Read[pointer](ctx, c.Store, key)
		if errors.Is(err, store.ErrNotFound) || err == nil && !s.Reads(p.Value.Tenant) {
			return c.Kind.Missing(what)
		} else if err != nil {
			return err
		}
		item, err := c.Store.Get(ctx, c.SlotKey(s, p.Value.Tenant, p.Value.Slot))
		if err == nil {
			e, err = c.open(item)
		}
		if errors.Is(err, store.ErrNotFound) || err == nil && e.ID != p.Value.ID {
			return store.ErrConflict
		}
		return err
	})
	return e, err
}

// Missing returns the error for an id or a name that does not exist, or that a scope may not know of.
func (k Kind[T]) Missing(what string) error {
	return k.NotFound.New("there is no %s %.140q", k.Name, what)
}
