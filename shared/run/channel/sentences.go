package channel

import (
	"context"
	"strings"

	"bancada/shared/base/scope"
	"bancada/shared/models/llm"
	"bancada/shared/run/conversation"
)

// Sentence is something that a person is told when the agent cannot speak.
type Sentence int

// The sentences.
const (
	CannotRead Sentence = iota
	CannotOpen
	CannotAnswer
	Unavailable
	TooFast
	HandedOff
)

var sentences = map[string][]string{
	"en": {
		CannotRead:   "Sorry, I can't read this kind of message. Could you write it as text?",
		CannotOpen:   "Sorry, I couldn't open that file. Could you send it again, or write it as text?",
		CannotAnswer: "Sorry, something went wrong and I couldn't answer. Please try again in a moment.",
		Unavailable:  "Sorry, this assistant is not available right now. Please try again later, or contact us another way.",
		TooFast:      "Sorry, I'm getting too many messages right now. Please wait a minute and send the last ones again.",
		HandedOff:    "I've passed this conversation to a person, who will answer you here.",
	},
	"es": {
		CannotRead:   "Lo siento, no puedo leer este tipo de mensaje. ¿Podría escribirlo como texto?",
		CannotOpen:   "Lo siento, no pude abrir ese archivo. ¿Podría enviarlo de nuevo o escribirlo como texto?",
		CannotAnswer: "Lo siento, algo salió mal y no pude responder. Por favor, inténtelo de nuevo en un momento.",
		Unavailable:  "Lo siento, este asistente no está disponible ahora. Por favor, inténtelo más tarde o contáctenos por otro medio.",
		TooFast:      "Lo siento, estoy recibiendo demasiados mensajes. Por favor, espere un minuto y envíe los últimos de nuevo.",
		HandedOff:    "He pasado esta conversación a una persona, que le responderá por aquí.",
	},
	"pt": {
		CannotRead:   "Desculpe, não consigo ler este tipo de mensagem. Você pode escrever em texto?",
		CannotOpen:   "Desculpe, não consegui abrir esse arquivo. Você pode enviar de novo ou escrever em texto?",
		CannotAnswer: "Desculpe, algo deu errado e não consegui responder. Por favor, tente de novo em instantes.",
		Unavailable:  "Desculpe, este assistente não está disponível no momento. Por favor, tente mais tarde ou fale conosco por outro meio.",
		TooFast:      "Desculpe, estou recebendo muitas mensagens agora. Por favor, aguarde um minuto e envie as últimas de novo.",
		HandedOff:    "Passei esta conversa para uma pessoa, que vai responder por aqui.",
	},
}

// Stock returns a turn with a sentence in the language of the conversation's agent, or else in
// English. No model is sent it, so none learns to answer that way.
func (sv *Service) Stock(ctx context.Context, c conversation.Conversation, which Sentence) (conversation.Turn, error) {
	tag, err := sv.language(ctx, scope.Tenant(c.Account, c.Tenant), c.AgentID)
	base, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(tag, "_", "-")), "-")
	if sentences[base] == nil {
		base = "en"
	}
	return bySystem(sentences[base][which], true), err
}

// bySystem returns a turn that neither an agent nor an attendant wrote.
func bySystem(text string, hideFromModels bool) conversation.Turn {
	turn := conversation.Said(llm.Assistant(text))
	turn.By, turn.Unanswered = conversation.BySystem, hideFromModels
	return turn
}
