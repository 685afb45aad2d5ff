package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

const maxDepth = 64

// object is a JSON object that keeps its order, so that a request goes out as its
// author wrote it. Other values are nil, bool, string, json.Number and []any.
type object []member

type member struct {
	key   string
	value any
}

func (o object) get(key string) (any, bool) {
	if i := slices.IndexFunc(o, func(m member) bool { return m.key == key }); i >= 0 {
		return o[i].value, true
	}
	return nil, false
}

func (o object) has(key string) bool {
	_, ok := o.get(key)
	return ok
}

// child takes one step into an object, or into an array by index.
func child(v any, step string) (any, bool) {
	switch v := v.(type) {
	case object:
		return v.get(step)
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
			return v[i], true
		}
	}
	return nil, false
}

// parseJSON refuses a repeated key: whoever approves a call and whoever receives it
// might each read a different one.
func parseJSON(data []byte) (any, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	v, err := parseValue(dec, 1)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON ends too early")
	}
	if err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON value")
	}
	return v, nil
}

func parseValue(dec *json.Decoder, depth int) (any, error) {
	token, err := dec.Token()
	open, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("the JSON is nested deeper than the limit of %d levels", maxDepth)
	}
	items, members, seen := []any{}, object{}, map[string]bool{}
	for dec.More() {
		if open == '{' {
			if token, err = dec.Token(); err != nil {
				return nil, err
			}
		}
		v, err := parseValue(dec, depth+1)
		if err != nil {
			return nil, err
		}
		switch key, _ := token.(string); {
		case open == '[':
			items = append(items, v)
		case seen[key]:
			return nil, fmt.Errorf("the key %q appears twice", key)
		default:
			seen[key] = true
			members = append(members, member{key, v})
		}
	}
	if _, err = dec.Token(); open == '[' {
		return items, err
	}
	return members, err
}

func encodeJSON(v any) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	writeJSON(&b, enc, v)
	return b.String()
}

func writeJSON(b *bytes.Buffer, enc *json.Encoder, v any) {
	switch v := v.(type) {
	case object:
		b.WriteByte('{')
		for i, m := range v {
			if i > 0 {
				b.WriteByte(',')
			}
			writeJSON(b, enc, m.key)
			b.WriteByte(':')
			writeJSON(b, enc, m.value)
		}
		b.WriteByte('}')
	case []any:
		b.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				b.WriteByte(',')
			}
			writeJSON(b, enc, item)
		}
		b.WriteByte(']')
	default:
		_ = enc.Encode(v)       // A scalar that was parsed always encodes.
		b.Truncate(b.Len() - 1) // Encode ends with a line break.
	}
}

// unordered returns v in the shapes that encoding/json uses.
func unordered(v any) any {
	switch v := v.(type) {
	case object:
		m := make(map[string]any, len(v))
		for _, member := range v {
			m[member.key] = unordered(member.value)
		}
		return m
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = unordered(item)
		}
		return items
	}
	return v
}
