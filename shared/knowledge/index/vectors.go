package index

import (
	"context"
	"errors"
	"slices"
	"time"

	"bancada/shared/platform/store"
)

// MaxVectorBytes is how much one corpus holds of vectors. A search has all of them in memory.
const MaxVectorBytes = 64 << 20

// vectors is the item that lists a corpus's sheets. They lie beside the segments, and name
// bodies, so embedding changes no document and a merge of segments copies no vector.
type vectors struct {
	// Space names the model. Vectors of two spaces cannot be compared.
	Space      string  `json:"space,omitempty"`
	Dimensions int     `json:"dimensions,omitempty"`
	Sheets     []sheet `json:"sheets,omitempty"`
	// Job is the only one that may write the item before Until, so that no chunk is paid for twice.
	Job   string    `json:"job,omitempty"`
	Until time.Time `json:"until,omitzero"`
	// Problem is why the last job stopped short, in words for whoever searches.
	Problem string `json:"problem,omitempty"`
}

type sheet struct {
	Pack Pack `json:"pack"`
	Rows int  `json:"rows"`
}

func (v vectors) bytes(sheets ...sheet) (n int) {
	for _, s := range sheets {
		n += s.Rows * rowBytes(v.Dimensions)
	}
	return n
}

func (v vectors) full() bool { return v.bytes(v.Sheets...) >= MaxVectorBytes }

// strips returns those of each sheet.
func (cp *Corpus) strips(ctx context.Context, sheets []sheet) ([][]strip, error) {
	parts := make([]part, len(sheets))
	for i, s := range sheets {
		parts[i] = part{cp, s.Pack.ID, stripsPart}
	}
	loaded, err := load(ctx, parts, decodeStrips)
	strips := make([][]strip, len(sheets))
	for i, p := range parts {
		strips[i] = loaded[p]
	}
	return strips, err
}

// vectorWork is one job's step on a corpus's vectors.
type vectorWork struct {
	corpus Corpus
	job    string
	vectors
	rev string
	// bodies are those of the documents as they are now, by the id of their pack.
	bodies map[string]Body
}

// openVectors reads the item before the documents. So a body that a sheet names and no
// document has is gone for good, and is not one that has yet to show.
func (cp Corpus) openVectors(ctx context.Context, job string) (*vectorWork, error) {
	item, err := cp.ix.store.Get(ctx, cp.key(vectorsItem))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	w := &vectorWork{corpus: cp, job: job, rev: item.Rev, bodies: map[string]Body{}}
	if w.vectors, err = decodeOrZero[vectors](item); err != nil {
		return nil, err
	}
	return w, cp.ix.read(ctx, []Corpus{cp}, func(s []*snapshot) error {
		for _, l := range s[0].layers {
			for i := range l.entries {
				if body := l.entries[i].Body; l.live(i) {
					w.bodies[body.Pack.ID] = body
				}
			}
		}
		return nil
	})
}

// holdTime outlasts one call to a provider with its retries.
const holdTime = 5 * time.Minute

// save stores next, and holds the item or lets it go. It fails with store.ErrConflict if another job has written.
func (w *vectorWork) save(ctx context.Context, next vectors, hold bool, also ...store.Op) error {
	if next.Job, next.Until = "", (time.Time{}); hold {
		next.Job, next.Until = w.job, time.Now().Add(holdTime)
	}
	put := store.Put(w.corpus.key(vectorsItem), next).IfRev(w.rev)
	if !hold && len(w.bodies)+len(next.Sheets) == 0 {
		put = store.Delete(put.Key).IfRev(w.rev)
	}
	if err := w.corpus.ix.store.Write(ctx, slices.Concat(also, w.corpus.ifNotErased(w.rev), []store.Op{put})...); err != nil {
		return err
	}
	w.vectors, w.rev = next, put.Rev
	return nil
}

// replace stores the sheets that made has gathered, in the place of old ones.
func (w *vectorWork) replace(ctx context.Context, old []sheet, made *sheetWriter) error {
	made.flush()
	staged, err := w.corpus.Stage(ctx, w.job, made.drafts...)
	if err == nil {
		next, ops := w.vectors, staged.Claim()
		next.Sheets = append(slices.DeleteFunc(slices.Clone(w.Sheets), func(s sheet) bool { return slices.Contains(old, s) }), made.sheets...)
		for _, s := range old {
			ops = append(ops, w.corpus.Discard(s.Pack)...)
		}
		err = w.save(ctx, next, true, ops...)
	}
	if err != nil {
		staged.Abandon(ctx)
	}
	return err
}

// sheetsAtOnce bounds the memory of a repacking, and the size of its write.
const sheetsAtOnce = 16

// dropAll makes the corpus hold no vectors.
func (w *vectorWork) dropAll(ctx context.Context) error {
	for old := range slices.Chunk(w.Sheets, sheetsAtOnce) {
		if err := w.replace(ctx, old, new(sheetWriter)); err != nil {
			return err
		}
	}
	return nil
}

// repack drops the vectors of deleted text, and joins small sheets.
func (w *vectorWork) repack(ctx context.Context) error {
	strips, err := w.corpus.strips(ctx, w.Sheets)
	if err != nil {
		return err
	}
	var due, small []sheet
	for i, s := range w.Sheets {
		if slices.ContainsFunc(strips[i], func(st strip) bool { return w.bodies[st.body].Chunks == 0 }) {
			due = append(due, s)
		} else if w.bytes(s) < sheetBytes/2 {
			small = append(small, s)
		}
	}
	if len(due) == 0 && len(small) < 2 {
		return nil
	}
	for old := range slices.Chunk(append(due, small...), sheetsAtOnce) {
		made, err := w.copyLive(ctx, old)
		if err == nil {
			err = w.replace(ctx, old, made)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *vectorWork) copyLive(ctx context.Context, sheets []sheet) (*sheetWriter, error) {
	strips, err := w.corpus.strips(ctx, sheets)
	if err != nil {
		return nil, err
	}
	made, size := &sheetWriter{dimensions: w.Dimensions}, rowBytes(w.Dimensions)
	for i, s := range sheets {
		rows, err := w.corpus.get(ctx, s.Pack.ID, rowsPart)
		if err == nil {
			rows, err = unseal(rows)
		}
		if err != nil {
			return nil, err
		}
		for _, st := range strips[i] {
			for n := range st.chunks {
				if w.bodies[st.body].Chunks > 0 {
					made.add(st.body, st.first+n, rows[:size])
				}
				rows = rows[size:]
			}
		}
	}
	return made, nil
}
