package retrieval

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/index"
	"bancada/shared/models/llm"
	"bancada/shared/platform/workflow"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/tenant"
)

// Ranking is what a search ranks by. An empty one is Both where there is a model, and else Words.
type Ranking string

// The rankings.
const (
	Words   Ranking = "words"
	Meaning Ranking = "meaning"
	Both    Ranking = "both"
)

// Query is one search.
type Query struct {
	Reach
	Account account.Account
	// Known is the tenant, if the caller has read it.
	Known tenant.Tenant
	// Agent is whose usage the search counts in, if it is a run's.
	Agent   string
	Text    string
	Limit   int
	Ranking Ranking
}

// Search returns the best chunks, best first. If the embedding model fails, it goes by words, and
// warns of that. Its cost in store requests is that of [Library.Count], and a write for the model's usage.
func (l *Library) Search(ctx context.Context, s scope.Scope, q Query) ([]Hit, []fault.Warning, error) {
	found, warnings, err := l.search(ctx, s, q, q.Text)
	if err != nil {
		return nil, nil, err
	}
	hits := make([]Hit, len(found[0]))
	for i, h := range found[0] {
		hits[i] = Hit{cite(h), math.Round(h.Score*1e4) / 1e4}
	}
	return hits, warnings, nil
}

// search returns the hits of each text.
func (l *Library) search(ctx context.Context, s scope.Scope, q Query, texts ...string) ([][]index.Hit, []fault.Warning, error) {
	request := index.Request{Queries: texts, Limit: q.Limit, OnlyMeaning: q.Ranking == Meaning}
	var gone *index.EmbedError
	if q.Ranking != Words {
		request.Model, gone = l.Embedder(Payer{q.Account, q.Tenant, q.Agent, q.Known}, llm.EmbedQuery)
		if q.Ranking != "" && request.Model.Space == "" && gone == nil {
			return nil, nil, fault.ValidationFailed.Field("mode", "%s needs the account's embedding_model, or the operator's default_embedding_model", q.Ranking)
		}
	}
	if q.Access.None() {
		return make([][]index.Hit, len(texts)), nil, nil
	}
	if strings.TrimSpace(q.Text) == "" {
		request.Model = index.Embedder{}
	}
	found, err := l.index.Search(ctx, l.selection(s, q.Reach), request)
	if err != nil {
		return nil, nil, err
	}
	var warnings []fault.Warning
	if failure := cmp.Or(gone, found.Failure); failure != nil {
		warnings = append(warnings, fault.Warn("EMBEDDING_UNAVAILABLE", "the search went by words alone: %s", failure.Reason))
	}
	for _, gap := range found.Gaps {
		warnings = append(warnings, l.catchUp(ctx, gap, request.Model.Space))
	}
	return found.Hits, warnings, nil
}

// catchUp starts embedding what a search found missing, and returns the warning about it. No other
// event tells of a new default model, a mended credential or a new month's budget.
func (l *Library) catchUp(ctx context.Context, gap index.Gap, space string) fault.Warning {
	why := cmp.Or(gap.Problem, "they are being embedded")
	if gap.Full {
		why = fmt.Sprintf("the vectors have reached the limit of %d MiB; choose a model with fewer dimensions", index.MaxVectorBytes>>20)
	} else if err := l.jobs.Start(ctx, gap.Corpus.CatchUp(space)); err != nil {
		slog.WarnContext(ctx, "could not start embedding; the next search tries again", "error", err)
	}
	return fault.Warn("EMBEDDING_INCOMPLETE", "%d passages were searched by words alone: %s", gap.Chunks, why)
}

// ModelChangedKind is the job that has each of an account's corpora embedded with its new model.
const ModelChangedKind workflow.Kind = "knowledge_model_changed"

// ModelChanged starts that job. Call it after the write: if it is lost, each corpus starts at its next search.
func ModelChanged(ctx context.Context, jobs workflow.Workflow, id scope.AccountID) {
	if err := jobs.Start(ctx, workflow.Job{Kind: ModelChangedKind, Account: id, ID: ids.Suffix()}); err != nil {
		slog.WarnContext(ctx, "could not start embedding with the account's new model", "error", err)
	}
}
