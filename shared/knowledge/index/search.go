package index

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"

	"bancada/shared/base/distinct"
	"bancada/shared/knowledge/analysis"
)

// Selection is the documents of some corpora that pass a filter.
type Selection struct {
	Corpora []Corpus
	Filter  Filter
}

// Hit is a chunk that a search found.
type Hit struct {
	Document, Title, Text string
	// Page is that of the file, or 0.
	Page  int
	Score float64
	// SharesWords says that the chunk has a word of the query.
	SharesWords bool
}

// Count returns the number of documents in each selection.
func (ix *Index) Count(ctx context.Context, selections ...Selection) ([]int, error) {
	var corpora []Corpus
	for _, sel := range selections {
		corpora = distinct.Of(append(corpora, sel.Corpora...))
	}
	counts := make([]int, len(selections))
	if len(corpora) == 0 {
		return counts, nil
	}
	return counts, ix.read(ctx, corpora, func(snapshots []*snapshot) error {
		for n, sel := range selections {
			for _, cp := range sel.Corpora {
				for _, l := range snapshots[slices.Index(corpora, cp)].layers {
					for i := range l.entries {
						if e := &l.entries[i]; l.live(i) && sel.Filter(e.Document, e.Folder, e.Tags) {
							counts[n]++
						}
					}
				}
			}
		}
		return nil
	})
}

// Request is what to search for.
type Request struct {
	// Queries are ranked each by itself, and share the reads.
	Queries []string
	Limit   int
	// Model, if set, ranks by meaning too. It is asked only if the selection has vectors of its space.
	Model Embedder
	// OnlyMeaning leaves the words out, unless some chunks lack a vector.
	OnlyMeaning bool
}

// Found is the result of a search.
type Found struct {
	// Hits has the best chunks of each query, best first.
	Hits [][]Hit
	Gaps []Gap
	// Failure is why the search went by words alone.
	Failure *EmbedError
}

// Search ranks the selection's chunks. Documents outside the selection take no part, not
// even in the statistics that scores are made of.
func (ix *Index) Search(ctx context.Context, sel Selection, r Request) (found Found, err error) {
	queries := make([]string, len(r.Queries))
	for i, q := range r.Queries {
		queries[i] = shorten(q)
	}
	embed := sync.OnceValues(func() ([][]float32, error) { return r.Model.Embed(ctx, queries) }) // A read may start again.
	err = ix.read(ctx, sel.Corpora, func(snapshots []*snapshot) (err error) {
		found = Found{Hits: make([][]Hit, len(queries))}
		c := gather(snapshots, sel.Filter)
		if c.chunks == 0 || r.Limit < 1 {
			return nil
		}
		var meanings []similarities
		if r.Model.Space != "" {
			meanings, err = c.compare(ctx, snapshots, r.Model.Space, embed, &found)
		}
		for i := 0; i < len(queries) && err == nil; i++ {
			switch q := parseQuery(queries[i], c.languages); {
			case meanings == nil:
				found.Hits[i], err = c.byWords(ctx, q, r.Limit)
			case r.OnlyMeaning && found.Gaps == nil:
				found.Hits[i], err = hits(ctx, c.best(meanings[i].of, r.Limit), r.Limit, nil)
			default:
				found.Hits[i], err = c.byBoth(ctx, q, meanings[i], r.Limit)
			}
		}
		return err
	})
	return found, err
}

func (c *searchSpace) byWords(ctx context.Context, q *query, limit int) ([]Hit, error) {
	if len(q.words) == 0 {
		return nil, nil
	}
	scores, err := c.score(ctx, q)
	if err != nil {
		return nil, err
	}
	return hits(ctx, c.best(scores, max(limit, shortlist)), limit, q.closeness)
}

func (c *searchSpace) byBoth(ctx context.Context, q *query, meaning similarities, limit int) ([]Hit, error) {
	shares, err := c.score(ctx, q)
	if err != nil {
		return nil, err
	}
	whole := q.wholeScore()
	for i := range shares {
		shares[i] /= float32(whole)
	}
	return hits(ctx, c.best(meaning.join(shares), max(limit, shortlist)), limit, func(language, text string) float64 {
		return q.closeness(language, text) / whole
	})
}

// hits reads the candidates' text, adds to their scores what raise gives, and returns the best.
func hits(ctx context.Context, candidates []candidate, limit int, raise func(language, text string) float64) ([]Hit, error) {
	pageOf := func(c candidate) part { return part{c.corpus, c.Body.Pack.ID, c.chunk / pageChunks} }
	parts := make([]part, len(candidates))
	for i, c := range candidates {
		parts[i] = pageOf(c)
	}
	pages, err := load(ctx, parts, decodePage)
	if err != nil {
		return nil, err
	}
	for i, c := range candidates {
		if raise != nil {
			by := raise(c.Body.Language, pages[pageOf(c)].chunks[c.chunk%pageChunks])
			candidates[i].score, candidates[i].raised = c.score+by, by > 0
		}
	}
	slices.SortFunc(candidates, candidate.compare)
	hits := make([]Hit, min(limit, len(candidates)))
	for i, c := range candidates[:len(hits)] {
		p, n := pages[pageOf(c)], c.chunk%pageChunks
		hits[i] = Hit{Document: c.Document, Title: p.title, Text: p.chunks[n], Page: p.numbers[n], Score: c.score, SharesWords: c.raised}
	}
	return hits, nil
}

