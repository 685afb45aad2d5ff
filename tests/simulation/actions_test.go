package simulation_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"bancada/shared/run"
)

// act does one thing at random.
func (w *world) act() {
	administer := func() { pick(w, []func(){w.suspend, w.revokeTool, w.revokeKey, w.rollOut, w.leave, w.leave})() }
	w.step(w.ask, w.ask, w.burst, w.burst, w.burst, w.decide, w.decide, w.callBack, w.cancel, w.takeOver, w.handBack, w.crash, w.idle, w.redeliver, administer, administer)
}

// step does one of some actions, and checks the promises. Requests run beside each other, and last into later steps.
func (w *world) step(actions ...func()) {
	pick(w, actions)()
	w.pass(time.Duration(w.random.IntN(1500)) * time.Millisecond)
	w.checkPromises()
}

func pick[T any](w *world, among []T) T { return among[w.random.IntN(len(among))] }

// request sends something until a living process has answered it.
func (w *world) request(c *client, method, path string, body any, then func(reply)) {
	p := w.process
	w.busy.Go(func() {
		r := c.Do(method, path, body)
		w.wantNoSecret("a reply", string(r.Body))
		if p.dead.Load() {
			w.locked(func() { w.retries = append(w.retries, func() { w.request(c, method, path, body, then) }) })
			return
		}
		if r.Status == http.StatusInternalServerError {
			w.t.Errorf("got %s", r)
		}
		if then != nil {
			w.locked(func() { then(r) })
		}
	})
}

func (w *world) retry() {
	var retries []func()
	w.locked(func() { retries, w.retries = w.retries, nil })
	for _, again := range retries {
		again()
	}
}

var words = []string{"lookup", "charge", "charge", "export", "payout", "refund", "refund", "render", "outage", "agent", "agent", "stray", "withdraw", "remember"}

// newMarker returns the start of a question.
func (w *world) newMarker(p *person) string {
	w.questions++
	marker := fmt.Sprintf("%s#%d", p.clinic, w.questions)
	w.locked(func() { w.askedBy[marker] = p })
	return marker
}

func (w *world) question(p *person) string {
	question := w.newMarker(p)
	for range w.random.IntN(4) {
		if question += " " + pick(w, words); w.random.IntN(3) == 0 {
			question += "+" + pick(w, words)
		}
	}
	if w.random.IntN(12) == 0 {
		question += " person"
	}
	return question
}

func (w *world) ask() {
	p := pick(w, w.people)
	body := M{"query": w.question(p), "user_id": p.id, "background": w.random.IntN(3) == 0}
	if w.random.IntN(4) > 0 {
		w.locked(func() { body["conversation_id"] = p.conversation })
	}
	c := w.keys[p.clinic].WithHeader("Idempotency-Key", fmt.Sprint("question-", w.questions))
	w.request(c, http.MethodPost, "/v1/agents/"+w.agent+"/query", body, func(r reply) {
		if !w.mustWait(p.clinic, r) && r.Status/100 == 2 {
			w.answered[r.ID()], p.conversation = answer{r.Status, p.id}, r.Str("conversation_id")
		}
	})
}

// unfinished returns the runs that are not over or have a call that is not, oldest first.
func (w *world) unfinished() (runs []run.View) {
	for _, id := range slices.Sorted(maps.Keys(w.runs)) {
		if w.runs[id].FinishedAt == nil || slices.ContainsFunc(w.runs[id].ToolCalls, func(c run.CallView) bool { return c.Result == nil }) {
			runs = append(runs, w.runs[id])
		}
	}
	return runs
}

func (w *world) decide() { w.decideAs(pick(w, []string{"approve", "approve", "approve", "deny"})) }

// decideAs double-clicks on the call that has waited longest.
func (w *world) decideAs(verdict string) {
	if runID, c, ok := w.longestWaiting(); ok {
		w.locked(func() { w.approved[c.ID] = w.approved[c.ID] || verdict == "approve" })
		for range 2 {
			w.request(w.Client, http.MethodPost, "/v1/runs/"+runID+"/tool-calls/"+c.ID+"/"+verdict, nil, nil)
		}
	}
}

func (w *world) longestWaiting() (runID string, c run.CallView, ok bool) {
	for _, r := range w.unfinished() {
		for _, c := range r.ToolCalls {
			if c.Status == run.CallWaiting {
				return r.ID, c, true
			}
		}
	}
	return "", c, false
}

func (w *world) callBack() {
	var paths []string
	w.locked(func() { paths, w.callbacks = w.callbacks, nil })
	for _, path := range paths {
		w.request(w.WithKey(""), http.MethodPost, path, `"rendered"`, nil)
	}
}

func (w *world) cancel() {
	if runs := w.unfinished(); len(runs) > 0 {
		r := pick(w, runs)
		w.request(w.keys[*r.Tenant], http.MethodPost, "/v1/runs/"+r.ID+"/cancel", nil, nil)
	}
}

func (w *world) takeOver() {
	if runs := w.unfinished(); len(runs) > 0 {
		r := pick(w, runs)
		w.request(w.keys[*r.Tenant], http.MethodPatch, "/v1/conversations/"+*r.ConversationID, M{"status": "human"}, func(got reply) {
			if w.seen["takeover"]++; got.Status == http.StatusOK && got.At("run_id") != nil {
				w.t.Errorf("a run outlived a takeover: %s", got)
			}
		})
	}
}

// handBack has an attendant answer each conversation that a person holds, and then hand it back.
func (w *world) handBack() {
	w.pass(0) // So that the process does not die under the list.
	for _, id := range w.Get("/v1/conversations?status=human").Want(200).Each("data", "id") {
		w.questions++
		path, words := "/v1/conversations/"+id, fmt.Sprint("Attendant ", w.questions)
		w.request(w.WithHeader("Idempotency-Key", words), http.MethodPost, path+"/messages", M{"role": "assistant", "content": words}, func(reply) {
			w.retries = append(w.retries, func() { w.request(w.Client, http.MethodPatch, path, M{"status": "active"}, nil) })
		})
	}
}

func (w *world) crash() { w.process.fuse.Store(int64(1 + w.random.IntN(12))) }

func (w *world) idle() { w.pass(20 * time.Second) }

// settle stops the crashes, and waits until whatever nobody answers has timed out.
func (w *world) settle() {
	w.process.fuse.Store(-1)
	for range 60 {
		w.pass(time.Minute)
		w.checkPromises()
		if !w.pending() && w.Jobs() == 0 {
			break
		}
		w.decide()
		w.callBack()
		w.pass(10 * time.Minute)
	}
}
