package agenttool

import (
	"encoding/json"
	"strings"
	"time"

	"bancada/shared/ids"
	"bancada/shared/scope"
	"bancada/shared/store"
)

// wording is the editable text that an agent is born with.
type wording struct{ greeting, clarification string }

var wordings = map[string]wording{
	"en": {"Hello! How can I help?", "If a request is unclear, ask one short question before you act on it."},
	"es": {"¡Hola! ¿En qué puedo ayudar?", "Si una petición no está clara, haz una pregunta breve antes de actuar."},
	"pt": {"Olá! Como posso ajudar?", "Se um pedido não estiver claro, faça uma pergunta curta antes de agir."},
}

// Automatic returns the ops that give a new agent its five automatic tools, for the
// write that creates the agent. Their text is in the agent's language, else in English.
func Automatic(s scope.Scope, tenant scope.TenantID, agentID, language string) []store.Op {
	base, _, _ := strings.Cut(strings.ToLower(language), "-")
	w, ok := wordings[base]
	if !ok {
		w = wordings["en"]
	}
	now := time.Now().UTC()
	var ops []store.Op
	for _, t := range []Tool{
		{Type: FirstMessage, Active: true, Config: textConfig("message", w.greeting)},
		{Type: ClarificationRule, Active: true, Config: textConfig("prompt", w.clarification)},
		{Type: TransferCall, Active: true},
		{Type: TransferToAgent, Active: true},
		{Type: ScheduleEvent},
	} {
		t.ID, t.AgentID, t.Name, t.CreatedAt, t.UpdatedAt = ids.New("tool"), agentID, string(t.Type), now, now
		ops = append(ops, store.Put(key(s, tenant, agentID, t.ID), t))
	}
	return ops
}

func textConfig(field, text string) json.RawMessage {
	config, _ := json.Marshal(map[string]string{field: text}) // Strings always encode.
	return config
}
