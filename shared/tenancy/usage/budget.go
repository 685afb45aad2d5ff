package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/platform/store"
)

const (
	// A reservation is renewed while its call lasts, so one that a dead process left behind
	// holds others up for no longer than reservationTime.
	reservationTime = 30 * time.Second
	renewEvery      = 10 * time.Second
	// A call that is blocked looks again after a random pause, which grows to maxPause.
	firstPause, maxPause = 20 * time.Millisecond, time.Second
)

// Budget is the most that a piece of work may spend in a calendar month, in UTC: its tenant's
// limit, and its account's. A nil Budget allows everything, and costs no round trip.
type Budget struct {
	store   store.Store
	account scope.AccountID
	tenant  scope.TenantID
	// ceilings has the tenant's first, so that a tenant which waits holds none of the account's.
	ceilings []ceiling
}

// ceiling is one limit on a month's spending.
type ceiling struct {
	// of says whose it is, as a refusal's limit_of does. owner names its month.
	of, owner string
	// partition has its reservations.
	partition string
	limit     Money
}

// NewBudget returns nil if there is no limit.
func NewBudget(db store.Store, account scope.AccountID, accountUSD *float64, tenant scope.TenantID, tenantUSD *float64) *Budget {
	if accountUSD == nil && tenantUSD == nil {
		return nil
	}
	b, s := &Budget{store: db, account: account, tenant: tenant}, scope.Account(account)
	if tenantUSD != nil {
		b.ceilings = append(b.ceilings, ceiling{"tenant", ofTenant(tenant), s.Partition(tenant, "budget"), USD(*tenantUSD)})
	}
	if accountUSD != nil {
		b.ceilings = append(b.ceilings, ceiling{"account", wholeAccount, s.Directory("budget"), USD(*accountUSD)})
	}
	return b
}

// Check fails with TierLimit once the budget is spent.
func (b *Budget) Check(ctx context.Context) error {
	if b == nil {
		return nil
	}
	spent, err := b.spent(ctx, b.ceilings...)
	for _, c := range b.ceilings {
		err = cmp.Or(err, c.check(spent[c.owner].Cost))
	}
	return err
}

// spent returns the month of each ceiling's owner.
func (b *Budget) spent(ctx context.Context, ceilings ...ceiling) (map[string]Totals, error) {
	owners := make([]string, len(ceilings))
	for i, c := range ceilings {
		owners[i] = c.owner
	}
	return readMonths(ctx, b.store, b.account, time.Now().UTC(), owners)
}

// check names no amount, since its message reaches callers that may not see costs.
func (c ceiling) check(spent Money) error {
	if spent < c.limit {
		return nil
	}
	return fault.TierLimit.New("the %s has spent its monthly_budget_usd; it renews on the first of the month, UTC", c.of).With(fault.Extras{LimitOf: c.of})
}

// Spend makes a paid call if the budget allows, and otherwise fails with TierLimit. The call
// may cost up to most, and returns what it did cost.
//
// Other calls in flight are taken at their most, so however many run at once, spending passes
// the budget by no more than one call. While only they stand in the way, Spend waits for them.
//
// The cost counts against the budget at once, since a run may not end for days. Spend returns
// how much it counted, which belongs in [Line.Counted].
func (b *Budget) Spend(ctx context.Context, most Money, call func() Money) (counted Money, err error) {
	if b == nil {
		call()
		return 0, nil
	}
	return b.spend(ctx, b.ceilings, most, call)
}

// spend holds a reservation under the first ceiling while it takes one under the rest. The last
// one's release counts the cost, so the cost is never out of sight of any of them.
func (b *Budget) spend(ctx context.Context, ceilings []ceiling, most Money, call func() Money) (counted Money, err error) {
	id := ids.Suffix()
	r := reservation{b, ceilings[0], store.Key{Table: store.Activity, Partition: ceilings[0].partition, Sort: reservationPrefix + id}, most}
	if err := r.await(ctx); err != nil {
		return 0, err
	}
	if len(ceilings) > 1 {
		r.during(ctx, func() { counted, err = b.spend(ctx, ceilings[1:], most, call) })
		if err := r.release(ctx); err != nil {
			slog.WarnContext(ctx, "a reservation of the budget is left to expire", "error", err)
		}
		return counted, err
	}
	r.during(ctx, func() { counted = call() })
	count := func(owner string) store.Op {
		return store.Add(monthKey(b.account, shardOf(id), time.Now().UTC(), owner), (&Totals{Cost: counted}).counters())
	}
	counts := []store.Op{count(wholeAccount)}
	if b.tenant != scope.AccountWide {
		counts = append(counts, count(ofTenant(b.tenant)))
	}
	if err := r.release(ctx, counts...); err != nil {
		slog.ErrorContext(ctx, "a call's cost will count against the budget only when its work ends", "error", err)
		return 0, nil
	}
	return counted, nil
}

