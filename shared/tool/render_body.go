package tool

import (
	"bytes"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

func (w *renderer) body(out *Rendered, fixed []string) {
	written, err := w.parseBody()
	if err != nil {
		w.fail("the tool's body is not valid JSON")
	}
	var v any
	present := w.takesBody()
	text, _ := written.(string)
	if w.BodyFormat == FormatXML {
		present = true
	} else if written != nil {
		v, present = w.fill(written)
	} else if present {
		v = w.loose(fixed)
	}
	if !present {
		return
	}
	contentType := out.Header.Get("Content-Type")
	fallback := "application/json"
	switch w.BodyFormat {
	case FormatText:
		out.Body, fallback = []byte(asText(v)), "text/plain; charset=utf-8"
	case FormatXML:
		out.Body, fallback = w.xml(parseTemplate(text)), "application/xml; charset=utf-8"
	case FormatForm:
		var pairs []string
		for _, p := range w.fields(v) {
			pairs = append(pairs, p.String())
		}
		out.Body, fallback = []byte(strings.Join(pairs, "&")), "application/x-www-form-urlencoded"
	case FormatMultipart:
		out.Body, contentType = w.multipart(v) // The type names the boundary, so it is not the tool's to set.
	default:
		out.Body = ordered.Encode(v)
	}
	if contentType == "" {
		contentType = fallback
	}
	out.Header.Set("Content-Type", contentType)
}

// fill expands a body template. It reports false for what is to be left out.
func (w *renderer) fill(written any) (any, bool) {
	switch written := written.(type) {
	case string:
		return w.value(parseTemplate(written))
	case ordered.Object:
		filled := make(ordered.Object, 0, len(written))
		for _, m := range written {
			if v, ok := w.fill(m.Value); ok {
				filled = append(filled, ordered.Member{Key: m.Key, Value: v})
			}
		}
		return filled, true
	case []any:
		filled := make([]any, 0, len(written))
		for _, item := range written {
			if v, ok := w.fill(item); ok {
				filled = append(filled, v)
			}
		}
		return filled, true
	}
	return written, true
}

func (w *renderer) fields(v any) []param {
	members, ok := v.(ordered.Object)
	if !ok {
		w.fail("the body is a form, so it must be an object")
	}
	return w.memberParams(members, w.fixedParams())
}

func (w *renderer) multipart(v any) (body []byte, contentType string) {
	if members, ok := v.(ordered.Object); ok {
		// In a multipart form an object is one field of JSON, unless it has a style.
		members = slices.Clone(members)
		for i, m := range members {
			if _, nested := m.Value.(ordered.Object); nested && w.QueryStyles[m.Key] == (Style{}) {
				members[i].Value = asText(m.Value)
			}
		}
		v = members
	}
	var b bytes.Buffer
	form := multipart.NewWriter(&b)
	for _, p := range w.fields(v) {
		if strings.ContainsAny(p.name, "\r\n") {
			w.fail("the name of a form field cannot hold a line break")
		}
		// None of these can fail: the value was just escaped, and the writer is a buffer.
		value, _ := url.QueryUnescape(p.value)
		_ = form.WriteField(p.name, value)
	}
	_ = form.Close()
	return b.Bytes(), form.FormDataContentType()
}
