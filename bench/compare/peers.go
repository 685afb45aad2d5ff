package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	bancadaPort = 8080
	peerPort    = 8787
	order       = "order-A1"
)

func toolCall(name string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"id":%q}}}`, name, order)
}

func chat(model string) string {
	return fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":"hi"}]}`, model)
}

// withBancada gives a measurement a server of its own.
func (b bench) withBancada(measure func(context.Context, *deployment) error) func(context.Context) error {
	return func(ctx context.Context) error {
		d, err := b.startBancada(ctx, bancadaPort)
		if err != nil {
			return err
		}
		defer d.stop()
		return measure(ctx, d)
	}
}

func (b bench) besideToolbox(ctx context.Context, d *deployment) error {
	config := filepath.Join(b.dir, "tools.yaml")
	err := os.WriteFile(config, fmt.Appendf(nil, `{kind: source, name: shop, type: http, baseUrl: %q, allowedIpRanges: [127.0.0.1/32]}
---
kind: tool
name: get_order
type: http
source: shop
method: POST
path: /orders
description: Look up an order.
headers: {Content-Type: application/json}
requestBody: '{"id": {{json .id}}}'
bodyParams: [{name: id, type: string, description: Order id.}]
`, b.standIn), 0o600)
	if err != nil {
		return err
	}
	binary := filepath.Join(b.peers, "@toolbox-sdk", "server-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1), "bin", "toolbox")
	peer, err := b.start(ctx, peerPort, nil, binary, "--config", config, "-a", "127.0.0.1", "-p", fmt.Sprint(peerPort),
		"--disable-version-check", "--disable-reload", "--log-level", "ERROR")
	if err != nil {
		return err
	}
	defer peer.stop()
	if err := d.addTool(ctx, "http_get_order"); err != nil {
		return err
	}
	return b.compare(ctx, "MCP `tools/call`", 2000,
		request{http.MethodPost, b.standIn + "/orders", nil, `{"id":"` + order + `"}`, order},
		&side{name: "Bancada", process: d.process, request: d.request(http.MethodPost, "/v1/mcp", toolCall("http_get_order"), order)},
		&side{name: "MCP Toolbox", process: peer, request: request{http.MethodPost, peer.url + "/mcp", nil, toolCall("get_order"), order}})
}

func (b bench) besidePortkey(ctx context.Context, d *deployment) error {
	peer, err := b.start(ctx, peerPort, nil, "node", filepath.Join(b.peers, "@portkey-ai", "gateway", "build", "start-server.js"), fmt.Sprint("--port=", peerPort), "--headless")
	if err != nil {
		return err
	}
	defer peer.stop()
	agent, err := d.addAgent(ctx, "")
	if err != nil {
		return err
	}
	routing := map[string]string{"X-Portkey-Provider": "openai", "X-Portkey-Custom-Host": b.standIn + "/v1", "Authorization": "Bearer stand-in-key"}
	return b.compare(ctx, "`/v1/chat/completions`", 800,
		request{http.MethodPost, b.standIn + "/v1/chat/completions", nil, chat("instant"), answer},
		&side{name: "Bancada", process: d.process, request: d.request(http.MethodPost, "/v1/chat/completions", chat(agent), answer)},
		&side{name: "Portkey", process: peer, request: request{http.MethodPost, peer.url + "/v1/chat/completions", routing, chat("instant"), answer}})
}

// side is one of two servers that do the same work.
type side struct {
	name                  string
	process               *process
	request               request
	added, rate, resident samples
}

const warmUpTurns = 5

// compare lets the two take turns, and sets each turn against the other side's next to it.
// A turn lasts about a second, since a shared machine's speed drifts within several.
func (b bench) compare(ctx context.Context, work string, calls int, direct request, ours, peer *side) error {
	for turn := range warmUpTurns + b.turns {
		for _, s := range []*side{ours, peer} {
			base, baseErr := direct.latency(ctx, 200)
			through, throughErr := s.request.latency(ctx, 200)
			rate, rateErr := s.request.throughput(ctx, calls)
			resident, residentErr := s.process.megabytes("VmRSS")
			if err := errors.Join(baseErr, throughErr, rateErr, residentErr); err != nil {
				return err
			}
			if turn >= warmUpTurns {
				s.added, s.rate, s.resident = append(s.added, through-base), append(s.rate, rate), append(s.resident, resident)
			}
		}
	}
	header(work, ours.name, peer.name, "Ratio")
	line := func(what string, decimals int, a, b samples) {
		row(what, a.show(decimals), b.show(decimals), a.over(b).show(2))
	}
	line("Calls a second, 16 clients", 0, ours.rate, peer.rate)
	line("Added latency, one client, ms", 2, ours.added, peer.added)
	line("Resident memory, MB", 0, ours.resident, peer.resident)
	return nil
}
