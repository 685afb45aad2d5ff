package usage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
	"bancada/tests/testtools/tempstore"
)

const testAccount = "acct_test"

var november = Question{From: time.Date(2025, 11, 1, 0, 0, 0, 0, time.UTC), To: time.Date(2025, 12, 1, 0, 0, 0, 0, time.UTC), By: By{Tenant: true}}

// spread counts runs at random times of the month, in every shard.
func spread(t testing.TB, tenants, runs int) store.Store {
	db, random := tempstore.Open(t), rand.New(rand.NewPCG(1, 2))
	counts := map[store.Key]int64{}
	for i := range runs {
		at := november.From.Add(time.Duration(random.Int64N(int64(november.To.Sub(november.From)))))
		counts[bucketKey(testAccount, i%shards, at, Group{Tenant: scope.TenantID(fmt.Sprint("clinic-", i%tenants)), Agent: "agt_1", Model: "m", Version: "1"})]++
	}
	var ops []store.Op
	for key, n := range counts {
		ops = append(ops, store.Add(key, (&Totals{Runs: n, InputTokens: 900 * n, OutputTokens: 60 * n, Cost: Money(n)}).counters()))
	}
	for some := range slices.Chunk(ops, store.MaxOps) {
		if err := db.Write(t.Context(), some...); err != nil {
			t.Fatal(err)
		}
	}
	return db
}

func wantRuns(t testing.TB, db store.Store, tenants, each int) {
	rows, err := Report(t.Context(), db, scope.Account(testAccount), november)
	if err != nil || len(rows) != tenants || slices.ContainsFunc(rows, func(r Row) bool { return r.Runs != int64(each) }) {
		t.Fatalf("got %d rows, %v; want %d of %d runs each", len(rows), err, tenants, each)
	}
}

func TestAReportSumsEveryShard(t *testing.T) { wantRuns(t, spread(t, 3, 240), 3, 80) }

func BenchmarkReportOfAMonth(b *testing.B) {
	db := spread(b, 800, 100_000)
	for b.Loop() {
		wantRuns(b, db, 800, 125)
	}
}
