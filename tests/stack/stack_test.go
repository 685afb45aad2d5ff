// Package stack_test runs scripts/stack with the AWS CLI. Step Functions is moto's. CloudFormation is a stand-in.
package stack_test

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"bancada/tests/testtools"
	"bancada/tests/testtools/localaws"
)

const machine = "arn:aws:states:" + localaws.Region + ":" + localaws.Account + ":stateMachine:jobs"

type stackTemplate struct {
	Resources map[string]struct {
		Type           string `yaml:"Type"`
		DeletionPolicy string `yaml:"DeletionPolicy"`
	} `yaml:"Resources"`
}

// cloudFormation answers for a stack of the template's resources, and keeps the import that it is asked for.
type cloudFormation struct {
	template []byte
	mu       sync.Mutex
	imported url.Values
}

func (f *cloudFormation) answer(c localaws.Call) localaws.Reply {
	in, _ := url.ParseQuery(string(c.Body))
	action, result := in.Get("Action"), ""
	switch action {
	case "DescribeStackResource":
		id := strings.Replace("old-"+in.Get("LogicalResourceId"), "old-Jobs", machine, 1)
		result = "<StackResourceDetail><PhysicalResourceId>" + id + "</PhysicalResourceId></StackResourceDetail>"
	case "GetTemplate":
		result = "<TemplateBody>" + html.EscapeString(string(f.template)) + "</TemplateBody>"
	case "CreateChangeSet":
		f.mu.Lock()
		f.imported = in
		f.mu.Unlock()
	case "DescribeChangeSet":
		result = "<Status>CREATE_COMPLETE</Status>"
	case "DescribeStacks":
		result = "<Stacks><member><StackStatus>IMPORT_COMPLETE</StackStatus></member></Stacks>"
	}
	return localaws.Reply{Status: http.StatusOK, Body: fmt.Appendf(nil, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)}
}

func TestDataAndJobsOutliveTheStack(t *testing.T) {
	cli, aws, dir := testtools.Find(t, "aws-cli", "bin/aws"), localaws.Shared(t), t.TempDir()
	text, err := os.ReadFile(filepath.Join(testtools.Root(t), "template.yaml"))
	testtools.Must(t, err)
	var deployed stackTemplate
	testtools.Must(t, yaml.Unmarshal(text, &deployed))
	formation := &cloudFormation{}
	formation.template, err = json.Marshal(deployed)
	testtools.Must(t, err)
	endpoint := localaws.Listen(t, func(c localaws.Call) localaws.Reply {
		if c.Service == "cloudformation" {
			return formation.answer(c)
		}
		return aws.Do(c)
	})
	run := func(verb string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(testtools.Root(t), "scripts", "stack"), verb, "bancada", dir)
		cmd.Env = []string{
			"PATH=" + filepath.Dir(cli) + ":" + os.Getenv("PATH"), "HOME=" + dir, "AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true",
			"AWS_DEFAULT_REGION=" + localaws.Region, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("scripts/stack %s: %v\n%s", verb, err, out)
		}
	}
	runningInputs := func() (inputs []string) {
		var list struct {
			Executions []struct{ ExecutionArn string }
		}
		aws.JSON(t, "states", "ListExecutions", map[string]string{"stateMachineArn": machine, "statusFilter": "RUNNING"}, &list)
		for _, e := range list.Executions {
			var out struct{ Input string }
			aws.JSON(t, "states", "DescribeExecution", map[string]string{"executionArn": e.ExecutionArn}, &out)
			inputs = append(inputs, strings.TrimSpace(out.Input))
		}
		return slices.Sorted(slices.Values(inputs))
	}

	aws.JSON(t, "states", "CreateStateMachine", map[string]string{
		"name": "jobs", "roleArn": "arn:aws:iam::" + localaws.Account + ":role/jobs", "definition": "{}",
	}, nil)
	jobs := []string{`{"cursor":{"job":{"id":"evt_1","tenant":"Clínica São José"}}}`, `{"cursor":{"job":{"id":"run_1"}}}`}
	for i, input := range jobs {
		aws.JSON(t, "states", "StartExecution", map[string]string{"stateMachineArn": machine, "name": strings.Repeat(fmt.Sprint(i), 80), "input": input}, nil)
	}

	run("retire")
	if left := runningInputs(); left != nil {
		t.Errorf("these jobs would hold up the stack's deletion: %q", left)
	}

	run("adopt")
	formation.mu.Lock()
	in := formation.imported
	formation.mu.Unlock()
	var adopted stackTemplate
	testtools.Must(t, json.Unmarshal([]byte(in.Get("TemplateBody")), &adopted))
	for id, r := range deployed.Resources {
		if r.DeletionPolicy == "" {
			delete(deployed.Resources, id)
		} else if !slices.ContainsFunc(slices.Collect(maps.Values(in)), func(v []string) bool { return v[0] == "old-"+id }) {
			t.Errorf("%s is kept, and the import does not name it", id)
		}
	}
	if !maps.Equal(adopted.Resources, deployed.Resources) {
		t.Errorf("the import's template has %v, want all that is kept: %v", adopted.Resources, deployed.Resources)
	}

	run("resume")
	if got := runningInputs(); !slices.Equal(got, jobs) {
		t.Errorf("the running jobs are %q, want %q", got, jobs)
	}
}
