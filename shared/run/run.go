// Package run owns the agent loop: ask the model, make the calls that it wants, and repeat.
// Each step is stored, so any process can carry a run on.
//
// # A run
//
//	queued → running              by its timer or its request, when its turn has come
//	running → completed, failed   by its driver
//	any → cancelled               by a caller, or by a person who takes the conversation over
//	running → failed              by any reader, if its process died before the run had a timer
//
// The driver is whoever holds the run's lease: first the request that started it, and later
// the worker. Only the driver adds steps. Each takeover starts a new epoch of the lease, so a
// process that was taken for dead finds out at its next write, and changes nothing.
//
// A run gets a timer when it is queued, or else before its first call. If the lease lapses, the
// timer takes a queued run over, and starts a job for one that has made a call. The job, which
// costs far more, drives the run from then on. A run also gets one at once for long calls, and
// to wait for approvals and callbacks.
//
// # A call
//
//	awaiting approval → due                by an approver
//	due → claimed                          by whoever is about to send it
//	claimed → due                          if nothing was sent, or by the job if the claim lapsed and the tool is idempotent
//	claimed → awaiting callback            by the sender, when the tool answers 202
//	any → ended                            by a result, a denial, a time-out or the run's end
//
// Each call has its own record, which is claimed before the call is sent. Of two processes
// that race for the claim one wins, so no call is sent twice by accident. Nothing leaves ended.
//
// Read [Run] and [Call] for what is stored, [Engine.Start] for a request, and
// [Engine.Handler] for the worker.
package run

import (
	"maps"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/models/llm"
	"bancada/shared/platform/resource"
)

// Status is where a run stands.
type Status string

// The statuses. WaitingApproval is never stored: it follows from the calls.
const (
	Queued          Status = "queued"
	Running         Status = "running"
	WaitingApproval Status = "waiting_approval"
	Completed       Status = "completed"
	Failed          Status = "failed"
	Cancelled       Status = "cancelled"
)

// FinishReason says why a completed run ended.
type FinishReason string

// The reasons.
const (
	FinishStop     FinishReason = "stop"
	FinishLength   FinishReason = "length"
	FinishRefusal  FinishReason = "refusal"
	FinishMaxSteps FinishReason = "max_steps"
	FinishTransfer FinishReason = "transfer"
)

// Run is a run as it stood at one moment. [Run.View] is what callers see of it.
type Run struct {
	Head
	input input
	steps []step
	calls map[string]Call
	rev   string
}

