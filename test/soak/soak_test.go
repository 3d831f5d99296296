//go:build soak

// Package soak puts two replicas of the operator through a seeded storm, and checks its promises as it goes.
//
// The storm comes in rounds, and after each the cluster has to settle. In the first half the replicas are killed,
// frozen and failed over. In the second one process leads throughout, so that a leak has time to show.
package soak

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"example.com/webapp-operator/test/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the storm")
	duration = flag.Duration("duration", 30*time.Minute, "how long the storm lasts at least")
	round    = flag.Duration("round", 45*time.Second, "how long each round lasts, before it has to settle")
	apps     = flag.Int("apps", 20, "how many resources there are at a time")

	env harness.Env
)

// pace is the time between two things that users do.
const pace = 300 * time.Millisecond

func TestMain(m *testing.M) { os.Exit(harness.Main(m, &env)) }

func TestSoak(t *testing.T) {
	random, began := rand.New(rand.NewPCG(*seed, 0)), time.Now()
	users := newUsers(t, random)
	witness := newWitness(users)
	replicas := newReplicas(users, witness, rand.New(rand.NewPCG(*seed, 1)))
	play := func(killing bool) footprint {
		replicas.disturbRequests(true)
		for end := time.Now().Add(*round); time.Now().Before(end) && !t.Failed(); time.Sleep(pace) {
			users.act()
			if killing {
				replicas.disturbProcesses()
			}
		}
		replicas.calm()
		users.awaitSettled()
		size := replicas.footprint()
		t.Logf("%s: %+v", time.Since(began).Round(time.Second), size)
		if t.Failed() {
			t.FailNow()
		}
		return size
	}

	for play(true); time.Since(began) < *duration/2; {
		play(true)
	}
	first, last := play(false), play(false)
	for time.Since(began) < *duration {
		last = play(false)
	}
	last.expectFlatSince(t, first)

	users.deleteAll()
	witness.expectNothingLeft()
	witness.expectNoSecretIn("a log", replicas.logs())
	t.Logf("what users did: %v", users.did)
	t.Logf("what befell the operator: %v", replicas.tally())
	t.Logf("what was seen: %v", witness.tally())
}
