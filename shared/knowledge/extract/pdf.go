package extract

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"

	"bancada/shared/knowledge/source"
)

func readPDF(data []byte) (text string, err error) {
	defer func() {
		if p := recover(); p != nil { // It is how the library reports a malformed file.
			err = fmt.Errorf("the PDF is damaged, or uses a feature that cannot be read (%.100v); print it to a new PDF", p)
		}
	}()
	data = inStrictForm(data)
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && (errors.Is(err, pdf.ErrInvalidPassword) || strings.Contains(err.Error(), "encryption")) {
		return "", errors.New("the PDF is encrypted; save a copy without a password or restrictions")
	} else if err != nil {
		return "", fmt.Errorf("the PDF is damaged: %w", err)
	}
	page := &layout{}
	fonts := map[string]*font{}
	for n := range file.NumPage() {
		p := file.Page(n + 1)
		if p.V.IsNull() {
			return "", fmt.Errorf("the PDF is damaged: page %d is missing", n+1)
		}
		newPainter(page, fonts).paint(p.V.Key("Contents"), p.Resources(), 0)
		if page.turn(); len(page.text) > source.MaxText {
			return "", errTooLong
		}
	}
	text = string(page.text)
	unmapped := strings.Count(text, string(unicode.ReplacementChar))
	if unmapped*len(string(unicode.ReplacementChar)) > len(text)/2 {
		return "", errors.New("the PDF's fonts do not say which letters they draw; it needs OCR, like a scan")
	}
	return strings.ReplaceAll(text, string(unicode.ReplacementChar), " "), nil
}

// inStrictForm makes a file start and end as the library demands, and as viewers do not.
// PDF 2.0 draws text as 1.7 does.
func inStrictForm(data []byte) []byte {
	const header, trailer = "%PDF-1.7\n", "%%EOF"
	start, end := bytes.Index(data, []byte("%PDF-")), bytes.LastIndex(data, []byte(trailer))
	if start < 0 || end < start+len(header) {
		return data
	}
	return slices.Concat([]byte(header), data[start+len(header):end+len(trailer)])
}
