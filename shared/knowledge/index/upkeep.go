package index

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// UpkeepKind is the job that merges a corpus's layers, embeds its chunks and empties its trash.
const UpkeepKind workflow.Kind = "knowledge_upkeep"

const (
	// upkeepPeriod is how long changes share one job.
	upkeepPeriod = 5 * time.Second
	// settle is how long after starting its job a request may still be writing.
	settle = time.Minute
	// maxSegment, in chunks, and maxShards bound the memory that a merge takes.
	maxSegment = 200_000
	maxShards  = 192
	// minSegment is the size under which a segment is not worth keeping apart.
	minSegment = 256
)

// Upkeep returns the job to start before changing the corpus. Searches by words are right
// without it: it keeps them fast, embeds what is new, and removes what is no longer used.
func (cp Corpus) Upkeep() workflow.Job {
	return cp.upkeepAt(time.Now().Truncate(upkeepPeriod).Add(upkeepPeriod), "")
}

// CatchUp returns an upkeep job that is due at once, for a corpus that lacks vectors in a
// space. It is the same job for a minute, however many searches ask for it.
func (cp Corpus) CatchUp(space string) workflow.Job {
	return cp.upkeepAt(time.Now().Truncate(time.Minute), fmt.Sprintf("-%x", crc32.ChecksumIEEE([]byte(space))))
}

func (cp Corpus) upkeepAt(at time.Time, suffix string) workflow.Job {
	return workflow.Job{Kind: UpkeepKind, Account: cp.account, Tenant: cp.tenant, ID: fmt.Sprintf("%d-%s%s", at.Unix(), ids.Digest(cp.tenant, 12), suffix), At: at}
}

// Step does what is due of an upkeep job. Any number may work on one corpus at once.
func (ix *Index) Step(ctx context.Context, job workflow.Job, model Embedder) (workflow.Plan, error) {
	cp, began := ix.Corpus(job.Scope(), job.Tenant), time.Now()
	err := ix.read(ctx, []Corpus{cp}, func(s []*snapshot) error { return s[0].fold(ctx, job.ID) })
	for merged := true; err == nil && merged; {
		err = ix.read(ctx, []Corpus{cp}, func(s []*snapshot) (err error) {
			merged, err = s[0].compact(ctx, job.ID)
			return err
		})
	}
	if err != nil {
		return workflow.Plan{}, err
	}
	embedAgain, err := cp.upkeepVectors(ctx, job.ID, job.At, model)
	if err != nil {
		return workflow.Plan{}, err
	}
	again, err := cp.sweep(ctx, job.ID)
	if settled := job.At.Add(settle); began.Before(settled) {
		again = settled
	}
	if !embedAgain.IsZero() && (again.IsZero() || embedAgain.Before(again)) {
		again = embedAgain
	}
	return workflow.Plan{Done: again.IsZero(), Until: again}, err
}

// fold makes a segment of the pending items.
func (s *snapshot) fold(ctx context.Context, job string) error {
	segments, pending := s.layers[:s.segments], s.layers[s.segments:]
	for rev := s.version.manifest; len(pending) > 0; {
		n, chunks, shards := 0, 0, 0
		for ; n < len(pending) && chunks < maxSegment/2 && (n == 0 || shards+pending[n].shards() <= maxShards); n++ {
			chunks, shards = chunks+pending[n].entries[0].Body.Chunks, shards+pending[n].shards()
		}
		merged, staged, err := s.corpus.merge(ctx, job, segments, pending[:n])
		if err != nil {
			return err
		}
		// The manifest must be the one that the items were read with. Otherwise a later
		// state of one of them may be in a segment already, and this one would hide it.
		segments = slices.Concat(segments, merged)
		put := store.Put(s.corpus.key(segmentsItem), manifest{packs(segments)}).IfRev(rev)
		if err := s.corpus.ix.store.Write(ctx, slices.Concat(staged.Claim(), s.corpus.ifNotErased(rev), []store.Op{put})...); err != nil {
			staged.Abandon(ctx)
			if errors.Is(err, store.ErrConflict) {
				return errMoved
			}
			return err
		}
		if err := s.corpus.retire(ctx, pending[:n]); err != nil {
			return err
		}
		rev, pending = put.Rev, pending[n:]
	}
	return nil
}