// Head is the one record that every change to the run as a whole must replace.
type Head struct {
	ID      string          `json:"id"`
	Account scope.AccountID `json:"account"`
	Tenant  scope.TenantID  `json:"tenant,omitempty"`
	UserID  string          `json:"user_id,omitempty"`
	Caller  caller          `json:"caller,omitzero"`
	// ConversationID is empty when the caller keeps the history.
	ConversationID  string `json:"conversation_id,omitempty"`
	ConversationKey string `json:"conversation_key,omitempty"`
	// Outcome is set if the run is to tell the user how a deferred call ended.
	Outcome *CallRef `json:"outcome,omitempty"`
	// AskedAgent is the one that the request named. After a transfer, later runs have only the other in Agents.
	AskedAgent string `json:"asked_agent,omitempty"`
	// Agents has the agent that was asked, then one for each transfer.
	Agents []participant `json:"agents"`

	Status  Status       `json:"status"`
	Finish  FinishReason `json:"finish_reason,omitempty"`
	Failure *failure     `json:"failure,omitempty"`
	Steps   int          `json:"steps"`
	// Opened is how many of the last step's calls have records. A long list gets them in batches.
	Opened  int      `json:"opened,omitempty"`
	Model   string   `json:"model"`
	Charges []charge `json:"charges,omitempty"`

	Feedback *Feedback `json:"feedback,omitempty"`
	// Test is set for a test's run, which nothing may leave: see [Staged].
	Test *TestRef `json:"test,omitempty"`

	Lease lease `json:"lease"`
	// Slot is the run's share of its tenant's concurrent_runs.
	Slot slot `json:"slot,omitzero"`
	// Supervised says that the run's setup is stored, so that a job can carry it on. It has that
	// job, unless TimerOnly says that its timer is yet to start one.
	Supervised bool `json:"supervised,omitempty"`
	TimerOnly  bool `json:"timer_only,omitempty"`
	// Inbox says that the run was queued, and so has a timer. It starts no sooner than StartAt.
	Inbox        bool      `json:"inbox,omitempty"`
	StartAt      time.Time `json:"start_at,omitzero"`
	InputVersion int       `json:"input_version,omitempty"`
	// MayDefer says that some call may outlast the run.
	MayDefer bool `json:"may_defer,omitempty"`
	// Detached says that the caller was answered before the end, and is owed run.finished.
	Detached bool `json:"detached,omitempty"`
	// ListedAsWaiting says that the run is listed among those that have asked for approval.
	ListedAsWaiting bool `json:"shelved,omitempty"`

	PublicURL   string    `json:"public_url"`
	Traceparent string    `json:"traceparent,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
	// Expires is the same for all of a run's records, so none outlives another.
	Expires time.Time `json:"expires"`
}

// caller is who started a run. Whatever the run does later, on any process, is done in that name.
type caller struct {
	KeyID   string `json:"key_id,omitempty"`
	KeyName string `json:"key_name,omitempty"`
}

// lease is the right to add steps.
type lease struct {
	// Epoch goes up with each takeover.
	Epoch int `json:"epoch"`
	// Until is zero once the lease is given up.
	Until time.Time `json:"until,omitzero"`
	// Tries counts the takeovers since the run last made progress.
	Tries int `json:"tries,omitempty"`
}

type failure struct {
	Class   llm.Class `json:"class"`
	Message string    `json:"message"`
	// Detail is in the provider's words, and may name the model.
	Detail string `json:"detail,omitempty"`
	// Abandoned marks a run whose process died before the run had any effect.
	Abandoned bool `json:"abandoned,omitempty"`
}

// charge is all that one agent used of one model.
type charge struct {
	AgentID string `json:"agent_id"`
	llm.Charge
}

func (c charge) sameKind(d charge) bool {
	return c.AgentID == d.AgentID && c.Model == d.Model && c.KeySource == d.KeySource
}

// prepared holds the warnings and citations from building an agent's prompt.
type prepared struct {
	Warnings      []fault.Warning      `json:"warnings,omitempty"`
	ShowCitations bool                 `json:"show_citations,omitempty"`
	Citations     []retrieval.Citation `json:"citations,omitempty"`
}

// Over reports whether the run has reached an end state.
func (h *Head) Over() bool { return h.Status != Running && h.Status != Queued }

// finished reports whether the run's job has nothing left to do.
func (r *Run) finished() bool { return r.Over() && len(r.deferred()) == 0 }

// AgentID returns the agent that answers.
func (h *Head) AgentID() string { return h.Agents[h.hop()].ID }

// hop is the number of transfers to other agents so far.
func (h *Head) hop() int { return len(h.Agents) - 1 }

func (h *Head) scope() scope.Scope {
	return scope.Tenant(h.Account, h.Tenant).By(scope.Actor{KeyID: h.Caller.KeyID, KeyName: h.Caller.KeyName})
}

// Involves reports whether an agent has had the run.
func (h *Head) Involves(agentID string) bool {
	return slices.ContainsFunc(h.Agents, func(p participant) bool { return p.ID == agentID })
}

func (h *Head) leased() bool { return time.Now().Before(h.Lease.Until) }

// started is false for a run that is queued, or that ended while it was.
func (h *Head) started() bool { return h.Lease.Epoch > 0 }

// durable reports whether the run survives the process that has it now.
func (h *Head) durable() bool { return h.Supervised || h.Inbox }

func (h *Head) hasJob() bool { return h.Supervised && !h.TimerOnly }

// abandoned reports whether the run's process died and nobody can carry the run on.
func (h *Head) abandoned() bool { return !h.Over() && !h.durable() && !h.leased() }

// addCharges keeps one sum for each agent, model and key, so the head stays small however many steps there are.
func addCharges(sums []charge, agentID string, charges []llm.Charge) []charge {
	sums = slices.Clone(sums)
	for _, c := range charges {
		i := slices.IndexFunc(sums, charge{agentID, c}.sameKind)
		if i < 0 {
			sums = append(sums, charge{agentID, c})
			continue
		}
		sums[i].Counted += c.Counted
		sums[i].Usage, sums[i].Cost = llm.Total([]llm.Charge{sums[i].Charge, c})
	}
	return sums
}

// stored is false for a run that is only in its request's memory so far.
func (r *Run) stored() bool { return r.rev != "" }

// size estimates the memory that the run takes.
func (r *Run) size() int {
	const perRecord = 512
	bytes := perRecord + llm.Bytes(r.input.userMessages()...)
	for _, s := range r.steps {
		bytes += perRecord + len(s.Thinking) + llm.Bytes(s.Message)
	}
	for _, c := range r.calls {
		bytes += perRecord + len(c.Result)
	}
	return bytes
}

// clone returns a copy that can be changed without touching r.
func (r *Run) clone() *Run {
	c := *r
	c.calls, c.steps, c.Agents = maps.Clone(r.calls), slices.Clip(r.steps), slices.Clip(r.Agents)
	return &c
}

func now() time.Time { return resource.Now() }
