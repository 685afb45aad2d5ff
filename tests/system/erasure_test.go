package system_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bancada/functions/worker"
	"bancada/shared/base/scope"
	"bancada/shared/platform"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/wiring"
	"bancada/shared/wiring/embedded"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
	"bancada/tests/testtools/fakeclock"
)

// erase asks for an erasure, has finish see to it, and checks that gone is nowhere and that
// whatever holds the neighbours' marks is as it was. It returns the receipt.
func (c clinics) erase(path string, finish func(id string), gone string, neighbours ...string) apitest.Reply {
	c.T.Helper()
	before := c.Contents()
	if !slices.ContainsFunc(slices.Collect(maps.Values(before)), func(v string) bool { return holds(v, gone) }) {
		c.T.Fatalf("%s was not stored to begin with", gone)
	}
	id := c.Delete(path).Want(202).Has(M{"status": "running"}).ID()
	finish(id)
	after := c.Contents()
	for name, v := range after {
		if holds(name+v, gone) {
			c.T.Errorf("after DELETE %s, %s still holds %.300s", path, name, v)
		}
	}
	for name, v := range before {
		if slices.ContainsFunc(neighbours, func(mark string) bool { return holds(v, mark) }) && after[name] != v {
			c.T.Errorf("DELETE %s changed %s from %.300s to %.300s", path, name, v, after[name])
		}
	}
	return c.Get("/v1/erasures/" + id).Want(200).Has(M{"status": "completed"})
}

// eraseInTurn erases a run, a user and a tenant.
func (c clinics) eraseInTurn(finish func(id string)) {
	t, ana, bia, south := c.T, c.people["north ana"], c.people["north bia"], tenantMark("south")
	c.erase("/v1/runs/"+ana.first, finish, ana.mark+" only-first", bia.mark, south).Has(M{"subject": "run", "counts": M{"runs": 1}})
	c.Get("/v1/runs/"+ana.first).Fails(404, "RUN_NOT_FOUND")
	ana.retry().Fails(409, "IDEMPOTENCY_CONFLICT")
	c.Get("/v1/conversations/" + ana.talk).Has(M{"messages": []M{{"run_id": ana.second}, {"run_id": ana.second}}})

	receipt := c.erase(ana.path(""), finish, ana.mark, bia.mark, south)
	receipt.Has(M{"subject": "user", "counts": M{"conversations": 8, "runs": 8, "attachments": 2, "memories": 2, "events": 1}})
	ana.token.Get("/v1/conversations").Want(401)
	bia.token.Get("/v1/conversations").Want(200)
	c.Get(ana.path("/export")).Want(200).Lacks("runs", "conversations", "memories", "attachments")

	spent := c.Get("/v1/usage?group_by=tenant").Want(200).At("data")
	c.erase("/v1/tenants/north", finish, tenantMark("north"), south).Has(M{"subject": "tenant", "counts": M{
		"agents": 2, "tools": 1, "skills": 1, "secrets": 1, "keys": 1, "connections": 1, "documents": 1, "memories": 2, "events": 1,
	}})
	bia.token.Get("/v1/conversations").Want(401)
	for name := range c.Contents() {
		partition, _, _ := strings.Cut(name, " ")
		if s, parts, _ := scope.Parse(partition); s.Owns("north") && (len(parts) == 0 || !slices.Contains([]string{"run", "idempotency", "rate"}, parts[0])) {
			t.Errorf("the erased tenant still has %s", name)
		}
	}
	if now := c.Get("/v1/usage?group_by=tenant").At("data"); len(now.([]any)) != len(spent.([]any)) {
		t.Errorf("usage went from %v to %v", spent, now)
	}
	// Its names are free again, and the neighbour is still served.
	c.Post("/v1/tools", M{"name": "http_north", "url": c.outside}).Want(201)
	other := c.people["south ana"]
	c.Post("/v1/agents/"+c.shared+"/query", M{"query": "Hello", "user_id": other.id, "conversation_key": other.id, "tenant_external_id": "south"}).
		Want(200).Has(M{"conversation_id": other.talk})
}

