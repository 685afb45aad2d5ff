package system_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/ids"
	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform"
	"bancada/shared/platform/store"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// metered counts the items that are read, and the bytes that are written.
type metered struct {
	store.Store
	items, bytes atomic.Int64
	// puts has the last put of each key.
	puts sync.Map
}

func (m *metered) Get(ctx context.Context, key store.Key) (store.Item, error) {
	m.items.Add(1)
	return m.Store.Get(ctx, key)
}

func (m *metered) BatchGet(ctx context.Context, keys ...store.Key) (map[store.Key]store.Item, error) {
	m.items.Add(int64(len(keys)))
	return m.Store.BatchGet(ctx, keys...)
}

func (m *metered) Query(ctx context.Context, q store.Query) (store.Page, error) {
	page, err := m.Store.Query(ctx, q)
	m.items.Add(int64(max(len(page.Items), 1)))
	return page, err
}

func (m *metered) Write(ctx context.Context, ops ...store.Op) error {
	for _, op := range ops {
		if m.bytes.Add(int64(len(op.Data))); op.Data != nil {
			m.puts.Store(op.Key, op)
		}
	}
	return m.Store.Write(ctx, ops...)
}

func meteredDeployment(t testing.TB) (*apitest.Deployment, *metered) {
	m := new(metered)
	d, model := apitest.WithModel(t, llmtest.Sequence(llmtest.Say("Hello.")), apitest.Options{Wrap: func(p platform.Ports) platform.Ports {
		m.Store, p.Store = p.Store, m
		return p
	}})
	model.Forget()
	return d, m
}

// queryMany sends so many queries, and returns the version that answered each.
func queryMany(c *apitest.Client, agent string, count int, body func(n int) M) []int {
	const senders = 32
	versions := make([]int, count)
	apitest.Together(senders, func(sender int) apitest.Reply {
		for n := sender; n < count; n += senders {
			resp := c.Open(http.MethodPost, "/v1/agents/"+agent+"/query", body(n))
			data, _ := io.ReadAll(resp.Body) // What was cut does not decode.
			var run struct {
				Version int `json:"agent_version"`
			}
			if err := json.Unmarshal(data, &run); resp.Body.Close() != nil || err != nil || run.Version == 0 {
				c.T.Errorf("query %d: %s", n, data)
			}
			versions[n] = run.Version
		}
		return apitest.Reply{}
	})
	return versions
}

// copyRuns stores, under new ids, so many copies of each run that has been written but Ana's.
func (m *metered) copyRuns(t testing.TB, copies int) {
	byRun, runID := map[string][]store.Op{}, regexp.MustCompile(`run_[0-9a-z]{26}`)
	m.puts.Range(func(_, v any) bool {
		op := v.(store.Op)
		id := runID.FindString(op.Key.Partition + op.Key.Sort)
		byRun[id] = append(byRun[id], op)
		return true
	})
	delete(byRun, "")
	var writes errgroup.Group
	writes.SetLimit(16)
	for id, ops := range byRun {
		if slices.ContainsFunc(ops, func(op store.Op) bool { return bytes.Contains(op.Data, []byte(`"ana"`)) }) {
			continue
		}
		var all []store.Op
		for range copies {
			renamed := strings.NewReplacer(id, ids.New("run"))
			for _, op := range ops {
				key := store.Key{Table: op.Key.Table, Partition: renamed.Replace(op.Key.Partition), Sort: renamed.Replace(op.Key.Sort)}
				all = append(all, store.PutBytes(key, []byte(renamed.Replace(string(op.Data)))).Until(op.Expires))
			}
		}
		for some := range slices.Chunk(all, store.MaxOps) {
			writes.Go(func() error { return m.Store.Write(t.Context(), some...) })
		}
	}
	testtools.Must(t, writes.Wait())
}

