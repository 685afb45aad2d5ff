package kind

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"bancada/shared/base/distinct"
	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/platform/egress"
	"bancada/shared/tool"
)

var actionKind = Kind{
	Name: "context_action", Label: "Context action", About: "Posts what the model gathers when a situation comes up.",
	config: func() Config { return new(actionConfig) },
	Form: []Field{
		{Name: "context", Label: "When to act", Control: "area", Required: true, Rows: 2, Placeholder: "The customer mentions a competitor"},
		{Name: "webhook_url", Label: "Post to", Control: "text", Required: true, Mono: true},
		{
			Name: "variables", Label: "Variables", Control: "json", Required: true, Hint: "Types are text, number, boolean, date, and select with options.",
			Placeholder: `[{"key": "competitor", "label": "Who was named", "type": "text", "required": true}]`,
		},
	},
}

type actionConfig struct {
	defaults
	Context    string     `json:"context" minLength:"1" maxLength:"10000"`
	WebhookURL string     `json:"webhook_url" minLength:"1" maxLength:"8192"`
	Variables  []variable `json:"variables" maxItems:"100"`
}

// variable is one argument. The variables form the request's body.
type variable struct {
	Label    string   `json:"label,omitempty" maxLength:"1000"`
	Key      string   `json:"key" minLength:"1" maxLength:"64"`
	Type     string   `json:"type,omitempty" enum:"text,number,boolean,date,select"`
	Options  []string `json:"options,omitzero" maxItems:"1000"`
	Required *bool    `json:"required,omitempty"`
}

func (c *actionConfig) request() tool.Request { return tool.Request{URL: c.WebhookURL} }

func (c *actionConfig) schema() json.RawMessage {
	root := newObject()
	for _, v := range c.Variables {
		n := &node{Type: "string", Description: v.Label}
		switch v.Type {
		case "number", "boolean":
			n.Type = v.Type
		case "date":
			n.Description = strings.TrimSpace(v.Label + " (YYYY-MM-DD)")
			n.Pattern = `^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$`
		case "select":
			n.Enum = distinct.Of(v.Options)
		}
		if root.Properties[v.Key] = n; v.Required != nil && *v.Required {
			root.Required = append(root.Required, v.Key)
		}
	}
	return ordered.Encode(root)
}

// variableKey is what every provider accepts as the name of an argument.
var variableKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (c *actionConfig) check(guard *egress.Guard) error {
	if err := c.request().Check(guard); err != nil {
		return renamed(err, "url", "webhook_url")
	}
	if c.Variables == nil {
		return fault.ValidationFailed.Field("variables", "is required")
	}
	seen := map[string]bool{}
	for i, v := range c.Variables {
		field := fmt.Sprintf("variables[%d].", i)
		switch {
		case !variableKey.MatchString(v.Key):
			return fault.ValidationFailed.Field(field+"key", "may hold only ASCII letters, digits, _ and -; the label is free text")
		case seen[v.Key]:
			return fault.ValidationFailed.Field(field+"key", "%q is the key of an earlier variable", v.Key)
		case v.Type == "select" && len(v.Options) == 0:
			return fault.ValidationFailed.Field(field+"options", "a select needs at least one")
		}
		seen[v.Key] = true
	}
	return renamed(tool.CheckSchema(c.schema()), "input_schema", "variables")
}

func (c *actionConfig) Warnings(Own) []fault.Warning { return c.request().Warnings(c.schema()) }

func (c *actionConfig) Mount(o Own) Offer {
	t := httpTool(o, c.request(), "")
	t.Schema, t.Description = c.schema(), strings.TrimSpace(o.Description+"\nWhen to call it: "+c.Context)
	return Offer{Tool: t}
}
