package system_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool/tooltest"
	"bancada/shared/wiring/embedded"
	"bancada/tests/apitest"
	"bancada/tests/rehearsal"
	"bancada/tests/testtools"
	"bancada/tests/testtools/fakeclock"
)

// testdata/formatN holds what a release of that format stored, and what it answered then.
// A released one is never recorded again: it is the proof that users' data still opens.
var record = flag.Bool("record-format", false, "record the current format's data, which must have no files yet")

const keptSecret = "format-secret-value"

// recording is one account's replies, by path.
type recording struct {
	Key     string
	IDs     map[string]string
	Replies map[string]json.RawMessage
}

// surroundings are the same for the release that wrote the data and for the one that opens it.
type surroundings struct {
	shop    *tooltest.Endpoint
	model   *llmtest.Server
	options apitest.Options
}

func newSurroundings(t *testing.T) surroundings {
	s := surroundings{shop: tooltest.New(t, apitest.Brief(nil)), model: apitest.BriefModel(t, worldScript)}
	s.options = apitest.Options{Config: s.model.Config(), Env: map[string]string{
		"OPENAI_API_KEY": "a-stand-in-key", "BANCADA_MASTER_KEY": strings.Repeat("format", 6), "BANCADA_RETENTION_DAYS": "36500",
	}}
	return s
}

// passing matches what a later day rightly changes.
var passing = regexp.MustCompile(`"current_month_usage":\{[^}]*\},?|"url":"[^"]*[?][^"]*",?|"inbound_url":"[^"]*",?|"latency_ms":\d+,`)

// fill gives the account one of everything, and records how each reads.
func (s surroundings) fill(c *apitest.Client) recording {
	w := world{ids: map[string]string{"shop": s.shop.URL, "account_id": c.AccountID, "tenant_external_id": "acme"}}
	w.define(c)
	w.use(c)
	send := func(method, path, body string) { c.Do(method, w.fill("", path), w.fill("", body)).Succeeds() }
	send("PUT", "/v1/tool-secrets", `{"name":"KEPT","value":"`+keptSecret+`"}`)
	send("PUT", "/v1/agents/{agent_id}/skills/{skill_id}", "")
	send("PUT", "/v1/projects/{project_id}/integrations/{integration_id}/connections/acme", `{"headers":{"X-Store":"7"}}`)
	send("PATCH", "/v1/agents/{agent_id}/configuration", `{"temperature":1}`)
	send("PATCH", "/v1/agents/{agent_id}/configuration", `{"top_p":0.5,"save_as_draft":true}`)

	// A message waits behind the run that awaits approval, and another conversation goes on beside its call.
	w.ids["waiting_id"] = c.Get("/v1/runs/" + w.ids["ToolCall run_id"]).Str("conversation_id")
	query := func(body string) string {
		return c.Post(w.fill("", "/v1/agents/{agent_id}/query"), w.fill("", body)).Succeeds().ID()
	}
	w.ids["queued_id"] = query(`{"query":"Hello?","conversation_id":"{waiting_id}","if_busy":"queue","background":true,"context":{"unit":7},"metadata":{"ticket":"T-1"}}`)
	send("POST", "/v1/agents/{agent_id}/query", `{"attachments":[{"data":"`+png+`","mime_type":"image/png"}],"query":"See","user_id":"u-7"}`)
	talker := c.NewAgent(M{"tenant_external_id": "acme", "tools": []string{"http_" + private}, "configuration": M{"on_wait": "continue"}})
	w.ids["deferred_id"] = c.Post("/v1/agents/"+talker+"/query", M{"query": private + " refund", "conversation_key": "phone"}).Want(200).ID()

	r := recording{Key: c.Key, IDs: w.ids, Replies: map[string]json.RawMessage{}}
	paths := []string{"/v1/runs/" + w.ids["queued_id"], "/v1/runs/" + w.ids["deferred_id"], "/v1/export", "/v1/knowledge/search?tenant_external_id=acme&q=" + private, "/v1/usage?group_by=agent,model,day&from=" + time.Now().UTC().Format(time.DateOnly)}
	for _, op := range ops(c.T) {
		other := strings.Contains("getErasure exportUser getRollout getStepPrompt getConsoleFile getCatalog listProviders followRun searchKnowledge getUsage listRuns", op.ID) // Not stored, or read above.
		if op.Method == http.MethodGet && !other && op.Need != account.NoKey && op.Need != account.Operator {
			paths = append(paths, w.fill(op.ID, op.Path))
		}
	}
	for _, path := range paths {
		r.Replies[path] = bytes.ReplaceAll(passing.ReplaceAll(c.Get(path).Want(200).Body, nil), []byte(",}"), []byte("}"))
	}
	return r
}

