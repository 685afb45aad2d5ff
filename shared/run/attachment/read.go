package attachment

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/models"
	"bancada/shared/models/asset"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/tenancy/usage"
)

// maxText limits the text of all of a run's attachments, in bytes.
const maxText = 200 << 10

// Unread reports whether [Service.Read] has yet to be done for an attachment.
func Unread(a llm.Asset) bool { return kindOf(a) != asset.Image && a.Text == "" && a.Problem == "" }

// CanRead is false for a document in a process that has no readers.
func (sv *Service) CanRead(a llm.Asset) bool { return kindOf(a) != asset.Document || sv.Extract != nil }

// Reader is the run for which an attachment is read.
type Reader struct {
	Scope  scope.Scope
	Budget *usage.Budget
	Model  models.Model
	// Transcriber is the account's transcription model, or "".
	Transcriber string
	// Files is how many attachments share the room for text.
	Files int
}

// Reading is an attachment with its Text or its Problem, and what finding that cost.
type Reading struct {
	llm.Asset
	Charges  []llm.Charge
	Warnings []fault.Warning
}

// Read transcribes audio, or takes the text out of a document. A file that cannot be read is no
// error: the model and the caller are told, and the person still gets an answer.
func (sv *Service) Read(ctx context.Context, r Reader, a llm.Asset) (Reading, error) {
	text, charges, err := sv.text(ctx, r, a)
	out := Reading{Asset: a, Charges: charges}
	if refusal, ok := fault.AsRefusal(err); ok {
		out.Problem = reason(refusal)
	} else if failure, ok := errors.AsType[*llm.Error](err); ok {
		slog.WarnContext(ctx, "a transcription failed", "class", failure.Class, "status", failure.Status, "code", failure.Code)
		out.Problem = "it could not be transcribed: " + failure.Message
	} else if err != nil {
		return out, err
	} else if text = strings.TrimSpace(text); text == "" {
		out.Problem = "it holds no text or speech"
	}

	// A token is seldom shorter than two bytes, so the text leaves half of the window or more.
	limit := min(maxText, gateway.Window(r.Model)) / r.Files
	out.Text = llm.CutText(text, limit)
	// A scan has no text, yet a model that takes files can read it. A damaged or long PDF would only be refused.
	scan := a.Tokens > 0 && strings.Contains(out.Problem, "holds no text")
	if len(text) > limit || out.Problem != "" && !scan {
		out.Tokens = 0
	}
	switch {
	case len(text) > limit:
		out.Warnings = []fault.Warning{fault.Warn("ATTACHMENT_CUT", "the model got the first %d of the %d bytes of text in %s", limit, len(text), a.ID)}
	case out.Problem != "" && (!scan || !r.Model.Takes(a)):
		out.Warnings = []fault.Warning{fault.Warn("ATTACHMENT_UNREADABLE", "the model was told that %s cannot be read: %s", a.ID, out.Problem)}
	}
	return out, nil
}

func (sv *Service) text(ctx context.Context, r Reader, a llm.Asset) (string, []llm.Charge, error) {
	file, data, err := sv.load(ctx, r.Scope, a.ID)
	if err != nil {
		return "", nil, err
	}
	if file.Kind() == asset.Document {
		text, err := sv.Extract(ctx, r.Scope.AccountID(), file.Filename, file.MIMEType, data)
		return text, nil, err
	}
	catalog := sv.Gateway.Catalog
	m, err := catalog.TranscriptionModel("", cmp.Or(r.Transcriber, catalog.DefaultTranscriptionModel()))
	if err != nil { // The catalog's message would name the model.
		return "", nil, fault.ModelUnknown.New("the transcription model is no longer available")
	}
	return sv.Gateway.Transcribe(ctx, r.Scope, r.Budget, m, gateway.Recording{Extension: file.Extension(), Data: data})
}
