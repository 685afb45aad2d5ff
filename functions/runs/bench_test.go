package runs_test

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bancada/functions/apitest"
	"bancada/shared/llm/llmtest"
)

// The server, its clients and the stand-ins share one process, so every figure includes all
// three. Writes are durable.

func newBench(b *testing.B) *fixture {
	b.Helper()
	f := newFixture(b, func(r llmtest.Request) llmtest.Reply {
		if question := r.Question(); strings.HasPrefix(question, "http_") {
			return llmtest.CallThenQuote(question, "{}")(r)
		}
		return llmtest.Say("OK")
	})
	f.model.Forget()
	return f
}

func BenchmarkChatCompletion(b *testing.B) {
	for _, clients := range []int{1, 16} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			f := newBench(b)
			agent := f.NewAgent(nil)
			var sent atomic.Int64
			var all sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range clients {
				all.Go(func() {
					for sent.Add(1) <= int64(b.N) {
						complete(f.Client, agent, nil).Want(200)
					}
				})
			}
			all.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
		})
	}
}

func BenchmarkTurnWithOneCall(b *testing.B) {
	for _, n := range []int{1, 100} {
		b.Run(fmt.Sprint("tools=", n), func(b *testing.B) {
			f := newBench(b)
			tools := make([]string, n)
			for i := range tools {
				tools[i] = f.tool(fmt.Sprint("http_", i), nil, nil)
			}
			agent := f.agent(tools...)
			b.ReportAllocs()
			for b.Loop() {
				ask(f.Client, agent, M{"query": "http_0"}).Want(200)
			}
		})
	}
}

// In "shed" the model is sent as much at every length. In "whole" it is sent every turn, and
// the stand-in's reading of them is part of the time.
func BenchmarkTurnOfALongConversation(b *testing.B) {
	for _, c := range []struct {
		name, model string
		turns       int
	}{{"shed", llmtest.Small, 100}, {"shed", llmtest.Small, 1000}, {"whole", llmtest.Chat, 10}, {"whole", llmtest.Chat, 100}} {
		b.Run(fmt.Sprint(c.name, "/turns=", c.turns), func(b *testing.B) {
			f := newBench(b)
			agent, id, length := f.NewAgent(M{"model": c.model, "configuration": M{"max_tokens": 1000}}), "", 0
			turn := func() string {
				length++
				return ask(f.Client, agent, M{"query": "Where is my order, and when does it ship?", "conversation_id": id}).Want(200).Str("conversation_id")
			}
			b.ReportAllocs()
			for b.Loop() {
				if length == 0 || length == c.turns*3/2 {
					b.StopTimer()
					for id, length = "", 0; length < c.turns; {
						id = turn()
					}
					b.StartTimer()
				}
				turn()
			}
		})
	}
}

// Every run has its call open at the tool at one time. Run each case by itself: the memory
// that a process has taken from the system only grows.
func BenchmarkAThousandRunsWaitingOnSlowTools(b *testing.B) {
	const runs, mostMB = 1000, 300
	for name, status := range map[string]int{"background": http.StatusAccepted, "callers waiting": http.StatusOK} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f := newBench(b)
				released, release := gate(b)
				var open atomic.Int64
				slow := f.tool("http_slow", M{"timeout_ms": 600_000}, func(http.ResponseWriter, *http.Request) {
					open.Add(1)
					<-released
				})
				agent := f.NewAgent(M{"tools": []string{slow, f.tool("http_quick", nil, nil)}})
				b.ReportMetric(quickRunMS(f, agent), "quick-alone-ms")

				answered := make(chan []apitest.Reply)
				go func() {
					answered <- apitest.Together(runs, func(int) apitest.Reply {
						return ask(f.Client, agent, M{"query": slow, "background": status == http.StatusAccepted})
					})
				}()
				apitest.Eventually(b, "every call to be open", func() bool { return open.Load() == runs })
				b.ReportMetric(quickRunMS(f, agent), "quick-beside-ms")

				release()
				for _, reply := range <-answered {
					f.over(reply.Want(status).ID()).Has(M{"status": "completed", "tool_calls": []M{{"status": "complete"}}})
				}
				f.wantRequests(slow, runs)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			if b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB"); memory.Sys > mostMB*1e6 {
				b.Errorf("the process took %d MB, over %d", memory.Sys/1e6, mostMB)
			}
		})
	}
}

// quickRunMS returns the median time of a run with one instant call.
func quickRunMS(f *fixture, agent string) float64 {
	took := make([]time.Duration, 51)
	for i := range took {
		began := time.Now()
		ask(f.Client, agent, M{"query": "http_quick"}).Want(200)
		took[i] = time.Since(began)
		time.Sleep(60 * time.Millisecond) // The samples span a whole period of the waiting runs' polling.
	}
	slices.Sort(took)
	return took[len(took)/2].Seconds() * 1000
}