func TestErasureLeavesNothingOfARunAUserOrATenantAndSparesTheirNeighbours(t *testing.T) {
	d, _ := apitest.WithModel(t, clinicScript, apitest.Options{Env: clinicEnv})
	c := newClinics(d, clinicOutside(t), "/up")
	apitest.Eventually(t, "the webhooks' delivery", func() bool {
		return !strings.Contains(strings.Join(slices.Collect(maps.Values(c.Contents())), ""), `"status":"retrying"`)
	})

	ana := c.people["north ana"]
	export := c.Get(ana.path("/export")).Want(200).Has(M{"user_id": ana.id, "complete": true}).Lacks("bia", "south")
	for _, kind := range []string{"runs", "conversations", "attachments", "memories", "events", "webhook_messages", "tests"} {
		if !holds(fmt.Sprint(export.At(kind)), ana.mark) {
			t.Errorf("the export's %s are %.300v", kind, export.At(kind))
		}
	}

	c.eraseInTurn(func(id string) {
		apitest.Eventually(t, "the erasure's end", func() bool { return c.Get("/v1/erasures/"+id).Str("status") != "running" })
	})
	if apitest.Rehearsing() {
		return
	}
	var backup bytes.Buffer
	testtools.Must(t, embedded.Backup(t.Context(), d.Dir, false, &backup))
	unzipped, err := gzip.NewReader(&backup)
	testtools.Must(t, err)
	files, err := io.ReadAll(unzipped)
	testtools.Must(t, err)
	if holds(string(files), tenantMark("north")) || !holds(string(files), tenantMark("south")) {
		t.Error("the backup holds the erased tenant's text, or lacks its neighbour's")
	}
}

// mortal makes each write die twice, just before it takes effect and just after, and then lets it through.
type mortal struct {
	mu     sync.Mutex
	tries  map[string]int
	deaths int
	dead   bool
}

var errDied = errors.New("the process died")

func (m *mortal) write(what string, do func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dead {
		return errDied
	}
	m.tries[what]++
	if m.tries[what] == 1 {
		m.dead = true
	} else if err := do(); err != nil || m.tries[what] > 2 {
		return err
	}
	m.dead, m.deaths = true, m.deaths+1
	return errDied
}

type mortalStore struct {
	store.Store
	*mortal
}

func (m mortalStore) Write(ctx context.Context, ops ...store.Op) error {
	var what []string
	for _, op := range ops {
		if strings.Contains(op.Key.Partition, "#webhooks#") && op.Action == store.PutItem && len(ops) == 1 {
			return m.write("list a message", func() error { return m.Store.Write(ctx, ops...) }) // It has a new id at each try.
		}
		// A receipt is written many times.
		if what = append(what, fmt.Sprint(op.Action, op.Key)); op.Key.Sort == "receipt" {
			var r struct{ Counts, Status any }
			_ = json.Unmarshal(op.Data, &r)
			what = append(what, fmt.Sprint(r))
		}
	}
	return m.write(what[0]+what[min(1, len(what)-1)], func() error { return m.Store.Write(ctx, ops...) })
}

type mortalBlobs struct {
	blob.Store
	*mortal
}

func (m mortalBlobs) Delete(ctx context.Context, key string) error {
	return m.write(key, func() error { return m.Store.Delete(ctx, key) })
}

// heldValues knows which secrets' values exist, since their storage is sealed.
type heldValues struct {
	secret.Values
	held *sync.Map
}

func (v heldValues) Put(ctx context.Context, name string, value secret.Secret) (string, error) {
	v.held.Store(name, value.Reveal())
	return v.Values.Put(ctx, name, value)
}

func (v heldValues) Delete(ctx context.Context, name string) error {
	v.held.Delete(name)
	return v.Values.Delete(ctx, name)
}

// withoutErasures leaves the erasures' jobs to the test.
type withoutErasures struct {
	workflow.Workflow
	jobs map[string]workflow.Job
}

func (w withoutErasures) Start(ctx context.Context, job workflow.Job) error {
	if job.Kind == erasure.JobKind {
		w.jobs[job.ID] = job
		return nil
	}
	return w.Workflow.Start(ctx, job)
}

