package usage

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
)

// By says what a report groups by.
type By struct{ Agent, Tenant, Model, Version, Day bool }

// Question asks for the usage of [From, To).
type Question struct {
	From, To time.Time
	// Zone is where days begin.
	Zone *time.Location
	By   By
	// Agent, if it is set, leaves out the usage of any other.
	Agent string
}

// Report sums the usage of the tenants that sc owns, ordered by day, tenant, agent, model
// and version. The range is exact: buckets answer for its middle, and the ledger for its edges.
func Report(ctx context.Context, s store.Store, sc scope.Scope, q Question) ([]Row, error) {
	if sc.AccountID() == "" {
		return nil, nil
	}
	// Keys spell a year with four digits, and nothing has been counted in the future.
	if horizon := time.Now().Add(time.Hour).Truncate(bucket); q.To.After(horizon) {
		q.To = horizon
	}
	var mu sync.Mutex
	sums := map[Group]*Totals{}
	count := func(at time.Time, r Row) {
		if !sc.Owns(r.Tenant) || q.Agent != "" && r.Agent != q.Agent {
			return
		}
		g := q.group(at, r.Group)
		mu.Lock()
		defer mu.Unlock()
		if sums[g] == nil {
			sums[g] = &Totals{}
		}
		if sums[g].addTotals(&r.Totals); r.Version == Test {
			sums[g].TestRuns, sums[g].TestCost = sums[g].TestRuns+r.Runs, sums[g].TestCost+r.Cost
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, sp := range split(q.From, q.To) {
		for shard := range shards {
			group.Go(func() error { return sp.read(ctx, s, sc.AccountID(), shard, count) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("read usage: %w", err)
	}

	rows := make([]Row, 0, len(sums))
	for g, t := range sums {
		rows = append(rows, Row{g, *t})
	}
	slices.SortFunc(rows, func(a, b Row) int { return a.Compare(b.Group) })
	return rows, nil
}

// Compare orders groups as a report does.
func (g Group) Compare(h Group) int {
	return cmp.Or(cmp.Compare(g.Day, h.Day), cmp.Compare(g.Tenant, h.Tenant), cmp.Compare(g.Agent, h.Agent), cmp.Compare(g.Model, h.Model),
		cmp.Compare(len(g.Version), len(h.Version)), cmp.Compare(g.Version, h.Version))
}

func (q Question) group(at time.Time, of Group) Group {
	var g Group
	if q.By.Tenant {
		g.Tenant = of.Tenant
	}
	if q.By.Agent {
		g.Agent = of.Agent
	}
	if q.By.Model {
		g.Model = of.Model
	}
	if q.By.Version {
		g.Version = of.Version
	}
	if q.By.Day {
		g.Day = at.In(cmp.Or(q.Zone, time.UTC)).Format(time.DateOnly)
	}
	return g
}

// span is a stretch of time, and the family of items that answers for it.
type span struct {
	family   string
	from, to time.Time
}

func split(from, to time.Time) []span {
	first, last := from.Add(bucket-1).Truncate(bucket), to.Truncate(bucket)
	spans := []span{{ledger, from, first}, {buckets, first, last}, {ledger, last, to}}
	if first.After(last) {
		spans = []span{{ledger, from, to}}
	}
	return slices.DeleteFunc(spans, func(sp span) bool { return !sp.from.Before(sp.to) })
}

func (sp span) read(ctx context.Context, s store.Store, account scope.AccountID, shard int, count func(time.Time, Row)) error {
	start, end := key(account, shard, sp.family, stamp(sp.from)), scope.Join(sp.family, stamp(sp.to))
	// A query has no upper bound, so the limit caps what is read past the end.
	q := store.Query{Table: start.Table, Partition: start.Partition, Prefix: scope.Join(sp.family, ""), After: start.Sort, Limit: 1000}
	for item, err := range store.All(ctx, s, q) {
		if err != nil || item.Key.Sort >= end {
			return err
		}
		at, rows, err := decode(item)
		if err != nil {
			return fmt.Errorf("item %q: %w", item.Key.Sort, err)
		}
		for _, r := range rows {
			count(at, r)
		}
	}
	return nil
}

func decode(item store.Item) (time.Time, []Row, error) {
	parts := strings.Split(item.Key.Sort, "#")
	at, err := time.Parse(timeLayout, parts[1])
	if err != nil {
		return at, nil, err
	}
	if parts[0] == ledger {
		entry, err := store.Decode[[]Row](item)
		return at, entry.Value, err
	}
	for i := range parts {
		if parts[i], err = url.PathUnescape(parts[i]); err != nil {
			return at, nil, err
		}
	}
	r := Row{Group: Group{Tenant: scope.TenantID(parts[2]), Agent: parts[3], Model: parts[4]}}
	if len(parts) > 5 { // Format 1 has no version.
		r.Version = parts[5]
	}
	r.add(item.Counters)
	return at, []Row{r}, nil
}
