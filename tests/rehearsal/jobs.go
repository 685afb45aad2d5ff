package rehearsal

import (
	"context"
	"encoding/json"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"bancada/shared/platform/store/bolt"
	"bancada/shared/platform/workflow"
	"bancada/shared/platform/workflow/queue"
	"bancada/tests/testtools/localaws"
)

const worker = "worker"

// jobs stands in for Step Functions. moto runs one execution between resets, so by
// default the embedded queue drives the worker's bootstrap through the same loop.
type jobs struct {
	db      *bolt.Store
	queue   *queue.Queue
	machine atomic.Pointer[Execution]
}

func startJobs(d *Deployment, dir string) *jobs {
	db, err := bolt.Open(filepath.Join(dir, "jobs.db"))
	d.check(err)
	j := &jobs{db: db, queue: queue.New(db)}
	d.check(j.queue.Resume(d.t.Context(), d.functions[worker].call))
	return j
}

func (j *jobs) stop() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	j.queue.Stop(now)
	_ = j.db.Close()
}

// serve takes the two actions that a role can be allowed.
func (j *jobs) serve(c localaws.Call) localaws.Reply {
	var in struct{ Name, Input, TaskToken string }
	var input workflow.Input
	_ = json.Unmarshal(c.Body, &in)
	e := j.machine.Load()
	var err error
	if c.Action == "SendTaskSuccess" {
		if err = j.queue.Wake(context.Background(), in.TaskToken); e != nil {
			return e.aws.Do(c) // Each ignores the other's tokens.
		}
	} else if err = json.Unmarshal([]byte(in.Input), &input); err == nil {
		if e != nil && e.kind == input.Cursor.Job.Kind && e.name.CompareAndSwap(nil, &in.Name) {
			defer close(e.started)
			return e.aws.Do(c)
		}
		if e != nil && e.name.Load() != nil && *e.name.Load() == in.Name {
			return localaws.Failure(http.StatusBadRequest, "ExecutionAlreadyExists", in.Name)
		}
		err = j.queue.Start(context.Background(), input.Cursor.Job)
	}
	if err != nil {
		return localaws.Failure(http.StatusInternalServerError, "InternalFailure", err.Error())
	}
	return localaws.Success(struct{}{})
}

// StepEarly gives the worker one step of each job of a kind that has been started, as if its delay were over.
func (d *Deployment) StepEarly(kind workflow.Kind) {
	d.t.Helper()
	for _, c := range d.Calls() {
		var in struct{ Input string }
		var input workflow.Input
		if c.Action != "StartExecution" || json.Unmarshal(c.Body, &in) != nil || json.Unmarshal([]byte(in.Input), &input) != nil || input.Cursor.Job.Kind != kind {
			continue
		}
		input.Cursor.Job.At = time.Now()
		event, err := json.Marshal(workflow.Request{Op: workflow.OpStep, Cursor: input.Cursor})
		d.check(err)
		_, err = d.Invoke(d.t.Context(), worker, event)
		d.check(err)
	}
}