func TestErasureSurvivesACrashAtEveryWrite(t *testing.T) {
	model, outside := apitest.BriefModel(t, clinicScript), clinicOutside(t)
	fakeclock.Test(t, func(t *testing.T) {
		var ports platform.Ports
		jobs, values := map[string]workflow.Job{}, &sync.Map{}
		d := apitest.Simulate(t, apitest.Options{Config: model.Config(), Env: maps.Clone(clinicEnv), Wrap: func(p platform.Ports) platform.Ports {
			p.Workflow, p.Values = withoutErasures{p.Workflow, jobs}, heldValues{p.Values, values}
			ports = p
			return p
		}})
		c := newClinics(d.Deployment, outside, "/down")
		d.Pass(50 * time.Minute) // The failed webhooks are next tried in most of an hour.

		m := &mortal{tries: map[string]int{}}
		ports.Store, ports.Blobs = mortalStore{ports.Store, m}, mortalBlobs{ports.Blobs, m}
		c.eraseInTurn(func(id string) {
			for done := false; !done; m.dead = false {
				plan, err := worker.Eraser(wiring.New(ports)).Handler().Step(t.Context(), jobs[id])
				if done = err == nil && plan.Done; err != nil && !m.dead {
					t.Fatal(err)
				} else if err == nil {
					d.Pass(time.Until(plan.Until))
				}
			}
		})
		if m.deaths < 200 {
			t.Errorf("it died only %d times", m.deaths)
		}
		var left []string
		for _, v := range values.Range {
			left = append(left, v.(string))
		}
		if south := tenantMark("south"); !slices.Equal(left, []string{south, south}) {
			t.Errorf("the vault holds %q", left)
		}
	})
}

func TestErasureReachesWhatEveryFormatStored(t *testing.T) {
	s := newSurroundings(t)
	check := func(t *testing.T, d *apitest.Deployment, r recording) {
		c := clinics{Deployment: d}
		c.Client = d.Operator.WithKey(r.Key)
		id := c.Delete("/v1/tenants/acme").Want(202).ID()
		apitest.Eventually(t, "the erasure's end", func() bool { return c.Get("/v1/erasures/"+id).Str("status") == "completed" })
		for name, v := range c.Contents() {
			// The project and the integration are the account's, although the word is in their names.
			shared := strings.Contains(name+v, r.IDs["integration_id"]) || strings.Contains(name+v, r.IDs["project_id"])
			if holds(name+v, private) && !shared {
				t.Errorf("%s still holds %.300s", name, v)
			}
		}
	}
	if apitest.Rehearsing() {
		for _, path := range formatFiles(t, "tables.json") {
			stored, d := load[tables](t, path), apitest.New(t, s.options)
			d.AWS.Load(stored.Dump)
			check(t, d, stored.Recording)
		}
		return
	}
	for _, path := range formatFiles(t, "folder.json") {
		fakeclock.Test(t, func(t *testing.T) {
			backup, err := os.ReadFile(strings.Replace(path, ".json", ".tar.gz", 1))
			testtools.Must(t, err)
			dir := t.TempDir()
			testtools.Must(t, embedded.Restore(bytes.NewReader(backup), dir))
			check(t, apitest.SimulateIn(t, dir, s.options).Deployment, load[recording](t, path))
		})
	}
}

// The items are written here as the first release wrote them, since its recorded data has none of either.
func TestErasureFindsTheRepliesAndWebhookMessagesThatFormat1LeftUnlisted(t *testing.T) {
	d := apitest.New(t)
	s, until := scope.Account(scope.AccountID(d.AccountID)), time.Now().Add(time.Hour)
	reply := func(key, body string) store.Op {
		at := store.Key{Table: store.Activity, Partition: s.Partition("", "idempotency", key), Sort: "claim"}
		return store.Put(at, M{"request": key, "suffix": key, "expires": until, "answer": M{"status": 201, "body": []byte(body)}}).Until(until)
	}
	message := func(id, user string) store.Op {
		at := store.Key{Table: store.Activity, Partition: s.Partition("north", "webhook", id), Sort: "delivery"}
		return store.Put(at, M{"status": "delivered", "message": M{"id": id, "type": "run.finished", "data": M{"tenant_external_id": "north", "user_id": user}}}).Until(until)
	}
	ana, bia := userMark("north", "ana"), userMark("north", "bia")
	opened := `{"id":"conv_01k00000000000000000000000","tenant_external_id":"north","user_id":%q}`
	testtools.Must(t, d.Store.Write(t.Context(), message("msg_1", ana), message("msg_2", bia),
		reply("1", fmt.Sprintf(opened, ana)), reply("2", fmt.Sprintf(opened, bia)), reply("3", `{"role":"user","content":"`+ana+`"}`)))
	clinics{Deployment: d}.erase("/v1/users/"+ana+"?tenant_external_id=north", func(id string) {
		apitest.Eventually(t, "the erasure's end", func() bool { return d.Get("/v1/erasures/"+id).Str("status") == "completed" })
	}, ana, bia).Has(M{"counts": M{"webhook_messages": 1, "stored_replies": 1}})
}
