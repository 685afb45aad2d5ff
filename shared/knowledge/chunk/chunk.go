// Package chunk cuts a document's text into the passages that searches find and runs cite.
package chunk

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The sizes of a chunk in characters, not counting its headings.
const (
	// Neighbouring paragraphs share a chunk up to this size.
	target = 1200
	// Max is the longest paragraph that stays whole.
	Max = 2000
)

// Split returns the chunks of a text, which it reads as Markdown. No chunk spans two
// sections, and each opens with the headings that it stands under.
func Split(text string) []string {
	var chunks []string
	var trail []section
	all := sections(text)
	for i, s := range all {
		trail = append(slices.DeleteFunc(trail, func(above section) bool { return above.level >= s.level }), s)
		var headings strings.Builder
		for _, above := range trail {
			if above.heading != "" {
				headings.WriteString(above.heading + "\n")
			}
		}
		bodies := pack(paragraphs(s.body), target)
		// A heading with nothing under it may be the whole statement.
		if len(bodies) == 0 && s.heading != "" && (i+1 == len(all) || all[i+1].level <= s.level) {
			bodies = []string{""}
		}
		for _, body := range bodies {
			chunks = append(chunks, strings.Trim(headings.String()+"\n"+body, "\n"))
		}
	}
	return chunks
}

var (
	blankLines = regexp.MustCompile(`\n\s*\n`)
	tableHead  = regexp.MustCompile(`^[^\n]+\n[ :-]*\|[ :|-]{3,}\n`)
	// seams are where a long paragraph is cut, the best first.
	seams = []*regexp.Regexp{
		regexp.MustCompile(`[.!?]["'”’)]?\s+|[。！？।؟]\s*`),
		regexp.MustCompile(`\n`),
		regexp.MustCompile(`\s+`),
		regexp.MustCompile(`(?s).{100}`),
	}
)

// paragraphs returns the paragraphs of a section, with those over Max in several parts.
func paragraphs(body string) []string {
	var parts []string
	for _, p := range after(blankLines, body) {
		if length(p) <= Max {
			parts = append(parts, p)
			continue
		}
		// A table is cut between rows, and each part repeats the names of the columns.
		head, by := tableHead.FindString(p), seams
		if length(head) > Max-target {
			head = ""
		} else if head != "" {
			by = seams[1:]
		}
		// Parts of one size leave no stub at the end.
		size := length(p)/(length(p)/target+1) + target/8
		for _, part := range pack(cut(p[len(head):], by), size) {
			parts = append(parts, head+part+"\n\n")
		}
	}
	return parts
}

// cut returns pieces no longer than target, cut at the best seams that will do.
func cut(text string, by []*regexp.Regexp) []string {
	if length(text) <= target {
		return []string{text}
	}
	var pieces []string
	for _, piece := range after(by[0], text) {
		pieces = append(pieces, cut(piece, by[1:])...)
	}
	return pieces
}

// after splits text after each match.
func after(seam *regexp.Regexp, text string) []string {
	var pieces []string
	for text != "" {
		end := len(text)
		if match := seam.FindStringIndex(text); match != nil {
			end = match[1]
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}

// pack joins neighbouring pieces for as long as they fit in size.
func pack(pieces []string, size int) []string {
	var packed []string
	for len(pieces) > 0 {
		n, used := 1, length(pieces[0])
		for ; n < len(pieces) && used+length(pieces[n]) <= size; n++ {
			used += length(pieces[n])
		}
		if text := strings.TrimSpace(strings.Join(pieces[:n], "")); text != "" {
			packed = append(packed, text)
		}
		pieces = pieces[n:]
	}
	return packed
}

func length(text string) int { return utf8.RuneCountInString(text) }
