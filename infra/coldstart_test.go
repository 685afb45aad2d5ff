package infra_test

import (
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bancada/infra/rehearsal"
	"bancada/infra/testtools"
	"bancada/infra/testtools/moto"
)

// BenchmarkColdStart takes each function from exec to its reply to its sample event, in turn
// with a minimal Lambda that reads one item. AWS's answers are replayed, so moto's time is left out.
func BenchmarkColdStart(b *testing.B) {
	var replaying atomic.Bool
	var answers sync.Map
	l := newLocal(b, func(c moto.Call) moto.Reply {
		key := c.Action // A write holds new ids each time.
		if slices.Contains([]string{"GetItem", "BatchGetItem", "Query", "GetSecretValue", "DescribeSecret"}, c.Action) {
			key += string(c.Body)
		}
		if answer, ok := answers.Load(key); ok && replaying.Load() {
			return answer.(moto.Reply)
		}
		answer := moto.Shared(b).Do(c)
		answers.Store(key, answer)
		return answer
	})
	replaying.Store(true)
	functions := resolve(nil).Functions
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		b.Run(name, func(b *testing.B) {
			var ours, minimal []time.Duration
			for b.Loop() {
				reply, took := l.invoke(functions[name].CodeURI, name)
				if !succeeded(reply) {
					b.Fatalf("got %s", reply)
				}
				_, least := l.invoke("infra/coldstart/minimal", "console")
				ours, minimal = append(ours, took), append(minimal, least)
			}
			median := func(times []time.Duration) float64 {
				return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(minimal), "minimal-ms")
			b.ReportMetric(median(ours)/median(minimal), "ratio")
			b.ReportMetric(float64(must(os.Stat(must(rehearsal.Build(testtools.Root(b), functions[name].CodeURI)))).Size())/1e6, "MB")
		})
	}
}
