// Package commands is the write side: each use case loads, decides and appends, and one control loop orchestrates,
// dispatches and keeps time.
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

// Config is what a Service needs.
type Config struct {
	Journal    *eventstore.Journal
	Publisher  watermill.Publisher
	Subscriber watermill.Subscriber
	OpenWork   OpenWork
	// Onboarding is what new onboardings pin.
	Onboarding *domain.Rules
	// Probe checks one agent's health.
	Probe Probe
	// HealthInterval is the time between health checks (10 s). Three failures in a row drain an agent.
	HealthInterval time.Duration
	// MaxBacklog is the number of waiting tasks at which new work is turned away (100,000). Each costs memory.
	MaxBacklog int
	// Log defaults to slog's default, and Now to the system clock.
	Log *slog.Logger
	Now func() time.Time
}

// OpenWork finds what is unfinished, so that start-up need not read the whole log.
type OpenWork interface {
	// Open returns the workflows that had not ended, and the agents that were alive, at one position.
	Open(ctx context.Context) ([]domain.WorkflowID, []domain.AgentID, eventstore.Position, error)
}

// Service takes commands. They are durable when they return, and take effect while Run is running.
type Service struct {
	cfg     Config
	journal *eventstore.Journal
	memory  *memory
	loop    *loop
	health  *health
	newID   func() string
}

// New returns a Service.
func New(cfg Config) *Service {
	cfg.HealthInterval = cmp.Or(cfg.HealthInterval, 10*time.Second)
	cfg.MaxBacklog = cmp.Or(cfg.MaxBacklog, 100_000)
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	s := &Service{cfg: cfg, journal: cfg.Journal, memory: newMemory(), newID: eventstore.NewID}
	s.loop, s.health = newLoop(s), &health{service: s}
	return s
}

// Run runs the control loop, takes reports and checks agents' health, until the context ends.
func (s *Service) Run(ctx context.Context) error {
	if err := s.loop.load(ctx); err != nil {
		return fmt.Errorf("load the open work: %w", err)
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.loop.run(ctx) })
	g.Go(func() error { return s.receiveReports(ctx) })
	g.Go(func() error { return s.health.run(ctx) })
	return g.Wait()
}

// Ready returns a channel that closes when the control loop has loaded the open work.
func (s *Service) Ready() <-chan struct{} { return s.loop.ready }

// now is the time at the log's precision, so that a decision and its replay see the same instant.
func (s *Service) now() time.Time { return s.cfg.Now().UTC().Truncate(time.Microsecond) }

// The actors that are not people.
const actorOrchestrator = message.Orchestrator

// maxConflicts bounds how often one command decides again because another writer came first.
const maxConflicts = 50

// again repeats an act for as long as it loses races.
func again(act func() error) (err error) {
	for range maxConflicts {
		if err = act(); !is[*eventstore.ConflictError](err) {
			break
		}
	}
	return err
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
