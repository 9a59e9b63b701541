package commands

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/projections"
)

var (
	seeds     = flag.Int("seeds", 300, "how many seeds to simulate")
	firstSeed = flag.Int("seed", 1, "the first seed to simulate")
)

var (
	builtInRules  = sync.OnceValue(func() domain.Rulebook { return must(rulebook.LoadAll("", "testdata/policy.yaml")) })
	extendedRules = sync.OnceValue(func() domain.Rulebook {
		return must(rulebook.LoadAll("testdata/playbook.yaml", "testdata/policy.yaml"))
	})
	quiet = slog.New(slog.DiscardHandler)
)

// bench is what one seed after another runs on, since opening real views costs more than a seed does.
type bench struct {
	log   *handle
	views *projections.Views
}

func newBench(t *testing.T) *bench {
	b := &bench{log: &handle{disk: newDisk()}}
	b.views = must(projections.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "views.db"), b.log.journal()))
	t.Cleanup(func() { assert.NoError(t, b.views.Close()) })
	return b
}

// simulate runs one seed, and returns the first invariant that it breaks.
func (b *bench) simulate(seed int) (s *sim, err error) {
	defer func() {
		if p := recover(); p != nil {
			if broken, ok := p.(violation); ok {
				err = broken
			} else {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
		}
	}()
	s = newSim(b, seed)
	s.unsettle()
	s.run()
	s.checkEnd()
	return s, nil
}

// TestSimulation runs the real deciders, orchestrator, dispatcher and views under a seeded clock, network and disk.
func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var (
		next, events atomic.Int64
		mu           sync.Mutex
		reached      = map[string]int{}
		workers      sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		b := newBench(t)
		workers.Go(func() {
			for n := int(next.Add(1)); n <= *seeds && !t.Failed(); n = int(next.Add(1)) {
				seed := *firstSeed + n - 1
				s, err := b.simulate(seed)
				if err != nil {
					t.Errorf("seed %d: %v\nrun it again: go test ./commands -run TestSimulation$ -v -seeds 1 -seed %[1]d", seed, err)
				}
				if *seeds == 1 && s != nil {
					t.Log("\n" + s.trace())
				} else if err == nil {
					events.Add(int64(len(s.records)))
					mu.Lock()
					for what, times := range s.reached {
						reached[what] += times
					}
					mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d seeds, %d events", *seeds, events.Load())
	if *seeds < 300 || t.Failed() {
		return
	}
	for _, what := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%9d %s", reached[what], what)
	}
	// A simulation that never gets to the hard parts proves nothing about them.
	for _, what := range []string{
		"crash", "lost race", "start in a failed turn", "END completed", "END rejected", "END cancelled", "DISPATCH standby_instance", "DISPATCH soft_retry_on_same_agent",
		"EXPIRE agent_lost", "EXPIRE queue_down", "EXPIRE time_limit", "RECHECK first_stage_failure", "REPLAN replan_split", "REPLAN replan_fallback",
		"ESCALATE stage_failures", "ESCALATE undo_failed", "UNDO undo", "SLA_BREACH end", "REFUSE lease_ended", "REFUSE outside_write_paths",
		"WITHDRAW client_silent", "SKIP condition_false", "TAKE_OVER simulated", "AGENT_TERMINATED drained",
		"AMEND simulated", "AMEND late_document", "FOLLOW_UP simulated", "SKIP approval_stands", "WITHDRAW reopened", "END failed",
	} {
		assert.Positive(t, reached[what], "no seed reached: %s", what)
	}
}

func TestSimulationRepeatsItself(t *testing.T) {
	b := newBench(t)
	for seed := range 10 {
		first, err := b.simulate(seed)
		require.NoError(t, err)
		again, err := b.simulate(seed)
		require.NoError(t, err)
		require.Equal(t, first.trace(), again.trace())
	}
}

// background is the context of everything in a simulation, where nothing blocks.
var background = context.Background()
