package awssecrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bancada/shared/platform/store"
)

const (
	// batchSize values are worked on at once, which stays near Secrets Manager's 50 writes a second.
	batchSize = 4
	// A batch ends well before the lease that was renewed for it.
	batchTime, leaseTime = time.Minute, 2 * time.Minute
	// maxFailures ends work in which the fault is clearly not a single value's.
	maxFailures = 20
)

// ErrBusy means that another move or rotation holds the lease.
var ErrBusy = errors.New("another move or rotation is under way; one that was killed lets go within two minutes")

var leaseKey = store.Key{Table: store.Resources, Partition: "lease", Sort: "lease"}

// work is a move or a rotation. It holds a lease, because two moves in opposite directions
// could each find the other's copy of a value and delete its own.
type work struct {
	table table
	rev   string
}

func (v *Values) withLease(ctx context.Context, do func(*work) error) error {
	w := &work{table: v.table}
	if err := w.renew(ctx); err != nil {
		return err
	}
	err := do(w)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = w.table.db.Write(ctx, store.Delete(leaseKey).IfRev(w.rev)) // Otherwise it expires.
	return err
}

func (w *work) renew(ctx context.Context) error {
	lease := store.Put(leaseKey, struct{}{}).IfRev(w.rev).Until(time.Now().Add(leaseTime))
	err := w.table.db.Write(ctx, lease)
	if errors.Is(err, store.ErrConflict) {
		return ErrBusy
	}
	if err == nil {
		w.rev = lease.Rev
	}
	return err
}

// untilDone gives each listed name to change once, and lists again until no new name appears,
// since the deployment goes on writing. It returns how many were changed.
func (w *work) untilDone(ctx context.Context, list func() ([]string, error), change func(context.Context, string) (bool, error)) (changed int, _ error) {
	seen := map[string]bool{}
	var failures []error
	for {
		names, err := list()
		if names = slices.DeleteFunc(names, func(name string) bool { return seen[name] }); err != nil || len(names) == 0 {
			return changed, errors.Join(append(failures, err)...)
		}
		for batch := range slices.Chunk(names, batchSize) {
			if err := w.renew(ctx); err != nil || len(failures) >= maxFailures {
				return changed, errors.Join(append(failures, err)...)
			}
			timed, cancel := context.WithTimeout(ctx, batchTime)
			did, errs := make([]bool, len(batch)), make([]error, len(batch))
			var running sync.WaitGroup
			for i, name := range batch {
				running.Go(func() {
					errs[i] = store.Retry(timed, func() (err error) {
						did[i], err = change(timed, name)
						return err
					})
				})
			}
			running.Wait()
			cancel()
			for i, name := range batch {
				if seen[name] = true; errs[i] != nil {
					failures = append(failures, fmt.Errorf("%s: %w", name, errs[i]))
				} else if did[i] {
					changed++
				}
			}
		}
	}
}
