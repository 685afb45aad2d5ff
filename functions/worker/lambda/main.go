// The worker, as a Lambda.
package main

import (
	"bancada/functions/worker"
	"bancada/shared/platform/aws"
)

func main() { aws.Work(worker.New) }
