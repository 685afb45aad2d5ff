package simulation_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/shared/run"
	"bancada/shared/run/channel/channeltest"
	"bancada/shared/run/webhook"
	"bancada/tests/apitest"
	"bancada/tests/testtools/awsports"
)

type (
	M      = apitest.M
	client = apitest.Client
	reply  = apitest.Reply
)

var clinics = []string{"north", "south", "west"}

func secretOf(clinic string) string { return "tok_" + clinic + "_9f8e7d6c5b4a" }

// Each clinic has its own tool of each of these sorts, with its own secret.
var toolSorts = map[string]M{
	"lookup": {"idempotent": true},
	"charge": {},
	"export": {"idempotent": true, "timeout_ms": 180_000},
	"payout": {"timeout_ms": 180_000},
	"refund": {"requires_approval": true},
	"render": {"callback": true, "timeout_ms": 600_000},
}

// At the stand-in's prices, every answer costs this much.
const answerCost = 0.003

// world is everything outside the server, which outlives its processes.
type world struct {
	*apitest.Simulation
	t         testing.TB
	random    *rand.Rand
	model     *llmtest.Server
	whatsApp  *channeltest.Server
	outside   string
	inbound   string
	aws       *awsports.Ports
	process   *process
	agent     string
	chatAgent string
	// chats go on, and leavers have asked to be forgotten. leaving has the user_ids whose erasure has been requested.
	chats, leavers      []*chat
	leaving             map[string]bool
	budget              float64
	limited, onWhatsApp bool
	// keys and their keyIDs are the clinics'. tools has each tool's id by its name.
	keys          map[string]*client
	keyIDs, tools map[string]string
	// rolloutEnds has, by agent, the times between which its rollout was ended.
	rolloutEnds map[string][2]time.Time
	people      []*person
	busy        sync.WaitGroup
	// runs is how the API showed each run after the latest step.
	runs      map[string]run.View
	questions int
	lastRead  time.Time

	mu     sync.Mutex
	delays *rand.Rand
	seen   map[string]int
	// received has the X-Tool-Call-ID of every request that a clinic got, by the call's order.
	received map[string][]string
	// approved has the calls that staff have asked to approve, and answered the runs that got a 2xx.
	approved map[string]bool
	answered map[string]answer
	// askedBy has the person behind each question's marker.
	askedBy      map[string]*person
	inactiveTool string
	// revoked has the credentials that have not been tried since they were, and deliveries repeats each of WhatsApp's.
	revoked    []*client
	deliveries []func()
	callbacks  []string
	hooks      map[string]webhook.Body
	// retries are the requests whose process died before it answered.
	retries []func()
}

type person struct {
	clinic, id string
	// These are guarded by the world's mutex.
	conversation string
	erased       bool
}

type answer struct {
	status int
	user   string
}

// newWorld starts the stand-ins, which must listen outside the fake clock's bubble.
func newWorld(t *testing.T, seed uint64, seen map[string]int) *world {
	w := &world{
		t: t, budget: []float64{0.1, 10, 10}[seed%3], random: rand.New(rand.NewPCG(seed, 0)), seen: seen,
		keys: map[string]*client{}, keyIDs: map[string]string{}, tools: map[string]string{}, leaving: map[string]bool{}, rolloutEnds: map[string][2]time.Time{},
		askedBy: map[string]*person{}, runs: map[string]run.View{},
		received: map[string][]string{}, approved: map[string]bool{}, answered: map[string]answer{}, hooks: map[string]webhook.Body{},
	}
	w.model, w.whatsApp = apitest.BriefModel(t, w.answer), channeltest.New(t)
	outside := httptest.NewServer(apitest.Brief(w.serve))
	t.Cleanup(outside.Close)
	if w.outside = outside.URL; apitest.Rehearsing() {
		w.aws = new(awsports.New(t))
	}
	return w
}

func (w *world) open(t *testing.T) {
	w.Simulation = apitest.SimulateIn(t, t.TempDir(), apitest.Options{Config: w.model.Config() + w.whatsApp.Config(), Wrap: w.newProcess})
	w.Client = w.NewAccount(M{"limits": M{"monthly_budget_usd": w.budget}})
	for _, clinic := range clinics {
		w.newKey(clinic)
		w.Put("/v1/tenants/"+clinic, M{}).Want(200)
		w.Put("/v1/tool-secrets", M{"tenant_external_id": clinic, "name": strings.ToUpper(clinic), "value": secretOf(clinic)}).Want(200)
		for sort, fields := range toolSorts {
			tool := M{
				"tenant_external_id": clinic, "name": "http_" + sort + "_" + clinic, "url": w.outside + "/" + sort, "headers": M{"X-Token": "${secret:" + strings.ToUpper(clinic) + "}"},
				"input_schema": M{"type": "object", "properties": M{"order": M{"type": "string"}}},
			}
			maps.Copy(tool, fields)
			created := w.Post("/v1/tools", tool).Want(201)
			w.tools[created.Str("name")] = created.ID()
		}
		for _, id := range []string{"u-1", "u-2"} {
			w.people = append(w.people, &person{clinic: clinic, id: id})
		}
	}
	tools := slices.Sorted(maps.Keys(w.tools))
	agent := func(model string, handoff M) string {
		return w.NewAgent(M{
			"tools": tools, "webhook_url": w.outside + "/hook", "handoff_config": handoff,
			"configuration": M{"model": model, "fallback_models": []string{llmtest.Small}, "max_tokens": 200},
		})
	}
	w.agent = agent(llmtest.Chat, M{"enabled": true, "agent_ids": []string{agent(llmtest.Anthropic, M{"enabled": true})}})
	w.chatAgent = w.NewAgent(M{
		"tools": tools, "webhook_url": w.outside + "/hook", "handoff_config": M{"enabled": true},
		"configuration": M{
			"model": llmtest.Chat, "fallback_models": []string{llmtest.Small}, "max_tokens": 200, "on_wait": "continue", "reply_delay_ms": 1500,
			"memory": true, "system_prompt": "You work at ${context:clinic}.",
		},
	})
	w.openChannels()
	w.openRollouts()
	w.locked(func() { w.delays = rand.New(rand.NewPCG(w.random.Uint64(), 1)) })
}

