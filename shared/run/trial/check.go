package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bancada/shared/agent/suite"
	"bancada/shared/base/fault"
	"bancada/shared/platform/resource"
	"bancada/shared/run"
)

// maxFailures is how many of an attempt's failures are kept.
const maxFailures = 10

// outcome is what came of a test's messages.
type outcome struct {
	runs  []run.View
	calls []run.CallView
	// failures say what was expected, and what happened instead.
	failures []string
}

func (o *outcome) failf(format string, args ...any) {
	if len(o.failures) < maxFailures {
		o.failures = append(o.failures, fmt.Sprintf(format, args...))
	}
}

// check compares the runs with what the test expects. The judge is paid for only if all else holds.
func (p *playing) check(ctx context.Context) (verdict run.Verdict, err error) {
	o, expect := &outcome{}, p.test.Value.Expect
	for _, r := range p.runs {
		v := r.View(false)
		o.runs, o.calls = append(o.runs, v), append(o.calls, v.ToolCalls...)
	}
	if o.checkEnds(len(p.test.Value.Messages)); o.last().Status == run.Completed {
		o.checkCalls(expect)
		o.checkTexts(expect)
		err = p.checkTransfer(ctx, o, expect.Transfer)
	}
	if err == nil && len(o.failures) == 0 && expect.Judge != "" {
		verdict.Reason, err = p.judge(ctx, o, expect.Judge)
	}
	verdict.Failures = o.failures
	// After a transfer the tools are another agent's, so an absent name proves nothing.
	if !slices.ContainsFunc(o.runs, func(v run.View) bool { return v.AgentID != p.head.AgentID }) {
		for _, w := range o.runs[0].Warnings {
			if w.Code == run.ToolAbsent && len(verdict.Warnings) < maxFailures {
				verdict.Warnings = append(verdict.Warnings, w.Message)
			}
		}
	}
	return verdict, err
}

func (o *outcome) last() run.View { return o.runs[len(o.runs)-1] }

// checkEnds applies what holds for every test.
func (o *outcome) checkEnds(messages int) {
	for _, c := range o.calls {
		if c.ErrorCode == string(run.NotMocked) {
			o.failf("the model called %s, which has no mock and is not an allowed live tool; nothing was sent", describe(c.Name, c.Arguments))
		}
	}
	for i, v := range o.runs {
		switch {
		case v.Error != nil:
			o.failf("expected an answer to message %d, but the run failed (%s): %.300s", i+1, v.Error.Class, v.Error.Message)
		case v.Status != run.Completed:
			o.failf("expected an answer to message %d, but the run took too long or was cancelled", i+1)
		case *v.FinishReason == run.FinishMaxSteps:
			o.failf("expected an answer to message %d, but the run reached max_steps", i+1)
		case *v.FinishReason == run.FinishTransfer && i+1 < messages:
			o.failf("expected an answer to all %d messages, but the conversation was handed to a person at message %d", messages, i+1)
		}
	}
}

func describe(name string, arguments []byte) string {
	return strings.TrimSpace(fmt.Sprintf("%.100s %.200s", name, arguments))
}

// valid is false for a call to no tool, or with arguments that its tool refuses.
func valid(c run.CallView) bool {
	return c.Status == run.CallComplete || c.Mocked || c.Attempts > 0 || c.ErrorCode == string(run.NotMocked)
}

func (o *outcome) checkCalls(expect suite.Expect) {
	rest := o.calls
	for i, want := range expect.Calls {
		at := slices.IndexFunc(rest, func(c run.CallView) bool { return valid(c) && want.Matches(c.Name, c.Arguments) })
		if at < 0 {
			after := ""
			if i > 0 {
				after = " after " + expect.Calls[i-1].Name
			}
			o.failf("expected a call to %s%s, but %s", describe(want.Name, want.Arguments), after, o.describeCalls())
			break
		}
		rest = rest[at+1:]
	}
	for _, c := range o.calls {
		if expect.NoCalls.Forbids(c.Name) {
			o.failf("expected no call to %.100s, but the model called %s", c.Name, describe(c.Name, c.Arguments))
		}
	}
}

// describeCalls says which calls there were.
func (o *outcome) describeCalls() string {
	if len(o.calls) == 0 {
		return fmt.Sprintf("the model called nothing, and answered %.200q", o.last().Content)
	}
	calls := make([]string, len(o.calls))
	for i, c := range o.calls {
		if calls[i] = describe(c.Name, c.Arguments); !valid(c) && c.Result != nil {
			calls[i] += fmt.Sprintf(" (refused: %.150s)", *c.Result)
		}
	}
	return fmt.Sprintf("the model called %.600s", strings.Join(calls, ", then "))
}

func (o *outcome) checkTexts(expect suite.Expect) {
	for _, text := range expect.Contains {
		if !resource.Matches(text, o.last().Content) {
			o.failf("expected the answer to contain %.100q, but it was %.300q", text, o.last().Content)
		}
	}
	for _, text := range expect.NotContains {
		for _, v := range o.runs {
			// A user who streams also reads what comes with a call.
			if i := slices.IndexFunc(v.Steps, func(s run.StepView) bool { return resource.Matches(text, s.Content) }); i >= 0 {
				o.failf("expected no answer to contain %.100q, but one was %.300q", text, v.Steps[i].Content)
				break
			}
		}
	}
}

func (p *playing) checkTransfer(ctx context.Context, o *outcome, want suite.Transfer) error {
	got, names := "there was none", []suite.Transfer{suite.NoTransfer}
	for _, v := range o.runs {
		if t := v.Transfer; t != nil && t.AgentID == "" {
			got, names = "the conversation was handed to a person", []suite.Transfer{suite.AnyTransfer, suite.Transfer(t.Type)}
		} else if t != nil {
			to, err := p.Engine.Agents.Get(ctx, p.caller.Scope, t.AgentID)
			if err != nil && !errors.Is(err, fault.AgentNotFound) {
				return err
			}
			got = fmt.Sprintf("the conversation was transferred to %q (%s)", to.Value.Name, t.AgentID)
			names = []suite.Transfer{suite.AnyTransfer, suite.Transfer(t.Type), suite.Transfer(t.AgentID), suite.Transfer(to.Value.ExternalID)}
		}
	}
	switch {
	case want == "" || slices.Contains(names, want):
	case want == suite.NoTransfer:
		o.failf("expected no transfer, but %s", got)
	case want == suite.AnyTransfer:
		o.failf("expected a transfer, but %s", got)
	default:
		o.failf("expected a transfer to %.100q, but %s", want, got)
	}
	return nil
}