// check reads everything again, and then uses what only a call can show.
func (s surroundings) check(t *testing.T, c *apitest.Client, r recording) {
	for path, reply := range r.Replies {
		// A key that had every scope has those that came later too.
		c.Get(path).Want(200).Has(regexp.MustCompile(`"usage:read"\s*]`).ReplaceAll(reply, []byte(`"usage:read","tenants:write"]`)))
	}
	c.Post("/v1/tools/test-draft", M{"name": "http_probe", "url": s.shop.URL, "auth": M{"type": "bearer", "secret": "KEPT"}}).Want(200)
	if got := s.shop.One().Header.Get("Authorization"); got != "Bearer "+keptSecret {
		t.Errorf("the stored secret was sent as %q", got)
	}
	user := c.Get("/v1/conversations/" + r.IDs["conversation_id"]).At("user_id")
	c.Post("/v1/agents/"+r.IDs["agent_id"]+"/query", M{"query": "Again", "conversation_id": r.IDs["conversation_id"], "user_id": user}).Want(200)
	if asked := s.model.Requests(); len(asked[len(asked)-1].Messages) != 5 {
		t.Errorf("the conversation went on from %v", asked[len(asked)-1].Messages)
	}
}

func formatFiles(t *testing.T, name string) []string {
	found, _ := filepath.Glob("testdata/format*/" + name)
	if len(found) != store.Format {
		t.Fatalf("found %v, want one for each format up to %d; record a new one with -record-format", found, store.Format)
	}
	return found
}

func keep(t *testing.T, name string, write func(io.Writer) error) {
	dir := fmt.Sprint("testdata/format", store.Format)
	testtools.Must(t, os.MkdirAll(dir, 0o750))
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	testtools.Must(t, err)
	testtools.Must(t, write(file))
	testtools.Must(t, file.Close())
}

func asJSON(v any) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(v) }
}

func load[T any](t *testing.T, path string) (v T) {
	text, err := os.ReadFile(path)
	testtools.Must(t, err)
	testtools.Must(t, json.Unmarshal(text, &v))
	return v
}

// The fake clock starts at the same moment each time, so nothing has expired when the folder opens.
func TestEveryFormatsDataFolderOpensWhole(t *testing.T) {
	if apitest.Rehearsing() {
		t.Skip("a data folder is the embedded server's")
	}
	s := newSurroundings(t)
	if *record {
		fakeclock.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			d := apitest.SimulateIn(t, dir, s.options)
			keep(t, "folder.json", asJSON(s.fill(d.NewAccount(nil))))
			d.Stop()
			keep(t, "folder.tar.gz", func(w io.Writer) error { return embedded.Backup(t.Context(), dir, false, w) })
		})
	}
	for _, path := range formatFiles(t, "folder.json") {
		fakeclock.Test(t, func(t *testing.T) {
			backup, err := os.ReadFile(strings.Replace(path, ".json", ".tar.gz", 1))
			testtools.Must(t, err)
			dir, r := t.TempDir(), load[recording](t, path)
			testtools.Must(t, embedded.Restore(bytes.NewReader(backup), dir))
			d := apitest.SimulateIn(t, dir, s.options)
			c := d.Operator.WithKey(r.Key)
			s.check(t, c, r)

			// Stored jobs go on: the run's wait for approval ends, and the event falls due.
			d.Pass(367 * 24 * time.Hour)
			c.Get("/v1/runs/" + r.IDs["ToolCall run_id"]).Has(`{"status":"completed","tool_calls":[{"status":"denied"},{"status":"denied"}]}`)
			c.Get("/v1/scheduled-events/" + r.IDs["event_id"]).Has(M{"status": "due"})
			if id := r.IDs["queued_id"]; id != "" { // Format 1 had no inbox.
				c.Get("/v1/runs/" + id).Has(M{"status": "completed"})
				c.Get("/v1/runs?limit=2&conversation_id=" + c.Get("/v1/runs/"+r.IDs["deferred_id"]).Str("conversation_id")).Has(M{"data": []M{{"trigger": "call"}, {"trigger": "call"}}})
			}
		})
	}
}

type tables struct {
	Recording recording
	Dump      rehearsal.Dump
}

func TestEveryFormatsTablesOpenWhole(t *testing.T) {
	apitest.OnlyRehearsed(t)
	s := newSurroundings(t)
	if *record {
		d := apitest.New(t, s.options)
		r := s.fill(d.Client)
		keep(t, "tables.json", asJSON(tables{r, d.AWS.Dump()}))
	}
	for _, path := range formatFiles(t, "tables.json") {
		stored, d := load[tables](t, path), apitest.New(t, s.options)
		d.AWS.Load(stored.Dump)
		s.check(t, d.WithKey(stored.Recording.Key), stored.Recording)
	}
}
