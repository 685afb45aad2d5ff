package tool

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bancada/shared/base/ordered"
)

// checkXML refuses a template that is not one XML document, or that has a placeholder where
// escaping would not keep its value in place: in a name, a comment or a CDATA section.
func checkXML(t template) error {
	// Only where values may stand is the reference read as its character.
	const reference, character = "&#x10FFFD;", "\U0010FFFD"
	var text strings.Builder
	misplaced, depth, roots := 0, 0, 0
	for _, p := range t {
		if p.source == literal {
			text.WriteString(p.text)
		} else {
			text.WriteString(reference)
			misplaced++
		}
	}
	d := xml.NewDecoder(strings.NewReader(text.String()))
	d.CharsetReader = func(string, io.Reader) (io.Reader, error) { return nil, errors.New("the body is sent as UTF-8") }
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("is not well-formed XML: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 1 {
				roots++
			}
			for _, a := range token.Attr {
				misplaced -= strings.Count(a.Value, character)
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth > 0 {
				misplaced -= bytes.Count(token, []byte(character))
			}
		}
	}
	switch {
	case roots != 1:
		return errors.New(`with body_format xml it must be text with one root element, as in "<order><id>{{id}}</id></order>"`)
	case misplaced != 0:
		return errors.New("a placeholder may stand only in an element's text or an attribute's value; values are escaped, so they need no CDATA")
	}
	return nil
}

const xmlName = `[\pL_][\pL\pN_.:-]*`

var (
	wholeXMLName  = lazyPattern(`^` + xmlName + `$`)
	openElement   = lazyPattern(`^<(` + xmlName + `)(?:\s[^<>]*[^<>/])?\s*>$`)
	openAttribute = lazyPattern(`\s` + xmlName + `\s*=\s*(["'])$`)
)

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // The writer is a buffer.
	return b.String()
}

// xml expands a template that has passed checkXML. An argument that is all of an element
// shapes it, as writeElement says, and an attribute whose argument is absent is left out.
func (w *renderer) xml(t template) []byte {
	var out bytes.Buffer
	t = slices.Clone(t)
	tagAt := 0
	for i, p := range t {
		if p.source == literal {
			if at := strings.LastIndexByte(p.text, '<'); at >= 0 {
				tagAt = out.Len() + at
			}
			out.WriteString(p.text)
			continue
		}
		if p.source != argument || i+1 == len(t) || t[i+1].source != literal || !w.affords(out.Len()-tagAt) {
			out.WriteString(w.text(template{p}, verbatim, escapeXML))
			continue
		}
		v, _ := w.argument(p.text)
		tag, next := string(out.Bytes()[tagAt:]), &t[i+1].text
		if m := openElement().FindStringSubmatch(tag); m != nil && strings.HasPrefix(*next, "</"+m[1]+">") {
			out.Truncate(tagAt)
			w.writeElement(&out, m[1], strings.TrimSuffix(tag, ">"), v)
			*next, tagAt = strings.TrimPrefix(*next, "</"+m[1]+">"), out.Len()
		} else if m := openAttribute().FindStringSubmatch(tag); v == nil && m != nil && !strings.Contains(tag, ">") && strings.HasPrefix(*next, m[1]) {
			out.Truncate(out.Len() - len(m[0]))
			*next = (*next)[1:]
		} else {
			out.WriteString(escapeXML(asText(v)))
		}
	}
	return out.Bytes()
}

// writeElement writes nothing for null, one element for each item of a list, and an object's members
// as children, or as attributes if their names start with @. start is the opening tag, less its ">".
func (w *renderer) writeElement(out *bytes.Buffer, name, start string, v any) {
	if items, isList := v.([]any); isList || v == nil || !w.affords(len(start)+len(name)) {
		for _, item := range items {
			w.writeElement(out, name, start, item)
		}
		return
	}
	out.WriteString(start)
	members, isObject := v.(ordered.Object)
	for _, m := range members {
		key, isAttribute := strings.CutPrefix(m.Key, "@")
		if !wholeXMLName().MatchString(key) {
			w.fail("the key %.100q cannot be a name in XML", m.Key)
		} else if isAttribute && m.Value != nil && !strings.Contains(start, key+"=") { // What the template sets stays.
			fmt.Fprintf(out, ` %s="%s"`, key, escapeXML(asText(m.Value)))
		}
	}
	if out.WriteByte('>'); !isObject {
		out.WriteString(escapeXML(asText(v)))
	}
	for _, m := range members {
		if !strings.HasPrefix(m.Key, "@") {
			w.writeElement(out, m.Key, "<"+m.Key, m.Value)
		}
	}
	out.WriteString("</" + name + ">")
}
