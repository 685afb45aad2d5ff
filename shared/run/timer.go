package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// TimerKind looks after a run that has no job, at a hundredth of a job's cost. It starts a queued
// run, and starts the job of a run whose process died after a call.
const TimerKind workflow.Kind = "run_timer"

// TimerHandler returns the worker's side of those timers.
func (e *Engine) TimerHandler() workflow.Handler {
	return workflow.Handler{Step: e.stepTimer, CountsOwnCrashes: true}
}

// startTimer takes the run's id for the run's own timer, which lasts until the run has ended or has a job.
// An [extraTimer] ends if it is not the run's turn, or once it has seen that the run's job is awake.
func (e *Engine) startTimer(ctx context.Context, h *Head, id string, after time.Duration) error {
	err := e.Workflow.Start(ctx, workflow.Job{Kind: TimerKind, Account: h.Account, Tenant: h.Tenant, ID: id, At: now().Add(after), Timer: true})
	if err != nil {
		return fmt.Errorf("start a run's timer: %w", err)
	}
	return nil
}

func extraTimer(runID string) string { return runID + "/" + ids.Suffix() }

// startNext spares the next queued run the wait for its own timer.
func (e *Engine) startNext(ctx context.Context, h *Head, next string) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := e.startTimer(ctx, h, extraTimer(next), 0); err != nil {
		slog.WarnContext(ctx, "a queued run will start late", "error", err)
	}
}

func (e *Engine) stepTimer(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
	id, _, extra := strings.Cut(job.ID, "/")
	// Nearly always the run has ended, which its head alone tells.
	head, err := store.Read[Head](ctx, e.Journal.Store, headKey(job.Scope(), id))
	switch h := &head.Value; {
	case err != nil:
	case h.Over() && h.started() && !h.MayDefer, h.hasJob() && !extra:
		return workflow.Plan{Done: true}, nil
	case h.leased():
		return workflow.Plan{Until: h.Lease.Until}, nil
	}
	var r *Run
	if err == nil {
		r, err = e.load(ctx, job.Scope(), id)
	}
	switch {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, fault.RunNotFound):
		return workflow.Unwritten(job), nil
	case err != nil:
		return workflow.Plan{}, err
	case r.leased():
		return workflow.Plan{Until: r.Lease.Until}, nil
	case r.finished() && r.started():
		return workflow.Plan{Done: true}, nil
	case r.Supervised:
		return workflow.Plan{Done: true}, e.seeToJob(ctx, r)
	case !r.Inbox:
		return workflow.Plan{Done: true}, e.failIfAbandoned(ctx, r) // The write that follows the timer's start never came.
	case !r.Over() && time.Now().Before(r.StartAt):
		return workflow.Plan{Until: r.StartAt}, nil
	}
	ctx, end := r.resume(ctx)
	defer end()
	// If this process dies, its own timer may take minutes to come round again.
	d, err := e.begin(ctx, r, func() error { return e.startTimer(ctx, &r.Head, extraTimer(id), leaseTime) })
	switch {
	case conflicted(err):
		return workflow.Plan{}, nil
	case errors.Is(err, errLeftQueue):
		return workflow.Plan{Done: true}, nil
	case err != nil || r.Over() && r.started():
		return workflow.Plan{}, err
	case d == nil:
		// The run before this one starts it as it ends. Looking again is for when that is lost.
		return workflow.Plan{Done: extra, Until: now().Add(min(max(time.Since(r.CreatedAt)/4, 5*time.Second), 15*time.Minute))}, nil
	}
	ctx, cancel := beforeDeadline(ctx)
	defer cancel()
	err = d.drive(ctx, false)
	return workflow.Plan{Done: d.run.finished()}, err
}

// seeToJob starts the job of a run that nobody drives, or wakes it if it has missed something.
func (e *Engine) seeToJob(ctx context.Context, r *Run) error {
	if !r.hasJob() {
		return e.startJob(ctx, &r.Head)
	} else if r.due() {
		return e.endJobsWait(ctx, &r.Head)
	}
	return nil
}
