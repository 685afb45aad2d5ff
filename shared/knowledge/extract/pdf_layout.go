package extract

import (
	"bytes"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// layout turns placed glyphs into words, lines and paragraphs. It keeps the order in
// which they are drawn, which is the order of reading: one column, and then the next.
type layout struct {
	text []byte
	// end is where the glyph before ended, and size was its height: 0 at the top of a page.
	end  matrix
	size float64
}

// Distances, in letter heights.
const (
	wordSpace      = 0.15
	lineSpace      = 0.6
	paragraphSpace = 1.7
)

// place adds a glyph that runs from one position to another.
func (l *layout) place(text string, from, to matrix, size float64) {
	// The gap is measured along the line and across it, so that a turned page reads as any other.
	dx, dy, angle := from[4]-l.end[4], from[5]-l.end[5], math.Atan2(from[1], from[0])
	sin, cos := math.Sincos(angle)
	along, across, em := dx*cos+dy*sin, math.Abs(dy*cos-dx*sin), max(size, l.size)
	switch {
	case l.size == 0:
	case across > lineSpace*em && l.mendWord(text):
	case across > paragraphSpace*em:
		l.separate("\n\n")
	case across > lineSpace*em:
		l.separate("\n")
	case along > wordSpace*em || along < -2*em:
		l.separate(" ")
	}
	if strings.TrimSpace(text) == "" {
		l.separate(" ")
	} else {
		l.text = append(l.text, text...)
	}
	l.end, l.size = to, size
}

// mendWord takes back the hyphen of a word that goes on in the next line, and reports whether it did.
func (l *layout) mendWord(next string) bool {
	line := bytes.TrimRight(l.text, " ")
	hyphen, width := utf8.DecodeLastRune(line)
	before, _ := utf8.DecodeLastRune(line[:len(line)-width])
	after, _ := utf8.DecodeRuneInString(next)
	broken := strings.ContainsRune("-\u00ad\u2010", hyphen) && unicode.IsLower(before) && unicode.IsLower(after)
	if broken {
		l.text = line[:len(line)-width]
	}
	return broken
}

// separate ends the text with a gap, unless it ends with a greater one.
func (l *layout) separate(gap string) {
	words := bytes.TrimRight(l.text, " \n")
	if had := string(l.text[len(words):]); strings.Count(had, "\n") < strings.Count(gap, "\n") || had == "" {
		l.text = append(words, gap...)
	}
}

// turn ends a page.
func (l *layout) turn() {
	l.separate("\n\n")
	l.size = 0
}