func (w *world) close() {
	w.process.dead.Store(true)
	w.busy.Wait()
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) saw(outcome string) { w.locked(func() { w.seen[outcome]++ }) }

// slowWrite is what a write takes now and then, as one that is throttled does.
const slowWrite = 3 * time.Second

func (w *world) writeTime() (d time.Duration) {
	w.locked(func() {
		if w.delays == nil {
			return
		}
		if d = time.Duration(w.delays.IntN(8)) * 50 * time.Millisecond; w.delays.IntN(40) == 0 {
			d = slowWrite
		}
	})
	return d
}

// pass moves the clock, and starts a new process if the last one has died.
func (w *world) pass(d time.Duration) {
	if w.Pass(d); w.process.dead.Load() {
		w.saw("crash")
		w.Restart(time.Second)
	}
}

var (
	// A question reads "north#7 charge+refund render": who asks, and then what the model does at each step.
	marker  = regexp.MustCompile(`\b(north|south|west)#\d+`)
	callID  = regexp.MustCompile(`The call call_\w+`)
	agentID = regexp.MustCompile(`agt_\w+`)
)

// answer is the model. It depends on nothing but the request, so it answers alike when it is asked again.
func (w *world) answer(r llmtest.Request) llmtest.Reply {
	w.checkPrompt(r)
	words, step := strings.Fields(r.Question()), 1
	for i := len(r.Messages) - 1; r.Messages[i].Role != llm.RoleUser; i-- {
		if r.Messages[i].Role == llm.RoleAssistant {
			step++
		}
	}
	said := llmtest.Reply{Usage: llm.Usage{InputTokens: 1000, OutputTokens: 100}}
	if !marker.MatchString(words[0]) { // It is the outcome of a call.
		said.Text = "Noted."
	} else if step >= len(words) {
		said.Text = "Done with " + words[0]
	} else {
		for i, word := range strings.Split(words[step], "+") {
			if word == "outage" && r.Model != llmtest.Small {
				return llmtest.Fail(llm.ClassUnavailable)
			}
			said = call(said, r, word, fmt.Sprintf("%s.%d.%d", words[0], step, i))
		}
	}
	return said
}

func call(said llmtest.Reply, r llmtest.Request, word, order string) llmtest.Reply {
	clinic, _, _ := strings.Cut(order, "#")
	for _, t := range r.Tools {
		if target := agentID.Find(t.Schema); word == "agent" && target != nil {
			return said.And(t.Name, fmt.Sprintf(`{"agent_id":%q}`, target))
		} else if word == "person" && target == nil && strings.HasPrefix(t.Name, "transfer") {
			return said.And(t.Name, `{"reason":"It needs a person."}`)
		} else if word == "remember" && t.Name == word {
			return said.And(t.Name, fmt.Sprintf(`{"text":%q}`, order))
		} else if ids := callID.FindAll(r.Body, -1); word == "withdraw" && t.Name == "withdraw_call" && ids != nil {
			return said.And(t.Name, fmt.Sprintf(`{"call_id":%q}`, bytes.Fields(ids[len(ids)-1])[2]))
		}
	}
	switch {
	case word == "stray":
		word, clinic = "charge", clinics[(slices.Index(clinics, clinic)+1)%len(clinics)]
	case toolSorts[word] == nil:
		word = "lookup"
	}
	return said.And("http_"+word+"_"+clinic, fmt.Sprintf(`{"order":%q}`, order))
}

// serve is the clinics' systems, which echo their credential, and the company's webhook.
func (w *world) serve(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.wantNoSecret("a request's body", string(body))
	w.wantNobodyErased("a request to "+r.URL.Path, string(body))
	var got struct {
		webhook.Body
		Order string `json:"order"`
	}
	if err := json.Unmarshal(body, &got); err != nil {
		w.t.Errorf("%s got %s", r.URL.Path, body)
	}
	sort, token := r.URL.Path[1:], r.Header.Get("X-Token")
	if sort == "hook" {
		w.locked(func() { w.hooks[got.ID] = got.Body })
		return
	}
	w.checkCall(sort, got.Order, token, r.Header.Get("X-Tool-Call-Id"))
	if sort == "render" {
		_, path, _ := strings.Cut(r.Header.Get("X-Callback-Url"), "bancada.test")
		w.locked(func() { w.callbacks = append(w.callbacks, path) })
		out.WriteHeader(http.StatusAccepted)
		return
	}
	fmt.Fprintln(out, got.Order, token, base64.StdEncoding.EncodeToString([]byte(token)))
	if sort == "export" { // More than the fallback model's whole window.
		fmt.Fprint(out, strings.Repeat("row, ", 2500))
	}
}
