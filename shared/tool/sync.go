package tool

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/vault"
)

// MaxSyncItems limits one sync.
const MaxSyncItems = 1000

// SyncItem is one tool that an integration should have.
type SyncItem struct {
	// Definition has at least its name, as far as that could be read.
	Definition Definition
	// Operation is the OpenAPI operation that it came from, if any.
	Operation string
	// Server is the start of its URL that came from the document's servers, if any.
	Server string
	// Err is why it could not be read, and fails it.
	Err error
	// Skipped is why it cannot be a tool. A tool of that name is left alone.
	Skipped  string
	Warnings []fault.Warning
}

// SyncOptions are a sync's switches.
type SyncOptions struct {
	Prune  bool `json:"prune,omitempty" doc:"Delete the integration's other tools, unless an item fails."`
	DryRun bool `json:"dry_run,omitempty" doc:"Report what would happen, and change nothing."`
}

// SyncStatus is what a sync did with one tool.
type SyncStatus string

// What a sync can do with a tool.
const (
	Created   SyncStatus = "created"
	Updated   SyncStatus = "updated"
	Unchanged SyncStatus = "unchanged"
	Pruned    SyncStatus = "pruned"
	Failed    SyncStatus = "failed"
	Skipped   SyncStatus = "skipped"
)

// SyncResult is the outcome for one tool.
type SyncResult struct {
	Name      string          `json:"name"`
	Status    SyncStatus      `json:"status" enum:"created,updated,unchanged,pruned,failed,skipped"`
	ID        string          `json:"id,omitempty" doc:"For a name conflict, the tool that has the name."`
	Operation string          `json:"operation,omitempty" doc:"The OpenAPI operation, as operations and overrides name it."`
	Fields    []string        `json:"fields,omitempty" doc:"For an update, the fields that differ."`
	ErrorCode string          `json:"error_code,omitempty"`
	Path      string          `json:"path,omitempty"`
	Message   string          `json:"message,omitempty"`
	Warnings  []fault.Warning `json:"warnings,omitempty"`
}

// SyncReport is the reply of a sync. Results are in the order of the items, then the pruned.
type SyncReport struct {
	Created   int          `json:"created"`
	Updated   int          `json:"updated"`
	Unchanged int          `json:"unchanged"`
	Pruned    int          `json:"pruned"`
	Failed    int          `json:"failed"`
	Skipped   int          `json:"skipped"`
	DryRun    bool         `json:"dry_run"`
	Results   []SyncResult `json:"results" nullable:"false"`
}

// Add appends results, and counts them.
func (r *SyncReport) Add(results ...SyncResult) {
	counts := map[SyncStatus]*int{
		Created: &r.Created, Updated: &r.Updated, Unchanged: &r.Unchanged, Pruned: &r.Pruned, Failed: &r.Failed, Skipped: &r.Skipped,
	}
	for _, result := range results {
		*counts[result.Status]++
	}
	r.Results = append(r.Results, results...)
}

// syncer is one sync in progress.
type syncer struct {
	*Store
	SyncOptions
	scope  scope.Scope
	parent IntegrationEntry
}

// Sync makes an integration's tools match items, by name. Each item lasts or fails by itself.
// Syncs of one integration take turns. After a fault of the platform, repeating the sync finishes it.
func (st *Store) Sync(ctx context.Context, s scope.Scope, parent IntegrationEntry, items []SyncItem, opts SyncOptions) (SyncReport, error) {
	report := SyncReport{DryRun: opts.DryRun, Results: []SyncResult{}}
	y := syncer{st, opts, s, parent}
	work := func(ctx context.Context) error { return y.run(ctx, items, &report) }
	err := checkOpen(&parent)
	if err == nil && opts.DryRun {
		err = work(ctx)
	} else if err == nil {
		err = st.withSyncLock(ctx, s, parent, work)
	}
	return report, err
}

func (y syncer) run(ctx context.Context, items []SyncItem, report *SyncReport) error {
	results, err := y.upsertAll(ids.Spent(ctx), items) // It makes many tools, and a repeat finds them by name.
	if err != nil {
		return err
	}
	if report.Add(results...); y.Prune && report.Failed == 0 {
		if results, err = y.prune(ctx, items); err != nil {
			return err
		}
		report.Add(results...)
	}
	if report.Created > 0 && !y.DryRun {
		return y.removeIfOrphaned(ctx, y.scope, y.parent.ID)
	}
	return nil
}

