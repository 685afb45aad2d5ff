// Package form reads the multipart form of an upload.
package form

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"mime/multipart"

	"bancada/shared/base/fault"
)

// MediaType is that of such a form.
const MediaType = "multipart/form-data"

// Field is one part of a form. Only a file has a Filename.
type Field struct {
	Name, Filename, ContentType string
	Data                        []byte
}

// Fields yields the fields of a form in order. Its error is a fault, and nothing follows one.
func Fields(body []byte, boundary string) iter.Seq2[Field, error] {
	return func(yield func(Field, error) bool) {
		for parts := multipart.NewReader(bytes.NewReader(body), boundary); ; {
			part, err := parts.NextPart()
			// A form that is cut short gives an EOF too, and would lose the fields after the cut, such as its tenant.
			if errors.Is(err, io.EOF) && bytes.Contains(body, []byte("--"+boundary+"--")) {
				return
			}
			var data []byte
			if err == nil {
				data, err = io.ReadAll(part)
			}
			if err != nil {
				yield(Field{}, fault.ValidationFailed.New("the multipart form cannot be read: %.200s", err))
				return
			}
			if !yield(Field{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), data}, nil) {
				return
			}
		}
	}
}
