package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"bancada/shared/base/runcontext"
	"bancada/shared/base/scope"
	"bancada/shared/tool"
)

// Trial is the body of a test route.
type Trial struct {
	Args             json.RawMessage   `json:"args,omitempty" doc:"The arguments, as a model would write them."`
	TenantExternalID *string           `json:"tenant_external_id,omitempty" doc:"The tenant to call as."`
	UserID           string            `json:"user_id,omitempty" maxLength:"255" doc:"The user to call as."`
	Context          runcontext.Values `json:"context,omitempty" doc:"The values of ${context:name}, as in a query."`
}

// Report is the reply of a test route.
type Report struct {
	OK                bool         `json:"ok" doc:"The tool answered with success."`
	LatencyMS         int64        `json:"latency_ms"`
	UnresolvedSecrets []string     `json:"unresolved_secrets" doc:"Secrets that were sent as empty strings."`
	Error             *Failure     `json:"error" doc:"Why there is no answer."`
	Request           *SentRequest `json:"request"`
	Response          *Response    `json:"response"`
}

// SentRequest is an HTTP request as it went out.
type SentRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    *string           `json:"body"`
}

// Response is a tool's answer. Kinds that do not speak HTTP have only a body.
type Response struct {
	Status    int               `json:"status,omitempty"`
	Headers   map[string]string `json:"headers"`
	Body      string            `json:"body"`
	Truncated bool              `json:"truncated"`
}

// Failure says why a tested call has no answer.
type Failure struct {
	Code    tool.Code `json:"code"`
	Message string    `json:"message"`
}

// Test makes the call for real, and reports what went out and what came back.
func (d *Dispatcher) Test(ctx context.Context, t tool.Tool, c tool.Call) (Report, error) {
	if err := cmp.Or(scope.CheckID("user_id", c.UserID), c.Context.Check()); err != nil {
		return Report{}, err
	}
	a, err := d.begin(t, c)
	if err != nil {
		return Report{}, err
	}
	var report Report
	a.report = &report
	start := time.Now()
	r, err := a.run(ctx)
	report.OK, report.LatencyMS = r.Status == tool.StatusComplete || r.Status == tool.StatusAccepted, time.Since(start).Milliseconds()
	report.UnresolvedSecrets = append([]string{}, a.unresolved...)
	if r.Code != "" {
		report.Error = &Failure{r.Code, r.Text}
	} else if report.Response == nil {
		report.Response = &Response{Headers: map[string]string{}, Body: r.Text, Truncated: r.Truncated}
	}
	return report, err
}
