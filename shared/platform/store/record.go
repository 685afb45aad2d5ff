package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"bancada/shared/base/cache"
	"bancada/shared/base/fault"
	"bancada/shared/base/sleep"
)

// Record is a decoded item, with the revision to write it back under.
type Record[T any] struct {
	Value T
	Key   Key
	Rev   string
}

// Decode reads an item that Put wrote.
func Decode[T any](item Item) (Record[T], error) {
	r := Record[T]{Key: item.Key, Rev: item.Rev}
	if err := json.Unmarshal(item.Data, &r.Value); err != nil {
		return r, fmt.Errorf("decode item %q: %w", item.Key.Sort, err)
	}
	return r, nil
}

// Decoder is [Decode] for items that are read on every request and seldom change. It knows an
// item by its key and revision, so what it returns is never stale. Callers share each value,
// and must not change what its slices, maps and pointers lead to.
type Decoder[T any] struct{ known *cache.Cache[version, T] }

type version struct {
	key Key
	rev string
}

// NewDecoder returns a decoder that remembers a few megabytes.
func NewDecoder[T any]() Decoder[T] { return Decoder[T]{cache.New[version, T](2 << 20)} }

// Decode reads an item that Put wrote.
func (d Decoder[T]) Decode(item Item) (Record[T], error) {
	if v, ok := d.known.Get(version{item.Key, item.Rev}); ok {
		return Record[T]{v, item.Key, item.Rev}, nil
	}
	r, err := Decode[T](item)
	if err == nil {
		d.known.Put(version{item.Key, item.Rev}, r.Value, len(item.Data))
	}
	return r, err
}

// Read gets and decodes one item. With ErrNotFound the record still has its key.
func Read[T any](ctx context.Context, s Store, key Key) (Record[T], error) {
	item, err := s.Get(ctx, key)
	if err != nil {
		return Record[T]{Key: key}, err
	}
	return Decode[T](item)
}

// All yields every item of a query, page after page. Nothing follows an error.
func All(ctx context.Context, s Store, q Query) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for {
			page, err := s.Query(ctx, q)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if q.After = page.Next; q.After == "" {
				return
			}
		}
	}
}

// ReadAll decodes every item of a query.
func ReadAll[T any](ctx context.Context, s Store, q Query) ([]Record[T], error) {
	var records []Record[T]
	for item, err := range All(ctx, s, q) {
		if err != nil {
			return nil, err
		}
		r, err := Decode[T](item)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// Retry runs a read-then-write again for as long as it loses races (ErrConflict).
func Retry(ctx context.Context, attempt func() error) error {
	const attempts = 40
	for n := 1; ; n++ {
		err := attempt()
		if !errors.Is(err, ErrConflict) {
			return err
		}
		if n == attempts {
			// The cause is not wrapped: an enclosing Retry must give up too.
			return fault.ServiceUnavailable.New("too many concurrent changes to one resource; try again")
		}
		if err := sleep.For(ctx, rand.N(time.Duration(n)*5*time.Millisecond)); err != nil {
			return err
		}
	}
}
