package agent

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"bancada/shared/base/distinct"
	"bancada/shared/base/fault"
	"bancada/shared/base/language"
	"bancada/shared/base/timezone"
	"bancada/shared/platform/egress"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool/builtin"
)

// check applies the rules that the fields' tags cannot state. It looks only at what
// changed, so that a tightened plan or a retired model does not block other edits.
func (e Editor) check(c account.Caller, was Definition, d *Definition) error {
	d.KnowledgeAccess = KnowledgeAccess{Access: d.KnowledgeAccess.Filled()}
	d.Tools = distinct.Of(d.Tools) // Callers build the list as a union.
	if err := d.Check(); err != nil {
		return err
	}
	if d.WebhookURL != was.WebhookURL {
		if err := c.Authorize(account.ToolsWrite); err != nil {
			return fault.InvalidScope.Field("webhook_url", "changing it needs a key with the scope tools:write")
		}
		if err := CheckWebhook(e.guard, d.WebhookURL); err != nil {
			return err
		}
	}
	if d.Draft != nil && d.Draft.Equal(d.Configuration) {
		d.Draft = nil
	}
	if err := e.checkConfiguration(c.Account.Limits, was.Configuration, d.Configuration); err != nil || d.Draft == nil {
		return err
	}
	return e.checkConfiguration(c.Account.Limits, was.Edited(), *d.Draft)
}

// Check applies the rules of a profile that depend on no account or deployment.
func (p Profile) Check() error {
	if strings.TrimSpace(p.Name) == "" {
		return fault.ValidationFailed.Field("name", "must not be blank")
	}
	if i := slices.IndexFunc(p.Tools, func(name string) bool {
		return name == "" || utf8.RuneCountInString(strings.TrimPrefix(name, builtin.WholeIntegration)) > 128
	}); i >= 0 {
		return fault.ValidationFailed.Field("tools", "item %d is not a tool's name: it must have 1 to 128 characters", i)
	}
	if err := language.Check(p.Language); err != nil {
		return err
	}
	_, err := timezone.Load("timezone", p.Timezone)
	return err
}

// CheckWebhook refuses a webhook_url that is set, and that the guard does not allow.
func CheckWebhook(guard *egress.Guard, address string) error {
	if err := guard.CheckURL(address); err != nil && address != "" {
		return fault.ToolURLInvalid.Field("webhook_url", "%v", err)
	}
	return nil
}

// CheckResponseSchema applies the check of a tool's input_schema to a response_schema.
func CheckResponseSchema(check func(json.RawMessage) error, schema json.RawMessage) error {
	if err := check(schema); err != nil {
		f := fault.From(err)
		return fault.ValidationFailed.Field("response_schema", "%s", strings.TrimPrefix(f.Message, "input_schema: ")).With(f.Extras)
	}
	return nil
}

func (e Editor) checkConfiguration(plan account.Limits, was, c Configuration) error {
	if c.Model == "" {
		return fault.ValidationFailed.Field("configuration.model", "is required; GET /v1/llm-catalog lists the models")
	}
	if c.Model != was.Model || c.ReasoningEffort != was.ReasoningEffort || !slices.Equal(c.FallbackModels, was.FallbackModels) {
		if err := e.catalog.Check(c.Model, c.ReasoningEffort, c.FallbackModels); err != nil {
			return err
		}
	}
	if !bytes.Equal(c.ResponseSchema, was.ResponseSchema) {
		if err := CheckResponseSchema(e.checkSchema, c.ResponseSchema); err != nil {
			return err
		}
	}
	if most := plan.MaxTokens; most != nil && c.MaxTokens > *most && c.MaxTokens != was.MaxTokens {
		return fault.TierLimit.Field("max_tokens", "the plan allows at most %d", *most)
	}
	if most := plan.MaxRetrievedChunks; most != nil && c.MaxRetrievedChunks > *most && c.MaxRetrievedChunks != was.MaxRetrievedChunks {
		return fault.TierLimit.Field("max_retrieved_chunks", "the plan allows at most %d", *most)
	}
	return nil
}
