// Package bench runs five no-op steps through the real engine, in a closed loop, with nothing switched off.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/projections"
)

const (
	warmUp         = time.Second
	warmUpInFlight = 20
	replaySample   = 100
	// patience is how long one workflow may take before the run is given up.
	patience = 2 * time.Minute
)

// Options size a run.
type Options struct {
	// Dir must be on a real disk, or an fsync costs nothing.
	Dir string
	// Database, if set, is a PostgreSQL database that holds nothing but earlier runs.
	Database string
	InFlight int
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

	Agents   int `json:"-"`
	Replayed int `json:"-"`
}

// Run measures the engine in a new data folder.
func Run(ctx context.Context, opts Options, log *slog.Logger) (result Result, err error) {
	load := systemLoad()
	rules, err := rules()
	if err != nil {
		return result, err
	}
	cfg, roles := config.Default(), roles()
	cfg.Data, cfg.Database = opts.Dir, opts.Database
	storage, err := app.OpenStorage(ctx, cfg, app.Create)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, storage.Close()) }()
	if err := storage.KeepMode(ctx, cfg, app.Bench); err != nil {
		return result, err
	}
	start, err := storage.Journal.Head(ctx)
	if err != nil {
		return result, err
	}
	engine, err := app.NewEngine(ctx, storage, cfg, domain.Rulebook{}, func(context.Context) ([]agents.Role, func() error, error) {
		return roles, func() error { return nil }, nil
	}, log)
	if err != nil {
		return result, err
	}
	d := &driver{engine: engine, rules: rules, results: newResults(storage.Journal)}
	running, stop := context.WithCancel(ctx)
	g, running := errgroup.WithContext(running)
	g.Go(func() error { return engine.Run(running) })
	g.Go(func() error { return d.results.follow(running, start) })
	result, err = d.measure(running, opts)
	stop()
	result.Load, result.Agents = load, len(roles)*cfg.Agents.Instances
	return result, errors.Join(err, g.Wait())
}

type driver struct {
	engine  *app.Engine
	rules   *domain.Rules
	results *results
}

type run struct {
	id   domain.WorkflowID
	took time.Duration
}

func (d *driver) measure(ctx context.Context, opts Options) (Result, error) {
	if _, _, err := d.closedLoop(ctx, min(opts.InFlight, warmUpInFlight), warmUp); err != nil {
		return Result{}, fmt.Errorf("warm-up: %w", err)
	}
	runs, elapsed, err := d.closedLoop(ctx, opts.InFlight, opts.Duration)
	if err != nil {
		return Result{}, err
	}
	result := Result{Peer: "usher", N: len(runs), Concurrency: opts.InFlight, PerSecond: round(float64(len(runs)) / elapsed.Seconds())}
	for i := 0; i < len(runs); i += len(runs)/replaySample + 1 {
		replayed, err := projections.Replay(ctx, d.engine.Journal, runs[i].id, projections.ReplayOptions{})
		if err != nil {
			return result, err
		}
		if replayed.Divergence != nil {
			return result, errors.New(replayed.Divergence.Message)
		}
		result.Replayed++
	}
	slices.SortFunc(runs, func(a, b run) int { return int(a.took - b.took) })
	rank := func(q float64) float64 {
		return round(runs[int(math.Ceil(q*float64(len(runs))))-1].took.Seconds() * 1000)
	}
	result.P50, result.P99 = rank(0.50), rank(0.99)
	return result, nil
}

// closedLoop keeps workflows in flight for a time. The clock stops when the last has ended and the views have it.
func (d *driver) closedLoop(ctx context.Context, inFlight int, duration time.Duration) ([]run, time.Duration, error) {
	var (
		mu   sync.Mutex
		runs []run
	)
	start := time.Now()
	g, working := errgroup.WithContext(ctx)
	for range inFlight {
		g.Go(func() error {
			for first := true; first || time.Since(start) < duration; first = false {
				r, err := d.one(working)
				if err != nil {
					return err
				}
				mu.Lock()
				runs = append(runs, r)
				mu.Unlock()
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, 0, err
	}
	err := d.engine.Views.Wait(ctx)
	return runs, time.Since(start), err
}

func (d *driver) one(ctx context.Context) (run, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	in := record{ID: rand.Text(), Notes: strings.Repeat("client notes. ", 30)}
	began := time.Now()
	first, err := jsonv2.Marshal(state{input: in})
	if err != nil {
		return run{}, err
	}
	id, err := d.engine.Commands.StartWorkflow(ctx, commands.StartWorkflow{Rules: d.rules, State: first, Priority: domain.PriorityEnquiry, Tier: tier, By: "bench"})
	if err != nil {
		return run{}, err
	}
	out, err := d.results.wait(ctx, id)
	took := time.Since(began)
	if err == nil && (out.ID != in.ID || out.Notes != in.Notes || !slices.Equal(out.Done, stepNames())) {
		err = fmt.Errorf("workflow %s returned id %q and steps %v", id, out.ID, out.Done)
	}
	return run{id: id, took: took}, err
}

func round(x float64) float64 { return math.Round(x*10) / 10 }

// systemLoad is the one-minute load average, or 0 where the system does not tell.
func systemLoad() (load float64) {
	if text, err := os.ReadFile("/proc/loadavg"); err == nil {
		_, _ = fmt.Sscan(string(text), &load)
	}
	return load
}
