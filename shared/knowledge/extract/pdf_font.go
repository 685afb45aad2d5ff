package extract

import (
	"cmp"
	"iter"
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// font knows the text and the width of each code that it draws.
type font struct {
	// decoders are tried in order, until one knows the code.
	decoders  []func(string) string
	codeBytes int
	widths    map[int]float64
	// usual is the width of a code that is not listed, and unit that of 1 in a font of size 1.
	usual, unit float64
	// em is the height of a letter, in font sizes.
	em    float64
	known map[string]glyph
}

type glyph struct {
	text  string
	width float64
}

// loadFont reads a font once for all pages: its character map is slow to parse.
func loadFont(loaded map[string]*font, v pdf.Value) *font {
	id := v.String()
	if loaded[id] != nil {
		return loaded[id]
	}
	f := &font{codeBytes: 1, widths: map[int]float64{}, usual: 500, unit: 0.001, em: 1, known: map[string]glyph{}}
	loaded[id] = f
	encoding := v.Key("Encoding")
	if v.Key("ToUnicode").Kind() == pdf.Stream {
		f.decoders = append(f.decoders, toUnicode(v))
	}
	if v.Key("Subtype").Name() == "Type0" {
		f.readCompositeWidths(v.Key("DescendantFonts").Index(0))
		if f.codeBytes = 2; strings.Contains(encoding.Name(), "UCS2") || strings.Contains(encoding.Name(), "UTF16") {
			f.decoders = append(f.decoders, utf16)
		}
		return f
	}
	f.decoders = append(f.decoders, (&pdf.Font{V: v}).Encoder().Decode, func(code string) string { return string(charmap.Windows1252.DecodeByte(code[0])) })
	widths, first, widest := v.Key("Widths"), int(v.Key("FirstChar").Int64()), 0.0
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64()
		widest = max(widest, f.widths[first+i])
	}
	if unit := v.Key("FontMatrix").Index(0).Float64(); unit != 0 { // A Type 3 font has a scale of its own.
		f.unit, f.em = unit, cmp.Or(widest*unit, 1)
	}
	return f
}

// readCompositeWidths reads a list of "first [widths]" and "first last width".
func (f *font) readCompositeWidths(v pdf.Value) {
	f.usual = cmp.Or(v.Key("DW").Float64(), 1000)
	for list, i := v.Key("W"), 0; i < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		for n := range next.Len() {
			f.widths[first+n] = next.Index(n).Float64()
		}
		if next.Kind() != pdf.Array {
			for code := max(first, 0); code <= min(int(next.Int64()), 0xffff); code++ {
				f.widths[code] = list.Index(i + 2).Float64()
			}
			i++
		}
	}
}

func (f *font) glyphs(codes string) iter.Seq2[string, glyph] {
	return func(yield func(string, glyph) bool) {
		for ; len(codes) >= f.codeBytes; codes = codes[f.codeBytes:] {
			code := codes[:f.codeBytes]
			g, ok := f.known[code]
			if !ok {
				g = f.decode(code)
				f.known[code] = g
			}
			if !yield(code, g) {
				return
			}
		}
	}
}

func (f *font) decode(code string) glyph {
	width, listed := f.widths[number(code)]
	if !listed {
		width = f.usual
	}
	for _, decode := range f.decoders {
		text := decode(code)
		if strings.ContainsFunc(text, func(r rune) bool { return r >= '\ufb00' && r <= '\ufdff' || r >= '\ufe70' && r <= '\ufefc' }) {
			text = norm.NFKC.String(text) // Ligatures, and the shapes of Arabic letters.
		}
		if text != "" && !strings.ContainsFunc(text, unprintable) {
			return glyph{text, width * f.unit}
		}
	}
	return glyph{string(unicode.ReplacementChar), width * f.unit}
}

func unprintable(r rune) bool {
	return r == unicode.ReplacementChar || r != '\t' && unicode.In(r, unicode.Cc, unicode.Co)
}

// toUnicode reads a font's own table of what its codes mean. The library uses one only
// where the font names no encoding, and word processors write both.
func toUnicode(font pdf.Value) func(string) string {
	texts := map[int]string{}
	pdf.Interpret(font.Key("ToUnicode"), func(stack *pdf.Stack, op string) {
		for op == "endbfchar" && stack.Len() >= 2 {
			text, code := stack.Pop(), stack.Pop()
			texts[number(code.RawString())] = utf16(text.RawString())
		}
		for op == "endbfrange" && stack.Len() >= 3 {
			to, last, first := stack.Pop(), number(stack.Pop().RawString()), number(stack.Pop().RawString())
			for n := range min(last-first+1, 1<<16) {
				if text := []rune(utf16(to.RawString())); len(text) > 0 {
					text[len(text)-1] += rune(n)
					texts[first+n] = string(text)
				} else {
					texts[first+n] = utf16(to.Index(n).RawString())
				}
			}
		}
		for stack.Len() > 0 {
			stack.Pop()
		}
		if op == "findresource" { // The PostScript around the table goes on to open a dictionary, and any will do.
			stack.Push(font)
		}
	})
	return func(code string) string { return texts[number(code)] }
}

func number(code string) (n int) {
	for _, b := range []byte(code) {
		n = n<<8 | int(b)
	}
	return n
}

func utf16(raw string) string {
	text, _ := utf.UTF16(utf.BigEndian, utf.IgnoreBOM).NewDecoder().String(raw) // It replaces what it cannot read.
	return text
}
