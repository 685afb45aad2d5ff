// Package worker is the function that does all durable work. The state machine invokes
// it on AWS, and the embedded queue in the single binary. It serves no route.
package worker

import (
	"bancada/shared/platform"
	"bancada/shared/vault"
	"bancada/shared/webhook"
	"bancada/shared/workflow"
)

// New returns the worker, with a handler for every kind of job. It does no I/O.
func New(p platform.Ports) (workflow.Worker, error) {
	return workflow.Worker{Workflow: p.Workflow, Handlers: workflow.Handlers{
		webhook.Kind: webhook.Handler(p),
		vault.Sweep:  vault.New(p).Handler(),
	}}, nil
}
