// Package attachment owns the files that come with a message. [Service.Accept] checks and
// stores them when the message arrives, and [Service.Read] turns speech and documents into
// text when its run starts. A message holds an [llm.Asset] for each, never the bytes.
package attachment

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/models"
	"bancada/shared/models/asset"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
)

// MaxPerRun limits a message's attachments, and those of the messages that share a run.
const MaxPerRun = 10

const (
	// maxAudio is the most that OpenAI transcribes.
	maxAudio = 25_000_000
	// maxPDF is the largest PDF that a model gets as a file. A larger one goes as text.
	maxPDF = 8 << 20
	// imageTokens is about what providers count for a picture of the size that they get.
	imageTokens = 2000
	// pdfBytesPerToken estimates what the pictures of a PDF's pages add to its text.
	pdfBytesPerToken = 100
)

// Service is safe for concurrent use.
type Service struct {
	Assets  *asset.Store
	Gateway *gateway.Gateway
	// Extract returns a document's text. It is nil in a process that does not link the readers.
	Extract func(ctx context.Context, account scope.AccountID, filename, mediaType string, data []byte) (string, error)
}

// Input is an attachment as a caller sends it: an asset's id, or else a file.
type Input struct {
	// Param names it in errors.
	Param               string
	AssetID             string
	MediaType, Filename string
	Data                []byte
}

// Accept stores the files of a message, and checks that the user may attach its assets.
// s is confined to the run's tenant.
func (sv *Service) Accept(ctx context.Context, s scope.Scope, userID string, in Input) (llm.Asset, error) {
	tenant, _ := s.Confined()
	var a asset.Asset
	var err error
	if in.AssetID != "" {
		a, err = sv.Assets.Open(ctx, s, tenant, userID, in.AssetID)
	} else {
		a, err = sv.Assets.Put(ctx, s, asset.Upload{Tenant: tenant, UserID: userID, Filename: in.Filename, MediaType: in.MediaType, Data: in.Data, Attachment: true})
	}
	if refusal, ok := fault.AsRefusal(err); ok {
		return llm.Asset{}, refusal.Code.Field(in.Param, "%s", reason(refusal))
	} else if err != nil {
		return llm.Asset{}, err
	}
	file := a.Value
	accepted := llm.Asset{ID: a.ID, MediaType: file.MIMEType, Filename: file.Filename}
	switch {
	case file.Kind() == asset.Audio && file.ByteSize > maxAudio:
		return accepted, fault.PayloadTooLarge.Field(in.Param, "audio is over the limit of %d MB", maxAudio/1_000_000)
	case file.Kind() == asset.Image:
		accepted.Tokens = imageTokens
	case file.MIMEType == asset.PDF && file.ByteSize <= maxPDF:
		accepted.Tokens = imageTokens + file.ByteSize/pdfBytesPerToken
	}
	return accepted, nil
}

// Check fails with AttachmentNotSupported for a file that could not reach the model in any form.
// transcriber is the account's transcription model, or "".
func (sv *Service) Check(param string, a llm.Asset, m models.Model, transcriber string) error {
	switch kindOf(a) {
	case asset.Image:
		if !m.Takes(a) {
			return fault.AttachmentNotSupported.Field(param, "the agent's model does not take images")
		}
	case asset.Audio:
		if cmp.Or(transcriber, sv.Gateway.Catalog.DefaultTranscriptionModel()) == "" {
			return fault.AttachmentNotSupported.Field(param, "audio needs the account's transcription_model, or the operator's default_transcription_model")
		}
	case asset.Document:
	}
	return nil
}

// Bytes returns an image or a PDF as a model gets it, or nil once it is deleted or has expired.
func (sv *Service) Bytes(ctx context.Context, s scope.Scope, id string) ([]byte, error) {
	_, data, err := sv.load(ctx, s, id)
	if errors.Is(err, fault.AssetNotFound) {
		return nil, nil
	}
	return data, err
}

func (sv *Service) load(ctx context.Context, s scope.Scope, id string) (asset.File, []byte, error) {
	a, err := sv.Assets.Get(ctx, s, id)
	if err != nil {
		return asset.File{}, nil, err
	}
	_, data, err := sv.Assets.Read(ctx, s, a)
	return a.Value, data, err
}

// Part returns an attachment as a part of a message.
func Part(a llm.Asset) llm.Part {
	if kindOf(a) == asset.Image {
		return llm.Part{Image: &a}
	}
	return llm.Part{File: &a}
}

// Transcript returns what is said in a recording, and "" for any other file.
func Transcript(a llm.Asset) string {
	if kindOf(a) == asset.Audio {
		return a.Text
	}
	return ""
}

// Attachment is a message's file as callers see it.
type Attachment struct {
	AssetID    string `json:"asset_id"`
	MIMEType   string `json:"mime_type"`
	Filename   string `json:"filename,omitempty"`
	Transcript string `json:"transcript,omitempty" doc:"What is said in audio, once its run has started."`
	Error      string `json:"error,omitempty" doc:"Why no text could be had from it."`
}

// Show returns the attachments of some messages for callers.
func Show(assets []llm.Asset) (shown []Attachment) {
	for _, a := range assets {
		shown = append(shown, Attachment{a.ID, a.MediaType, a.Filename, Transcript(a), a.Problem})
	}
	return shown
}

func kindOf(a llm.Asset) asset.Kind { return asset.File{MIMEType: a.MediaType}.Kind() }

// reason is a refusal's message without the name of its field.
func reason(refusal *fault.Error) string {
	return strings.TrimPrefix(refusal.Message, refusal.Param+": ")
}
