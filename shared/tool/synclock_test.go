package tool

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
	"bancada/tests/testtools/fakeclock"
	"bancada/tests/testtools/tempstore"
)

// cutOff is a store that can stop taking writes.
type cutOff struct {
	store.Store
	down atomic.Bool
}

func (c *cutOff) Write(ctx context.Context, ops ...store.Op) error {
	if c.down.Load() {
		return errors.New("the table is down")
	}
	return c.Store.Write(ctx, ops...)
}

func TestSyncsTakeTurns(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		db := tempstore.Open(t)
		alone := func(db store.Store, work func(context.Context) error) error {
			return NewStore(db, nil, nil, 0, nil).withSyncLock(t.Context(), scope.Account("acc_1"), IntegrationEntry{ID: "int_1"}, work)
		}
		first, ended := &cutOff{Store: db}, make(chan error, 1)
		go func() {
			ended <- alone(first, func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			})
		}()
		time.Sleep(time.Second)
		if err := alone(db, nil); !errors.Is(err, syncInProgress) {
			t.Errorf("beside a sync that outlasts its first lease: got %v", err)
		}

		first.down.Store(true)
		if err := alone(db, func(context.Context) error {
			if len(ended) == 0 {
				t.Error("the lock was taken while its last holder still worked")
			}
			return nil
		}); err != nil {
			t.Errorf("after the first sync lost the store: got %v", err)
		}
		if err := <-ended; !errors.Is(err, fault.ServiceUnavailable) {
			t.Errorf("the sync that lost its lock: got %v", err)
		}
	})
}
