package simulation_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/shared/platform/resource"
	"bancada/shared/run"
	"bancada/shared/run/channel/channeltest"
)

// No secret leaks. Every reply, prompt, webhook message, stored item and log line passes through here.
func (w *world) wantNoSecret(where, text string) {
	secrets := []string{channeltest.AccessToken, channeltest.AppSecret}
	for _, clinic := range clinics {
		secrets = append(secrets, secretOf(clinic))
	}
	for _, secret := range secrets {
		if strings.Contains(text, secret) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			w.t.Errorf("the secret %s is in %s: %.500s", secret, where, text)
		}
	}
}

// No tenant sees another.
func (w *world) wantOnly(clinic, where, text string) {
	w.wantNoSecret(where, text)
	w.wantNobodyErased(where, text)
	for _, found := range marker.FindAllStringSubmatch(text, -1) {
		if found[1] != clinic {
			w.t.Errorf("%s of %s holds %s", where, clinic, found[0])
		}
	}
}

// Nor does a user see another.
func (w *world) wantOwn(p *person, where, text string) {
	w.wantOnly(p.clinic, where, text)
	for _, question := range marker.FindAllString(text, -1) {
		if other := w.asker(question); other != nil && other != p {
			w.t.Errorf("%s of %s holds %s, of %s", where, p.id, question, other.id)
		}
	}
}

// asker returns who asked the first question that a text names, or nil.
func (w *world) asker(text string) (p *person) {
	w.locked(func() { p = w.askedBy[marker.FindString(text)] })
	return p
}

func (w *world) checkPrompt(r llmtest.Request) {
	w.wantOwn(w.asker(r.Question()), "a prompt", string(r.Body))
	tokens := 0
	for _, m := range r.Messages {
		tokens += llm.TokensIn(len(m.Text()))
	}
	if r.Model == llmtest.Small && tokens > 2000 {
		w.t.Errorf("the small model was sent %d tokens of text", tokens)
	}
}

// No call runs twice by accident, or without its approval, or with another tenant's secret.
func (w *world) checkCall(sort, order, token, callID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	clinic, _, _ := strings.Cut(order, "#")
	if token != secretOf(clinic) {
		w.t.Errorf("the %s %s came with the token %q", sort, order, token)
	}
	if w.inactiveTool == "http_"+sort+"_"+clinic {
		w.t.Errorf("the %s %s was sent to a tool that had been made inactive", sort, order)
	}
	if earlier := w.received[order]; len(earlier) > 0 && (toolSorts[sort]["idempotent"] == nil || earlier[0] != callID) {
		w.t.Errorf("the %s %s was sent as %v, and again as %s", sort, order, earlier, callID)
	}
	if sort == "refund" && !w.approved[callID] {
		w.t.Errorf("the refund %s was sent without approval", order)
	}
	w.received[order] = append(w.received[order], callID)
}

// checkPromises reads every run as its tenant, and compares it with what really happened.
func (w *world) checkPromises() {
	// Reading a run can write, and the checker's own requests must not die half-way.
	fuse := w.process.fuse.Swap(-1)
	w.pass(0)
	var answered map[string]answer
	var received map[string][]string
	w.locked(func() { answered, received = maps.Clone(w.answered), maps.Clone(w.received) })
	w.followErasures()
	w.checkCredentials()
	w.readRuns()

	// Nothing is dropped silently: what was answered can be read, and so can every call that was sent.
	maps.DeleteFunc(received, func(order string, _ []string) bool { return w.leaving[w.asker(order).id] })
	for id, a := range answered {
		if _, ok := w.runs[id]; !ok && !w.leaving[a.user] {
			w.t.Errorf("run %s was answered, and is not listed", id)
		}
	}
	for _, r := range w.runs {
		for _, c := range r.ToolCalls {
			order := orderOf(c)
			if len(received[order]) > 0 && neverSent(c) {
				w.t.Errorf("%s was sent, but is %s: %v", order, c.Status, c.Result)
			}
			delete(received, order)
		}
	}
	if len(received) > 0 {
		w.t.Errorf("no run has the calls %v", received)
	}
	w.process.fuse.Store(fuse)
	w.retry()
}

func orderOf(c run.CallView) string {
	var arguments struct{ Order string }
	_ = json.Unmarshal(c.Arguments, &arguments) // A transfer has no order.
	return arguments.Order
}

func neverSent(c run.CallView) bool {
	return c.Status == run.CallWaiting || c.Status == run.CallDenied || c.Result != nil && strings.Contains(*c.Result, "had no effect")
}

// readRuns reads as far back as some run may have changed.
func (w *world) readRuns() {
	// A run's id is made a little before the run is stored, and for a message that is tried again long before.
	since := w.lastRead.Add(-time.Minute)
	if w.onWhatsApp { // After a crash, a file's download is left alone for over a minute.
		since = since.Add(-time.Minute)
	}
	if open := w.unfinished(); len(open) > 0 && open[0].CreatedAt.Before(since) {
		since = open[0].CreatedAt
	}
	w.lastRead = time.Now()
	for i, clinic := range clinics {
		for cursor, more := "", true; more; {
			got, allowed := w.readAs(clinic, "/v1/runs?limit=5"+cursor)
			if !allowed {
				got = w.Get("/v1/runs?limit=5&tenant_external_id=" + clinic + cursor)
			}
			w.wantOnly(clinic, "the list of runs", string(got.Want(200).Body))
			var page resource.List[run.View]
			got.Into(&page)
			for _, r := range page.Data {
				if before, known := w.runs[r.ID]; !known {
					if got, allowed := w.readAs(clinics[(i+1)%len(clinics)], "/v1/runs/"+r.ID); allowed {
						got.Want(404)
					}
				} else if before.FinishedAt != nil && before.Status != r.Status {
					w.t.Errorf("run %s ended as %s, and is now %s", r.ID, before.Status, r.Status)
				}
				w.runs[r.ID], more = r, more && !r.CreatedAt.Before(since)
			}
			if more = more && page.HasMore; more {
				cursor = "&cursor=" + url.QueryEscape(*page.NextCursor)
			}
		}
	}
}

