package conversation

import (
	"context"
	"errors"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/store"
)

// A key is the caller's own name for a conversation. One item, named by a hash of the agent, the
// user and the key, points to the conversation that has it now.

func digest(parts ...string) string { return ids.Digest(scope.Join(parts...), 16) }

func withKey(key string) journal.Section { return journal.Section{"key", digest(key)} }

func (c *Conversation) pointerKey() store.Key {
	return store.Key{Table: store.Activity, Partition: c.scope().Partition(c.Tenant, "conversation key", c.Pointer), Sort: "pointer"}
}

// Name gives a new conversation a key, and returns the id of the one that has that key now, or "".
// Saving c then fails with store.ErrConflict if another has taken the key meanwhile.
func (st Store) Name(ctx context.Context, c *Conversation, key string) (string, error) {
	c.Key, c.Pointer = key, digest(c.AgentID, c.UserID, key)
	pointer, err := store.Read[string](ctx, st.journal.Store, c.pointerKey())
	if c.pointerRev = pointer.Rev; errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return pointer.Value, err
}

// Replace makes a new conversation take its key from an earlier one. Saving c then fails with
// store.ErrConflict if the earlier one has changed, since it would no longer be idle.
func (c *Conversation) Replace(earlier Conversation) {
	earlier.Pointer, c.replaced = "", &earlier
}

// IdleFor reports whether nothing has happened for so long, and nothing waits. Zero means never.
func (c *Conversation) IdleFor(d time.Duration) bool {
	return d > 0 && time.Since(c.UpdatedAt) >= d && c.Busy() == nil && len(c.Waiting) == 0
}

// keyOps keep the pointer for as long as the conversation is listed.
func (st Store) keyOps(c *Conversation) []store.Op {
	if c.Pointer == "" {
		return nil
	}
	ops := []store.Op{store.Put(c.pointerKey(), c.ID).Until(c.ListedUntil)}
	if c.rev == "" {
		ops[0] = ops[0].IfRev(c.pointerRev)
	}
	if old := c.replaced; old != nil && c.rev == "" {
		ops = append(ops, store.Put(old.headKey(), old).IfRev(old.rev).Until(old.UpdatedAt.Add(st.retention)))
	}
	return ops
}

func (st Store) eraseKey(ctx context.Context, c *Conversation) error {
	if c.Pointer == "" {
		return nil
	}
	pointer, err := store.Read[string](ctx, st.journal.Store, c.pointerKey())
	if err == nil && pointer.Value == c.ID {
		err = st.journal.Store.Write(ctx, store.Delete(pointer.Key).IfRev(pointer.Rev))
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrConflict) {
		return nil // A new conversation has the key.
	}
	return err
}
