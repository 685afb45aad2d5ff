package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"

	"bancada/functions/apitest"
	"bancada/shared/platform"
	"bancada/shared/store"
)

// counted counts a store's requests.
type counted struct {
	store.Store
	reads, writes atomic.Int64
}

func (c *counted) Get(ctx context.Context, key store.Key) (store.Item, error) {
	c.reads.Add(1)
	return c.Store.Get(ctx, key)
}

func (c *counted) BatchGet(ctx context.Context, keys ...store.Key) (map[store.Key]store.Item, error) {
	c.reads.Add(1)
	return c.Store.BatchGet(ctx, keys...)
}

func (c *counted) Query(ctx context.Context, q store.Query) (store.Page, error) {
	c.reads.Add(1)
	return c.Store.Query(ctx, q)
}

func (c *counted) Write(ctx context.Context, ops ...store.Op) error {
	c.writes.Add(1)
	return c.Store.Write(ctx, ops...)
}

func (c *counted) Count(ctx context.Context, add store.Op) (map[string]int64, error) {
	c.writes.Add(1)
	return c.Store.Count(ctx, add)
}

func addSecretTools(c *apitest.Client, n int) {
	shop, _ := newShop(c.T)
	c.Put("/v1/tool-secrets", M{"name": "KEY", "value": "the-shop-key"}).Want(200)
	for i := range n {
		addTool(c, fmt.Sprint("http_order_", i), shop, M{"auth": M{"type": "bearer", "secret": "KEY"}})
	}
}

func TestACallTakesThreeReadsAndNoWrite(t *testing.T) {
	if apitest.Rehearsing() {
		t.Skip("only the embedded server's store can be wrapped")
	}
	requests := new(counted)
	d := apitest.New(t, apitest.Options{Wrap: func(p platform.Ports) platform.Ports {
		requests.Store, p.Store = p.Store, requests
		return p
	}})
	addSecretTools(d.Client, 100)
	requests.reads.Store(0)
	requests.writes.Store(0)
	call(d.Client, "/v1/mcp", "http_order_7", `{"id":1}`).Has(text("HTTP 200\n" + `{"id":1}`))
	if reads, writes := requests.reads.Load(), requests.writes.Load(); reads != 3 || writes != 0 {
		t.Errorf("got %d reads and %d writes", reads, writes)
	}
}

// BenchmarkCall includes the client and the tool's endpoint, which share the process.
func BenchmarkCall(b *testing.B) {
	d := apitest.New(b)
	addSecretTools(d.Client, 100)
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	body := callBody("http_order_7", `{"id":1}`)
	b.ReportAllocs()
	b.SetParallelism(8)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if r := d.Post("/v1/mcp", body); !bytes.Contains(r.Body, []byte("HTTP 200")) {
				b.Error(r)
				return
			}
		}
	})
}
