package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
)

// What a change does.
const (
	create     = "create"
	update     = "update"
	deletion   = "delete"
	archive    = "archive"
	plugging   = "plug"
	unplugging = "unplug"
)

// How far a change has come.
const (
	planned = "planned"
	applied = "applied"
	failed  = "failed"
)

// Plan is the changes that make an account match a manifest, in order.
type Plan struct {
	Changes   []*Change `json:"changes"`
	Unchanged int       `json:"unchanged"`
	// Kept is what the account has and the manifest lacks, and that stays.
	Kept     []string  `json:"kept,omitempty"`
	Warnings []Problem `json:"warnings"`

	api      *client.Client
	fileName string
	// warned counts the warnings that have been printed.
	warned int
}

// Change is one step of a plan.
type Change struct {
	Action      string       `json:"action"`
	Kind        string       `json:"kind"`
	Name        string       `json:"name"`
	Line        int          `json:"line,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Status      string       `json:"status"`

	at  place
	run func(context.Context) error
}

// Run makes the changes, and stops at the first that fails; a refusal is a [*Problems].
// Applying the manifest again carries on from there.
func (p *Plan) Run(ctx context.Context, progress *term.Printer) error {
	bar := progress.Busy("Applying")
	defer bar.Done()
	for i, c := range p.Changes {
		bar.Say(fmt.Sprintf("Applying %d of %d: %s", i+1, len(p.Changes), c.at))
		if err := c.run(ctx); err != nil {
			switch c.Status = failed; {
			case errors.Is(err, client.ErrUnreachable):
				return fmt.Errorf("%s %s: %w", c.Action, c.at, err)
			case client.Refusal(err).Status/100 != 4:
				return fmt.Errorf("%s %s, which may have taken effect: %w", c.Action, c.at, err)
			}
			return &Problems{p.fileName, []Problem{c.at.problem(err)}}
		}
		c.Status = applied
	}
	return nil
}

var marks = map[string]term.Styled{
	create: term.Green.Of("+"), plugging: term.Green.Of("+"), update: term.Yellow.Of("~"),
	deletion: term.Red.Of("-"), archive: term.Red.Of("-"), unplugging: term.Red.Of("-"),
}

func shown(v json.RawMessage) string {
	if v == nil {
		return "not set"
	}
	return string(v)
}

// contrast cuts two long values down to where they begin to differ.
func contrast(from, to string) (string, string) {
	const width, lead = 60, 15
	a, b, common := []rune(from), []rune(to), 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if max(len(a), len(b)) > width && common > lead {
		from, to = "…"+string(a[common-lead:]), "…"+string(b[common-lead:])
	}
	return term.Line(from, width), term.Line(to, width)
}

// Print shows the plan.
func (p *Plan) Print(out *term.Printer) {
	for _, c := range p.Changes {
		out.Printf("%s %s %s %s\n", marks[c.Action], c.Action, c.Kind, term.Bold.Of(c.Name))
		for _, d := range c.Differences {
			from, to := contrast(shown(d.From), shown(d.To))
			out.Printf("    %s: %s → %s\n", d.Field, term.Dim.Of(from), to)
		}
	}
	if len(p.Kept) > 0 {
		out.Printf("%s\n", term.Dim.Of(fmt.Sprintf("Not in the manifest, and kept (%d): %s", len(p.Kept), term.Line(strings.Join(p.Kept, ", "), 200))))
	}
	p.printWarnings(out)
	if len(p.Changes) == 0 {
		out.Printf("No changes: the account matches the manifest.\n")
	} else {
		out.Printf("Plan: %s, %d unchanged.\n", term.Count(len(p.Changes), "change"), p.Unchanged)
	}
}

func (p *Plan) printWarnings(out *term.Printer) {
	for ; p.warned < len(p.Warnings); p.warned++ {
		out.Printf("%s %s\n", term.Yellow.Of("!"), p.Warnings[p.warned].in(p.fileName))
	}
}

// PrintOutcome shows how far Run came.
func (p *Plan) PrintOutcome(out *term.Printer) {
	p.printWarnings(out)
	done := 0
	for done < len(p.Changes) && p.Changes[done].Status == applied {
		done++
	}
	if done < len(p.Changes) {
		out.Printf("Applied %d of %s. Applying again carries on from there.\n", done, term.Count(len(p.Changes), "change"))
	} else if done > 0 {
		out.Printf("%s Applied %s.\n", term.Green.Of("✓"), term.Count(done, "change"))
	}
}
