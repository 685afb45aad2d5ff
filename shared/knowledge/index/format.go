package index

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"sort"
	"strconv"
	"strings"
	"unsafe"
)

// Every blob of the index is sealed: a format byte, the payload, and the CRC-32 of both.
// The decoders below trust a payload whose seal holds.
const format = 1

var errDamaged = errors.New("a blob of the knowledge index is damaged, or was written by a later release")

func seal(payload []byte) []byte {
	b := append(append(make([]byte, 0, len(payload)+1+crc32.Size), format), payload...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func unseal(b []byte) ([]byte, error) {
	end := len(b) - crc32.Size
	if end < 1 || b[0] != format || crc32.ChecksumIEEE(b[:end]) != binary.LittleEndian.Uint32(b[end:]) {
		return nil, errDamaged
	}
	return b[1:end], nil
}

// decodeAsStored is for a shard or for rows of vectors, which need only be unsealed.
func decodeAsStored[T ~[]byte](data []byte) (T, int, error) {
	payload, err := unseal(data)
	return payload, len(data), err
}

func appendNumber(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) } //nolint:gosec // Counts are never negative.

func appendString(b []byte, s string) []byte { return append(appendNumber(b, len(s)), s...) }

// cursor reads what appendNumber and appendString wrote.
type cursor []byte

func (c *cursor) number() int {
	n, size := binary.Uvarint(*c)
	*c = (*c)[size:]
	return int(n) //nolint:gosec // It was an int.
}

func (c *cursor) bytes() []byte {
	n := c.number()
	b := (*c)[:n]
	*c = (*c)[n:]
	return b
}

// A page is a document's title and up to pageChunks of its chunks.
type page struct {
	title  string
	chunks []string
	// numbers has, for each chunk, the page of the file that it is on, or 0.
	numbers []int
}

// numbered stands on both sides of a number that is stored before a chunk. No text holds it.
const numbered = "\f"

const pageChunks = 32

func (p page) encode() []byte {
	b := appendString(nil, p.title)
	for i, chunk := range p.chunks {
		if p.numbers[i] > 0 {
			chunk = numbered + strconv.Itoa(p.numbers[i]) + numbered + chunk
		}
		b = appendString(b, chunk)
	}
	return seal(b)
}

func decodePage(data []byte) (page, int, error) {
	payload, err := unseal(data)
	if err != nil {
		return page{}, 0, err
	}
	c := cursor(payload)
	p := page{title: string(c.bytes())}
	for len(c) > 0 {
		chunk, digits := string(c.bytes()), ""
		if rest, ok := strings.CutPrefix(chunk, numbered); ok {
			digits, chunk, _ = strings.Cut(rest, numbered)
		}
		number, _ := strconv.Atoi(digits)
		p.chunks, p.numbers = append(p.chunks, chunk), append(p.numbers, number)
	}
	return p, len(data), nil
}

// A table is a segment's entries. Its chunks are numbered in that order.
func encodeTable(entries []Entry) []byte {
	b := appendNumber(nil, len(entries))
	for _, e := range entries {
		b = appendString(appendString(b, e.Document), e.Folder)
		b = appendNumber(b, len(e.Tags))
		for _, tag := range e.Tags {
			b = appendString(b, tag)
		}
		b = appendString(appendString(b, e.Body.Pack.ID), e.Body.Language)
		b = appendNumber(appendNumber(b, e.Body.Pack.Parts), e.Body.Chunks)
	}
	return seal(b)
}

func decodeTable(data []byte) ([]Entry, int, error) {
	payload, err := unseal(data)
	if err != nil {
		return nil, 0, err
	}
	c, all := cursor(payload), string(payload)
	text := func() string { // A slice of one string saves an allocation for each field.
		n := len(c.bytes())
		return all[len(all)-len(c)-n : len(all)-len(c)]
	}
	entries := make([]Entry, c.number())
	for i := range entries {
		e := &entries[i]
		e.Document, e.Folder = text(), text()
		for range c.number() {
			e.Tags = append(e.Tags, text())
		}
		e.Body.Pack.ID, e.Body.Language = text(), text()
		e.Body.Pack.Parts, e.Body.Chunks = c.number(), c.number()
	}
	return entries, len(data) + len(entries)*int(unsafe.Sizeof(Entry{})), nil
}

// postings are the chunks that hold a term: pairs of the distance from the chunk before,
// and how often the term occurs.
type postings []byte

// lengths is the term that every chunk holds once for each of its words.
const lengths = ""

func (p postings) all() iter.Seq2[int, int] {
	return func(yield func(chunk, count int) bool) {
		for c, chunk := cursor(p), 0; len(c) > 0; {
			chunk += c.number()
			if !yield(chunk, c.number()) {
				return
			}
		}
	}
}

// A shard holds the postings of the terms that hash to it, so a search reads one shard
// for each term. It is used as stored: the number of terms, their offsets, and then each
// term with its postings, in order.
type shard []byte

// shardBytes is the size aimed at. A smaller blob would come no faster from S3.
const shardBytes = 128 << 10

func shardOf(term []byte, shards int) int { return int(crc32.ChecksumIEEE(term)>>1) % shards }

func (s shard) terms() int { return int(binary.LittleEndian.Uint32(s)) }

func (s shard) at(i int) ([]byte, postings) {
	c := cursor(s[binary.LittleEndian.Uint32(s[4+4*i:]):])
	return c.bytes(), c.bytes()
}

func (s shard) find(term string) postings {
	i := sort.Search(s.terms(), func(i int) bool {
		t, _ := s.at(i)
		return string(t) >= term
	})
	if i < s.terms() {
		if t, p := s.at(i); string(t) == term {
			return p
		}
	}
	return nil
}
