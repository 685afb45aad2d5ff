package awssecrets

import (
	"context"
	"errors"
	"fmt"

	"bancada/shared/platform/secret"
	"bancada/shared/platform/secret/sealed"
	"bancada/shared/platform/store"
)

// Move takes every account's value to where new ones go, and returns how many it moved. Each is
// read back from its new place before the old one is deleted, so Move can be stopped at any
// point and called again. A value that fails does not hold up the others.
func (v *Values) Move(ctx context.Context) (moved int, err error) {
	err = v.withLease(ctx, func(w *work) error {
		if v.storage == Sealed {
			moved, err = w.untilDone(ctx, func() ([]string, error) { return v.manager.Names(ctx, accountPrefix) }, v.seal)
		} else {
			moved, err = w.untilDone(ctx, func() ([]string, error) { return v.names(ctx, func(entry) bool { return true }) }, v.unseal)
		}
		return err
	})
	return moved, err
}

// names lists the table's entries that wanted accepts.
func (v *Values) names(ctx context.Context, wanted func(entry) bool) (names []string, _ error) {
	for item, err := range store.All(ctx, v.table.db, everyEntry) {
		if err != nil {
			return nil, err
		}
		r, err := store.Decode[entry](item)
		if err != nil {
			return nil, err
		}
		if wanted(r.Value) {
			names = append(names, item.Key.Sort)
		}
	}
	return names, nil
}

// seal moves one name from Secrets Manager to the table.
func (v *Values) seal(ctx context.Context, name string) (moved bool, _ error) {
	versions, err := v.manager.Versions(ctx, name)
	if err != nil || len(versions) == 0 {
		return false, err
	}
	key, err := v.sealed.CurrentKey(ctx)
	if err != nil {
		return false, err
	}
	values, boxes := map[string]secret.Secret{}, map[string]sealed.Box{}
	for _, version := range versions {
		if values[version], err = v.manager.Peek(ctx, name, version); errors.Is(err, secret.ErrNotFound) {
			return false, nil // It is being deleted, or is too new to read. Either way it stays where it is.
		} else if err != nil {
			return false, err
		}
		if boxes[version], err = v.sealed.Seal(ctx, key, name, version, values[version]); err != nil {
			return false, err
		}
	}
	// A conflict is an earlier run's copy, or the mark of a deletion.
	if err := v.table.db.Write(ctx, store.Put(keyOf(name), entry{boxes}).IfAbsent()); err != nil && !errors.Is(err, store.ErrConflict) {
		return false, err
	}
	stored, err := v.table.read(ctx, name)
	if err != nil {
		return false, err
	}
	deleted := stored.Rev != "" && len(stored.Value.Boxes) == 0
	if !deleted {
		for version, want := range values {
			if err := same(want)(v.sealed.Open(ctx, name, version, stored.Value.Boxes[version])); err != nil {
				return false, err
			}
		}
	}
	return !deleted, v.manager.Delete(ctx, name)
}

// unseal moves one name from the table to Secrets Manager. It fails with store.ErrConflict if the name was deleted meanwhile.
func (v *Values) unseal(ctx context.Context, name string) (moved bool, _ error) {
	r, err := v.table.read(ctx, name)
	if err != nil || r.Rev == "" {
		return false, err
	}
	if len(r.Value.Boxes) == 0 {
		return false, v.manager.Delete(ctx, name) // An earlier attempt may have copied it just after it was deleted.
	}
	for version, box := range r.Value.Boxes {
		value, err := v.sealed.Open(ctx, name, version, box)
		if err == nil {
			err = v.manager.PutVersion(ctx, name, version, value)
		}
		if err == nil {
			err = same(value)(v.manager.Get(ctx, name, version))
		}
		if err != nil {
			if now, readErr := v.table.read(ctx, name); readErr == nil && now.Rev != r.Rev {
				return false, store.ErrConflict
			}
			return false, err
		}
	}
	err = v.table.db.Write(ctx, store.Delete(r.Key).IfRev(r.Rev))
	return err == nil, err
}

// same returns the check of a copy that has been read back.
func same(want secret.Secret) func(secret.Secret, error) error {
	return func(got secret.Secret, err error) error {
		if err != nil {
			return fmt.Errorf("read the copy back: %w", err)
		}
		if got.Reveal() != want.Reveal() {
			return errors.New("the copy differs from the original")
		}
		return nil
	}
}

// RotateKey makes a new sealing key, seals every value again under it, and returns how many.
// The earlier keys stay readable, so it too can be stopped at any point and called again.
func (v *Values) RotateKey(ctx context.Context) (resealed int, err error) {
	err = v.withLease(ctx, func(w *work) error {
		key, err := v.ring.Rotate(ctx)
		if err != nil {
			return err
		}
		stale := func(e entry) bool {
			for _, box := range e.Boxes {
				if box.Key != key {
					return true
				}
			}
			return false
		}
		resealed, err = w.untilDone(ctx,
			func() ([]string, error) { return v.names(ctx, stale) },
			func(ctx context.Context, name string) (bool, error) { return v.reseal(ctx, key, name) })
		return err
	})
	return resealed, err
}

func (v *Values) reseal(ctx context.Context, key, name string) (bool, error) {
	r, err := v.table.read(ctx, name)
	if err != nil || len(r.Value.Boxes) == 0 {
		return false, err
	}
	for version, box := range r.Value.Boxes {
		value, err := v.sealed.Open(ctx, name, version, box)
		if err == nil {
			r.Value.Boxes[version], err = v.sealed.Seal(ctx, key, name, version, value)
		}
		if err != nil {
			return false, err
		}
	}
	err = v.table.db.Write(ctx, store.Put(r.Key, r.Value).IfRev(r.Rev))
	return err == nil, err
}
