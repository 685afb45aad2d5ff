package suite

import (
	"context"
	"slices"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// An agent's tests are exported with it, so together they must fit a reply.
const (
	MaxTests = 200
	maxBytes = 2 << 20
)

// Saved is a test as it is stored, under the tenant that it runs for.
type Saved struct {
	Test
	AgentID string `json:"agent_id"`
	// A test that was made from a run holds a person's words, so it expires when that run does.
	FromRunID     string    `json:"from_run_id,omitempty" doc:"Such a test expires with its run, and is never exported."`
	EarlierRunIDs []string  `json:"earlier_run_ids,omitempty" doc:"The runs of the turns before that one."`
	ExpiresAt     time.Time `json:"expires_at,omitzero" required:"false"`
}

// RunIDs returns the real runs whose words the test holds.
func (t Saved) RunIDs() []string {
	if t.FromRunID == "" {
		return nil
	}
	return append(slices.Clip(t.EarlierRunIDs), t.FromRunID)
}

// Entry is a stored test.
type Entry = resource.Entry[Saved]

// Kind describes tests to package resource.
var Kind = resource.Kind[Saved]{
	Name: "test", Prefix: "test", NotFound: fault.TestNotFound,
	Groups:  func(t Saved) []string { return []string{t.AgentID} },
	Expires: func(t Saved) time.Time { return t.ExpiresAt },
}

// Store keeps tests, with the methods of a resource.Collection.
type Store struct{ resource.Collection[Saved] }

// NewStore returns the tests in s.
func NewStore(s store.Store) Store { return Store{Kind.In(s)} }

// Reach returns the scope of all an agent's tests. Those of an account-wide agent may be any tenant's.
func Reach(account scope.AccountID, agents scope.TenantID) scope.Scope {
	return scope.Account(account).Under(agents)
}

// Of returns an agent's tests, oldest first.
func (st Store) Of(ctx context.Context, s scope.Scope, a agent.Agent) (tests []Entry, err error) {
	for e, err := range st.All(ctx, s.Under(a.Tenant), resource.Listing[Saved]{Group: a.ID}) {
		if err != nil {
			return nil, err
		}
		tests = append(tests, e)
	}
	return tests, nil
}

// CheckRoom fails if an agent's tests, with e as it is now, would be over their limits.
func (st Store) CheckRoom(ctx context.Context, s scope.Scope, a agent.Agent, e Entry) error {
	others, err := st.Of(ctx, s, a)
	count, bytes := 0, 0
	for i, t := range append(others, e) {
		if t.ID != e.ID || i == len(others) {
			data, _ := shape.Marshal(t.Value) // It was decoded from JSON.
			count, bytes = count+1, bytes+len(data)
		}
	}
	if count > MaxTests || bytes > maxBytes {
		return fault.PayloadTooLarge.New("an agent may have %d tests, of %d MiB together; delete or shorten some", MaxTests, maxBytes>>20)
	}
	return err
}
