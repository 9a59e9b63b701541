// Package loop times a closed loop by the same method as bench/peers.
package loop

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	warmUp         = time.Second
	warmUpInFlight = 20
	// patience is how long one workflow may take before the run is given up.
	patience = 2 * time.Minute
)

// Limit ends a run after Count workflows or, without one, stops starting them after Duration.
type Limit struct {
	Count    int
	Duration time.Duration
}

// Result has the form that the peers' harness prints.
type Result struct {
	Peer        string  `json:"peer"`
	N           int     `json:"n"`
	Concurrency int     `json:"concurrency"`
	PerSecond   float64 `json:"per_second"`
	P50         float64 `json:"p50_ms"`
	P99         float64 `json:"p99_ms"`
	Load        float64 `json:"load_before"`
}

// Measure warms up, and then keeps workflows in flight. The clock stops when the last has ended and settle has returned.
func Measure(ctx context.Context, inFlight int, limit Limit, one, settle func(context.Context) error) (Result, error) {
	result := Result{Concurrency: inFlight, Load: systemLoad()}
	if _, _, err := run(ctx, min(inFlight, warmUpInFlight), Limit{Duration: warmUp}, one, settle); err != nil {
		return result, fmt.Errorf("warm-up: %w", err)
	}
	took, elapsed, err := run(ctx, inFlight, limit, one, settle)
	if err != nil {
		return result, err
	}
	slices.Sort(took)
	rank := func(q float64) float64 { return round(took[int(math.Ceil(q*float64(len(took))))-1].Seconds() * 1000) }
	result.N, result.PerSecond, result.P50, result.P99 = len(took), round(float64(len(took))/elapsed.Seconds()), rank(0.50), rank(0.99)
	return result, nil
}

func run(ctx context.Context, inFlight int, limit Limit, one, settle func(context.Context) error) (took []time.Duration, _ time.Duration, _ error) {
	var (
		mu      sync.Mutex
		started atomic.Int64
	)
	start := time.Now()
	more := func() bool {
		n := started.Add(1)
		if limit.Count > 0 {
			return n <= int64(limit.Count)
		}
		return n == 1 || time.Since(start) < limit.Duration
	}
	g, working := errgroup.WithContext(ctx)
	for range inFlight {
		g.Go(func() error {
			for more() {
				ctx, cancel := context.WithTimeout(working, patience)
				began := time.Now()
				err := one(ctx)
				d := time.Since(began)
				if cancel(); err != nil {
					return err
				}
				mu.Lock()
				took = append(took, d)
				mu.Unlock()
			}
			return nil
		})
	}
	err := g.Wait()
	if err == nil {
		err = settle(ctx)
	}
	return took, time.Since(start), err
}

func round(x float64) float64 { return math.Round(x*10) / 10 }

// systemLoad is the one-minute load average, or 0 where the system does not tell.
func systemLoad() (load float64) {
	if text, err := os.ReadFile("/proc/loadavg"); err == nil {
		_, _ = fmt.Sscan(string(text), &load)
	}
	return load
}
