package apitest

import (
	"fmt"
	"net/http"
	"testing"

	"bancada/shared/models/llm/llmtest"
)

// WithModel starts a deployment whose providers are one scripted stand-in. The options'
// Config is appended to the stand-in's, as [llmtest.Server.Config] describes. The test
// fails if the stand-in gets a request that a real provider would refuse.
func WithModel(t testing.TB, script llmtest.Script, options ...Options) (*Deployment, *llmtest.Server) {
	t.Helper()
	model := llmtest.New(script)
	var o Options
	if len(options) > 0 {
		o = options[0]
	}
	o.Config = model.Config() + o.Config
	t.Cleanup(func() {
		model.Close()
		for _, r := range model.Requests() {
			if r.Refusal != "" {
				t.Errorf("the stand-in refused a request to %s/%s: %s", r.Provider, r.Model, r.Refusal)
			}
		}
	})
	return New(t, o), model
}

// CallEveryTool is a script that calls each offered tool with the question as its arguments, and then quotes the results.
func CallEveryTool(r llmtest.Request) llmtest.Reply {
	if len(r.Results()) > 0 || len(r.Tools) == 0 {
		text := "Results:"
		for _, result := range r.Results() {
			text += fmt.Sprintf(" %.2000s", result.Text())
		}
		return llmtest.Say(text)
	}
	var reply llmtest.Reply
	for _, name := range r.ToolNames() {
		reply = reply.And(name, r.Question())
	}
	return reply
}

// NewAgent creates an agent on [llmtest.Chat] and returns its id. The fields, which may
// be nil, are laid over the request, and their "configuration" over the default one.
func (c *Client) NewAgent(fields M) string {
	c.T.Helper()
	configuration := M{"model": llmtest.Chat, "system_prompt": "You are a helpful support agent."}
	body := M{"name": "Support", "configuration": configuration}
	for name, value := range fields {
		switch nested, _ := value.(M); name {
		case "configuration":
			for setting, v := range nested {
				configuration[setting] = v
			}
		case "model":
			configuration[name] = value
		default:
			body[name] = value
		}
	}
	return c.Post("/v1/agents", body).Want(http.StatusCreated).ID()
}
