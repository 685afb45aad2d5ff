package database

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"bancada/shared/base/shape"
)

const maxRows = 200

// table is a query's result, as the model reads it.
type table struct {
	Columns   []string          `json:"columns"`
	Rows      []json.RawMessage `json:"rows"`
	Truncated bool              `json:"truncated"`
	// Affected is set for a tool that may write.
	Affected *int64 `json:"rows_affected,omitempty"`

	// room is the characters left. Ending at a whole row keeps a long result valid JSON.
	room int
}

func newTable(maxChars int) *table {
	const envelope = len(`{"columns":,"rows":[],"truncated":false,"rows_affected":9223372036854775807}`)
	return &table{Columns: []string{}, Rows: []json.RawMessage{}, room: maxChars - envelope}
}

func (t *table) setColumns(names []string) {
	t.Columns = append(t.Columns, names...)
	for _, name := range names {
		t.room -= len(name) + len(`"",`)
	}
}

// add appends a row, unless the table is full: then it sets Truncated.
// The first row is kept whatever its size, since part of it says more than nothing.
func (t *table) add(cells []any) error {
	if t.Truncated = t.Truncated || len(t.Rows) == maxRows; t.Truncated {
		return nil
	}
	row, err := shape.Marshal(cells)
	if err != nil {
		return fmt.Errorf("encode a row: %w", err)
	}
	t.room -= utf8.RuneCount(row) + 1
	if t.Truncated = t.room < 0 && len(t.Rows) > 0; !t.Truncated {
		t.Rows = append(t.Rows, row)
	}
	return nil
}

// literal keeps text that is JSON, such as a number with all its digits, as it is.
// Anything else (NaN, say) becomes a string.
func literal(text []byte) any {
	if json.Valid(text) {
		return json.RawMessage(text)
	}
	return string(text)
}

// binary shows a short value, which is usually a key, and describes a long one.
func binary(b []byte) string {
	if len(b) > 64 {
		return fmt.Sprintf("[binary, %d bytes]", len(b))
	}
	return "0x" + hex.EncodeToString(b)
}