func (y syncer) upsertAll(ctx context.Context, items []SyncItem) ([]SyncResult, error) {
	reviews, faults := make([]review, len(items)), make([]error, len(items))
	var names []string
	var refs []vault.Ref
	var schemas SchemaBudget
	seen := map[string]bool{}
	for i, item := range items {
		name := item.Definition.Name
		if faults[i] = item.Err; item.Err != nil || item.Skipped != "" {
			continue
		}
		if reviews[i], faults[i] = y.review(y.scope, &y.parent, item.Definition, &schemas); faults[i] == nil && seen[name] {
			faults[i] = fault.ToolNameConflict.New("an earlier item of this sync is also named %s", name)
		}
		reviews[i].tool = reviews[i].tool.from(item.Server)
		if seen[name] = true; faults[i] == nil {
			names, refs = append(names, name), append(refs, reviews[i].refs()...)
		}
	}
	// Two reads serve every item, so a sync that changes nothing costs the same at any size.
	existing, err := y.Find(ctx, y.scope, names...)
	if err != nil {
		return nil, err
	}
	secrets, err := y.vault.Probe(ctx, y.scope, refs...)
	if err != nil {
		return nil, err
	}

	results := make([]SyncResult, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for i, item := range items {
		group.Go(func() error {
			result, r := &results[i], &reviews[i]
			*result = SyncResult{Name: item.Definition.Name, Operation: item.Operation, Status: Skipped, Message: item.Skipped}
			if item.Skipped != "" {
				return nil
			}
			err := cmp.Or(faults[i], r.checkSecrets(secrets))
			if err == nil {
				err = y.upsert(ctx, item.Definition, *r, existing, result)
			}
			result.Warnings = append(item.Warnings, r.warnings...)
			return result.fail(err)
		})
	}
	return results, group.Wait()
}

// fail records an item's own fault, and returns any other.
func (r *SyncResult) fail(err error) error {
	e, ok := fault.AsRefusal(err)
	if !ok {
		return err
	}
	r.Status, r.ID, r.ErrorCode, r.Path, r.Message = Failed, e.Extras.ID, e.Code.Name, e.Extras.Path, e.Message
	return nil
}

// upsert works from what was read at the start, and reads again if a race has made that stale.
func (y syncer) upsert(ctx context.Context, asked Definition, r review, existing map[string]Entry, result *SyncResult) error {
	return store.Retry(ctx, func() (err error) {
		if existing == nil {
			if existing, err = y.Find(ctx, y.scope, asked.Name); err != nil {
				return err
			}
		}
		e, found := existing[asked.Name]
		existing = nil
		if found {
			result.ID = e.ID
			result.Status, result.Fields, err = y.update(ctx, asked, r, e)
			return err
		}
		if result.Status, result.Fields = Created, nil; y.DryRun {
			return nil
		}
		e, err = y.tools.Create(ctx, y.scope, y.tools.New(ctx, r.tenant, r.tool))
		if result.ID = e.ID; errors.Is(err, fault.ToolNameConflict) {
			return store.ErrConflict
		}
		return err
	})
}

func (y syncer) update(ctx context.Context, asked Definition, r review, e Entry) (SyncStatus, []string, error) {
	if e.Value.IntegrationID != y.parent.ID {
		return Failed, nil, fault.ToolNameConflict.New("the name %s belongs to a tool outside this integration", asked.Name).With(fault.Extras{ID: e.ID})
	}
	if e.Tenant != r.tenant {
		return Failed, nil, fault.ScopeImmutable.Field("tenant_external_id", "cannot be changed; delete the tool first").With(fault.Extras{ID: e.ID})
	}
	want := r.tool.from(cmp.Or(r.tool.Server, e.Value.Server))
	if asked.RequiresApproval == nil && e.Value.NeedsApproval() {
		// A program that does not know of the approval must not remove it by leaving the field out.
		want.RequiresApproval = e.Value.RequiresApproval
		want.ApprovalTimeoutMS = cmp.Or(asked.ApprovalTimeoutMS, e.Value.ApprovalTimeoutMS)
	}
	// Learning which server an older tool came from is stored, but is no change that its owner made.
	status, fields := Updated, resource.ChangedFields(e.Value.Definition, want.Definition)
	if sameJSON(e.Value.from(want.Server), want) {
		status, fields = Unchanged, nil
	}
	if y.DryRun || status == Unchanged && e.Value.Server == want.Server {
		return status, fields, nil
	}
	_, err := y.tools.Update(ctx, y.scope, e.ID, e.Rev, func(e *Entry) ([]store.Op, error) {
		e.Value = want
		return nil, nil
	})
	if errors.Is(err, fault.PreconditionFailed) || errors.Is(err, fault.ToolNotFound) {
		return status, nil, store.ErrConflict
	}
	return status, fields, err
}

func (y syncer) prune(ctx context.Context, items []SyncItem) ([]SyncResult, error) {
	kept := make(map[string]bool, len(items))
	for _, item := range items {
		kept[item.Definition.Name] = true
	}
	others, err := y.toolsOf(ctx, y.scope, y.parent.ID, func(t Stored) bool { return !kept[t.Name] })
	if err != nil {
		return nil, err
	}
	detached, err := y.detachedByName(ctx, y.scope, others)
	if err != nil {
		return nil, err
	}
	results := make([]SyncResult, len(others))
	for i, e := range others {
		results[i] = SyncResult{Name: e.Value.Name, Status: Pruned, ID: e.ID}
		if w, listed := detached[e.Value.Name]; listed {
			results[i].Warnings = []fault.Warning{w}
		}
	}
	if y.DryRun {
		return results, nil
	}
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, result := range results {
		group.Go(func() error { return deleteIfThere(ctx, y.scope, y.tools, result.ID) })
	}
	return results, group.Wait()
}

// SecretNames returns the names of the secrets that the tools of an integration can use.
func (st *Store) SecretNames(ctx context.Context, s scope.Scope, parent IntegrationEntry) ([]string, error) {
	return st.vault.Names(ctx, s.Narrow(parent.Tenant))
}
