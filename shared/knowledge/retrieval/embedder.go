package retrieval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/index"
	"bancada/shared/models/llm"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/tenant"
	"bancada/shared/tenancy/usage"
)

// Payer is whose model embeds, and whose usage and budgets that counts in.
type Payer struct {
	Account account.Account
	Tenant  scope.TenantID
	// Agent is empty outside a run.
	Agent string
	// Known spares reading the tenant, if it is the same one.
	Known tenant.Tenant
}

// Embedder returns the payer's model, which is the zero Embedder if there is none. The error is
// for a model that has left the catalog.
func (l *Library) Embedder(p Payer, task llm.EmbedTask) (index.Embedder, *index.EmbedError) {
	name := cmp.Or(p.Account.EmbeddingModel, l.models.Catalog.DefaultEmbeddingModel())
	if name == "" {
		return index.Embedder{}, nil
	}
	m, err := l.models.Catalog.EmbeddingModel("", name)
	if err != nil { // The catalog's message would name the model.
		return index.Embedder{}, &index.EmbedError{Reason: "the embedding model is no longer available"}
	}
	return index.Embedder{Space: m.Space(), Embed: func(ctx context.Context, texts []string) ([][]float32, error) {
		t := p.Known
		if t.ID != p.Tenant {
			var err error
			if t, err = l.tenants.Read(ctx, p.Account.ID, p.Tenant); err != nil {
				return nil, asEmbedError(ctx, err)
			}
		}
		budget := p.Account.Budget(l.store, t)
		vectors, charges, err := l.models.Embed(ctx, scope.Tenant(p.Account.ID, p.Tenant), budget, m, task, texts)
		l.count(ctx, p, charges)
		return vectors, asEmbedError(ctx, err)
	}}, nil
}

// count records what was paid for, even if the caller has left.
func (l *Library) count(ctx context.Context, p Payer, charges []llm.Charge) {
	if len(charges) == 0 {
		return
	}
	line := usage.Line{Agent: p.Agent, Model: charges[0].Model}
	for _, c := range charges {
		line.InputTokens += c.Usage.InputTokens
		line.Cost, line.Counted, line.Unpriced = line.Cost+c.KnownCost(), line.Counted+c.Counted, line.Unpriced || c.Cost == nil
	}
	if err := l.store.Write(context.WithoutCancel(ctx), usage.Other(p.Account.ID, p.Tenant, ids.Suffix(), line)...); err != nil {
		slog.ErrorContext(ctx, "could not count the usage of an embedding", "error", err)
	}
}

// asEmbedError turns what a search can do without into an [*index.EmbedError].
func asEmbedError(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		slog.WarnContext(ctx, "an embedding failed", "class", failure.Class, "status", failure.Status, "code", failure.Code)
		ofText := failure.Class == llm.ClassInvalidRequest || failure.Class == llm.ClassContextLength
		return &index.EmbedError{Reason: failure.Message, Passing: failure.Class.Passing(), OfText: ofText}
	}
	if errors.Is(err, fault.TierLimit) { // Its message has amounts, which not every caller may see.
		return &index.EmbedError{Reason: "a monthly budget does not allow embedding"}
	}
	slog.WarnContext(ctx, "an embedding failed", "error", err)
	return &index.EmbedError{Reason: "the embedding model could not be asked", Passing: errors.Is(err, fault.ServiceUnavailable)}
}