const reservationPrefix = "reserved#"

// reservation is an item of its own, so that calls never contend for one counter, and so
// that writing or deleting it twice does no harm.
type reservation struct {
	*Budget
	ceiling
	key  store.Key
	most Money
}

func (r reservation) put(ctx context.Context) error {
	return r.store.Write(ctx, store.Put(r.key, r.most).Until(time.Now().Add(reservationTime)))
}

// await writes the reservation before it reads the others, so of two calls that race, at
// least one sees the other. If both do, both step back, and the random pause parts them.
func (r reservation) await(ctx context.Context) error {
	for pause := firstPause; ; {
		err := r.put(ctx)
		fits := false
		if err == nil {
			fits, err = r.fits(ctx)
		}
		if fits {
			return nil
		}
		err = cmp.Or(err, r.release(ctx))
		for ; err == nil && !fits; pause = min(2*pause, maxPause) {
			if err := sleep.For(ctx, pause/2+rand.N(pause)); err != nil {
				return err
			}
			fits, err = r.fits(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// fits reads the reservations before the spending. A call that ends between the two reads
// is then counted twice; in the other order it would be missed.
func (r reservation) fits(ctx context.Context) (bool, error) {
	all, err := store.ReadAll[Money](ctx, r.store, store.Query{Table: r.key.Table, Partition: r.key.Partition, Prefix: reservationPrefix})
	if err != nil {
		return false, fmt.Errorf("read the budget's reservations: %w", err)
	}
	spent, err := r.spent(ctx, r.ceiling)
	left := r.limit - spent[r.owner].Cost
	err = cmp.Or(err, r.check(spent[r.owner].Cost))
	for _, other := range all {
		if other.Key != r.key {
			left -= other.Value
		}
	}
	return err == nil && left > 0, err
}

func (r reservation) during(ctx context.Context, work func()) {
	done := make(chan struct{})
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer close(done)
	renewing.Go(func() {
		for tick := time.Tick(renewEvery); ; {
			select {
			case <-done:
				return
			case <-tick:
				if err := r.put(ctx); err != nil {
					slog.WarnContext(ctx, "could not renew a reservation of the budget", "error", err)
				}
			}
		}
	})
	work()
}

// release outlives ctx, because a call that was cancelled has still been paid for.
func (r reservation) release(ctx context.Context, also ...store.Op) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	also = slices.DeleteFunc(also, func(add store.Op) bool { return len(add.Deltas) == 0 })
	return r.store.Write(ctx, append(also, store.Delete(r.key))...)
}

// Alert is a share of the budget that spending has reached.
type Alert struct {
	// Of says whose budget it is, as a refusal's limit_of does.
	Of           string
	Percent      int
	Limit, Spent Money
	// Once belongs in the write that announces the alert, and fails it if another write has.
	Once store.Op
}

// Alerts returns what has not been announced this month. A changed budget starts afresh.
func (b *Budget) Alerts(ctx context.Context) (alerts []Alert, err error) {
	months, err := b.spent(ctx, b.ceilings...)
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	for _, c := range b.ceilings {
		for _, percent := range []int{80, 100} {
			spent := months[c.owner].Cost
			if spent < c.limit/100*Money(percent) {
				break
			}
			at := key(b.account, 0, "alert", now.Format("2006-01"), c.owner, c.limit.String(), strconv.Itoa(percent))
			if _, err := b.store.Get(ctx, at); errors.Is(err, store.ErrNotFound) {
				alerts = append(alerts, Alert{c.of, percent, c.limit, spent, store.Put(at, now).IfAbsent().Until(now.AddDate(0, 0, 32))})
			} else if err != nil {
				return nil, err
			}
		}
	}
	return alerts, nil
}
