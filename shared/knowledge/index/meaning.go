package index

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"bancada/shared/base/ahead"
)

// placedSheet is a sheet that holds vectors of a search's documents.
type placedSheet struct {
	rows       part
	dimensions int
	strips     []placedStrip
}

// placedStrip is so many rows from row on, which belong to the search's chunks from first on.
type placedStrip struct{ row, first, chunks int }

// placeVectors returns where the vectors in a space of the selected chunks are.
func (c *searchSpace) placeVectors(ctx context.Context, snapshots []*snapshot, space string) ([]placedSheet, error) {
	first := make(map[string]int, len(c.documents))
	for _, d := range c.documents {
		first[d.Body.Pack.ID] = d.first
	}
	var placed []placedSheet
	for _, snapshot := range snapshots {
		cp, v := &snapshot.corpus, snapshot.vectors
		if v.Space != space {
			continue
		}
		strips, err := cp.strips(ctx, v.Sheets)
		if err != nil {
			return nil, err
		}
		for i, s := range v.Sheets {
			p, row := placedSheet{rows: part{cp, s.Pack.ID, rowsPart}, dimensions: v.Dimensions}, 0
			for _, st := range strips[i] {
				if at, selected := first[st.body]; selected {
					p.strips = append(p.strips, placedStrip{row, at + st.first, st.chunks})
				}
				row += st.chunks
			}
			if p.strips != nil {
				placed = append(placed, p)
			}
		}
	}
	return placed, nil
}

// Gap is a corpus in which a search met chunks that have no vector.
type Gap struct {
	Corpus Corpus
	Chunks int
	// Full says that the corpus holds [MaxVectorBytes]. Problem is why its embedding last stopped.
	Full    bool
	Problem string
}

func (c *searchSpace) gaps(snapshots []*snapshot, space string, sheets []placedSheet) []Gap {
	lacking := map[*Corpus]int{}
	for _, d := range c.documents {
		lacking[d.corpus] += d.Body.Chunks
	}
	for _, s := range sheets {
		for _, st := range s.strips {
			lacking[s.rows.corpus] -= st.chunks
		}
	}
	var gaps []Gap
	for _, s := range snapshots {
		if v := s.vectors; lacking[&s.corpus] > 0 {
			gaps = append(gaps, Gap{s.corpus, lacking[&s.corpus], v.Space == space && v.full(), v.Problem})
		}
	}
	return gaps
}

// noVector is the similarity of a chunk that has none. No cosine is so low.
const noVector = -2

// similarities is each chunk's cosine with a query, and their mean.
type similarities struct {
	of   []float32
	mean float32
}

func (c *searchSpace) scan(sheets []placedSheet, rows map[part][]byte, vector []float32) similarities {
	p, size := newProbe(vector), rowBytes(len(vector))
	sims, sum, n := slices.Repeat([]float32{noVector}, c.span), 0.0, 0
	for _, s := range sheets {
		data := rows[s.rows]
		for _, st := range s.strips {
			for i := range st.chunks {
				cosine := p.cosine(data[(st.row+i)*size:])
				sims[st.first+i], sum, n = cosine, sum+float64(cosine), n+1
			}
		}
	}
	return similarities{sims, float32(sum / float64(n))}
}

// join returns each chunk's score by both, from its share of the query's words. No match is 0.
//
// Both parts are on scales that mean the same for every query and model. So a question in
// another language, of which no chunk has more than a name, is ranked by meaning, and one
// that repeats a chunk's words is ranked by those. Joining the ranks would lose that.
func (s similarities) join(shares []float32) []float32 {
	// Some models call all texts alike, so what counts is how much of the way from the mean to 1 a chunk has come.
	stretch := 1 / max(1-s.mean, 0.1)
	scores := make([]float32, len(shares))
	for i, cosine := range s.of {
		switch {
		case cosine <= 0 && shares[i] == 0:
		case cosine == noVector: // A new document must not sink while it waits, so its words stand in.
			scores[i] = 1 + shares[i] + min(shares[i], 1)
		default:
			scores[i] = 1 + shares[i] + (cosine-s.mean)*stretch
		}
	}
	return scores
}

// compare returns the similarities of each text, or none if the search must go by words alone.
// It notes in found what kept it from comparing every chunk.
func (c *searchSpace) compare(ctx context.Context, snapshots []*snapshot, space string, embed func() ([][]float32, error), found *Found) ([]similarities, error) {
	sheets, err := c.placeVectors(ctx, snapshots, space)
	if err != nil {
		return nil, err
	}
	if found.Gaps = c.gaps(snapshots, space, sheets); len(sheets) == 0 {
		return nil, nil
	}
	embedded := ahead.Start(embed)
	parts := make([]part, len(sheets))
	for i, s := range sheets {
		parts[i] = s.rows
	}
	rows, err := load(ctx, parts, decodeAsStored[[]byte])
	queries, embedErr := embedded()
	if errors.As(embedErr, &found.Failure) {
		return nil, err
	}
	if err := cmp.Or(err, embedErr); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(sheets, func(s placedSheet) bool { return s.dimensions != len(queries[0]) }) {
		found.Failure = &EmbedError{Reason: "the model's vectors are no longer of the stored length; state its dimensions in the operator's file"}
		return nil, nil
	}
	all := make([]similarities, len(queries))
	for i, vector := range queries {
		all[i] = c.scan(sheets, rows, vector)
	}
	return all, nil
}
