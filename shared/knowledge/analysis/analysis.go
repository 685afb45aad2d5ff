// Package analysis turns text into the terms that documents are indexed and searched
// by: [Words] splits it, and an [Analyzer] stems each word and folds its accents.
//
// Terms are stored. A change to what a word's term is needs every document indexed again.
package analysis

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"golang.org/x/text/unicode/norm"
)

// maxWord cuts what is not a word, such as a run of Base64, to a size that is fit to store.
const maxWord = 64

// Words returns the words of a text, in lower case and composed form. Scripts that are
// written without spaces give each character and each pair of neighbours.
func Words(text string) []string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\u200b':
			return ' '
		case r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r): // Soft hyphens, joiners, byte order marks.
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))

	words := make([]string, 0, len(text)/5)
	start, previous := -1, -1 // Where the current word, and the last unspaced character, begin.
	for i, r := range text + " " {
		alone := r >= 0x0e00 && unicode.In(r, unspaced...) && !unicode.IsPunct(r)
		if !alone && (unicode.IsLetter(r) || unicode.IsNumber(r) || start >= 0 && unicode.IsMark(r)) {
			if start < 0 {
				start = i
			}
			previous = -1
			continue
		}
		if start >= 0 {
			words = append(words, strings.ToValidUTF8(text[start:min(i, start+maxWord)], ""))
			start = -1
		}
		if !alone {
			previous = -1
			continue
		}
		end := i + utf8.RuneLen(r)
		if previous >= 0 {
			words = append(words, text[previous:end])
		}
		words = append(words, text[i:end])
		previous = i
	}
	return words
}

// Names returns those of a text's [Words] that are written as names or symbols, and so are not the common
// words that they look like: C#, the WHO, vitamin A. In a text that is all capitals, those say nothing.
func Names(text string) map[string]bool {
	names, shouted, opens := map[string]bool{}, text == strings.ToUpper(text), true
	for field := range strings.FieldsSeq(text) {
		words := Words(field)
		capitals := !shouted && field == strings.ToUpper(field) && len(words) == 1 && (len(words[0]) > 2 || !opens && words[0] != "i")
		if capitals || strings.ContainsAny(field, "#+") {
			for _, word := range words {
				names[word] = true
			}
		}
		opens = strings.ContainsAny(field[len(field)-1:], ".!?:")
	}
	return names
}

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// maxRemembered keeps a text whose words are all different from filling the memory.
const maxRemembered = 50_000

// Analyzer finds terms in one language. It remembers the words that it has seen, so it
// is meant for one piece of work, and is not safe for concurrent use.
type Analyzer struct {
	language
	prefix string
	env    *snowballstem.Env
	terms  map[string]string
}

// For returns an analyzer for a code that [Language] gave.
func For(code string) *Analyzer {
	return &Analyzer{language: languages[code], prefix: code + ":", env: snowballstem.NewEnv(""), terms: map[string]string{}}
}

// Term returns the term of one of [Words]. No two languages share a term.
func (a *Analyzer) Term(word string) string {
	term, ok := a.terms[word]
	if !ok {
		if len(a.terms) == maxRemembered {
			clear(a.terms)
		}
		term = a.prefix + Fold(a.stemmed(word))
		a.terms[word] = term
	}
	return term
}

func (a *Analyzer) stemmed(word string) string {
	if a.stem == nil {
		return word
	}
	if a.bare {
		word = a.respell(Fold(word))
	}
	a.env.SetCurrent(word)
	a.stem(a.env)
	return a.env.Current()
}

// Common reports whether a word says too little of a subject to be worth searching for.
func (a *Analyzer) Common(word string) bool {
	return strings.Contains(a.common, " "+Fold(word)+" ")
}

// Fold removes a word's accents. Marks that are vowels, as in Indic scripts, stay.
func Fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return word
	}
	return letters.Replace(strings.Map(func(r rune) rune {
		if r < 0x0900 && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(word)))
}

// letters are those that Unicode does not decompose, as people type them without.
var letters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

// Rarity is BM25's weight of a term that so many of all the texts have.
func Rarity(having, all int) float64 {
	return math.Log(1 + (float64(all-having)+0.5)/(float64(having)+0.5))
}
