// Package dynamo is the store on DynamoDB. Both tables have the string keys pk and sk,
// and expire items by the attribute exp. Read [Store] first.
package dynamo

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"bancada/shared/base/sleep"
	"bancada/shared/platform/awscall"
	"bancada/shared/platform/store"
)

const (
	attemptLimit = 3 * time.Second
	// callLimit covers every attempt, and leaves a request time to answer within the gateway's 29 seconds.
	callLimit = 10 * time.Second
	batchKeys = 100
)

// Store implements store.Store.
type Store struct {
	client func() *dynamodb.Client
	names  map[store.Table]string
}

// New returns the store on two tables. Its client is built when first needed.
func New(cfg aws.Config, resources, activity string) *Store {
	return &Store{
		client: sync.OnceValue(func() *dynamodb.Client { return dynamodb.NewFromConfig(awscall.Configure(cfg, attemptLimit)) }),
		names:  map[store.Table]string{store.Resources: resources, store.Activity: activity},
	}
}

func (s *Store) table(t store.Table) *string { return new(s.names[t]) }

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, key store.Key) (store.Item, error) {
	if !key.Valid() {
		return store.Item{}, store.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	out, err := s.client().GetItem(ctx, &dynamodb.GetItemInput{TableName: s.table(key.Table), Key: encodeKey(key), ConsistentRead: new(true)})
	if err != nil {
		return store.Item{}, awscall.Fault("get an item", err)
	}
	items, err := decodeLive(key.Table, out.Item)
	if err != nil {
		return store.Item{}, err
	}
	if len(items) == 0 {
		return store.Item{}, store.ErrNotFound
	}
	return items[0], nil
}

// BatchGet implements store.Store.
func (s *Store) BatchGet(ctx context.Context, keys ...store.Key) (map[store.Key]store.Item, error) {
	// DynamoDB refuses a batch that repeats a key.
	var wanted []store.Key
	seen := make(map[store.Key]bool, len(keys))
	for _, key := range keys {
		if key.Valid() && !seen[key] {
			seen[key] = true
			wanted = append(wanted, key)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	var mu sync.Mutex
	found := make(map[store.Key]store.Item, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for chunk := range slices.Chunk(wanted, batchKeys) {
		group.Go(func() error {
			items, err := s.batch(ctx, chunk)
			mu.Lock()
			defer mu.Unlock()
			for _, item := range items {
				found[item.Key] = item
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return found, nil
}

// batch asks again for the keys that DynamoDB leaves unprocessed, as it does when
// throttled or when the reply is full. To the SDK such a reply is a success.
func (s *Store) batch(ctx context.Context, keys []store.Key) ([]store.Item, error) {
	pending := map[string]types.KeysAndAttributes{}
	for _, key := range keys {
		name := s.names[key.Table]
		pending[name] = types.KeysAndAttributes{Keys: append(pending[name].Keys, encodeKey(key)), ConsistentRead: new(true)}
	}
	var items []store.Item
	for attempt := 1; ; attempt++ {
		out, err := s.client().BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: pending})
		if err != nil {
			return nil, awscall.Fault("get items", err)
		}
		clear(pending)
		for table, name := range s.names {
			live, err := decodeLive(table, out.Responses[name]...)
			if err != nil {
				return nil, err
			}
			items = append(items, live...)
			if left := out.UnprocessedKeys[name].Keys; len(left) > 0 {
				pending[name] = types.KeysAndAttributes{Keys: left, ConsistentRead: new(true)}
			}
		}
		if len(pending) == 0 {
			return items, nil
		}
		if attempt == awscall.Attempts {
			return nil, awscall.Unavailable(errors.New("get items: DynamoDB keeps leaving keys unprocessed"))
		}
		if err := sleep.For(ctx, awscall.Delay(attempt)); err != nil {
			return nil, awscall.Fault("get items", err)
		}
	}
}

// Query implements store.Store.
func (s *Store) Query(ctx context.Context, q store.Query) (store.Page, error) {
	if err := q.Validate(); err != nil {
		return store.Page{}, err
	}
	in := &dynamodb.QueryInput{
		TableName:                 s.table(q.Table),
		KeyConditionExpression:    new("pk = :pk"),
		ExpressionAttributeValues: attributes{":pk": text(q.Partition)},
		ScanIndexForward:          new(!q.Descending),
		ConsistentRead:            new(true),
	}
	if q.Prefix != "" {
		in.KeyConditionExpression = new("pk = :pk AND begins_with(sk, :prefix)")
		in.ExpressionAttributeValues[":prefix"] = text(q.Prefix)
	}
	if q.After != "" {
		in.ExclusiveStartKey = encodeKey(store.Key{Partition: q.Partition, Sort: q.After})
	}
	if q.Limit > 0 {
		in.Limit = new(int32(min(q.Limit, store.MaxPageBytes)))
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	out, err := s.client().Query(ctx, in)
	if err != nil {
		return store.Page{}, awscall.Fault("query", err)
	}
	items, err := decodeLive(q.Table, out.Items...)
	return store.Page{Items: items, Next: textOf(out.LastEvaluatedKey[attrSort])}, err
}

// Keys implements store.Store.
func (s *Store) Keys(ctx context.Context, t store.Table, after store.Key) (keys []store.Key, next store.Key, err error) {
	in := &dynamodb.ScanInput{TableName: s.table(t), ProjectionExpression: new("pk, sk"), ConsistentRead: new(true)}
	if after.Partition != "" {
		in.ExclusiveStartKey = encodeKey(after)
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	out, err := s.client().Scan(ctx, in)
	if err != nil {
		return nil, next, awscall.Fault("scan", err)
	}
	for _, raw := range out.Items {
		keys = append(keys, decodeKey(t, raw))
	}
	if len(out.LastEvaluatedKey) > 0 {
		next = decodeKey(t, out.LastEvaluatedKey)
	}
	return keys, next, nil
}
