// Command bench measures `bancada serve` beside its peers, and beside itself with ten
// times the data and under the most costly inputs. Everything is on loopback, with instant stand-ins for the model and the
// tool. Run it through scripts/bench, which gives it a network namespace of its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

// bench is what every measurement needs.
type bench struct {
	binary, peers, dir string
	turns              int
	standIn            string
	// input selects costly inputs by a part of their name.
	input string
	// together skips the measurements of each costly input by itself.
	together bool
	// memoryCap, if set, is the most bytes that the server or one of its children can allocate.
	memoryCap int
}

func main() {
	var b bench
	flag.StringVar(&b.binary, "bancada", "", "the binary to measure")
	flag.StringVar(&b.peers, "peers", "", "the node_modules folder that holds the peers")
	flag.IntVar(&b.turns, "turns", 25, "how many times each figure is taken")
	flag.StringVar(&b.input, "input", "", "send only the costly inputs whose name has this text")
	flag.BoolVar(&b.together, "together", false, "only send the costly inputs all at once")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b bench) run(only []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 40*time.Minute)
	defer cancel()
	if b.dir, err = os.MkdirTemp("", "bancada-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	standIn := startStandIn()
	defer standIn.Close()
	b.standIn = standIn.URL

	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"mcp", b.withBancada(b.besideToolbox)}, {"chat", b.withBancada(b.besidePortkey)},
		{"growth", b.growth}, {"waiting", b.waiting}, {"flood", b.withBancada(b.flood)}, {"worst", b.worst},
	} {
		if len(only) == 0 || slices.Contains(only, part.name) {
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// samples is one figure, taken many times.
type samples []float64

// over returns the ratio of each sample to the one that was taken beside it.
func (s samples) over(other samples) samples {
	ratios := make(samples, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

// show gives the median and the quartiles.
func (s samples) show(decimals int) string {
	sorted := slices.Sorted(slices.Values(s))
	return fmt.Sprintf("%.*f (%.*f–%.*f)", decimals, sorted[len(s)/2], decimals, sorted[len(s)/4], decimals, sorted[len(s)*3/4])
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}