// maxQuery is the most characters of a query that are searched for. A run's question may be far longer.
const maxQuery = 4000

// shorten keeps both ends of a long query: the question stands before or after what was pasted.
func shorten(query string) string {
	if utf8.RuneCountInString(query) <= maxQuery {
		return query
	}
	head, tail := 0, len(query)
	for range maxQuery / 2 {
		_, first := utf8.DecodeRuneInString(query[head:])
		_, last := utf8.DecodeLastRuneInString(query[:tail])
		head, tail = head+first, tail-last
	}
	return query[:head] + " " + query[tail:]
}

// searchSpace is what one search ranks. It numbers the chunks of its layers one after another.
type searchSpace struct {
	layers    []placedLayer
	documents []placedEntry
	languages []string
	// span counts the chunks of the layers, and chunks those of the selected documents.
	span, chunks int
}

type placedLayer struct {
	*layer
	corpus *Corpus
	first  int
}

type placedEntry struct {
	*Entry
	corpus *Corpus
	first  int
}

func gather(snapshots []*snapshot, filter Filter) *searchSpace {
	c, entries := new(searchSpace), 0
	for _, s := range snapshots {
		for n := range s.layers {
			entries += len(s.layers[n].entries)
		}
	}
	c.documents = make([]placedEntry, 0, entries)
	for _, s := range snapshots {
		for n := range s.layers {
			l, next, before := &s.layers[n], c.span, c.chunks
			for i := range l.entries {
				e := &l.entries[i]
				if l.live(i) && filter(e.Document, e.Folder, e.Tags) {
					c.documents = append(c.documents, placedEntry{e, &s.corpus, next})
					c.chunks += e.Body.Chunks
					if !slices.Contains(c.languages, e.Body.Language) {
						c.languages = append(c.languages, e.Body.Language)
					}
				}
				next += e.Body.Chunks
			}
			if c.chunks > before {
				c.layers = append(c.layers, placedLayer{l, &s.corpus, c.span})
				c.span = next
			}
		}
	}
	return c
}

// BM25's parameters: how soon repeats of a term stop counting, and how much length weighs.
const (
	saturation   float32 = 0.9
	lengthWeight float32 = 0.6
)

// score returns every chunk's BM25 score, and sets the rarity of the query's words.
func (c *searchSpace) score(ctx context.Context, q *query) ([]float32, error) {
	var parts []part
	wanted := map[part]bool{}
	for _, l := range c.layers {
		clear(wanted)
		for term := range q.terms() {
			if p := l.shard(l.corpus, term); !wanted[p] {
				wanted[p], parts = true, append(parts, p)
			}
			if len(wanted) == l.shards() {
				break
			}
		}
	}
	shards, err := load(ctx, parts, decodeAsStored[shard])
	if err != nil {
		return nil, err
	}

	// A chunk's damping grows with its length, and is 0 outside the selection.
	damping := make([]float32, c.span)
	for _, d := range c.documents {
		for i := range d.Body.Chunks {
			damping[d.first+i] = 1
		}
	}
	type match struct{ chunk, count int }
	var matches []match
	find := func(terms ...string) {
		matches = matches[:0]
		for _, l := range c.layers {
			for _, term := range terms {
				for chunk, count := range shards[l.shard(l.corpus, term)].find(term).all() {
					if damping[l.first+chunk] != 0 {
						matches = append(matches, match{l.first + chunk, count})
					}
				}
			}
		}
	}
	matches = make([]match, 0, c.chunks)
	find(lengths)
	total := 1
	for _, m := range matches {
		total += m.count
	}
	average := float32(total) / float32(c.chunks)
	for _, m := range matches {
		damping[m.chunk] = saturation * (1 - lengthWeight + lengthWeight*float32(m.count)/average)
	}

	scores := make([]float32, c.span)
	for _, w := range q.words {
		find(w.terms...)
		w.rarity = analysis.Rarity(len(matches), c.chunks)
		if earning := slices.DeleteFunc(slices.Clone(w.terms), func(term string) bool { return q.muted[term] }); len(earning) < len(w.terms) {
			find(earning...)
		}
		weight := float32(w.rarity) * (saturation + 1)
		for _, m := range matches {
			scores[m.chunk] += weight * float32(m.count) / (float32(m.count) + damping[m.chunk])
		}
	}
	return scores, nil
}

// candidate is a chunk on the shortlist.
type candidate struct {
	placedEntry
	chunk  int
	score  float64
	raised bool
}

// compare orders by score. Ties go to the newer document, so that the order does not
// depend on how the layers happen to be merged.
func (a candidate) compare(b candidate) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(b.Document, a.Document), cmp.Compare(a.chunk, b.chunk))
}

func (c *searchSpace) best(scores []float32, n int) []candidate {
	top := make([]candidate, 0, n+1)
	for _, d := range slices.Backward(c.documents) {
		for i, score := range scores[d.first : d.first+d.Body.Chunks] {
			next := candidate{placedEntry: d, chunk: i, score: float64(score)}
			if score <= 0 || len(top) == n && next.compare(top[n-1]) > 0 {
				continue
			}
			at := sort.Search(len(top), func(j int) bool { return next.compare(top[j]) < 0 })
			top = slices.Insert(top, at, next)
			top = top[:min(n, len(top))]
		}
	}
	return top
}
