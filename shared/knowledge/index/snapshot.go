package index

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bancada/shared/base/fault"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/store"
)

// manifest lists a corpus's segments, oldest first. A segment's pack holds its table,
// and after it the shards of its postings.
type manifest struct {
	Segments []Pack `json:"segments"`
}

// layer is a segment, or one pending item with the postings of its own body.
type layer struct {
	pack       Pack
	firstShard int
	entries    []Entry
	// hidden marks the entries whose documents a newer layer names.
	hidden []bool
	// item is a pending item's place in the store.
	item store.Key
	rev  string
}

func (l *layer) shard(cp *Corpus, term string) part {
	return part{cp, l.pack.ID, l.firstShard + shardOf([]byte(term), l.shards())}
}

func (l *layer) shards() int { return l.pack.Parts - l.firstShard }

// live reports whether entry i is a document as it is now.
func (l *layer) live(i int) bool { return !l.hidden[i] && l.entries[i].Body.Chunks > 0 }

// stack returns layers, which are oldest first, with their hidden entries marked.
func stack(layers []layer) []layer {
	layers = slices.Clone(layers)
	named := map[string]bool{}
	for n := range slices.Backward(layers) {
		l := &layers[n]
		l.hidden = make([]bool, len(l.entries))
		for i := range l.entries {
			if l.hidden[i] = named[l.entries[i].Document]; n > 0 {
				named[l.entries[i].Document] = true
			}
		}
	}
	return layers
}

// version identifies the state of a corpus, by the revisions of three items.
type version struct{ stamp, manifest, vectors string }

// snapshot is a corpus at one moment. It is never changed.
type snapshot struct {
	corpus  Corpus
	version version
	// layers are the segments, and after them the pending items.
	layers   []layer
	segments int
	vectors  vectors
}

// errMoved means that the manifest changed while the corpus was being read.
var errMoved = errors.New("the knowledge index changed while it was being read")

// read calls use with the corpora as they are now. A warm read is one store request.
// Upkeep may remove a blob from under a reader, who then starts again.
func (ix *Index) read(ctx context.Context, corpora []Corpus, use func([]*snapshot) error) error {
	const attempts = 8
	for n := 1; ; n++ {
		snapshots, err := ix.snapshots(ctx, corpora)
		if err == nil {
			err = use(snapshots)
		}
		if !errors.Is(err, blob.ErrNotFound) && !errors.Is(err, errMoved) {
			return err
		}
		if n == attempts {
			return fault.ServiceUnavailable.New("the knowledge index could not be read; try again").Because(err)
		}
	}
}

func (ix *Index) snapshots(ctx context.Context, corpora []Corpus) ([]*snapshot, error) {
	keys := make([]store.Key, 0, 3*len(corpora))
	for _, cp := range corpora {
		keys = append(keys, cp.key(stampItem), cp.key(segmentsItem), cp.key(vectorsItem))
	}
	items, err := ix.store.BatchGet(ctx, keys...)
	if err != nil {
		return nil, err
	}
	snapshots := make([]*snapshot, len(corpora))
	var stale []int
	for i, cp := range corpora {
		now := version{items[keys[3*i]].Rev, items[keys[3*i+1]].Rev, items[keys[3*i+2]].Rev}
		if s, ok := lookup[*snapshot](ix.cache, cacheKey{name: cp.partition}); ok && s.version == now && s.corpus == cp {
			snapshots[i] = s
		} else if snapshots[i] = (&snapshot{corpus: cp, version: now}); now != (version{}) {
			stale = append(stale, i)
		}
	}
	return snapshots, each(ctx, len(stale), func(ctx context.Context, n int) error {
		i := stale[n]
		return snapshots[i].fill(ctx, items[keys[3*i+1]], items[keys[3*i+2]])
	})
}

// fill reads the layers, and caches the snapshot. It may take in changes that are newer
// than its version, which is harmless: the next reader sees that the version has passed.
func (s *snapshot) fill(ctx context.Context, manifestItem, vectorsItem store.Item) error {
	cp := &s.corpus
	var pending []store.Record[Entry]
	var tables map[part][]Entry
	m, err := decodeOrZero[manifest](manifestItem)
	if err == nil {
		s.vectors, err = decodeOrZero[vectors](vectorsItem)
	}
	if err != nil {
		return err
	}
	parts := make([]part, len(m.Segments))
	for i, pack := range m.Segments {
		parts[i] = part{cp, pack.ID, 0}
	}
	err = each(ctx, 2, func(ctx context.Context, task int) (err error) {
		if task == 0 {
			pending, err = cp.pending(ctx, manifestItem.Rev)
		} else {
			tables, err = load(ctx, parts, decodeTable)
		}
		return err
	})
	if err != nil {
		return err
	}
	size := 0
	for i, pack := range m.Segments {
		s.layers = append(s.layers, layer{pack: pack, firstShard: 1, entries: tables[parts[i]]})
		size += len(tables[parts[i]])
	}
	for _, p := range pending {
		body := p.Value.Body
		s.layers = append(s.layers, layer{pack: body.Pack, firstShard: body.pages(), entries: []Entry{p.Value}, item: p.Key, rev: p.Rev})
	}
	s.layers, s.segments = stack(s.layers), len(parts)
	const entryBytes = 200 // The snapshot keeps its tables alive, whatever the cache does with them.
	cp.ix.cache.Put(cacheKey{name: cp.partition}, s, (size+3*len(pending))*entryBytes)
	return nil
}

// pending returns the pending items that go with a revision of the manifest.
func (cp Corpus) pending(ctx context.Context, manifestRev string) ([]store.Record[Entry], error) {
	pending, err := store.ReadAll[Entry](ctx, cp.ix.store, cp.query(pendingItem))
	if err != nil {
		return nil, fmt.Errorf("read pending documents: %w", err)
	}
	// An item that went into a newer segment during the query would be in neither place.
	item, err := cp.ix.store.Get(ctx, cp.key(segmentsItem))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if item.Rev != manifestRev {
		return nil, errMoved
	}
	return pending, nil
}
