package secret

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mark stands where a secret was.
const Mark = "[secret]"

const (
	// layers is how deeply encodings may nest: a URL inside JSON inside JSON.
	layers = 3
	// growth bounds how many bytes those layers make of one.
	growth = 16
)

// Scrubber removes secrets from text that came back from outside: as they are, in
// base64 or hex, and under the escapes that [escapings] lists. Its time grows in step with
// the text. The zero Scrubber is ready, and it is safe for concurrent use.
type Scrubber struct {
	mu     sync.Mutex
	values []Secret
}

// Add has the scrubber look for these values too.
func (s *Scrubber) Add(values ...Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = append(s.values, values...)
}

// Text returns text with every secret replaced by [Mark].
func (s *Scrubber) Text(text string) string { return s.scrub(text, false) }

// Head is [Scrubber.Text] for the first part of a longer text. It also drops the end,
// where a secret may have begun.
func (s *Scrubber) Head(text string) string { return s.scrub(text, true) }

func (s *Scrubber) scrub(text string, partial bool) string {
	s.mu.Lock()
	values := s.values
	s.mu.Unlock()
	f := finder{seed: maphash.MakeSeed(), searched: map[uint64]int{}}
	for _, v := range values {
		exact, loose := v.forms()
		f.exact, f.loose = append(f.exact, exact...), append(f.loose, loose...)
	}
	if len(f.exact) == 0 {
		return text
	}
	end := len(text)
	if partial {
		for _, form := range f.exact {
			end = max(0, min(end, len(text)-len(form)*growth))
		}
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
	}
	spans := f.find(text, layers)
	if len(spans) == 0 {
		return text[:end]
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var b strings.Builder
	at := 0
	for _, sp := range spans {
		if sp.from >= end {
			break
		}
		if sp.from >= at {
			b.WriteString(text[at:sp.from])
			b.WriteString(Mark)
		}
		at = max(at, sp.to)
	}
	b.WriteString(text[min(at, end):end])
	return b.String()
}

type span struct{ from, to int }

// finder is one search of one text.
type finder struct {
	exact, loose []string
	// searched holds the depth to which each text was searched, by its hash. Most orders
	// of undoing the same escapes give the same text.
	searched map[uint64]int
	seed     maphash.Seed
}

// find returns where the forms are in text, also beneath up to depth layers of escapes.
// Unescaping the text, not escaping the secret, catches every encoder's choice of what to escape.
func (f finder) find(text string, depth int) []span {
	hash := maphash.String(f.seed, text)
	searched, again := f.searched[hash]
	if again && searched >= depth {
		return nil
	}
	f.searched[hash] = depth
	var spans []span
	if !again {
		spans = append(occurrences(text, f.exact), f.findLoose(text)...)
	}
	if depth == 0 {
		return spans
	}
	for _, e := range escapings {
		plain, shifts := e.undo(text)
		if len(shifts) == 0 {
			continue
		}
		for _, sp := range f.find(plain, depth-1) {
			spans = append(spans, shifts.source(sp))
		}
	}
	return spans
}

func (f finder) findLoose(text string) []span {
	spans := occurrences(alphanumerics(text), f.loose)
	if spans == nil {
		return nil
	}
	offsets := make([]int, 0, len(text))
	for i := range len(text) {
		if isAlphanumeric(text[i]) {
			offsets = append(offsets, i)
		}
	}
	for i, sp := range spans {
		spans[i] = span{offsets[sp.from], offsets[sp.to-1] + 1}
	}
	return spans
}

func occurrences(text string, forms []string) (spans []span) {
	for _, form := range forms {
		for at := 0; ; {
			i := strings.Index(text[at:], form)
			if i < 0 {
				break
			}
			spans = append(spans, span{at + i, at + i + len(form)})
			at += i + len(form)
		}
	}
	return spans
}
