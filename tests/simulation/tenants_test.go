package simulation_test

import (
	"net/http"
	"slices"
	"time"

	"bancada/shared/run"
)

// One clinic has limits of its own.
const (
	limitedClinic  = "south"
	concurrentRuns = 2
	clinicBudget   = 0.12
)

func (w *world) setLimits() {
	w.limited = true
	w.Put("/v1/tenants/"+limitedClinic, M{"limits": M{
		"requests_per_minute": 50, "user_requests_per_minute": 3, "concurrent_runs": concurrentRuns, "monthly_budget_usd": clinicBudget,
	}}).Want(200)
}

// mustWait reports whether a reply asks its caller to come back later. It needs the mutex.
func (w *world) mustWait(clinic string, r reply) bool {
	if r.Status/100 != 4 {
		return false
	}
	if of, _ := r.At("limit_of").(string); of == "tenant" || of == "user" {
		if w.seen["limit of "+of]++; clinic != limitedClinic {
			w.t.Errorf("%s has no limits, and got %s", clinic, r)
		}
	}
	return r.Status == http.StatusTooManyRequests || r.At("error_code") == "TENANT_SUSPENDED"
}

// change makes a change that must hold from now on, and waits for the requests that were under way.
func (w *world) change(method, path string, body any) (r reply) {
	for again := true; again; {
		r = w.Do(method, path, body)
		again = w.process.dead.Load()
		w.pass(0)
	}
	if r.Status != http.StatusNotFound || method != http.MethodDelete { // An earlier try deleted it.
		r.Succeeds()
	}
	w.pass(2 * slowWrite)
	return r
}

// meanwhile lets a few other things happen.
func (w *world) meanwhile() {
	for range 4 {
		w.step(w.ask, w.burst, w.decide, w.callBack, w.crash)
	}
}

// suspend suspends a clinic for a while. No run that begins meanwhile may ask the model.
func (w *world) suspend() {
	clinic := pick(w, clinics)
	w.change(http.MethodPatch, "/v1/tenants/"+clinic, M{"status": "suspended"})
	since := time.Now()
	w.keys[clinic].Get("/v1/runs").Fails(403, "TENANT_SUSPENDED")
	w.meanwhile()
	for _, r := range w.runs {
		if *r.Tenant == clinic && r.CreatedAt.After(since) && len(r.Steps) > 0 {
			w.t.Errorf("run %s began and went on while %s was suspended", r.ID, clinic)
		}
	}
	w.change(http.MethodPatch, "/v1/tenants/"+clinic, M{"status": "active"})
	w.saw("suspension")
}

// revokeTool makes a tool inactive for a while, by choice one that a call waits for. checkCall expects no call to it.
func (w *world) revokeTool() {
	name := "http_charge_" + pick(w, clinics)
	if _, call, ok := w.longestWaiting(); ok {
		name = call.Name
	}
	w.change(http.MethodPatch, "/v1/tools/"+w.tools[name], M{"is_active": false})
	w.locked(func() { w.inactiveTool = name })
	w.decideAs("approve")
	w.meanwhile()
	w.locked(func() { w.inactiveTool = "" })
	w.change(http.MethodPatch, "/v1/tools/"+w.tools[name], M{"is_active": true})
}

// newKey gives a clinic's server a key, with which it also makes its users' tokens.
func (w *world) newKey(clinic string) {
	created := w.change(http.MethodPost, "/v1/keys", M{"name": clinic, "role": "member", "tenant_external_id": clinic})
	w.keys[clinic], w.keyIDs[clinic] = w.WithKey(created.Str("key")), created.ID()
}

// revokeKey replaces a clinic's key. Its tokens die with it, and the runs that they began go on.
func (w *world) revokeKey() {
	clinic := pick(w, clinics)
	old, id := []*client{w.keys[clinic]}, w.keyIDs[clinic]
	w.locked(func() {
		for _, c := range w.chats {
			if c.clinic == clinic && c.token != nil {
				old = append(old, c.token)
			}
		}
	})
	w.newKey(clinic)
	w.change(http.MethodDelete, "/v1/keys/"+id, nil)
	w.locked(func() { w.revoked = append(w.revoked, old...) })
}

// checkCredentials checks that those which were revoked open nothing, and that a token reads only its user's runs.
func (w *world) checkCredentials() {
	var revoked []*client
	tokens := map[*person]*client{}
	w.locked(func() {
		revoked, w.revoked = w.revoked, nil
		for _, c := range w.chats {
			if c.token != nil {
				tokens[c.person] = c.token
			}
		}
	})
	for _, c := range revoked {
		c.Get("/v1/runs").Fails(401, "INVALID_API_KEY")
		w.saw("revoked credential")
	}
	for p, token := range tokens {
		if r := token.Get("/v1/runs?limit=3").Lacks("http_"); r.Status == http.StatusOK {
			w.wantOwn(p, "what a token reads", string(r.Body))
			w.saw("read by token")
			break
		}
	}
}

// checkConcurrency counts the limited clinic's runs at the start of each. An approval needs no free place.
func (w *world) checkConcurrency() {
	var runs []run.View
	for _, r := range w.runs {
		if *r.Tenant == limitedClinic && len(r.Steps) > 0 && !slices.ContainsFunc(r.ToolCalls, func(c run.CallView) bool { return c.Name == "http_refund_"+limitedClinic }) {
			runs = append(runs, r)
		}
	}
	for _, r := range runs {
		var beside []string
		for _, other := range runs {
			if at := r.Steps[0].StartedAt; !other.Steps[0].StartedAt.After(at) && other.FinishedAt.After(at) {
				beside = append(beside, other.ID)
			}
		}
		if len(beside) > concurrentRuns {
			w.t.Errorf("%s ran %v at once", limitedClinic, beside)
		}
	}
}
