package rehearsal_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform/workflow"
	"bancada/tests/apitest"
	"bancada/tests/rehearsal"
)

type M = apitest.M

// recording is an execution that the first release started in its own rehearsal, stopped half-way.
// Never record these again: they stand for what deployments of that release have under way.
type recording struct {
	At    time.Time
	Name  string
	Input json.RawMessage
	// Reply is that release's answer to the latest step, if there was one. Token is the task token that it then stored.
	Reply json.RawMessage
	Token string
	Dump  rehearsal.Dump
	// Key is the account's, and Shop the address of its tools and its webhook. Path reads what the job is about.
	Key, Shop, Path string
	Callback        string
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/release1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decode[T any](t testing.TB, text []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(text, &v); err != nil {
		t.Errorf("%v in %.200s", err, text)
	}
	return v
}

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	seconds   = regexp.MustCompile(`"seconds":\d+`)
)

// movedToNow returns a recording as if it had been made two minutes ago, or its sleep had ended then.
func movedToNow(t *testing.T, text []byte, shop string) []byte {
	r := decode[recording](t, text)
	if r.Reply != nil {
		if reply := decode[workflow.Reply](t, r.Reply); reply.Next == workflow.NextSleep {
			r.At = slices.MaxFunc([]time.Time{reply.Until, reply.Cursor.Job.At}, time.Time.Compare)
		}
	}
	shift := time.Since(r.At.Add(2 * time.Minute)).Truncate(time.Second)
	return timestamp.ReplaceAllFunc(bytes.ReplaceAll(text, []byte(r.Shop), []byte(shop)), func(old []byte) []byte {
		const layout = "2006-01-02T15:04:05"
		at, _ := time.Parse(layout, string(old)) // The pattern has matched.
		return []byte(at.Add(shift).Format(layout))
	})
}

// inherit brings an execution to where the first release left it, and returns once today's worker has it.
func inherit(t *testing.T, d *rehearsal.Deployment, text []byte) *rehearsal.Execution {
	r := decode[recording](t, text)
	d.Load(r.Dump)
	var stepped, parked atomic.Bool
	tokens := make(chan string, 1)
	if r.Reply != nil && decode[workflow.Reply](t, r.Reply).Until.Before(time.Now()) {
		r.Reply = seconds.ReplaceAll(r.Reply, []byte(`"seconds":1`))
	}
	e := d.Inherit(read(t, "worker.asl.json"), r.Name, r.Input, func(request workflow.Request) []byte {
		if !stepped.Swap(true) {
			return r.Reply
		} else if request.Op == workflow.OpPark && r.Token != "" && !parked.Swap(true) {
			tokens <- request.Token
			return []byte("null")
		}
		return nil
	})
	if r.Token != "" { // moto has a token of its own, which takes the recorded one's place.
		apitest.Eventually(t, "the wait", func() bool { return len(tokens) > 0 })
		wait := decode[recording](t, bytes.ReplaceAll(text, []byte(r.Token), []byte(<-tokens))).Dump.Tables["ActivityTable"]
		wait = slices.DeleteFunc(wait, func(item map[string]json.RawMessage) bool { return string(item["sk"]) != `{"S":"wait"}` })
		d.Load(rehearsal.Dump{Tables: map[string][]map[string]json.RawMessage{"ActivityTable": wait}})
	}
	return e
}

// shop is an account's tools and its webhook.
type shop struct {
	mu sync.Mutex
	// got has the path of each call, with its credential, and the type of each webhook message.
	got []string
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var hook struct{ Type string }
	_ = json.NewDecoder(r.Body).Decode(&hook) // A call has no type.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.got = append(s.got, strings.TrimSpace(r.URL.Path+" "+hook.Type+r.Header.Get("Authorization")))
	_, _ = io.WriteString(w, "today's answer")
}

func (s *shop) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got)
}

