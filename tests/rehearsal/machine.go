package rehearsal

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"bancada/shared/platform/workflow"
	"bancada/tests/testtools"
	"bancada/tests/testtools/localaws"
)

// Execution is a job that moto runs on a real state machine. A deployment has one at a time.
type Execution struct {
	d       *Deployment
	aws     *localaws.Server
	kind    workflow.Kind
	name    atomic.Pointer[string]
	started chan struct{}
	earlier Earlier
}

// Earlier answers an execution's request as an earlier release's worker did, or returns nil to leave it to this one's.
type Earlier func(workflow.Request) (reply []byte)

// OnStateMachine sends the next job of a kind to the template's state machine.
func (d *Deployment) OnStateMachine(kind workflow.Kind) *Execution {
	d.t.Helper()
	definition, err := os.ReadFile(filepath.Join(testtools.Root(d.t), d.stack.Machine.DefinitionURI))
	d.check(err)
	return d.newExecution(definition, kind, func(workflow.Request) []byte { return nil })
}

// Inherit starts an execution of an earlier release, whose definition it keeps through an upgrade.
func (d *Deployment) Inherit(definition []byte, name string, input []byte, earlier Earlier) *Execution {
	d.t.Helper()
	e := d.newExecution(definition, "", earlier)
	e.name.Store(&name)
	defer close(e.started)
	e.aws.JSON(d.t, "states", "StartExecution", map[string]string{
		"stateMachineArn": d.place.ARN("states", "stateMachine:"+d.stack.Machine.Name), "name": name, "input": string(input),
	}, nil)
	return e
}

func (d *Deployment) newExecution(definition []byte, kind workflow.Kind, earlier Earlier) *Execution {
	d.t.Helper()
	e := &Execution{d: d, kind: kind, started: make(chan struct{}), earlier: earlier}
	if last := d.jobs.machine.Load(); last != nil {
		e.aws = last.aws
		e.aws.ResetMoto(d.t)
	} else {
		lambda := httptest.NewServer(http.HandlerFunc(d.serveTask))
		d.t.Cleanup(lambda.Close)
		e.aws = localaws.StepFunctions(d.t, lambda.Listener.Addr().(*net.TCPAddr).Port)
	}
	for name, value := range d.stack.Machine.DefinitionSubstitutions {
		definition = bytes.ReplaceAll(definition, []byte("${"+name+"}"), []byte(value))
	}
	e.aws.JSON(d.t, "states", "CreateStateMachine", map[string]string{
		"name": d.stack.Machine.Name, "roleArn": "arn:aws:iam::" + localaws.Account + ":role/jobs",
		"definition": string(definition),
	}, nil)
	d.jobs.machine.Store(e)
	return e
}

// serveTask is Lambda's Invoke, as the state machine's tasks call it.
func (d *Deployment) serveTask(w http.ResponseWriter, r *http.Request) {
	event, _ := io.ReadAll(r.Body)
	var request workflow.Request
	err := json.Unmarshal(event, &request)
	response := d.jobs.machine.Load().earlier(request)
	if response == nil {
		response, err = d.functions[worker].call(d.t.Context(), event)
	}
	if err != nil {
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		response, _ = json.Marshal(map[string]string{"errorType": "Runtime.ExitError", "errorMessage": err.Error()})
	}
	_, _ = w.Write(response)
}

// Status returns RUNNING, SUCCEEDED or FAILED, or "" before the job has started.
func (e *Execution) Status() string {
	var out struct{ Status string }
	e.ask("DescribeExecution", &out)
	return out.Status
}

// History returns the execution's events as JSON, with the input and output of every state.
func (e *Execution) History() string {
	var out struct{ Events json.RawMessage }
	e.ask("GetExecutionHistory", &out)
	return string(out.Events)
}

func (e *Execution) ask(action string, out any) {
	select {
	case <-e.started:
		arn := e.d.place.ARN("states", "execution:"+e.d.stack.Machine.Name+":"+*e.name.Load())
		e.aws.JSON(e.d.t, "states", action, map[string]string{"executionArn": arn}, out)
	default:
	}
}
