// Package bench runs five no-op steps through the real engine, in a closed loop, with nothing switched off.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/usher-onboarding/usher/internal/bench/loop"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/projections"
)

// One in replayEvery workflows is replayed afterwards.
const replayEvery = 50

// Options size a run.
type Options struct {
	// Dir must be on a real disk, or an fsync costs nothing.
	Dir string
	// Database, if set, is a PostgreSQL database that holds nothing but earlier runs.
	Database string
	InFlight int
	// Idempotent gives each start a key, whose claim costs a read and one more event.
	Idempotent bool
	loop.Limit
}

// Result is a run's figures.
type Result struct {
	loop.Result
	Agents int `json:"agents"`
	// StartMillis is from the opening of the storage until the control loop has loaded the open work.
	StartMillis int64 `json:"start_ms"`
	Replayed    int   `json:"-"`
}

// Run measures the engine.
func Run(ctx context.Context, opts Options, log *slog.Logger) (result Result, err error) {
	opened := time.Now()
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
	lastCheckpoint := engine.AddSigner(cfg.Audit)
	d := &driver{engine: engine, rules: rules, idempotent: opts.Idempotent, results: &results{journal: storage.Journal}}
	running, stop := context.WithCancel(ctx)
	g, running := errgroup.WithContext(running)
	g.Go(func() error { return engine.Run(running) })
	g.Go(func() error { return d.results.follow(running, start) })
	select {
	case <-engine.Commands.Ready():
	case <-running.Done():
	}
	result.StartMillis = time.Since(opened).Milliseconds()
	if result.Result, err = loop.Measure(running, opts.InFlight, opts.Limit, d.one, engine.Views.Wait); err == nil {
		err = d.replaySample(running)
	}
	stop()
	result.Peer, result.Agents, result.Replayed = "usher", len(roles)*cfg.Agents.Instances, len(d.sample)
	return result, errors.Join(err, g.Wait(), lastCheckpoint())
}

type driver struct {
	engine  *app.Engine
	rules   *domain.Rules
	results *results

	idempotent bool

	mu     sync.Mutex
	ended  int
	sample []domain.WorkflowID
}

func (d *driver) replaySample(ctx context.Context) error {
	for _, id := range d.sample {
		replayed, err := projections.Replay(ctx, d.engine.Journal, id, projections.ReplayOptions{})
		if err != nil {
			return err
		}
		if replayed.Divergence != nil {
			return errors.New(replayed.Divergence.Message)
		}
	}
	return nil
}

// lettersOnly keeps a random id from reading as payment data, which the engine would mask.
var lettersOnly = strings.NewReplacer("2", "a", "3", "b", "4", "c", "5", "d", "6", "e", "7", "f")

func (d *driver) one(ctx context.Context) error {
	in := record{ID: lettersOnly.Replace(rand.Text()), Notes: strings.Repeat("client notes. ", 30)}
	first, err := jsonv2.Marshal(state{input: in})
	if err != nil {
		return err
	}
	start := commands.StartWorkflow{Rules: d.rules, State: first, Priority: domain.PriorityEnquiry, Tier: tier, By: "bench"}
	if d.idempotent {
		start.IdempotencyKey = in.ID
	}
	id, err := d.engine.Commands.StartWorkflow(ctx, start)
	if err != nil {
		return err
	}
	out, err := d.results.Take(ctx, id)
	if err == nil && (out.ID != in.ID || out.Notes != in.Notes || !slices.Equal(out.Done, stepNames())) {
		err = fmt.Errorf("workflow %s returned id %q and steps %v", id, out.ID, out.Done)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended++; d.ended%replayEvery == 1 {
		d.sample = append(d.sample, id)
	}
	return err
}