// retire deletes pending items that are in a segment, but for those that changed since.
func (cp Corpus) retire(ctx context.Context, pending []layer) error {
	for batch := range slices.Chunk(pending, store.MaxOps-1) {
		ops := []store.Op{cp.stamp()}
		for _, l := range batch {
			ops = append(ops, store.Delete(l.item).IfRev(l.rev))
		}
		err := store.Retry(ctx, func() error {
			err := cp.ix.store.Write(ctx, ops...)
			ops = slices.DeleteFunc(ops, func(op store.Op) bool { return store.Conflicted(err, op.Key) })
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// compact does one merge of segments, and reports whether it did.
func (s *snapshot) compact(ctx context.Context, job string) (bool, error) {
	// Pending items must hide nothing here: one may be a copy that is about to be retired.
	cp, segments := s.corpus, stack(s.layers[:s.segments])
	from, to := choose(segments)
	if from == to {
		return false, nil
	}
	merged, staged, err := cp.merge(ctx, job, segments[:from], segments[from:to])
	if err != nil {
		return false, err
	}
	inputs := packs(segments[from:to])
	err = store.Retry(ctx, func() error {
		// Segments may have been added meanwhile: a long merge is not lost to a short one.
		m, err := store.Read[manifest](ctx, cp.ix.store, cp.key(segmentsItem))
		if err != nil {
			return err
		}
		now := m.Value.Segments
		at := slices.Index(now, inputs[0])
		if at < 0 || !slices.Equal(now[at:min(at+len(inputs), len(now))], inputs) {
			return errMoved
		}
		put := store.Put(m.Key, manifest{slices.Replace(now, at, at+len(inputs), packs(merged)...)}).IfRev(m.Rev)
		return cp.ix.store.Write(ctx, slices.Concat(staged.Claim(), cp.Discard(inputs...), []store.Op{put})...)
	})
	if err != nil {
		staged.Abandon(ctx)
	}
	if errors.Is(err, errMoved) {
		return false, nil // Another job merged them, and carries on from there.
	}
	return err == nil, err
}

// choose returns the range of segments to merge next, which is empty if none is due.
// It keeps each segment larger than all newer ones together, so that there are few, and
// a chunk is rewritten only a logarithmic number of times.
func choose(segments []layer) (from, to int) {
	sizes := make([]int, len(segments))
	for n := range segments {
		l, wasted := &segments[n], 0
		for i := range l.entries {
			if size := max(l.entries[i].Body.Chunks, 1); l.hidden[i] || n == 0 && !l.live(i) {
				wasted += size
			} else {
				sizes[n] += size
			}
		}
		if 3*wasted > sizes[n] {
			return n, n + 1
		}
	}
	from, to = len(segments), len(segments)
	shards := 0
	for n, newer := len(segments)-1, 0; n >= 0 && newer+sizes[n] <= maxSegment && to-n < store.MaxOps/2; n-- {
		if shards += segments[n].shards(); shards > maxShards {
			break
		}
		if newer > 0 && sizes[n] <= max(newer, minSegment) {
			from = n
		}
		newer += sizes[n]
	}
	return from, to
}

// merge stages a segment with what counts of the inputs. It returns that one layer, or
// none if nothing counts. A removal counts for as long as it hides something older.
func (cp Corpus) merge(ctx context.Context, job string, older, inputs []layer) ([]layer, Staged, error) {
	if err := cp.ix.merging.Acquire(ctx, 1); err != nil {
		return nil, Staged{}, err
	}
	defer cp.ix.merging.Release(1)
	hides := map[string]bool{}
	var parts []part
	for _, l := range inputs {
		for i := range l.entries {
			if l.entries[i].Body.Chunks == 0 {
				hides[l.entries[i].Document] = false
			}
		}
		for n := l.firstShard; n < l.pack.Parts; n++ {
			parts = append(parts, part{&cp, l.pack.ID, n})
		}
	}
	for _, l := range older {
		for i := range l.entries {
			if _, removed := hides[l.entries[i].Document]; removed && l.entries[i].Body.Chunks > 0 {
				hides[l.entries[i].Document] = true
			}
		}
	}
	shards, err := cp.readShards(ctx, parts)
	if err != nil {
		return nil, Staged{}, err
	}

	var entries []Entry
	next, unnumbered := 0, shards
	for _, l := range inputs {
		var renumbered []int // By the old number of a chunk; -1 drops it.
		for i, e := range l.entries {
			keep := l.live(i) || !l.hidden[i] && hides[e.Document]
			if keep {
				entries = append(entries, e)
			}
			for range e.Body.Chunks {
				if renumbered = append(renumbered, -1); keep {
					renumbered[len(renumbered)-1] = next
					next++
				}
			}
		}
		for n := range l.shards() {
			unnumbered[n].renumbered = renumbered
		}
		unnumbered = unnumbered[l.shards():]
	}
	if len(entries) == 0 {
		return nil, Staged{}, nil
	}
	draft := NewDraft(append([][]byte{encodeTable(entries)}, mergeShards(shards)...)...)
	staged, err := cp.Stage(ctx, job, draft)
	return []layer{{pack: draft.Pack, firstShard: 1, entries: entries}}, staged, err
}

// readShards goes past the cache: what is being merged is about to be discarded.
func (cp Corpus) readShards(ctx context.Context, parts []part) ([]input, error) {
	inputs := make([]input, len(parts))
	return inputs, each(ctx, len(parts), func(ctx context.Context, i int) error {
		data, err := cp.get(ctx, parts[i].pack, parts[i].n)
		if err == nil {
			inputs[i].shard, _, err = decodeAsStored[shard](data)
		}
		return err
	})
}

func packs(layers []layer) []Pack {
	packs := make([]Pack, len(layers))
	for i, l := range layers {
		packs[i] = l.pack
	}
	return packs
}
