package chunk

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// section is a heading and the text up to the next one.
type section struct {
	level         int
	heading, body string
}

// maxHeading keeps a paragraph that looks like a heading from being repeated in every chunk.
const maxHeading = 200

// sections returns the text before the first heading, and then a section for each.
func sections(text string) []section {
	// Only what tells a heading from a line that looks like one. Nothing here nests.
	outline := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 1),
		util.Prioritized(parser.NewATXHeadingParser(), 2),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 3),
		util.Prioritized(parser.NewCodeBlockParser(), 4),
		util.Prioritized(parser.NewParagraphParser(), 5),
	)).Parse(mdtext.NewReader([]byte(text)))

	all, from := []section{{}}, 0
	for node := outline.FirstChild(); node != nil; node = node.NextSibling() {
		h, ok := node.(*ast.Heading)
		if !ok || h.Lines().Len() != 1 {
			continue
		}
		line := h.Lines().At(0)
		title := strings.TrimSpace(text[line.Start:line.Stop])
		if title == "" || length(title) > maxHeading {
			continue
		}
		start := strings.LastIndexByte(text[:line.Start], '\n') + 1
		end := nextLine(text, start)
		if !strings.Contains(text[start:line.Start], "#") {
			end = nextLine(text, end) // It is underlined.
		}
		all[len(all)-1].body = text[from:start]
		all, from = append(all, section{level: h.Level, heading: strings.Repeat("#", h.Level) + " " + title}), end
	}
	all[len(all)-1].body = text[from:]
	return all
}

func nextLine(text string, at int) int {
	_, rest, _ := strings.Cut(text[at:], "\n")
	return len(text) - len(rest)
}
