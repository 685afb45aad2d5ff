// Package index is an index of words and vectors that lives in the store and in blobs, so that any
// number of short-lived processes can read and change it at once. Read [Corpus] first.
//
// Each tenant has its own, in layers. A change to a document is one small pending item,
// which commits with the document itself, so it shows at once and costs the same in a
// corpus of any size. Upkeep later folds pending items into immutable segments, and small
// segments into large ones. For each document, the newest layer that names it counts.
// Upkeep also embeds the chunks, and keeps their vectors in sheets that a search scans.
//
// Blobs are never rewritten and their names never reused, so no cache of one can be stale.
package index

import (
	"golang.org/x/sync/semaphore"

	"bancada/shared/base/scope"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/store"
)

// Index reaches every tenant's corpus. It is safe for concurrent use.
type Index struct {
	store store.Store
	blobs blob.Store
	cache *Cache
	// merging admits one merge at a time, since each holds its shards in memory.
	merging *semaphore.Weighted
}

// New returns an index. It does no I/O.
func New(s store.Store, b blob.Store, c *Cache) *Index {
	return &Index{store: s, blobs: b, cache: c, merging: semaphore.NewWeighted(1)}
}

// Corpus is the index of one tenant's documents, or of the account-wide ones.
type Corpus struct {
	ix        *Index
	account   scope.AccountID
	tenant    scope.TenantID
	partition string
}

// Corpus returns t's corpus. Out of s's reach it is empty, and cannot be written.
func (ix *Index) Corpus(s scope.Scope, t scope.TenantID) Corpus {
	return Corpus{ix: ix, account: s.AccountID(), tenant: t, partition: s.Partition(t, "index")}
}

// The items of a corpus's partition.
const (
	stampItem    = "stamp"    // Rewritten with every change to the pending items.
	segmentsItem = "segments" // The manifest.
	vectorsItem  = "vectors"  // The list of sheets.
	pendingItem  = "pending"  // By document.
	trashItem    = "trash"    // By pack.
)

func (cp Corpus) key(parts ...string) store.Key {
	return store.Key{Table: store.Resources, Partition: cp.partition, Sort: scope.Join(parts...)}
}

func (cp Corpus) query(kind string) store.Query {
	return store.Query{Table: store.Resources, Partition: cp.partition, Prefix: scope.Join(kind, "")}
}

// decodeOrZero reads an item that a corpus lacks until it is first written.
func decodeOrZero[T any](item store.Item) (zero T, _ error) {
	if item.Rev == "" {
		return zero, nil
	}
	r, err := store.Decode[T](item)
	return r.Value, err
}

// Entry is what the index knows of a document. One with no chunks marks it as removed.
type Entry struct {
	Document string   `json:"document"`
	Folder   string   `json:"folder,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Body     Body     `json:"body,omitzero"`
}

// Body is one version of a document, indexed. Its pack holds the pages of its chunks,
// and after them the shards of its postings.
type Body struct {
	Pack     Pack   `json:"pack"`
	Language string `json:"language"`
	Chunks   int    `json:"chunks"`
}

func (b Body) pages() int { return (b.Chunks + pageChunks - 1) / pageChunks }

// Filter says whether a document may be found.
type Filter func(document, folder string, tags []string) bool

// Set returns the ops that make e what searches know of its document.
func (cp Corpus) Set(e Entry) []store.Op {
	return []store.Op{store.Put(cp.key(pendingItem, e.Document), e), cp.stamp()}
}

func (cp Corpus) stamp() store.Op { return store.Put(cp.key(stampItem), struct{}{}) }
