package llm_test

import (
	"encoding/base64"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/tests/testtools"
)

var assets = map[string][]byte{"ast_1": []byte("\x89PNG\r\n\x1a\n\xff"), "ast_2": []byte("%PDF-1.4\xfe")}

func TestEveryHostGetsImagesAndFiles(t *testing.T) {
	call := llm.Assistant("", llm.ToolCall{ID: "c", Name: "preco", Arguments: "{}"})
	result := llm.NewMessage(llm.RoleTool, "", llm.Result("c", "feito", false).Parts[0], photo, exam)
	for name, history := range map[string][]llm.Message{
		"after text":   {llm.User("Veja", photo, exam)},
		"with no text": {llm.User("", photo, exam)},
		"from a tool":  {llm.User("Veja"), call, result},
	} {
		for _, h := range hosts {
			got, _ := h.send(t, llm.Prompt{History: history, Assets: assets}, llmtest.Say("OK"))
			last := got.Last()
			sent := last.Assets()
			if last.Role != llm.RoleUser || len(sent) != 2 || strings.TrimPrefix(got.Messages[0].Text(), "(A document is attached.)") != history[0].Text() {
				t.Fatalf("%s, %s: got %s", name, h.name, got.Body)
			}
			for i, want := range []*llm.Asset{photo.Image, exam.File} {
				if sent[i].MediaType != want.MediaType || string(got.Assets[sent[i].ID]) != string(assets[want.ID]) {
					t.Errorf("%s, %s: got %+v with %q, want %+v", name, h.name, sent[i], got.Assets[sent[i].ID], want)
				}
			}
		}
	}
}

func TestAModelIsToldOfAnAttachmentThatCannotBeSent(t *testing.T) {
	sheet := llm.Part{File: &llm.Asset{ID: "ast_3", MediaType: "text/csv", Filename: "agenda.csv"}}
	p := llm.Prompt{History: []llm.Message{llm.User("Veja", photo, sheet)}, Assets: map[string][]byte{"ast_3": []byte("a,b")}}
	for _, h := range hosts {
		got, _ := h.send(t, p, llmtest.Say("OK"))
		wantIn(t, got.Body, "Veja", "raio-x.png", "agenda.csv", "cannot be shown", "!base64", "!inlineData")
	}
}

// The recorded requests were accepted by the real providers. Their bytes are cut to the first 48.
func TestAttachmentsHaveTheShapeOfRecordedRequests(t *testing.T) {
	dir := testtools.Data(t, "recordings-next", "media")
	pdf := llm.Asset{ID: "a", MediaType: "application/pdf", Filename: "filename.pdf"}
	for name, part := range map[string]llm.Part{
		"chat-pdf": {File: &pdf}, "responses-pdf": {File: &pdf}, "anthropic-pdf": {File: &pdf},
		"gemini-image":  {Image: &llm.Asset{ID: "a", MediaType: "image/png"}},
		"bedrock-image": {Image: &llm.Asset{ID: "a", MediaType: "image/png"}}, "bedrock-pdf": {File: &pdf},
	} {
		// Gemini takes a field's name in either spelling.
		recorded := strings.NewReplacer("inline_data", "inlineData", "mime_type", "mimeType", `"sample"`, `"Document 1"`).Replace(string(testtools.ReadFile(t, dir, name, "01.request.json")))
		data, err := base64.StdEncoding.DecodeString(regexp.MustCompile(`[A-Za-z0-9+/]{64}`).FindString(recorded))
		if err != nil {
			t.Fatal(err)
		}
		want := firstMessage(t, []byte(recorded))
		wire, _, _ := strings.Cut(name, "-")
		p := llm.Prompt{History: []llm.Message{llm.User(want[0]["text"].(string), part)}, Assets: map[string][]byte{"a": data}}
		if got := firstMessage(t, stream("").ask(t, target(llm.Wire(wire), ""), p).request); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

// firstMessage returns the parts of a request's first message, in any format.
func firstMessage(t *testing.T, request []byte) []map[string]any {
	type message struct{ Content, Parts []map[string]any }
	body := decode[struct{ Messages, Input, Contents []message }](t, request)
	first := append(append(body.Messages, body.Input...), body.Contents...)[0]
	return append(first.Content, first.Parts...)
}
