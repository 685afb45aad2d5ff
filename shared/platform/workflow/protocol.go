package workflow

import (
	"context"
	"strconv"
	"strings"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/telemetry"
)

// Invoke calls the worker with a [Request], and returns its [Reply], both as JSON.
// The state machine and the embedded queue know the worker only through this.
type Invoke func(ctx context.Context, request []byte) (reply []byte, err error)

// Op picks one of a handler's functions.
type Op string

// The ops.
const (
	OpStep Op = "step"
	OpDo   Op = "do"
	OpPark Op = "park"
)

// Request is the worker's event. Executions outlive deployments, so its shape is a stored format.
type Request struct {
	Op     Op     `json:"op"`
	Cursor Cursor `json:"cursor"`
	Task   string `json:"task,omitempty"`
	Token  string `json:"token,omitempty"`
}

// Cursor is a job and the worker's count of its loop. Drivers hand it back unread.
type Cursor struct {
	Job Job `json:"job"`
	// Lap counts the executions that came before this one.
	Lap int `json:"lap,omitempty"`
	// Since is when this execution first stepped.
	Since time.Time `json:"since,omitzero"`
	// Events estimates, from above, the length of this execution's history.
	Events int `json:"events,omitempty"`
	// Failures counts the steps that have failed in a row.
	Failures    int    `json:"failures,omitempty"`
	Traceparent string `json:"traceparent,omitempty"`
}

// Next says what a driver does after a step.
type Next string

// All but NextDone lead to another step.
const (
	NextStep  Next = "step"
	NextTasks Next = "tasks"
	// NextPark is a wait that Wake can end; NextSleep is one that nothing can.
	NextPark  Next = "park"
	NextSleep Next = "sleep"
	// NextLap continues the job in a new execution, called Reply.Name.
	NextLap  Next = "lap"
	NextDone Next = "done"
)

// Reply answers a step. The other ops answer null, or fail.
type Reply struct {
	Next   Next     `json:"next"`
	Cursor Cursor   `json:"cursor"`
	Tasks  []string `json:"tasks,omitempty"`
	// Until ends a wait. Seconds is the same, rounded up, for Step Functions.
	Until   time.Time `json:"until,omitzero"`
	Seconds int       `json:"seconds,omitempty"`
	Name    string    `json:"name,omitempty"`
}

// Input is what an execution starts with.
type Input struct {
	Cursor Cursor `json:"cursor"`
}

// Begin returns the cursor of a job that starts now, in ctx's trace.
func Begin(ctx context.Context, job Job) Cursor {
	return Cursor{Job: job, Traceparent: telemetry.Traceparent(ctx)}
}

// Name is the execution's name: readable, within Step Functions' 80 characters, and
// different for each account, kind, id and lap. A name in use is what makes a job run once.
func (c Cursor) Name() string {
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, string(c.Job.Kind)+"-"+c.Job.ID)
	name := readable[:min(len(readable), 48)] + "-" + ids.Digest(scope.Join(string(c.Job.Account), string(c.Job.Kind), c.Job.ID), 10)
	if c.Lap > 0 {
		name += "-" + strconv.Itoa(c.Lap)
	}
	return name
}
