package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/timezone"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/run/conversation"
)

// ask takes one step: it asks the model, and stores the answer with what follows from it.
func (d *driver) ask(ctx context.Context, su *setup) error {
	s := step{Hop: d.run.hop(), StartedAt: now()}
	s.Time = d.timeLine(su, s.StartedAt)
	sent, err := d.newTranscript(ctx, su, &s)
	if err != nil {
		return err
	}
	for {
		answer, err := d.askModel(ctx, su, sent, &s)
		if refusal, ok := errors.AsType[*llm.Error](err); ok {
			return d.fail(ctx, nil, answer.Model, failure{Class: refusal.Class, Message: refusal.Message, Detail: refusal.Detail})
		} else if err != nil {
			return err
		}
		s.take(su, answer, sent)
		if len(s.Message.Calls()) > 0 {
			return d.openCalls(ctx, &s)
		}
		mistake := su.checkAnswer(s)
		if mistake == nil {
			return d.complete(ctx, &s, finishOf(s.Finish))
		}
		if sent.correction != nil || su.NoRetract && d.emitter.live() {
			return d.fail(ctx, &s, s.Model, failure{Class: llm.ClassInvalidOutput, Message: mistake.Error()})
		}
		d.emitter.retract()
		s.Warnings = append(s.Warnings, fault.Warn(answerRetried, "the model was asked again, because %s", mistake))
		sent.correction = []llm.Message{
			llm.Assistant(s.Message.Text()),
			llm.User("That answer cannot be used: " + mistake.Error() + ". Answer again, with nothing but the corrected JSON object."),
		}
	}
}

const answerRetried = "ANSWER_RETRIED"

// staleAfter is how long a run may last, as it does while a call waits, before the model is told the time again.
const staleAfter = 10 * time.Minute

// timeLine returns the date line for a step that starts now, if one is due.
func (d *driver) timeLine(su *setup, at time.Time) string {
	if slices.ContainsFunc(d.run.steps, func(s step) bool { return s.Time != "" && at.Sub(s.StartedAt) < staleAfter }) {
		return ""
	}
	if test := d.options.Test; test != nil && !test.Now.IsZero() {
		at = test.Now
	}
	zone, _ := timezone.Load("", su.Timezone) // It was checked when it was set, and falls back to UTC.
	return conversation.TimeLine(at.In(zone))
}

func (d *driver) askModel(ctx context.Context, su *setup, sent *transcript, s *step) (answer gateway.Answer, err error) {
	question := su.question(d.run)
	question.ReadAsset, question.Ready, d.ready = d.Attachments.Bytes, d.ready, nil
	if question.Budget, question.Transcript = d.budget, sent; d.emitter.live() {
		question.OnDelta = d.emitter.delta
	}
	tasks := []task{func(ctx context.Context) func() {
		answer, err = d.Models.Ask(ctx, question)
		return func() { d.charges = addCharges(d.charges, d.run.AgentID(), answer.Charges) }
	}}
	if !d.run.Supervised && s.Given == nil {
		var shared parts
		s.Given, shared = su.split(d.run)
		if keys, until := d.unchecked(question.Scope, shared), d.run.Expires; len(keys) > 0 {
			tasks = append(tasks, func(ctx context.Context) func() {
				d.keepParts(ctx, question.Scope, shared, keys, until)
				return func() {}
			})
		}
	}
	lost := d.during(ctx, tasks...)
	d.alertBudget(ctx)
	return answer, cmp.Or(lost, err)
}

// take fills a step from the model's answer.
func (s *step) take(su *setup, answer gateway.Answer, sent *transcript) {
	s.Message, s.Thinking, s.Finish, s.Model = answer.Message, answer.Thinking, answer.Finish, answer.Model
	used, _ := llm.Total(answer.Charges)
	s.Usage, s.Shed, s.Cut, s.Fallback = s.Usage.Add(used), sent.shed, sent.cut, len(answer.Skipped) > 0
	s.Span, s.Warnings = sent.span(), append(s.Warnings, sent.warnings()...)
	if answer.Unshown > 0 {
		s.Warnings = append(s.Warnings, unshownWarning(answer.Unshown))
	}
	if sent.correction != nil {
		s.Message.State = nil // It is bound to the correction, which later steps are not sent.
	}
	s.LatencyMS = time.Since(s.StartedAt).Milliseconds()
	for _, request := range s.Message.Calls() {
		name := request.Name
		if i := slices.Index(su.Names, name); i >= 0 {
			name = su.Tools[i].Name
		}
		s.Names = append(s.Names, name)
	}
	for _, skipped := range answer.Skipped {
		s.Warnings = append(s.Warnings, fault.Warn("MODEL_FALLBACK", "a fallback model answered, because %s", skipped.Err.Message))
	}
}

func finishOf(f llm.Finish) FinishReason {
	switch f {
	case llm.FinishLength:
		return FinishLength
	case llm.FinishRefusal:
		return FinishRefusal
	default:
		return FinishStop
	}
}

// add puts a step that the driver has just taken into a change. A nil step adds nothing.
func (d *driver) add(ctx context.Context, c *change, s *step) error {
	if s == nil {
		return nil
	}
	if c.Supervised {
		s.Given = nil // The setup itself is stored.
	}
	c.steps = append(c.steps, *s)
	c.Steps, c.Opened, c.Model, c.Lease.Tries = len(c.steps), 0, s.Model, 0
	return d.put(ctx, c, stepSort(c.Steps), s)
}
