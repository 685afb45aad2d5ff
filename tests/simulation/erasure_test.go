package simulation_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"bancada/shared/run"
)

// leavingClinic is where people ask to be forgotten. The others' usage must match their runs exactly.
const leavingClinic = "west"

// leave has somebody write once more and soon ask to be forgotten, so the erasure races with
// their runs, with staff who decide their waiting calls, and with crashes.
func (w *world) leave() {
	among := slices.DeleteFunc(slices.Clone(w.chats), func(c *chat) bool { return c.clinic != leavingClinic })
	if len(among) == 0 {
		among = append(among, w.newChat(leavingClinic, pick(w, ways)))
	}
	c := pick(w, among)
	w.chats, w.leavers = slices.DeleteFunc(w.chats, func(other *chat) bool { return other == c }), append(w.leavers, c)
	steps := w.random.IntN(12)
	w.locked(func() { c.then = func() { w.erase(c, steps) } })
	w.write(c, w.newMarker(c.person)+" "+pick(w, words)+"+"+pick(w, []string{"refund", "render", "remember", "lookup"}))
}

// erase asks for the erasure after so many steps.
func (w *world) erase(c *chat, steps int) {
	if steps > 0 {
		w.locked(func() { w.retries = append(w.retries, func() { w.erase(c, steps-1) }) })
		return
	}
	for _, r := range w.unfinished() {
		if *r.UserID == c.id && slices.ContainsFunc(r.ToolCalls, func(call run.CallView) bool { return call.Result == nil }) {
			w.saw("erasure of a waiting call")
		}
	}
	w.leaving[c.id] = true
	w.request(w.Client, http.MethodDelete, "/v1/users/"+c.id+"?tenant_external_id="+c.clinic, nil, func(r reply) { c.receipt = r.Want(202).ID() })
}

// followErasures notes those that have completed. From then on nothing of the person may be sent anywhere.
func (w *world) followErasures() {
	for _, c := range w.leavers {
		var receipt string
		if w.locked(func() { receipt = c.receipt }); receipt == "" || c.erased {
			continue
		}
		status := w.Get("/v1/erasures/" + receipt).Str("status")
		if status == "failed" { // The process died three times in one of its steps, so the company asks again.
			w.saw("erasure failed")
			w.locked(func() { c.receipt, w.retries = "", append(w.retries, func() { w.erase(c, 0) }) })
		}
		if status != "completed" {
			continue
		}
		w.saw("erasure " + string(c.way))
		maps.DeleteFunc(w.runs, func(_ string, r run.View) bool { return *r.UserID == c.id })
		w.locked(func() {
			if c.erased = true; c.token != nil {
				w.revoked = append(w.revoked, c.token)
			}
		})
	}
}

// checkLeavers checks that nothing is left of them. The other checks show that their neighbours lost nothing.
func (w *world) checkLeavers() {
	if w.aws != nil {
		w.Store = w.aws.Store
	}
	contents := w.Contents()
	for _, c := range w.leavers {
		if !c.erased {
			w.t.Errorf("the erasure of %s never completed", c.id)
		}
		for name, item := range contents {
			if strings.Contains(name+item, c.name) {
				w.t.Errorf("after the erasure of %s, %s holds %.400s", c.id, name, item)
			}
		}
	}
	for name, item := range contents {
		w.wantNobodyErased(name, item)
	}
}

func (w *world) wantNobodyErased(where, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, question := range marker.FindAllString(text, -1) {
		if p := w.askedBy[question]; p != nil && p.erased {
			w.t.Errorf("after the erasure of %s, %s holds %s: %.400s", p.id, where, question, text)
		}
	}
}
