// Package ordered reads and writes JSON whose objects keep their order, so that a request
// goes out as its author wrote it and a model sees a schema's properties in their order.
//
// A value is nil, a bool, a string, a json.Number, a []any or an [Object].
package ordered

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of [Parse]. A value takes about fifty bytes in memory, however short its text.
const (
	MaxDepth  = 64
	MaxValues = 250_000
)

// Object is a JSON object. Its methods never change the receiver.
type Object []Member

// Member is one key of an object, and its value.
type Member struct {
	Key   string
	Value any
}

func (o Object) index(key string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Key == key })
}

// Get returns the value of the key that is spelled exactly so.
func (o Object) Get(key string) (any, bool) {
	if i := o.index(key); i >= 0 {
		return o[i].Value, true
	}
	return nil, false
}

// Has reports whether o has the key, even with null for its value.
func (o Object) Has(key string) bool { return o.index(key) >= 0 }

// Field returns a member's value, or the zero value if it is absent or of another type.
func Field[T any](o Object, key string) T {
	v, _ := o.Get(key)
	typed, _ := v.(T)
	return typed
}

// With returns a copy of o in which key has the value. A new key goes last.
func (o Object) With(key string, value any) Object {
	changed := slices.Clone(o)
	if i := o.index(key); i >= 0 {
		changed[i].Value = value
		return changed
	}
	return append(changed, Member{key, value})
}

// Without returns a copy of o that lacks the keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// MarshalJSON writes the members in order.
func (o Object) MarshalJSON() ([]byte, error) { return Encode(o), nil }

// Child takes one step into an object, or into an array by index.
func Child(v any, step string) (any, bool) {
	switch v := v.(type) {
	case Object:
		return v.Get(step)
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
			return v[i], true
		}
	}
	return nil, false
}

// Parse reads one JSON value. It refuses a repeated key, since two readers of the same
// text might each take a different one. Bytes that are not UTF-8 become U+FFFD.
func Parse(data []byte) (any, error) {
	p := parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))}
	v, err := p.value()
	syntax, _ := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the JSON ends too early")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, fmt.Errorf("the key %.200q appears twice", syntax.JSONPointer.LastToken())
	case syntax != nil:
		return nil, syntax.Err
	case err != nil:
		return nil, err
	}
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON value")
	}
	return v, nil
}

type parser struct {
	*jsontext.Decoder
	values int
}

func (p *parser) value() (any, error) {
	if p.values++; p.values > MaxValues {
		return nil, fmt.Errorf("the JSON has more than the limit of %d values", MaxValues)
	}
	token, err := p.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case p.StackDepth() > MaxDepth:
		return nil, fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxDepth)
	}
	switch token.Kind() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func (p *parser) object() (Object, error) {
	members := Object{}
	for {
		token, err := p.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		m := Member{Key: token.String()}
		if m.Value, err = p.value(); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}

func (p *parser) array() ([]any, error) {
	items := []any{}
	for p.PeekKind() != ']' {
		v, err := p.value()
		if err != nil {
			return nil, err
		}
		items = append(items, v)
	}
	_, err := p.ReadToken()
	return items, err
}

// Encode writes v as compact JSON, and leaves <, > and & unescaped. Any other Go value in v
// is written as encoding/json writes it, or as null if that fails.
func Encode(v any) []byte {
	var w writer
	w.scalars = json.NewEncoder(&w.Buffer)
	w.scalars.SetEscapeHTML(false)
	w.value(v)
	return w.Bytes()
}

type writer struct {
	bytes.Buffer
	scalars *json.Encoder
}

func (w *writer) value(v any) {
	switch v := v.(type) {
	case Object:
		w.WriteByte('{')
		for i, m := range v {
			if i > 0 {
				w.WriteByte(',')
			}
			w.value(m.Key)
			w.WriteByte(':')
			w.value(m.Value)
		}
		w.WriteByte('}')
	case []any:
		w.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				w.WriteByte(',')
			}
			w.value(item)
		}
		w.WriteByte(']')
	default:
		if w.scalars.Encode(v) != nil {
			w.WriteString("null\n")
		}
		w.Truncate(w.Len() - 1) // Encode ends with a line break.
	}
}

// Plain returns v with a map in place of each object, as encoding/json would decode it.
func Plain(v any) any {
	switch v := v.(type) {
	case Object:
		m := make(map[string]any, len(v))
		for _, member := range v {
			m[member.Key] = Plain(member.Value)
		}
		return m
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Plain(item)
		}
		return items
	}
	return v
}

// Equal reports whether two JSON texts say the same, whatever their spaces and the order of their keys.
// An absent text counts as null.
func Equal(a, b []byte) bool {
	decode := func(text []byte) (v any) {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.UseNumber()
		_ = dec.Decode(&v) // Callers have read both before.
		return v
	}
	return bytes.Equal(a, b) || reflect.DeepEqual(decode(a), decode(b))
}
