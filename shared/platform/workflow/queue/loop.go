package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"math"
	"sync"
	"time"

	"bancada/shared/base/sleep"
	"bancada/shared/platform/workflow"
)

// attempts is how often a task or a park is tried before the job steps again, as in the state machine.
const attempts = 4

// wait is a job between steps. It has no timer until the worker has parked it.
type wait struct{ timer *time.Timer }

// drive is infra/worker.asl.json in Go. It returns when the job ends or begins to wait.
func (q *Queue) drive(c workflow.Cursor) {
	for {
		var reply workflow.Reply
		if !q.call(workflow.Request{Op: workflow.OpStep, Cursor: c}, &reply, math.MaxInt) {
			return
		}
		c = reply.Cursor
		switch reply.Next {
		case workflow.NextStep, workflow.NextLap:
		case workflow.NextTasks:
			var tasks sync.WaitGroup
			for _, task := range reply.Tasks {
				tasks.Go(func() { q.call(workflow.Request{Op: workflow.OpDo, Cursor: c, Task: task}, nil, attempts) })
			}
			tasks.Wait()
		case workflow.NextPark, workflow.NextSleep:
			if q.suspend(reply) {
				return
			}
		case workflow.NextDone:
			q.finish(c.Job)
			return
		}
	}
}

// suspend reports whether the job now waits. If not, its wait has ended already.
func (q *Queue) suspend(reply workflow.Reply) bool {
	token, w := rand.Text(), &wait{}
	q.mu.Lock()
	q.waits[token] = w
	q.mu.Unlock()

	parked := reply.Next == workflow.NextSleep ||
		q.call(workflow.Request{Op: workflow.OpPark, Cursor: reply.Cursor, Token: token}, nil, attempts)

	q.mu.Lock()
	defer q.mu.Unlock()
	if !parked || q.waits[token] == nil || q.stopping.Err() != nil {
		delete(q.waits, token)
		return false
	}
	w.timer = time.AfterFunc(time.Until(reply.Until), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.waits, token)
		q.spawn(reply.Cursor)
	})
	return true
}

// Wake implements workflow.Workflow. A token from before a restart is spent, since the
// restart itself made the job step again.
func (q *Queue) Wake(_ context.Context, token string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if w := q.waits[token]; w != nil && w.timer != nil && w.timer.Stop() {
		w.timer.Reset(0)
	}
	delete(q.waits, token)
	return nil
}

// call invokes the worker until it answers, the attempts run out or the queue stops.
func (q *Queue) call(r workflow.Request, reply *workflow.Reply, attempts int) bool {
	for n := 1; q.stopping.Err() == nil; n++ {
		err := q.exchange(r, reply)
		if err == nil {
			return true
		}
		slog.WarnContext(q.work, "the worker failed", "job", r.Cursor.Name(), "op", r.Op, "attempt", n, "error", err)
		if n == attempts || !q.pause(n) {
			break
		}
	}
	return false
}

func (q *Queue) exchange(r workflow.Request, reply *workflow.Reply) error {
	in, err := json.Marshal(r)
	if err != nil {
		return err
	}
	out, err := q.invoke(q.work, in)
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(out, reply)
}

// pause reports false if the queue stops meanwhile.
func (q *Queue) pause(failures int) bool {
	return sleep.For(q.stopping, workflow.Backoff(failures)) == nil
}
