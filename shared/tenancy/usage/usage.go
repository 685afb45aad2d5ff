// Package usage owns what accounts consume: tokens, images and money. [Run] and [Other]
// return ops for the write that finishes the work, and that write's condition is what makes
// usage count once. A [Budget] decides whether a paid call may be made. Read [Line] first.
//
// Counters are spread over shards and summed on read, because transactions that add to
// one item cancel each other. Nothing here expires.
package usage

import (
	"hash/crc32"
	"strconv"
	"time"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
)

// The number of shards and the length of a bucket are part of the stored format.
const (
	shards = 8
	// Every time zone's midnight falls on a quarter of an hour.
	bucket = 15 * time.Minute
)

// The families of items in a shard, and how their keys spell time.
const (
	buckets    = "bucket" // counters by time, tenant, agent, model and version
	ledger     = "entry"  // one item for each piece of work, for ranges that cut a bucket
	months     = "month"  // counters of the account, and of each agent and tenant
	tallies    = "tally"  // counters by name
	timeLayout = "2006-01-02T15:04:05.000000000"
)

// Line is what one agent consumed of one model. Lines may repeat: one for each step will do.
type Line struct {
	// Agent is empty for an image made outside a run.
	Agent string
	// Version is the number of the agent's version, or [Draft] or [Test].
	Version string
	Model   string
	// InputTokens includes CachedTokens.
	InputTokens, CachedTokens, OutputTokens int64
	Images                                  int64
	Cost                                    Money
	// Unpriced says that the model's price is unknown, so Cost falls short.
	Unpriced bool
	// Counted is how much of Cost [Budget.Spend] has already counted against the budget.
	Counted Money
	// Outcome belongs on a run's last line.
	Outcome
}

func (l Line) group(tenant scope.TenantID) Group {
	return Group{Tenant: tenant, Agent: l.Agent, Model: clip(l.Model), Version: l.Version}
}

// Totals is a sum of lines.
type Totals struct {
	Runs           int64 `json:"runs,omitempty"`
	InputTokens    int64 `json:"input_tokens,omitempty"`
	CachedTokens   int64 `json:"cached_tokens,omitempty"`
	OutputTokens   int64 `json:"output_tokens,omitempty"`
	Images         int64 `json:"images,omitempty"`
	Cost           Money `json:"cost_nano_usd,omitempty"`
	UnpricedRuns   int64 `json:"unpriced_runs,omitempty"`
	UnpricedImages int64 `json:"unpriced_images,omitempty"`
	Outcome
	// TestRuns and TestCost are the part that tests account for. Only a report sets them.
	TestRuns int64 `json:"-"`
	TestCost Money `json:"-"`
}

type field struct {
	name  string
	value *int64
}

// fields names the counters as they are stored. It is an array, since a report asks for it with every bucket.
func (t *Totals) fields() [13]field {
	return [...]field{
		{"runs", &t.Runs}, {"input_tokens", &t.InputTokens}, {"cached_tokens", &t.CachedTokens},
		{"output_tokens", &t.OutputTokens}, {"images", &t.Images}, {"cost_nano_usd", (*int64)(&t.Cost)},
		{"unpriced_runs", &t.UnpricedRuns}, {"unpriced_images", &t.UnpricedImages}, {"failures", &t.Failures}, {"handoffs", &t.Handoffs},
		{"ratings_up", &t.RatingsUp}, {"ratings_down", &t.RatingsDown}, {"model_ms", &t.ModelMS},
	}
}

func (t *Totals) add(counters map[string]int64) {
	for _, f := range t.fields() {
		*f.value += counters[f.name]
	}
}

func (t *Totals) addTotals(more *Totals) {
	theirs := more.fields()
	for i, f := range t.fields() {
		*f.value += *theirs[i].value
	}
}

func (t *Totals) counters() map[string]int64 {
	counters := map[string]int64{}
	for _, f := range t.fields() {
		if *f.value != 0 {
			counters[f.name] = *f.value
		}
	}
	return counters
}

