package llm

import (
	"strings"

	"bancada/shared/base/ordered"
)

// Quote gives a model other people's text as data: a preamble, and then each item as one line
// of JSON, so that nothing in one can close its quotation. It returns "" for no items.
func Quote[T any](preamble string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(preamble)
	for _, item := range items {
		b.Write(append(ordered.Encode(item), '\n'))
	}
	return b.String()
}
