package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/sleep"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/platform"
	"bancada/shared/platform/store"
	"bancada/shared/run/webhook"
	"bancada/shared/tenancy/usage"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
	"bancada/shared/wiring"
)

type mortalStore struct {
	store.Store
	p *process
}

func (s mortalStore) reachable() error {
	if s.p.lag != nil {
		s.p.lag()
	}
	if s.p.dead.Load() {
		return errDead
	}
	if time.Now().UnixNano() < s.p.downUntil.Load() {
		time.Sleep(200 * time.Millisecond) // An adapter tries for a while.
		return errDown
	}
	return nil
}

func (p *process) count(items ...store.Item) {
	for _, item := range items {
		p.bytesRead.Add(int64(len(item.Data)))
	}
}

func (s mortalStore) Get(ctx context.Context, key store.Key) (store.Item, error) {
	if err := s.reachable(); err != nil {
		return store.Item{}, err
	}
	item, err := s.Store.Get(ctx, key)
	s.p.count(item)
	return item, err
}

func (s mortalStore) BatchGet(ctx context.Context, keys ...store.Key) (map[store.Key]store.Item, error) {
	if err := s.reachable(); err != nil {
		return nil, err
	}
	items, err := s.Store.BatchGet(ctx, keys...)
	s.p.count(slices.Collect(maps.Values(items))...)
	return items, err
}

func (s mortalStore) Query(ctx context.Context, q store.Query) (store.Page, error) {
	if err := s.reachable(); err != nil {
		return store.Page{}, err
	}
	page, err := s.Store.Query(ctx, q)
	s.p.count(page.Items...)
	return page, err
}

func (s mortalStore) Write(ctx context.Context, ops ...store.Op) error {
	if err := s.reachable(); err != nil {
		return err
	}
	if !s.p.survives() {
		return errDead
	}
	err := s.Store.Write(ctx, ops...)
	if err == nil {
		s.p.w.observe(ops)
	}
	if err == nil && s.p.outage != nil {
		if d := s.p.outage(ops); d > 0 {
			s.p.loseStore(d)
			return errDown
		}
	}
	if !s.p.survives() {
		return errDead
	}
	return err
}

// observe notes the calls that a write finished and the messages that it enqueued.
func (w *world) observe(ops []store.Op) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes++
	for _, op := range ops {
		var record struct {
			ID      string `json:"id"`
			Stage   stage  `json:"stage"`
			Message struct {
				Type webhook.Type `json:"type"`
			} `json:"message"`
		}
		if json.Unmarshal(op.Data, &record) != nil {
			continue
		}
		if record.Stage == ended {
			w.finished[record.ID] = true
		} else if record.Message.Type != "" {
			w.messages = append(w.messages, record.Message.Type)
		}
	}
}

type modelStandIn struct {
	asker
	p *process
}

func (m modelStandIn) Ask(ctx context.Context, q gateway.Step) (gateway.Answer, error) {
	w := m.p.w
	if !m.p.survives() {
		return gateway.Answer{}, errDead
	}
	var err error
	if q.History, err = q.Transcript.Fit(ctx, 100_000, 90_000); err != nil {
		return gateway.Answer{}, err
	}
	w.mu.Lock()
	w.asked = append(w.asked, q)
	thinks := w.thinks()
	w.mu.Unlock()
	answer := gateway.Answer{Model: q.Model, Finish: llm.FinishStop, Message: llm.Assistant("done")}
	if n := stepOf(w.t, q.History); n < len(w.script) {
		answer.Finish, answer.Message = llm.FinishCalls, llm.Assistant("")
		for i, name := range w.script[n] {
			answer.Message.Parts = append(answer.Message.Parts, llm.Part{Call: &llm.ToolCall{ID: ids.New("call"), Name: name, Arguments: fmt.Sprintf(`{"place":"%s %d.%d"}`, name, n, i)}})
		}
	}
	if q.OnDelta != nil && answer.Message.Text() != "" {
		q.OnDelta(llm.Delta{Text: "do"})
	}
	if err := sleep.For(ctx, thinks); err != nil || !m.p.survives() {
		return gateway.Answer{}, errors.Join(err, errDead)
	}
	if q.OnDelta != nil && answer.Message.Text() != "" {
		q.OnDelta(llm.Delta{Text: "ne"})
	}
	answer.Charges = []llm.Charge{{Model: q.Model, Usage: llm.Usage{InputTokens: tokensPerStep - 5, OutputTokens: 5}, Cost: new(usage.Money(1000))}}
	return answer, nil
}

// stepOf counts the steps of the last turn, and checks the history as a provider would.
func stepOf(t testing.TB, history []llm.Message) (steps int) {
	for i, m := range history {
		switch m.Role {
		case llm.RoleUser:
			steps = 0
		case llm.RoleAssistant:
			steps++
		}
		for j, call := range m.Calls() {
			if k := i + 1 + j; k >= len(history) || history[k].Result().CallID != call.ID || history[k].Text() == "" {
				t.Errorf("the model was sent call %s without its result", call.ID)
			}
		}
	}
	return steps
}

type endpointStandIn struct {
	tools
	p *process
}

func (e *endpointStandIn) Do(ctx context.Context, t tool.Tool, c tool.Call) (tool.Result, error) {
	if t.Transfers() {
		return e.tools.Do(ctx, t, c)
	}
	w := e.p.w
	if !e.p.survives() || ctx.Err() != nil {
		return tool.Result{}, errDead
	}
	w.mu.Lock()
	if w.finished[c.ID] {
		w.t.Errorf("%s was sent after it had finished", c.Arguments)
	}
	w.received[string(c.Arguments)] = append(w.received[string(c.Arguments)], c.ID)
	if t.Callback {
		w.callbacks = append(w.callbacks, strings.TrimPrefix(c.CallbackURL, CallbackPath))
	}
	w.mu.Unlock()

	endpoint := dispatch.Builtin{Name: t.Name, Schema: t.Schema, Timeout: t.Timeout(), Run: func(ctx context.Context, _ tool.Call, _ tool.Arguments, _ json.RawMessage) (string, error) {
		return cmp.Or(w.result, "ok"), sleep.For(ctx, w.takes[t.Name])
	}}
	result, err := dispatcher(w.ports, endpoint).Do(ctx, endpoint.Mount(nil), c)
	if t.Callback && result.Status == tool.StatusComplete {
		result.Status = tool.StatusAccepted
	}
	if !e.p.survives() {
		return tool.Result{}, errDead
	}
	return result, err
}

func dispatcher(ports platform.Ports, builtins ...dispatch.Builtin) *dispatch.Dispatcher {
	p := wiring.New(ports)
	return dispatch.New(p.Config, p.Guard(), p.Vault(), p.Signer(), builtins...)
}