// readsForOneUser gives Ana a tenant's five oldest runs. It returns the items that are read to
// list them among so many other runs, and again when each of those has been stored so many times.
func readsForOneUser(t testing.TB, others, times int) (few, many int64) {
	d, m := meteredDeployment(t)
	agent := d.NewAgent(M{"tenant_external_id": "acme"})
	queryMany(d.Client, agent, 5, func(int) M { return M{"query": "Hello", "user_id": "ana"} })
	queryMany(d.Client, agent, others, func(n int) M { return M{"query": "Hello", "user_id": fmt.Sprint("user-", n)} })
	reads := func() int64 {
		before := m.items.Load()
		d.Get("/v1/runs?user_id=ana").Has(M{"data": []M{{}, {}, {}, {}, {}}, "has_more": false})
		return m.items.Load() - before
	}
	few = reads()
	m.copyRuns(t, times-1)
	if got := len(d.Get("/v1/runs?user_id=user-0&limit=100").Each("data", "id")); got != times {
		t.Errorf("another user has %d runs, want %d", got, times)
	}
	if many = reads(); many > few {
		t.Errorf("finding a user's runs read %d items among %d runs, and %d among %d", few, others, many, others*times)
	}
	return few, many
}

func TestFindingAUsersRunsReadsNobodyElses(t *testing.T) { readsForOneUser(t, 10, 20) }

// BenchmarkRunsOfOneUser reports items read, not time. Run it with -benchtime 1x.
func BenchmarkRunsOfOneUser(b *testing.B) {
	for b.Loop() {
		few, many := readsForOneUser(b, 1000, 100)
		b.ReportMetric(float64(few), "items-among-1000")
		b.ReportMetric(float64(many), "items-among-100000")
	}
}

// BenchmarkRollout reports the share of 5,000 conversations that a rollout of 10% takes. Run it with -benchtime 1x.
func BenchmarkRollout(b *testing.B) {
	const conversations = 5000
	for b.Loop() {
		d, _ := meteredDeployment(b)
		agent := d.NewAgent(nil)
		d.Patch("/v1/agents/"+agent+"/configuration", M{"system_prompt": "New", "save_as_draft": true}).Want(200)
		turn := func(percent int) []int {
			d.Put("/v1/agents/"+agent+"/rollout", M{"percent": percent}).Want(200)
			return queryMany(d.Client, agent, conversations, func(n int) M { return M{"query": "Hello", "conversation_key": fmt.Sprint(n)} })
		}
		first, second, taken := turn(10), turn(50), 0.0
		for n, version := range first {
			if taken += float64(version-1) * 100 / conversations; second[n] != version {
				b.Fatalf("conversation %d went from version %d to %d", n, version, second[n])
			}
		}
		if b.ReportMetric(taken, "%-taken"); taken < 8 || taken > 12 {
			b.Errorf("10%% took %.1f%%", taken)
		}
	}
}

func TestALongPromptIsStoredOnceForAllItsRuns(t *testing.T) {
	d, m := meteredDeployment(t)
	bytesOfARun := func(prompt string) int64 {
		query := "/v1/agents/" + d.NewAgent(M{"configuration": M{"system_prompt": prompt + "${context:name}"}}) + "/query"
		d.Post(query, M{"query": "Hello", "context": M{"name": "Ana"}}).Want(200)
		before := m.bytes.Load()
		id := d.Post(query, M{"query": "Hello", "context": M{"name": "Rui"}}).Want(200).ID()
		if got := d.Get("/v1/runs/" + id + "/steps/1/prompt").Str("instructions"); !strings.HasPrefix(got, prompt+"Rui") {
			t.Errorf("the instructions are shown as %.200q", got)
		}
		return m.bytes.Load() - before
	}
	if short, long := bytesOfARun("Serve "), bytesOfARun(strings.Repeat("Serve ", 1500)); long > short+100 {
		t.Errorf("a run stores %d bytes with a short prompt, and %d with one of 9 KB", short, long)
	}
}
