package tool

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxPatternSize limits a schema's patterns together, in the instructions that they compile
	// to. That is about their length once every repetition is written out.
	maxPatternSize = 100_000
	// classSize is what a class such as \p{L}, with its hundreds of ranges, counts for.
	classSize = 200
)

// pattern is compiled when it is first used, so saving or listing a schema compiles none.
type pattern struct {
	text string
	// size is in instructions. Matching takes at most size steps for each character.
	size     int
	compiled func() *regexp.Regexp
}

func (p *pattern) String() string { return p.text }

func (p *pattern) MatchString(s string) bool { return p.size == 0 || p.compiled().MatchString(s) }

// lazyPattern compiles on first use. A large pattern would otherwise slow every cold start.
func lazyPattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// patterns reads the patterns of one schema, and measures each before anything expands it.
type patterns struct {
	// lenient lets every text match a pattern that RE2 lacks the syntax for, such as a look-ahead.
	lenient bool
	// known is nil once the schema has been compiled.
	known         map[string]*pattern
	size, classes int
	// tooLarge is kept here, since the compiler would report it as a syntax error.
	tooLarge error
}

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	// To ignore case, the parser visits each character of a range, and one range can have a million.
	wideRange = regexp.MustCompile(`-(\\x\{|[^\x00-\x{7ff}])`)
)

// read is the compiler's engine for patterns.
func (ps *patterns) read(text string) (jsonschema.Regexp, error) {
	if ps.known == nil || ps.tooLarge != nil {
		return &pattern{text: text}, nil // Older drafts would compile an argument whose format is "regex".
	}
	if p, ok := ps.known[text]; ok {
		return p, nil
	}
	p := &pattern{text: text}
	classes := strings.Count(text, `\p`) + strings.Count(text, `\P`)
	if ignoresCase.MatchString(text) {
		classes += strings.Count(text, "-") + 200*len(wideRange.FindAllStringIndex(text, 3))
	}
	if ps.classes += classes; !ps.grow(classes * classSize) {
		return p, nil
	}
	// The group keeps the compiler from building a second, one-pass program, which would copy a class for each repetition.
	grouped := "(" + text + ")"
	_, err := syntax.Parse(text, syntax.Perl)
	var tree *syntax.Regexp
	if err == nil {
		tree, err = syntax.Parse(grouped, syntax.Perl)
	}
	if err != nil && !ps.lenient {
		return nil, err
	}
	if err == nil && ps.grow(instructions(tree)) {
		p.size, p.compiled = instructions(tree), lazyPattern(grouped)
	}
	ps.known[text] = p
	return p, nil
}

func (ps *patterns) grow(size int) (fits bool) {
	if ps.size += size; ps.size > maxPatternSize {
		ps.tooLarge = fmt.Errorf("its patterns are over the limit of %d characters together, with every repetition written out; use maxLength in place of a large {n}", maxPatternSize)
	}
	return ps.tooLarge == nil
}

// instructions returns about how many instructions re compiles to. The parser has refused
// repetitions that multiply to more than 1,000.
func instructions(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += instructions(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= max(re.Min+1, re.Max)
	}
	return n
}
