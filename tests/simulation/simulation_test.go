// Package simulation_test mixes features at random, because faults hide in pairs of them. People
// at three clinics talk to an agent through the real API, gateway, dispatcher and worker, on a
// fake clock: through the clinic's server, with a user token, or on WhatsApp. Meanwhile staff approve,
// cancel and take over, the company suspends, revokes, rolls out and erases, and the process keeps
// dying. After every step the test checks Bancada's four promises.
//
// The model, WhatsApp and the clinics' systems are stand-ins. A seed fixes what everybody does, but
// not the order in which goroutines run. To add a feature, add an action, or a word that the model obeys.
package simulation_test

import (
	"flag"
	"fmt"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools/fakeclock"
)

var seeds = flag.Int("seeds", 3, "how many seeds the simulation plays")

func TestMixedFeaturesKeepTheFourPromises(t *testing.T) {
	count, steps := *seeds, 150
	if apitest.Rehearsing() {
		count, steps = (count+2)/3, 100
	}
	seen := map[string]int{}
	for seed := range uint64(count) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed, seen)
			fakeclock.Test(t, func(t *testing.T) {
				w.open(t)
				defer w.close()
				w.setLimits()
				for step := 0; step < steps && !t.Failed(); step++ {
					w.act()
				}
				w.settle()
				w.checkPromises()
				w.checkTheEnd()
				w.checkConcurrency()
			})
		})
	}
	t.Log(seen)
	outcomes := []string{
		"crash", "run completed", "call complete", "approved", "fallback", "transfer agent", "100% of the account's budget", "burst", "outcome told",
		"answer of agent", "answer of system", "answer undelivered", "redelivery", "read by token", "revoked credential", "suspension",
		"limit of user", "limit of tenant", "version 1", "version 2", "erasure by WhatsApp",
	}
	if count < 3 {
		outcomes = outcomes[:3] // One short seed need not get to everything.
	}
	for _, outcome := range outcomes {
		if seen[outcome] == 0 {
			t.Errorf("the simulation never got to %q", outcome)
		}
	}
}
