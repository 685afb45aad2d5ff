// Package tester runs an agent's tests through the public API, and reports on them to
// people and to CI. Start at [Tester].
package tester

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
	"bancada/shared/base/sleep"
	"bancada/shared/run/trial"
)

// Tester follows test runs.
type Tester struct {
	API *client.Client
	// Out gets each result as its test ends, and Notes the progress.
	Out, Notes *term.Printer
}

// Choose returns the ids of an agent's tests that have these names or ids.
func (t Tester) Choose(ctx context.Context, agentID string, wanted []string) (ids []string, err error) {
	type test struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	tests, err := client.List[test](ctx, t.API, client.Path("agents", agentID, "tests"))
	if err != nil {
		return nil, err
	}
	for _, ref := range wanted {
		before := len(ids)
		for _, each := range tests {
			if each.ID == ref || strings.EqualFold(each.Name, ref) {
				ids = append(ids, each.ID)
			}
		}
		if len(ids) == before {
			return nil, fmt.Errorf("the agent has no test with the name or id %q", ref)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Run starts a test run, and returns it once it has ended. A test that fails is no error.
func (t Tester) Run(ctx context.Context, agentID string, order trial.Order) (run trial.TestRun, err error) {
	if err := t.API.Do(ctx, http.MethodPost, client.Path("agents", agentID, "test-runs"), order, &run); err != nil {
		return run, err
	}
	if order.UseDraft && !run.Draft {
		t.Notes.Printf("%s the agent has no draft, so this tests %s\n", term.Yellow.Of("!"), edition(run))
	}
	path, shown := client.Path("agents", agentID, "test-runs", run.ID), map[string]bool{}
	for run.FinishedAt == nil {
		bar := t.Notes.Busy(fmt.Sprintf("Testing %s: %d of %d done", edition(run), len(shown), run.Total))
		run, err = t.await(ctx, path, len(shown))
		if bar.Done(); err != nil {
			t.Notes.Printf("The tests go on. Their results will be at %s\n", path)
			return run, err
		}
		for _, result := range run.Results {
			if !shown[result.TestID] {
				shown[result.TestID] = true
				t.print(result)
			}
		}
	}
	return run, nil
}

// await returns a test run when it has ended, or has more results than are known.
func (t Tester) await(ctx context.Context, path string, known int) (trial.TestRun, error) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		var run trial.TestRun
		err := sleep.For(ctx, pause)
		if err == nil {
			err = t.API.Get(ctx, path, &run)
		}
		if err != nil || run.FinishedAt != nil || len(run.Results) > known {
			return run, err
		}
	}
}

func (t Tester) print(r trial.Result) {
	mark := term.Green.Of("✓")
	if !r.Passed {
		mark = term.Red.Of("✗")
	}
	t.Out.Printf("  %s %s\n", mark, term.Line(r.Name, 200))
	for _, line := range explain(r) {
		t.Out.Printf("      %s\n", line)
	}
	for _, warning := range warnings(r) {
		t.Out.Printf("      %s %s\n", term.Yellow.Of("!"), warning)
	}
}

// explain says why each attempt that failed did, and where its runs are.
func explain(r trial.Result) (lines []string) {
	for i, a := range r.Attempts {
		if a.Passed {
			continue
		}
		which := ""
		if len(r.Attempts) > 1 {
			which = fmt.Sprintf("attempt %d of %d: ", i+1, len(r.Attempts))
		}
		for _, failure := range a.Failures {
			lines = append(lines, which+failure)
		}
		for _, id := range a.RunIDs {
			lines = append(lines, "see "+client.Path("runs", id))
		}
	}
	return lines
}

func warnings(r trial.Result) (all []string) {
	for _, a := range r.Attempts {
		all = append(all, a.Warnings...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func edition(run trial.TestRun) string {
	if run.AgentVersion == nil {
		return "the draft"
	}
	return fmt.Sprint("version ", *run.AgentVersion)
}

// Summary returns a finished test run as one line.
func Summary(run trial.TestRun) string {
	line := fmt.Sprintf("%d passed and %d failed on %s, in %s", run.Passed, run.Failed, edition(run), run.FinishedAt.Sub(run.CreatedAt).Round(10*time.Millisecond))
	if run.CostUSD != nil {
		line += fmt.Sprintf(", for $%.4f", *run.CostUSD)
	}
	return line + "."
}
