package simulation_test

import (
	"fmt"
	"net/http"
	"time"
)

// openRollouts gives half of each agent's conversations a version 2.
func (w *world) openRollouts() {
	for _, agent := range []string{w.agent, w.chatAgent} {
		w.Patch("/v1/agents/"+agent+"/configuration", M{"max_tokens": 199, "save_as_draft": true}).Want(200)
		w.Put("/v1/agents/"+agent+"/rollout", M{"percent": 50}).Want(200)
	}
}

// rollOut changes a rollout's share, which must move no conversation, or ends the rollout.
func (w *world) rollOut() {
	agent, percent := pick(w, []string{w.agent, w.chatAgent}), pick(w, []int{0, 30, 70, 100, -1})
	switch _, ended := w.rolloutEnds[agent]; {
	case ended:
	case percent >= 0:
		w.change(http.MethodPut, "/v1/agents/"+agent+"/rollout", M{"percent": percent})
	default:
		began := time.Now()
		w.change(http.MethodDelete, "/v1/agents/"+agent+"/rollout", nil)
		w.rolloutEnds[agent] = [2]time.Time{began, time.Now()}
	}
}

// checkRollouts checks that a conversation kept its version while the rollout lasted, and had the published one after.
func (w *world) checkRollouts() {
	versions := map[string]int{}
	for _, r := range w.runs {
		if len(r.Steps) == 0 || r.AgentID != w.agent && r.AgentID != w.chatAgent {
			continue
		}
		w.seen[fmt.Sprint("version ", *r.AgentVersion)]++
		want := 1
		if end, ended := w.rolloutEnds[r.AgentID]; !ended || r.FinishedAt.Before(end[0]) {
			if versions[*r.ConversationID] == 0 {
				versions[*r.ConversationID] = *r.AgentVersion
			}
			want = versions[*r.ConversationID]
		} else if r.CreatedAt.Before(end[1]) {
			continue
		}
		if *r.AgentVersion != want {
			w.t.Errorf("run %s of %s has version %d, want %d", r.ID, *r.ConversationID, *r.AgentVersion, want)
		}
	}
}
