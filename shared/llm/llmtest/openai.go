package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strings"

	"bancada/shared/llm"
)

var openAIFailures = map[llm.Class]failure{
	llm.ClassCredential:     {401, `{"error":{"type":"invalid_request_error","code":"invalid_api_key","message":"Incorrect API key provided."}}`},
	llm.ClassQuota:          {429, `{"error":{"type":"insufficient_quota","code":"insufficient_quota","message":"You exceeded your current quota."}}`},
	llm.ClassRateLimit:      {429, `{"error":{"type":"requests","code":"rate_limit_exceeded","message":"Rate limit reached."}}`},
	llm.ClassUnavailable:    {503, `{"error":{"type":"server_error","code":"server_is_overloaded","message":"Try again later."}}`},
	llm.ClassContextLength:  {400, `{"error":{"type":"invalid_request_error","code":"context_length_exceeded","message":"The input is too long."}}`},
	llm.ClassInvalidRequest: {400, `{"error":{"type":"invalid_request_error","code":null,"message":"The request is not valid."}}`},
}

// strict decodes a body, and refuses a field that the format does not have.
func strict(body []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(body))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

// openAIChoice reads tool_choice in either of OpenAI's formats.
func openAIChoice(raw json.RawMessage) llm.ToolChoice {
	var named struct {
		Name     string
		Function struct{ Name string }
	}
	if json.Unmarshal(raw, &named) == nil {
		return llm.Choose(cmp.Or(named.Name, named.Function.Name))
	}
	return map[string]llm.ToolChoice{`"none"`: llm.ChooseNone(), `"required"`: llm.ChooseAny()}[string(raw)]
}

