package resource_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/tests/testtools/tempstore"
)

type widget struct {
	Name   string `json:"name"`
	Parent string `json:"parent"`
	N      int    `json:"n"`
}

type entry = resource.Entry[widget]

var (
	numbered = resource.Kind[widget]{Name: "widget", Prefix: "wid", NotFound: fault.ToolNotFound, Groups: func(w widget) []string { return []string{w.Parent} }}
	named    = func() resource.Kind[widget] {
		k := numbered
		k.NameOf = func(w widget) string { return w.Name }
		k.Conflict = func(widget) *fault.Error { return fault.ToolNameConflict.New("taken") }
		return k
	}()
	all = scope.Account("a")
)

func create(t *testing.T, c resource.Collection[widget], tenant scope.TenantID, w widget) entry {
	t.Helper()
	e, err := c.Create(t.Context(), all, c.New(t.Context(), tenant, w))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// Under any scope, filter, order and page size, the cursors give every match once, in order.
func TestPagingGivesEveryMatchOnce(t *testing.T) {
	tenants := []scope.TenantID{"", "x", "x#y", "z"}
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		c := []resource.Kind[widget]{numbered, named}[seed%2].In(tempstore.Open(t))
		var stored []entry
		for i := range rng.IntN(60) {
			w := widget{fmt.Sprint([]string{"a", "a#", "a%", "é", "B"}[rng.IntN(5)], i), fmt.Sprint("p", rng.IntN(2)), rng.IntN(4)}
			stored = append(stored, create(t, c, tenants[rng.IntN(4)], w))
		}
		for range 20 {
			s := []scope.Scope{all, scope.Tenant("a", "x"), scope.Tenant("a", ""), scope.Account("b")}[rng.IntN(4)]
			f, most := resource.Filter{Paging: resource.Paging{Limit: new(1 + rng.IntN(7))}, Tenant: tenants[rng.IntN(4)].Ptr()}, rng.IntN(4)
			l := resource.Listing[widget]{Group: []string{"", "p0"}[rng.IntN(2)], Descending: rng.IntN(2) == 0, Match: func(e entry) bool { return e.Value.N <= most }}
			var want, got []string
			for _, e := range stored {
				if s.AccountID() == "a" && s.Reads(e.Tenant) && (f.Tenant == nil || string(e.Tenant) == *f.Tenant) && e.Value.N <= most && (l.Group == "" || e.Value.Parent == l.Group) {
					want = append(want, c.Key(all, e).Sort)
				}
			}
			if slices.Sort(want); l.Descending {
				slices.Reverse(want)
			}
			for more := true; more; {
				page, err := c.List(t.Context(), s, f, l)
				if err != nil || len(page.Data) > *f.Limit || len(page.Data) == 0 && f.Cursor != "" || page.HasMore != (page.NextCursor != nil) {
					t.Fatalf("seed %d: page %+v, %v", seed, page, err)
				}
				for _, e := range page.Data {
					got = append(got, c.Key(all, e).Sort)
				}
				if more = page.HasMore; more {
					f.Cursor = *page.NextCursor
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %q, want %q", seed, got, want)
			}
		}
	}
}

func TestPageEndsBeforeFourMiB(t *testing.T) {
	c := numbered.In(tempstore.Open(t))
	for range 20 {
		create(t, c, "", widget{Name: strings.Repeat("x", 300<<10)})
	}
	page, err := c.List(t.Context(), all, resource.Filter{}, resource.Listing[widget]{})
	if size := len(page.Data) * 300 << 10; err != nil || !page.HasMore || size > 4<<20 || size < 3<<20 {
		t.Errorf("got %d items, more=%v, %v", len(page.Data), page.HasMore, err)
	}
}

func TestNames(t *testing.T) {
	ctx, c := t.Context(), named.In(tempstore.Open(t))
	first, second := create(t, c, "x", widget{Name: "one"}), create(t, c, "y", widget{Name: "two"})
	rename := func(name string) resource.Change[widget] {
		return func(e *entry) ([]store.Op, error) { e.Value.Name = name; return nil, nil }
	}
	if _, err := c.Update(ctx, all, second.ID, "", rename("one")); !errors.Is(err, fault.ToolNameConflict) || fault.From(err).Extras.ID != first.ID {
		t.Errorf("a taken name: got %v, want a conflict with the holder's id", err)
	}
	if _, err := c.Update(ctx, scope.Tenant("a", "y"), second.ID, "", rename("one")); !errors.Is(err, fault.ToolNameConflict) || fault.From(err).Extras.ID != "" {
		t.Errorf("another tenant's name: got %v, want a conflict with no id", err)
	}
	if _, err := c.Update(ctx, all, first.ID, "", rename("three")); err != nil {
		t.Fatal(err)
	}
	if e, err := c.Get(ctx, all, first.ID); err != nil || e.Value.Name != "three" {
		t.Errorf("after a rename: got %+v, %v", e, err)
	}
	create(t, c, "", widget{Name: "one"})
	if found, err := c.Find(ctx, scope.Tenant("a", "x"), "one", "two", "three"); err != nil || len(found) != 2 || found["three"].ID != first.ID {
		t.Errorf("a tenant finds its own and the account's: got %+v, %v", found, err)
	}
}

func TestConcurrentUpdatesAllLast(t *testing.T) {
	c := numbered.In(tempstore.Open(t))
	e := create(t, c, "x", widget{})
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			if _, err := c.Update(t.Context(), all, e.ID, "", func(e *entry) ([]store.Op, error) { e.Value.N++; return nil, nil }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if e, err := c.Get(t.Context(), all, e.ID); err != nil || e.Value.N != 20 {
		t.Errorf("got %+v, %v; want 20", e.Value, err)
	}
}

func TestRepeatedCreateFindsTheFirst(t *testing.T) {
	ctx, c := ids.Reserve(t.Context(), ids.Suffix()), numbered.In(tempstore.Open(t))
	first, err1 := c.Create(ctx, all, c.New(ctx, "x", widget{N: 1}))
	again, err2 := c.Create(ctx, all, c.New(ctx, "x", widget{N: 2}))
	if err1 != nil || err2 != nil || again.ID != first.ID || again.Value.N != 1 {
		t.Errorf("got %+v, %v, then %+v, %v", first, err1, again, err2)
	}
}

func FuzzCursor(f *testing.F) {
	c := named.In(tempstore.Open(f))
	for _, name := range []string{"a", "b"} {
		if _, err := c.Create(f.Context(), all, c.New(f.Context(), "other", widget{Name: name})); err != nil {
			f.Fatal(err)
		}
	}
	page, err := c.List(f.Context(), all, resource.Filter{Paging: resource.Paging{Limit: new(1)}}, resource.Listing[widget]{})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{*page.NextCursor, *page.NextCursor + "A", "AAAAAA", "=", "\xff", strings.Repeat("A", 5000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		page, err := c.List(t.Context(), scope.Tenant("a", "x"), resource.Filter{Paging: resource.Paging{Cursor: cursor}}, resource.Listing[widget]{})
		if err != nil && !errors.Is(err, fault.InvalidCursor) || len(page.Data) > 0 {
			t.Fatalf("got %+v, %v; want nothing of another tenant, or INVALID_CURSOR", page, err)
		}
	})
}

func TestMatches(t *testing.T) {
	for search, want := range map[string]bool{"acao": true, "AÇÃO": true, "ac\u0327a\u0303o": true, "strasse": true, " rápida ": true, "acaos": false} {
		if got := resource.Matches(search, "Ação rapida", "Straße"); got != want {
			t.Errorf("%q: got %v", search, got)
		}
	}
}
