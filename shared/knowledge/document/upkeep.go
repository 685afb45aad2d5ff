package document

import (
	"context"
	"errors"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/index"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/models/llm"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// UpkeepHandler does the jobs of kind index.UpkeepKind.
func (s *Store) UpkeepHandler() workflow.Handler {
	return workflow.Handler{Heavy: true, Step: func(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
		owner, err := s.Accounts.Get(ctx, job.Account)
		if err != nil && !errors.Is(err, fault.AccountNotFound) {
			return workflow.Plan{}, err
		}
		// If the model has left the catalog, searches say so.
		model, _ := s.Library.Embedder(retrieval.Payer{Account: owner.Value, Tenant: job.Tenant}, llm.EmbedDocument)
		return s.index.Step(ctx, job, model)
	}}
}

// ModelChangedHandler does the jobs of kind retrieval.ModelChangedKind.
func (s *Store) ModelChangedHandler() workflow.Handler {
	return workflow.Handler{Step: func(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
		whole, started := scope.Account(job.Account), map[scope.TenantID]bool{}
		for e, err := range s.documents.All(ctx, whole, resource.Listing[Document]{}) {
			if err == nil && !started[e.Tenant] {
				started[e.Tenant], err = true, s.Workflow.Start(ctx, s.index.Corpus(whole, e.Tenant).CatchUp(job.ID))
			}
			if err != nil {
				return workflow.Plan{}, err
			}
		}
		return workflow.Plan{Done: true}, nil
	}}
}

// Erasure returns how a tenant's documents, folders and tags are erased. Each tenant has an index
// of its own, so none of its words or vectors is in a blob that others share.
func (s *Store) Erasure() []erasure.Kind {
	documents := erasure.OfTenant("documents", s.documents, func(_ context.Context, sc scope.Scope, e Entry) ([]store.Op, error) {
		corpus := s.index.Corpus(sc, e.Tenant)
		return append(corpus.Set(index.Entry{Document: e.ID}), corpus.Discard(e.Value.packs()...)...), nil
	}, "index", "knowledge")
	documents.Sweep = func(ctx context.Context, subject erasure.Subject) error {
		if !subject.IsTenant() {
			return nil
		}
		return s.index.Corpus(subject.Scope(), subject.Tenant).Erase(ctx)
	}
	dropGate := func(_ context.Context, sc scope.Scope, e resource.Entry[Label]) ([]store.Op, error) {
		return []store.Op{store.Delete(labelGate(sc, e.ID))}, nil
	}
	return []erasure.Kind{documents, erasure.OfTenant("folders", s.Folders.labels, dropGate, "label gates"), erasure.OfTenant("tags", s.Tags.labels, dropGate)}
}
