package tool

import (
	"context"
	"errors"
	"sync"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/platform/store"
)

const (
	// syncLease is how long the lock of a sync that has died stays. A live one renews it.
	syncLease = 15 * time.Second
	// syncWait is longer, so repeating a sync that has died always works.
	syncWait = 20 * time.Second
)

var syncInProgress = fault.Code{Name: "SYNC_IN_PROGRESS", Kind: fault.Conflict}

// withSyncLock runs work while no other sync of the integration does. Two at once would each prune what
// the other had just written. If the lock cannot be renewed, work's context ends before the lock does.
func (st *Store) withSyncLock(ctx context.Context, s scope.Scope, parent IntegrationEntry, work func(context.Context) error) error {
	db := st.tools.Store
	key := store.Key{Table: store.Resources, Partition: s.Partition(parent.Tenant), Sort: scope.Join("sync", parent.ID)}
	var rev string
	var until time.Time
	take := func(ctx context.Context) error {
		next := time.Now().Add(syncLease)
		put := store.Put(key, struct{}{}).Until(next).IfRev(rev)
		err := db.Write(ctx, put)
		if err == nil {
			rev, until = put.Rev, next
		}
		return err
	}
	for began, pause := time.Now(), 20*time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := take(ctx); err == nil {
			break
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		} else if time.Since(began) > syncWait {
			return syncInProgress.New("another sync of this integration is still running, and nothing was changed; try again when it has ended")
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
	}

	held, stop := context.WithCancel(ctx)
	defer stop()
	const margin = syncLease / 5 // For writes in flight, and for clocks that differ.
	lapse := time.AfterFunc(time.Until(until)-margin, stop)
	defer lapse.Stop()
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for sleep.For(held, margin) == nil {
			if take(ctx) == nil {
				lapse.Reset(time.Until(until) - margin)
			}
		}
	})
	err := work(held)
	if err != nil && held.Err() != nil && ctx.Err() == nil {
		err = fault.ServiceUnavailable.New("the sync was stopped part of the way; repeat it").Because(err)
	}
	stop()
	renewing.Wait()
	release, cancel := context.WithTimeout(context.WithoutCancel(ctx), margin)
	defer cancel()
	_ = db.Write(release, store.Delete(key).IfRev(rev)) // Otherwise it expires.
	return err
}
