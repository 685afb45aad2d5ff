package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// floodLimit is the flooding tenant's requests_per_minute. A paced flood sends a thousand times that.
	floodLimit, floodPerSecond = 60, 1000
	quietQueries               = 101
)

// flood times one tenant's queries alone, and beside another tenant that floods. Both ask the same
// agent with the same key, as a company's server does.
func (b bench) flood(ctx context.Context, d *deployment) error {
	agent, agentErr := d.addAgent(ctx, "")
	_, limitErr := d.request(http.MethodPut, "/v1/tenants/loud", fmt.Sprintf(`{"limits":{"requests_per_minute":%d}}`, floodLimit), "").send(ctx)
	if err := errors.Join(agentErr, limitErr); err != nil {
		return err
	}
	query := func(tenant string) request {
		return d.request(http.MethodPost, "/v1/agents/"+agent+"/query", fmt.Sprintf(`{"query":"Hello","tenant_external_id":%q}`, tenant), answer)
	}
	header("Another tenant floods", "Its requests a second", "A query alone, ms", "Beside it, ms", "Ratio")
	for _, c := range []struct {
		name  string
		pause time.Duration
	}{{"At a thousand times its limit", clients * time.Second / floodPerSecond}, {"As fast as it can", 0}} {
		var alone, beside, rates samples
		for range b.turns {
			usual, usualErr := query("quiet").latency(ctx, quietQueries)
			disturbed, rate, err := query("quiet").latencyBeside(ctx, query("loud"), c.pause)
			if err := errors.Join(usualErr, err); err != nil {
				return err
			}
			alone, beside, rates = append(alone, usual), append(beside, disturbed), append(rates, rate)
		}
		row(c.name, rates.show(0), alone.show(2), beside.show(2), beside.over(alone).show(2))
	}
	return nil
}

// latencyBeside returns r's latency while each client sends flood once in every pause, and the flood's requests a second.
func (r request) latencyBeside(ctx context.Context, flood request, pause time.Duration) (latency, rate float64, err error) {
	var sent atomic.Int64
	var over atomic.Bool
	var flooders errgroup.Group
	start := time.Now()
	for i := range clients {
		flooders.Go(func() error {
			for next := start.Add(pause * time.Duration(i) / clients); !over.Load(); next = next.Add(pause) {
				time.Sleep(time.Until(next))
				status, body, err := flood.exchange(ctx, client)
				if sent.Add(1); err != nil {
					return err
				} else if status != http.StatusOK && status != http.StatusTooManyRequests {
					return fmt.Errorf("the flood got %d %.300s", status, body)
				}
			}
			return nil
		})
	}
	latency, err = r.latency(ctx, quietQueries)
	rate = float64(sent.Load()) / time.Since(start).Seconds()
	over.Store(true)
	return latency, rate, errors.Join(err, flooders.Wait())
}
