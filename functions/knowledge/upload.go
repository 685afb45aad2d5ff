package knowledge

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"bancada/shared/api/form"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/knowledge/source"
)

const (
	maxFilename = 255
	// No valid form comes near these. They keep a large one from being turned into JSON to be refused.
	maxParts    = 100
	maxTagBytes = 4 << 10
)

func uploads(op httpapi.Op) httpapi.Op {
	op.Accepts, op.MaxBody = []string{form.MediaType}, httpapi.MaxUpload
	return op
}

// readBody returns a request's fields, and its file if it has one. A form's fields are
// turned into JSON, so that both ways of sending them are checked alike.
func readBody[T any](body httpapi.Content[T]) (fields T, file *source.Source, err error) {
	if body.MediaType == form.MediaType {
		f := upload{fields: map[string]any{}}
		if err := f.read(body.Data, body.Params["boundary"]); err != nil {
			return fields, nil, err
		}
		if body.Data, err = json.Marshal(f.fields); err != nil {
			return fields, nil, err
		}
		file = f.file
	}
	fields, err = body.JSON()
	return fields, file, err
}

type upload struct {
	fields map[string]any
	file   *source.Source
}

func (f *upload) read(body []byte, boundary string) error {
	parts := 0
	for part, err := range form.Fields(body, boundary) {
		if err == nil {
			err = f.add(part)
		}
		if err != nil {
			return err
		}
		if parts++; parts > maxParts {
			return fault.ValidationFailed.New("the multipart form is over the limit of %d parts", maxParts)
		}
	}
	return nil
}

func (f *upload) add(part form.Field) error {
	name, data := strings.TrimSuffix(part.Name, "[]"), part.Data
	switch _, repeated := f.fields[name]; {
	case name == "file" && f.file != nil:
		return fault.ValidationFailed.Field(name, "takes one document; upload each in a request of its own")
	case name == "file" && (!utf8.ValidString(part.Filename) || utf8.RuneCountInString(part.Filename) > maxFilename):
		return fault.ValidationFailed.Field(name, "its name must be UTF-8 text of at most %d characters", maxFilename)
	case name == "file":
		file, err := source.FromFile(part.Filename, part.ContentType, data)
		f.file = &file
		return err
	case part.Filename != "":
		return fault.ValidationFailed.Field(name, "holds a file; a document's file goes in the field named file")
	case !utf8.Valid(data):
		return fault.ValidationFailed.Field(name, "is not UTF-8 text")
	case name == "tag_ids" && len(data) > maxTagBytes:
		return fault.ValidationFailed.Field(name, "is over the limit of %d KiB", maxTagBytes>>10)
	case name == "tag_ids":
		tags, _ := f.fields[name].([]string)
		f.fields[name] = append(tags, strings.FieldsFunc(string(data), isListPunctuation)...)
	case repeated:
		return fault.ValidationFailed.Field(name, "is given twice")
	default:
		f.fields[name] = string(data)
	}
	return nil
}

// isListPunctuation lets a list of ids come with commas, or as JSON. No id holds any of these.
func isListPunctuation(r rune) bool { return strings.ContainsRune(`[]", `, r) }