// readAs reads with a clinic's key, which a limit or a suspension may not allow.
func (w *world) readAs(clinic, path string) (r reply, allowed bool) {
	r = w.keys[clinic].Get(path)
	w.locked(func() { allowed = !w.mustWait(clinic, r) })
	return r, allowed
}

// checkTheEnd checks what must hold once everything has come to rest.
func (w *world) checkTheEnd() {
	w.busy.Wait()
	w.lastRead = time.Time{}
	w.readRuns()
	if open := w.unfinished(); len(open) > 0 || w.Jobs() > 0 {
		w.t.Errorf("%d jobs and these runs never ended: %+v", w.Jobs(), open)
		return
	}
	w.wantNoSecret("the log", w.Logs())
	hooks := map[string]int{}
	for _, h := range w.hooks {
		hooks[string(h.Type)+h.Data.RunID]++
		if h.Data.Budget != nil {
			share := fmt.Sprint(h.Data.Budget.Percent, "% of the ", h.Data.Budget.LimitOf, "'s budget")
			if w.seen[share]++; hooks[share] > 0 {
				w.t.Errorf("%s was posted again", share)
			}
			hooks[share]++
		}
	}
	turns, asked := map[string]int{}, map[string]string{}
	for _, r := range w.runs {
		if r.ConversationKey == nil {
			turns[*r.ConversationID]++
		}
		if n := hooks["run.finished"+r.ID]; n > 1 || n == 0 && w.answered[r.ID].status == http.StatusAccepted {
			w.t.Errorf("run %s posted run.finished %d times", r.ID, n)
		}
		if len(r.Steps) > 0 && r.Query != "" {
			if asked[r.Query] != "" {
				w.t.Errorf("%q was answered by both %s and %s", r.Query, asked[r.Query], r.ID)
			}
			asked[r.Query] = r.ID
		}
		w.tally(r)
	}
	w.checkChats()
	w.checkLeavers()
	w.checkRollouts()
	w.checkUsage()
	for id, n := range turns {
		got := w.Get("/v1/conversations/" + id).Want(200)
		byAttendants := slices.DeleteFunc(got.Each("messages", "content"), func(text string) bool { return !strings.HasPrefix(text, "Attendant") })
		got.Has(M{"turns": n + len(slices.Compact(byAttendants)), "run_id": nil})
	}
}

// checkUsage compares each clinic's usage with its runs. That of erased runs stays.
func (w *world) checkUsage() {
	var usage resource.List[struct {
		Group       struct{ Tenant string }
		Runs        int     `json:"runs"`
		InputTokens int64   `json:"input_tokens"`
		Cost        float64 `json:"cost_usd"`
	}]
	w.Get("/v1/usage?group_by=tenant").Want(200).Into(&usage)
	cost, runs := 0.0, 0
	for _, used := range usage.Data {
		left := used
		for _, r := range w.runs {
			if *r.Tenant == used.Group.Tenant {
				runs, left.Runs, left.InputTokens = runs+1, left.Runs-1, left.InputTokens-r.Usage.InputTokens
			}
		}
		erased := used.Group.Tenant == leavingClinic && len(w.leavers) > 0
		if cost += used.Cost; left.Runs < 0 || left.InputTokens < 0 || !erased && (left.Runs > 0 || left.InputTokens > 0) {
			w.t.Errorf("usage is %+v, which is %d runs and %d tokens more than the runs show", used, left.Runs, left.InputTokens)
		}
		if w.limited && used.Group.Tenant == limitedClinic && used.Cost > clinicBudget+answerCost {
			w.t.Errorf("%s spent $%v, more than one answer over its budget", used.Group.Tenant, used.Cost)
		}
	}
	if runs != len(w.runs) || cost > w.budget+answerCost {
		w.t.Errorf("usage has %d of %d runs and $%v, want at most one answer over $%v", runs, len(w.runs), cost, w.budget)
	}
}

// tally counts what happened, and checks that a complete call was really made.
func (w *world) tally(r run.View) {
	w.seen["run "+string(r.Status)]++
	if r.Error != nil {
		w.seen["failure "+string(r.Error.Class)]++
	}
	if r.Transfer != nil {
		w.seen["transfer "+r.Transfer.Type]++
	}
	if slices.ContainsFunc(r.Warnings, func(w fault.Warning) bool { return w.Code == "MODEL_FALLBACK" }) {
		w.seen["fallback"]++
	}
	if strings.Contains(r.Query, "\n") {
		w.seen["burst"]++
	}
	for _, c := range r.ToolCalls {
		if w.seen["call "+string(c.Status)]++; c.Decision != nil && c.Decision.Approved {
			w.seen["approved"]++
		}
		if c.ErrorCode == "TOOL_REVOKED" {
			w.seen["revoked tool"]++
		}
		if order := orderOf(c); order != "" && c.Status == run.CallComplete && len(w.received[order]) == 0 {
			w.t.Errorf("%s is complete, and was never sent", order)
		}
	}
}