// Group says whose usage a sum is. A report leaves empty what it does not group by.
type Group struct {
	Tenant  scope.TenantID `json:"tenant,omitempty"`
	Agent   string         `json:"agent,omitempty"`
	Model   string         `json:"model,omitempty"`
	Version string         `json:"version,omitempty"`
	Day     string         `json:"day,omitempty"`
}

// Row is the usage of one group.
type Row struct {
	Group
	Totals
}

// Run returns the ops that count a run as of now, whether it completed or not. The run
// itself is counted under the last line, so a run that reached no model passes one line
// with no tokens. One agent and one model make at most five ops.
func Run(account scope.AccountID, tenant scope.TenantID, runID string, lines ...Line) []store.Op {
	if len(lines) == 0 {
		lines = []Line{{}}
	}
	rows := rowsOf(tenant, lines)
	last := &rows[len(rows)-1]
	last.Runs = 1
	for _, l := range lines {
		if l.Unpriced {
			last.UnpricedRuns = 1
		}
	}
	return record(account, runID, rows, lines)
}

// Other returns the ops that count, as of now, what adds no run: an image, or the tokens of
// a step that was cut off by its run's end.
func Other(account scope.AccountID, tenant scope.TenantID, id string, lines ...Line) []store.Op {
	return record(account, id, rowsOf(tenant, lines), lines)
}

func rowsOf(tenant scope.TenantID, lines []Line) []Row {
	rows := make([]Row, len(lines))
	for i, l := range lines {
		rows[i] = Row{l.group(tenant), Totals{
			InputTokens: l.InputTokens, CachedTokens: l.CachedTokens, OutputTokens: l.OutputTokens, Images: l.Images, Cost: l.Cost, Outcome: l.Outcome,
		}}
		if l.Unpriced {
			rows[i].UnpricedImages = l.Images
		}
	}
	return rows
}

// clip keeps an unlisted model's name, which an account chooses, inside a sort key.
func clip(model string) string {
	const most = 100
	if runes := []rune(model); len(runes) > most {
		return string(runes[:most])
	}
	return model
}

func record(account scope.AccountID, id string, rows []Row, lines []Line) []store.Op {
	now := time.Now().UTC()
	shard := shardOf(id)
	ops := []store.Op{store.Put(key(account, shard, ledger, stamp(now), id), rows)}

	// A write may name an item only once, so adds to the same item are merged.
	position := map[store.Key]int{}
	add := func(k store.Key, t Totals) {
		deltas := t.counters()
		if i, ok := position[k]; ok {
			for name, n := range deltas {
				ops[i].Deltas[name] += n
			}
		} else if len(deltas) > 0 {
			position[k] = len(ops)
			ops = append(ops, store.Add(k, deltas))
		}
	}
	for _, r := range rows {
		add(bucketKey(account, shard, now, r.Group), r.Totals)
		if r.Agent != "" {
			add(monthKey(account, shard, now, r.Agent), Totals{Runs: r.Runs, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens})
		}
	}
	for i, l := range lines {
		add(monthKey(account, shard, now, wholeAccount), Totals{Cost: max(0, l.Cost-l.Counted)})
		if t := rows[i].Tenant; t != scope.AccountWide {
			month := rows[i].forTenant()
			month.Cost = max(0, l.Cost-l.Counted)
			add(monthKey(account, shard, now, ofTenant(t)), month)
		}
	}
	return ops
}

func bucketKey(account scope.AccountID, shard int, at time.Time, g Group) store.Key {
	return key(account, shard, buckets, stamp(at.Truncate(bucket)), string(g.Tenant), g.Agent, g.Model, g.Version)
}

func shardOf(id string) int { return int(crc32.ChecksumIEEE([]byte(id)) % shards) }

func key(account scope.AccountID, shard int, parts ...string) store.Key {
	return store.Key{
		Table:     store.Activity,
		Partition: scope.Account(account).Directory("usage", strconv.Itoa(shard)),
		Sort:      scope.Join(parts...),
	}
}

func stamp(t time.Time) string { return t.UTC().Format(timeLayout) }
