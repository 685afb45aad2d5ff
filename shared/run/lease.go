package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/models/llm"
	"bancada/shared/platform/store"
)

const (
	leaseTime = 15 * time.Second
	// renewEvery is how often a lease is renewed, and so how soon another process's cancel is noticed.
	renewEvery = 3 * time.Second
	// headroom is the time that a request must have left to begin a step or its calls.
	headroom = maxInline + claimSlack
	// cleanupTime bounds a write that must be tried although the work's own context has ended.
	cleanupTime = 5 * time.Second
)

// errLost means that the lease is no longer the driver's: the run has ended, or was taken over.
var errLost = errors.New("the run's lease was lost")

// takeLease starts a new epoch, which shuts out any earlier driver. also adds to that write.
// It returns no driver for a queued run that must wait for a slot. Nor does it for a run that
// keeps killing its process, or whose tenant is suspended, and it fails those.
func (e *Engine) takeLease(ctx context.Context, r *Run, also func(*change) error) (*driver, error) {
	owner, t, err := e.owners(ctx, &r.Head)
	held := r.Slot
	if err == nil && r.Status == Queued && t.CheckActive() == nil {
		held, err = e.takeSlot(ctx, r.scope(), t, r.ID)
	}
	if errors.Is(err, fault.RateLimitExceeded) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = e.apply(ctx, r, func(c *change) error {
		c.Lease = lease{Epoch: c.Lease.Epoch + 1, Until: now().Add(leaseTime), Tries: c.Lease.Tries + 1}
		c.Slot = held
		return also(c)
	})
	if err != nil {
		return nil, err
	}
	d := e.newDriver(r, owner, t)
	if err := t.CheckActive(); err != nil {
		return nil, d.fail(ctx, nil, "", failure{Class: classSuspended, Message: err.Error()})
	}
	if r.Lease.Tries > maxTries {
		return nil, d.fail(ctx, nil, "", failure{Class: llm.ClassUnavailable, Message: "the run's next step was interrupted too many times"})
	}
	return d, nil
}

// commit writes an edit under the lease, which it renews. It fails with errLost if the epoch
// has moved. Any other change to the run is taken in, and the edit is made again.
func (d *driver) commit(ctx context.Context, edit func(context.Context, *change) error) error {
	// An answer has been paid for, so it is stored even if ctx has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer cancel()
	return store.Retry(ctx, func() error {
		if d.run.Over() || d.run.Lease.Epoch != d.epoch {
			return errLost
		}
		err := d.write(ctx, edit)
		if conflicted(err) {
			d.conversation = nil
		}
		return d.refreshAfter(ctx, d.run, err)
	})
}

// unchanged is the edit that only renews the lease.
func unchanged(context.Context, *change) error { return nil }

// write is one try at a commit. A run's first write also stores its input, lists the run
// and locks its conversation. The setup stays in memory until the run is supervised.
func (d *driver) write(ctx context.Context, edit func(context.Context, *change) error) error {
	held := d.conversation
	err := d.apply(ctx, d.run, func(c *change) error {
		c.Charges, c.Lease.Until = d.charges, now().Add(leaseTime)
		if err := edit(ctx, c); err != nil || c.stored() {
			return err
		}
		c.ops = append(c.ops, c.addToLists(c.sections()...)...)
		// A run that ends in its first write needs no lock: its end saves the conversation.
		if held != nil && !c.Over() {
			locked, ops, err := d.Conversations.Save(ctx, *held)
			if err != nil {
				return err
			}
			held, c.ops = &locked, append(c.ops, ops...)
		}
		return d.putInput(ctx, c)
	})
	if err == nil {
		d.conversation = held
	}
	return err
}

// supervise makes the run survive this process, with a job or else with a timer. That is started before
// the write. In the other order, a crash between the two would leave a run that waits for ever.
func (d *driver) supervise(ctx context.Context, c *change, withJob bool) (err error) {
	if c.hasJob() || c.Supervised && !withJob {
		return nil
	}
	if withJob {
		err = d.startJob(ctx, &c.Head)
	} else if !c.Inbox {
		err = d.startTimer(ctx, &c.Head, c.ID, leaseTime)
	}
	if c.TimerOnly = !withJob; err != nil || c.Supervised {
		return err
	}
	c.Supervised = true
	return d.put(ctx, c, setupSort(0), d.setups[0])
}

// release gives the lease up, leaving the run to its job.
func (d *driver) release(ctx context.Context, detach bool) error {
	return d.commit(ctx, func(ctx context.Context, c *change) error {
		c.Lease.Until, c.Detached = time.Time{}, c.Detached || detach
		if c.Inbox && !c.Supervised {
			return nil // Its timer takes over.
		}
		return d.supervise(ctx, c, true)
	})
}

// A task runs on its own goroutine, so it must not change the run. It returns a function that
// the driver calls to apply its result.
type task func(context.Context) (then func())

// during runs tasks side by side and keeps the lease meanwhile. If the lease is lost it
// cancels their context, and it always waits for them.
func (d *driver) during(ctx context.Context, tasks ...task) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended, leave := d.watchers.watch(topic{run: d.run.ID, end: true})
	defer leave()
	done := make(chan func(), len(tasks))
	for _, t := range tasks {
		go func() {
			defer func() {
				// A panic on this goroutine would end the process, and every other run in it.
				if p := recover(); p != nil {
					stack := debug.Stack()
					done <- func() { err = fmt.Errorf("panic: %v\n%s", p, stack) }
				}
			}()
			done <- t(ctx)
		}()
	}
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	for left := len(tasks); left > 0; {
		select {
		case then := <-done:
			then()
			left--
			continue
		case <-tick.C:
		case <-ended:
		}
		if renewErr := d.commit(ctx, unchanged); errors.Is(renewErr, errLost) {
			err = errLost
			cancel()
		} else if renewErr != nil {
			slog.WarnContext(ctx, "could not renew a run's lease", "error", renewErr)
		}
	}
	return err
}

// hasTime reports whether ctx leaves room for a step or for short calls.
func hasTime(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > headroom
}

// cleanupContext returns a context for writing down what happened after ctx may have ended.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}