// An execution keeps its definition and its state through an upgrade, and calls the new worker.
// The waits for an approval and a callback last 15 minutes, so only a wake-up ends them in time.
func TestExecutionsOfTheFirstReleaseFinishAfterAnUpgrade(t *testing.T) {
	apitest.OnlyRehearsed(t)
	d, _ := apitest.WithModel(t, llmtest.CallThenQuote("http_unasked", "{}"), apitest.Options{
		Env: map[string]string{"BANCADA_MASTER_KEY": strings.Repeat("format", 6), "BANCADA_RETENTION_DAYS": "36500"},
	})
	quotes := func(result string) func(*apitest.Client, recording) {
		return func(c *apitest.Client, r recording) {
			c.Get(r.Path).Has(M{"status": "completed", "content": "The tool said: " + result, "tool_calls": []M{{"status": "complete", "attempts": 1}}})
			c.Get("/v1/conversations").Has(M{"data": []M{{"turns": 1, "run_id": nil}}})
		}
	}
	finds := func(c *apitest.Client, r recording) {
		c.Get(r.Path).Has(M{"status": "ready"})
		c.Get("/v1/knowledge/search?q=Saturdays").Has(M{"data": []M{{"text": "The clinic opens on Saturdays."}}})
	}
	const finished = "/hook run.finished"
	for _, test := range []struct {
		name      string
		act, want func(*apitest.Client, recording)
		// sent is all that the shop gets after the upgrade.
		sent []string
	}{
		{name: "supervised", want: quotes("HTTP 200\nanswer of http_charge")}, // Its request died after the call.
		{
			name: "approval", want: quotes("HTTP 200\ntoday's answer"), sent: []string{"/http_refund Bearer format-secret-value", finished},
			act: func(c *apitest.Client, r recording) {
				c.Post(r.Path+"/tool-calls/"+c.Get("/v1/approvals").Str("data.0.tool_call.id")+"/approve", nil).Want(200)
			},
		},
		{
			name: "callback", want: quotes(`"rendered"`), sent: []string{finished},
			act: func(c *apitest.Client, r recording) {
				c.WithKey("").Post(r.Callback, `"rendered"`).Has(M{"accepted": true})
			},
		},
		{name: "long-call", want: quotes("HTTP 200\ntoday's answer"), sent: []string{"/http_export", finished}},
		{name: "webhook", sent: []string{finished}, want: func(c *apitest.Client, _ recording) {
			c.Get("/v1/webhook-failures").Has(M{"data": []M{{"status": "delivered", "attempts": 4}}})
		}},
		{name: "event", sent: []string{"/hook event.due"}, want: func(c *apitest.Client, r recording) { c.Get(r.Path).Has(M{"status": "due"}) }},
		{name: "indexing", want: finds},
		{name: "upkeep", want: finds},
		{name: "purge", want: func(c *apitest.Client, r recording) { c.Get(r.Path).Want(404) }},
		{name: "sweep", want: func(c *apitest.Client, r recording) {
			var deleted []string
			for _, call := range d.AWS.Calls() {
				if call.Action == "DeleteSecret" {
					deleted = append(deleted, string(call.Body))
				}
			}
			if old := r.Dump.Secrets[0].Name; len(deleted) != 1 || !strings.Contains(deleted[0], old) {
				c.T.Errorf("deleted %q, want only the replaced value %s", deleted, old)
			}
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var s shop
			server := httptest.NewServer(&s)
			defer server.Close()
			text := movedToNow(t, read(t, test.name+".json"), server.URL)
			r := decode[recording](t, text)
			c, e := d.In(t).WithKey(r.Key), inherit(t, d.AWS, text)
			if test.act != nil {
				test.act(c, r)
			}
			apitest.Eventually(t, "the end of the execution", func() bool { return e.Status() != "RUNNING" })
			if e.Status() != "SUCCEEDED" {
				t.Fatalf("the execution is %s: %s", e.Status(), e.History())
			}
			test.want(c, r)
			apitest.Eventually(t, "the webhook", func() bool { return len(s.requests()) >= len(test.sent) })
			if got := s.requests(); !slices.Equal(got, test.sent) {
				t.Errorf("the shop got %q, want %q", got, test.sent)
			}
		})
	}
}
