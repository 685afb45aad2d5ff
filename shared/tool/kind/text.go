package kind

import (
	"encoding/json"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
)

// These two kinds offer the model no tool. The API does not validate their text, so it is any JSON.

var firstMessageKind = Kind{
	Name: "first_message", Label: "First message", About: "Opens a new conversation.", Automatic: true,
	config: func() Config { return new(firstMessageConfig) },
	Form:   []Field{{Name: "message", Label: "Message", Control: "area", Rows: 3}},
	born: func(language string) (Config, bool) {
		return &firstMessageConfig{Message: in(language, "Hello! How can I help?", "¡Hola! ¿En qué puedo ayudar?", "Olá! Como posso ajudar?")}, true
	},
}

var clarificationKind = Kind{
	Name: "clarification_rule", Label: "Clarification rule", About: "Is added to the instructions.", Automatic: true,
	config: func() Config { return new(clarificationConfig) },
	Form:   []Field{{Name: "prompt", Label: "Rule", Control: "area", Rows: 3}},
	born: func(language string) (Config, bool) {
		return &clarificationConfig{Prompt: in(language,
			"If a request is unclear, ask one short question before you act on it.",
			"Si una petición no está clara, haz una pregunta breve antes de actuar.",
			"Se um pedido não estiver claro, faça uma pergunta curta antes de agir.")}, true
	},
}

type firstMessageConfig struct {
	defaults
	Message json.RawMessage `json:"message,omitempty"`
}

func (c *firstMessageConfig) Mount(Own) Offer { return Offer{FirstMessage: text(c.Message)} }

func (c *firstMessageConfig) Warnings(o Own) []fault.Warning { return warnIfEmpty(o, c.Message) }

type clarificationConfig struct {
	defaults
	Prompt json.RawMessage `json:"prompt,omitempty"`
}

func (c *clarificationConfig) Mount(Own) Offer { return Offer{Instructions: text(c.Prompt)} }

func (c *clarificationConfig) Warnings(o Own) []fault.Warning { return warnIfEmpty(o, c.Prompt) }

// in returns the wording for a language tag, which is English unless it is Spanish or Portuguese.
func in(language, en, es, pt string) json.RawMessage {
	switch base, _, _ := strings.Cut(strings.ToLower(language), "-"); base {
	case "es":
		return ordered.Encode(es)
	case "pt":
		return ordered.Encode(pt)
	}
	return ordered.Encode(en)
}

func text(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s) // What is not a string counts as no text.
	return strings.TrimSpace(s)
}

func warnIfEmpty(o Own, raw json.RawMessage) []fault.Warning {
	if !o.Active || text(raw) != "" {
		return nil
	}
	return []fault.Warning{fault.Warn("TEXT_EMPTY", "the tool does nothing, since its config has no text")}
}
