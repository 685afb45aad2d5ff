package index

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bancada/shared/platform/store"
)

// Erase removes the corpus's items and every blob that they name. The packs of its documents
// must have been discarded. It can be repeated, and a crash leaves no blob without its item.
func (cp Corpus) Erase(ctx context.Context) error {
	return store.Retry(ctx, func() error {
		items, err := cp.ix.store.BatchGet(ctx, cp.key(segmentsItem), cp.key(vectorsItem))
		if err != nil {
			return err
		}
		held, err := decodeOrZero[vectors](items[cp.key(vectorsItem)])
		segments, segmentsErr := decodeOrZero[manifest](items[cp.key(segmentsItem)])
		if err := cmp.Or(err, segmentsErr); err != nil {
			return err
		}
		packs := segments.Segments
		for _, s := range held.Sheets {
			packs = append(packs, s.Pack)
		}
		// The pending items go last, since they hide what the segments still list.
		ops := cp.Discard(packs...)
		for _, key := range []store.Key{cp.key(segmentsItem), cp.key(vectorsItem)} {
			ops = append(ops, store.Delete(key).IfRev(items[key].Rev))
		}
		for item, err := range store.All(ctx, cp.ix.store, cp.query(pendingItem)) {
			if err != nil {
				return err
			}
			ops = append(ops, store.Delete(item.Key))
		}
		for batch := range slices.Chunk(append(ops, store.Delete(cp.key(stampItem))), store.MaxOps) {
			if err := cp.ix.store.Write(ctx, batch...); err != nil {
				return err
			}
		}
		all, err := store.ReadAll[trash](ctx, cp.ix.store, cp.query(trashItem))
		if err != nil {
			return err
		}
		return each(ctx, len(all), func(ctx context.Context, i int) error {
			t := all[i].Value
			if t.Until.Before(time.Now()) {
				return cp.remove(ctx, all[i])
			}
			// Its writer may be at work. A new revision keeps it from claiming the pack, and its job removes what it has yet to write.
			if err := cp.ix.store.Write(ctx, store.Put(all[i].Key, t).IfRev(all[i].Rev)); err != nil {
				return err
			}
			return cp.deleteBlobs(ctx, t.Pack)
		})
	})
}

// ifNotErased returns the ops for a write that is conditional on an item's revision. Where that item was
// absent, they keep a job that read the corpus before its erasure from writing to it afterwards.
func (cp Corpus) ifNotErased(rev string) []store.Op {
	if rev != "" {
		return nil
	}
	return []store.Op{cp.stamp().IfPresent()}
}
