package activity

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/base/timezone"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/usage"
)

type usageInput struct {
	resource.Filter
	From    string `query:"from" default:"" doc:"A date, or an RFC 3339 time. By default, the first of this month."`
	To      string `query:"to" default:"" doc:"A date, or an RFC 3339 time, itself left out. By default, there is no end."`
	Zone    string `query:"tz" default:"UTC" doc:"The IANA time zone in which days begin."`
	GroupBy string `query:"group_by" default:"" doc:"Any of agent, tenant, model, version and day, with commas between."`
	AgentID string `query:"agent_id" doc:"Only this agent's."`
}

// Usage is what one group consumed.
type Usage struct {
	Group          map[string]*string `json:"group" doc:"A value for each name in group_by; null where there is none."`
	Runs           int64              `json:"runs" doc:"Runs that ended, however they did."`
	InputTokens    int64              `json:"input_tokens" doc:"Cached tokens included."`
	CachedTokens   int64              `json:"cached_tokens"`
	OutputTokens   int64              `json:"output_tokens"`
	Images         int64              `json:"images"`
	CostUSD        float64            `json:"cost_usd" doc:"The cost of all that has a known price."`
	UnpricedRuns   int64              `json:"unpriced_runs" doc:"Runs that used a model with no known price."`
	UnpricedImages int64              `json:"unpriced_images"`
	Failures       int64              `json:"failures" doc:"Runs that failed. Like what follows, it leaves tests out."`
	Handoffs       int64              `json:"handoffs" doc:"Runs that handed their conversation to a person."`
	RatingsUp      int64              `json:"ratings_up"`
	RatingsDown    int64              `json:"ratings_down"`
	ModelMS        int64              `json:"model_ms" doc:"The time that runs waited for their models."`
	TestRuns       int64              `json:"test_runs" doc:"How many of the runs were tests'."`
	TestCostUSD    float64            `json:"test_cost_usd" doc:"How much of the cost was tests'."`
}

func (a api) usage(ctx context.Context, c account.Caller, in usageInput) (resource.List[Usage], error) {
	var none resource.List[Usage]
	q, err := in.question()
	if err != nil {
		return none, err
	}
	tenant, err := in.Only()
	if err != nil {
		return none, err
	}
	reach := c.Scope
	if tenant != nil {
		reach = reach.Narrow(*tenant)
	}
	rows, err := usage.Report(ctx, a.store, reach, q)
	if err != nil {
		return none, err
	}
	page, err := resource.Paginate("usage", in.Paging, resource.Long, usageSource(rows), nil)
	return resource.Map(page, func(r usage.Row) Usage { return usageView(r, q.By) }), err
}

// usageSource resumes after a group, not an offset: new groups appear between pages.
func usageSource(rows []usage.Row) resource.Source[usage.Row] {
	position := func(r usage.Row) string {
		return ids.Digest(scope.Join(r.Day, string(r.Tenant), r.Agent, r.Model+r.Version), 12)
	}
	return func(after string, _ int) iter.Seq2[resource.Row[usage.Row], error] {
		return func(yield func(resource.Row[usage.Row], error) bool) {
			start := 0
			if after != "" {
				if start = 1 + slices.IndexFunc(rows, func(r usage.Row) bool { return position(r) == after }); start == 0 {
					yield(resource.Row[usage.Row]{}, fault.InvalidCursor.Field("cursor", "belongs to a report with other parameters"))
					return
				}
			}
			for _, r := range rows[start:] {
				if !yield(resource.Row[usage.Row]{Value: r, Position: position(r)}, nil) {
					return
				}
			}
		}
	}
}

func usageView(r usage.Row, by usage.By) Usage {
	group := map[string]*string{}
	show := func(wanted bool, name, value string) {
		if wanted {
			group[name] = shape.OrNull(value)
		}
	}
	show(by.Agent, "agent", r.Agent)
	show(by.Tenant, "tenant", string(r.Tenant))
	show(by.Model, "model", r.Model)
	show(by.Version, "version", r.Version)
	show(by.Day, "day", r.Day)
	return Usage{
		Group: group, Runs: r.Runs, InputTokens: r.InputTokens, CachedTokens: r.CachedTokens, OutputTokens: r.OutputTokens,
		Images: r.Images, CostUSD: r.Cost.Dollars(), UnpricedRuns: r.UnpricedRuns, UnpricedImages: r.UnpricedImages,
		Failures: r.Failures, Handoffs: r.Handoffs, RatingsUp: r.RatingsUp, RatingsDown: r.RatingsDown, ModelMS: r.ModelMS,
		TestRuns: r.TestRuns, TestCostUSD: r.TestCost.Dollars(),
	}
}

func (in usageInput) question() (q usage.Question, err error) {
	if q.Zone, err = timezone.Load("tz", in.Zone); err != nil {
		return q, err
	}
	q.Agent = in.AgentID
	now := time.Now().In(q.Zone)
	if q.From, err = timezone.Instant("from", in.From, timezone.Midnight(now.Year(), now.Month(), 1, q.Zone), q.Zone); err != nil {
		return q, err
	}
	if q.To, err = timezone.Instant("to", in.To, now.Add(24*time.Hour).Truncate(time.Hour), q.Zone); err != nil {
		return q, err
	}
	if in.To != "" && q.To.Before(q.From) {
		return q, fault.ValidationFailed.Field("to", "is before from, which is %s", q.From.Format(time.RFC3339))
	}
	names := map[string]*bool{"agent": &q.By.Agent, "tenant": &q.By.Tenant, "model": &q.By.Model, "version": &q.By.Version, "day": &q.By.Day}
	for name := range strings.FieldsFuncSeq(in.GroupBy, func(r rune) bool { return r == ',' || r == ' ' }) {
		if names[name] == nil {
			return q, fault.ValidationFailed.Field("group_by", "%.40q is not agent, tenant, model, version or day", name)
		}
		*names[name] = true
	}
	return q, nil
}