type chatBody struct {
	Model    string
	Stream   bool
	Messages []struct {
		Role      string
		Content   *string
		ToolCalls []struct {
			ID, Type string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
		ToolCallID       string  `json:"tool_call_id"`
		ReasoningContent *string `json:"reasoning_content"`
		Reasoning        string
		Details          json.RawMessage `json:"reasoning_details"`
	}
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	ToolChoice json.RawMessage `json:"tool_choice"`
	Format     struct {
		Type   string
		Schema struct {
			Name   string
			Schema json.RawMessage
			Strict bool
		} `json:"json_schema"`
	} `json:"response_format"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Effort              string `json:"reasoning_effort"`
	Reasoning           struct{ Effort string }
	Temperature         *float64
	TopP                *float64        `json:"top_p"`
	FrequencyPenalty    *float64        `json:"frequency_penalty"`
	PresencePenalty     *float64        `json:"presence_penalty"`
	CacheControl        json.RawMessage `json:"cache_control"`
}

func readChat(r *Request) error {
	var b chatBody
	if err := strict(r.Body, &b); err != nil {
		return err
	}
	r.Model, r.Effort, r.ToolChoice = b.Model, cmp.Or(b.Effort, b.Reasoning.Effort), openAIChoice(b.ToolChoice)
	r.JSON, r.Schema = b.Format.Type != "", b.Format.Schema.Schema
	r.Sampling = llm.Sampling{
		MaxTokens: cmp.Or(b.MaxTokens, b.MaxCompletionTokens), Temperature: b.Temperature, TopP: b.TopP,
		FrequencyPenalty: *cmp.Or(b.FrequencyPenalty, new(0.0)), PresencePenalty: *cmp.Or(b.PresencePenalty, new(0.0)),
	}
	for _, t := range b.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	for _, m := range b.Messages {
		message := llm.Message{Role: llm.Role(m.Role), Text: *cmp.Or(m.Content, new("")), CallID: m.ToolCallID}
		for _, c := range m.ToolCalls {
			message.Calls = append(message.Calls, llm.ToolCall{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
		}
		if r.Provider == "moonshot" && len(m.ToolCalls) > 0 && (m.ReasoningContent == nil || m.Content != nil && *m.Content == "") {
			return errors.New("a message with calls needs reasoning_content, and no empty content")
		}
		if m.Role == "system" {
			r.System = message.Text
		} else {
			r.Messages = append(r.Messages, message)
		}
	}
	switch penalised := b.FrequencyPenalty != nil || b.PresencePenalty != nil; {
	case !b.Stream || !b.StreamOptions.IncludeUsage:
		return errors.New("the stand-in only streams, with usage")
	case b.Format.Type == "json_object" && !strings.Contains(strings.ToLower(r.System+r.Question()), "json"):
		return errors.New("messages must contain the word json")
	case penalised && (r.Provider == "xai" || r.Provider == "cerebras" || r.Provider == "moonshot"):
		return errors.New("this model takes no penalty, not even 0")
	case b.Reasoning.Effort != "" && r.Provider != "openrouter":
		return errors.New("unknown field reasoning")
	}
	return nil
}

func writeChat(out *stream, req Request, reply Reply) {
	delta := func(d obj) { out.send(obj{"choices": []obj{{"index": 0, "delta": d, "finish_reason": nil}}}) }
	delta(obj{"role": "assistant", "content": ""})
	if reply.Thinking != "" {
		switch req.Provider {
		case "minimax":
			delta(obj{"content": "<think>" + reply.Thinking + "</think>\n\n"})
		case "cerebras", "openrouter":
			delta(obj{"reasoning": reply.Thinking})
		default:
			delta(obj{"reasoning_content": reply.Thinking})
		}
	}
	for _, text := range reply.Deltas {
		delta(obj{"content": text})
	}
	for i, c := range reply.Calls {
		delta(obj{"tool_calls": []obj{{"index": i, "id": c.ProviderID, "type": "function", "function": obj{"name": c.Name, "arguments": ""}}}})
		for _, half := range halves(c.Arguments) {
			delta(obj{"tool_calls": []obj{{"index": i, "function": obj{"arguments": half}}}})
		}
	}
	if out.interrupted() {
		return
	}
	u := reply.Usage
	out.send(obj{"choices": []obj{{"index": 0, "delta": obj{}, "finish_reason": finish(reply, "stop", "tool_calls", "length", "content_filter")}}})
	out.send(obj{"choices": []obj{}, "usage": obj{
		"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
		"prompt_tokens_details": obj{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
	}})
	fmt.Fprint(out.w, "data: [DONE]\n\n")
}

type responsesBody struct {
	Model        string
	Instructions *string
	Stream       bool
	Store        *bool
	Include      []string
	Input        []struct {
		Type, ID, Role, Phase, Name, Arguments, Output string
		Content, Summary                               []struct{ Type, Text string }
		CallID                                         string `json:"call_id"`
		Encrypted                                      string `json:"encrypted_content"`
	}
	Reasoning       struct{ Effort, Summary string }
	MaxOutputTokens int `json:"max_output_tokens"`
	Temperature     *float64
	TopP            *float64 `json:"top_p"`
	Tools           []struct {
		Type, Name, Description string
		Parameters              json.RawMessage
		Strict                  *bool
	}
	ToolChoice json.RawMessage `json:"tool_choice"`
	Text       struct {
		Format struct {
			Type, Name string
			Schema     json.RawMessage
			Strict     bool
		}
	}
}

func readResponses(r *Request) error {
	var b responsesBody
	if err := strict(r.Body, &b); err != nil {
		return err
	}
	r.Model, r.System, r.Effort, r.ToolChoice = b.Model, *cmp.Or(b.Instructions, new("")), b.Reasoning.Effort, openAIChoice(b.ToolChoice)
	r.JSON, r.Schema = b.Text.Format.Type != "", b.Text.Format.Schema
	r.Sampling = llm.Sampling{MaxTokens: b.MaxOutputTokens, Temperature: b.Temperature, TopP: b.TopP}
	for _, t := range b.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Parameters})
		if t.Strict == nil {
			return errors.New("a tool without strict:false is strict")
		}
	}
	said := ""
	for i, item := range b.Input {
		switch item.Type {
		case "reasoning":
			r.Signatures = append(r.Signatures, item.Encrypted)
			if item.Summary == nil || i+1 == len(b.Input) || b.Input[i+1].Role == "user" {
				return errors.New("a reasoning item needs its summary and its following item")
			}
		case "function_call":
			r.addAssistant("", llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "function_call_output":
			r.Messages = append(r.Messages, llm.Result(item.CallID, item.Output, false))
		}
		for _, part := range item.Content {
			switch said += part.Text; {
			case (item.Role == "assistant") != (part.Type == "output_text"):
				return fmt.Errorf("a %s message cannot hold %s", item.Role, part.Type)
			case item.Role == "assistant":
				r.addAssistant(part.Text)
			case item.Role == "user":
				r.Messages = append(r.Messages, llm.User(part.Text))
			}
		}
	}
	switch {
	case !b.Stream || b.Store == nil || *b.Store:
		return errors.New("the stand-in only streams, and stores nothing")
	case b.MaxOutputTokens > 0 && b.MaxOutputTokens < 16:
		return errors.New("max_output_tokens is below 16")
	case b.Text.Format.Type == "json_object" && !strings.Contains(strings.ToLower(said), "json"):
		return errors.New("input messages must contain the word json")
	case r.Provider == "codex" && (b.MaxOutputTokens > 0 || b.Instructions == nil || r.Header.Get("Originator") == ""):
		return errors.New("codex needs instructions and an originator, and takes no max_output_tokens")
	}
	return nil
}

// addAssistant adds to the assistant's message, for wires that send it in pieces.
func (r *Request) addAssistant(text string, calls ...llm.ToolCall) {
	if r.Last().Role != llm.RoleAssistant {
		r.Messages = append(r.Messages, llm.Assistant(""))
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Text, last.Calls = last.Text+text, append(last.Calls, calls...)
}

func writeResponses(out *stream, req Request, reply Reply) {
	send := func(name, field string, value any) { out.send(obj{"type": "response." + name, field: value}) }
	send("created", "response", obj{"status": "in_progress"})
	if reply.Thinking != "" {
		send("reasoning_summary_text.delta", "delta", reply.Thinking)
		send("output_item.done", "item", obj{
			"type": "reasoning", "id": "rs_standin", "encrypted_content": signature(req), "summary": []obj{{"type": "summary_text", "text": reply.Thinking}},
		})
	}
	for _, text := range reply.Deltas {
		send("output_text.delta", "delta", text)
	}
	if reply.Text != "" {
		send("output_item.done", "item", obj{"type": "message", "role": "assistant", "content": []obj{{"type": "output_text", "text": reply.Text}}})
	}
	for _, c := range reply.Calls {
		send("function_call_arguments.delta", "delta", c.Arguments)
		send("output_item.done", "item", obj{"type": "function_call", "call_id": c.ProviderID, "name": c.Name, "arguments": c.Arguments})
	}
	if out.interrupted() {
		return
	}
	u, status := reply.Usage, finish(reply, "completed", "completed", "incomplete", "incomplete")
	send(status, "response", obj{
		"status": status, "output": []obj{}, "incomplete_details": obj{"reason": finish(reply, "", "", "max_output_tokens", "content_filter")},
		"usage": obj{
			"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens,
			"input_tokens_details": obj{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
		},
	})
}

func readImage(r *Request) error {
	var b struct {
		Model, Prompt, Size, Quality string
		N                            int
		Images                       []struct {
			URL string `json:"image_url"`
		}
	}
	err := strict(r.Body, &b)
	r.Model, r.Image = b.Model, &ImageRequest{Prompt: b.Prompt, Size: b.Size, Quality: b.Quality}
	for _, reference := range b.Images {
		r.Image.References = append(r.Image.References, reference.URL)
	}
	if err == nil && (b.Prompt == "" || strings.Contains(b.Model, "/") || len(b.Images) > 16) {
		return errors.New("an image needs a prompt, a model without a prefix and at most 16 references")
	}
	return err
}

// PNG returns the image that the stand-in "draws": a black square.
func PNG() []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, 8, 8))) // Writing to memory cannot fail.
	return b.Bytes()
}

func writeImage(out *stream, req Request, reply Reply) {
	size, quality := req.Image.Size, req.Image.Quality
	if req.Provider == "codex" { // It decides these itself.
		size, quality = "1254x1254", "low"
	}
	out.w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(out.w, encode(obj{
		"data": []obj{{"b64_json": PNG()}}, "size": size, "quality": quality, "output_format": "png",
		"usage": obj{
			"input_tokens": reply.Usage.InputTokens, "output_tokens": reply.Usage.OutputTokens,
			"input_tokens_details": obj{"image_tokens": 10 * len(req.Image.References)},
		},
	}))
}
