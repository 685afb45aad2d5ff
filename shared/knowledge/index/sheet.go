package index

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// A sheet is a pack of vectors. Its first part lists strips, and its second holds their rows.
const stripsPart, rowsPart = 0, 1

// sheetBytes is the size aimed at. Changing one document rewrites a sheet, and a cold search reads them all.
const sheetBytes = 1 << 20

// strip stands for the rows of neighbouring chunks of one body.
type strip struct {
	// body is the id of the body's pack. A new text or title has a new one, so no row can be stale.
	body          string
	first, chunks int
}

func encodeStrips(strips []strip) []byte {
	var b []byte
	for _, s := range strips {
		b = appendNumber(appendNumber(appendString(b, s.body), s.first), s.chunks)
	}
	return seal(b)
}

func decodeStrips(data []byte) ([]strip, int, error) {
	payload, err := unseal(data)
	var strips []strip
	for c := cursor(payload); len(c) > 0; {
		strips = append(strips, strip{string(c.bytes()), c.number(), c.number()})
	}
	return strips, len(data) + len(strips)*int(unsafe.Sizeof(strip{})), err
}

// A row is one vector: a float32 that scales it to unit length, and a signed byte for each dimension.
func rowBytes(dimensions int) int { return 4 + dimensions }

func appendRow(b []byte, vector []float32) []byte {
	whole, scale := quantise[int8](vector, math.MaxInt8)
	b = binary.LittleEndian.AppendUint32(b, math.Float32bits(scale))
	for _, x := range whole {
		b = append(b, byte(x)) //nolint:gosec // It is read back as an int8.
	}
	return b
}

// quantise returns a vector as whole numbers of up to most, and the factor that gives them unit length.
func quantise[N int8 | int](vector []float32, most float64) (whole []N, scale float32) {
	var largest, squares float64
	for _, x := range vector {
		largest = max(largest, math.Abs(float64(x)))
	}
	if whole = make([]N, len(vector)); largest == 0 {
		return whole, 0
	}
	for i, x := range vector {
		rounded := math.Round(float64(x) / largest * most)
		whole[i], squares = N(rounded), squares+rounded*rounded
	}
	return whole, float32(1 / math.Sqrt(squares))
}

// probe is a query's vector. Whole numbers multiply faster than bytes turn into floats.
type probe struct {
	whole []int
	scale float32
}

func newProbe(vector []float32) probe {
	whole, scale := quantise[int](vector, math.MaxInt16)
	return probe{whole, scale}
}

// cosine returns the similarity to the row that rows starts with.
//
//nolint:gosec // The bytes were int8s.
func (p probe) cosine(rows []byte) float32 {
	q, r, sum := p.whole, rows[4:], 0
	for ; len(q) >= 8 && len(r) >= 8; q, r = q[8:], r[8:] {
		sum += q[0]*int(int8(r[0])) + q[1]*int(int8(r[1])) + q[2]*int(int8(r[2])) + q[3]*int(int8(r[3])) +
			q[4]*int(int8(r[4])) + q[5]*int(int8(r[5])) + q[6]*int(int8(r[6])) + q[7]*int(int8(r[7]))
	}
	for i, x := range q {
		sum += x * int(int8(r[i]))
	}
	return float32(sum) * p.scale * math.Float32frombits(binary.LittleEndian.Uint32(rows))
}

// sheetWriter gathers rows, and cuts them into sheets.
type sheetWriter struct {
	dimensions int
	strips     []strip
	rows       []byte
	drafts     []Draft
	sheets     []sheet
}

func (w *sheetWriter) add(body string, chunk int, row []byte) {
	if last := len(w.strips) - 1; last >= 0 && w.strips[last].body == body && w.strips[last].first+w.strips[last].chunks == chunk {
		w.strips[last].chunks++
	} else {
		w.strips = append(w.strips, strip{body, chunk, 1})
	}
	if w.rows = append(w.rows, row...); len(w.rows) >= sheetBytes {
		w.flush()
	}
}

func (w *sheetWriter) flush() {
	if len(w.rows) == 0 {
		return
	}
	draft := NewDraft(encodeStrips(w.strips), seal(w.rows))
	w.drafts, w.sheets = append(w.drafts, draft), append(w.sheets, sheet{draft.Pack, len(w.rows) / rowBytes(w.dimensions)})
	w.strips, w.rows = nil, w.rows[:0]
}
