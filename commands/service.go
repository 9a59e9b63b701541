// Package commands is the write side: each use case loads, decides and appends, and one control loop orchestrates,
// dispatches and keeps time.
package commands

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/dispatch"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

// Config is what a Service needs.
type Config struct {
	Journal    *eventstore.Journal
	Publisher  watermill.Publisher
	Subscriber watermill.Subscriber
	Queues     Queues
	// DeadLetters, if set, is given the reports that cannot be read.
	DeadLetters watermill.Publisher
	// Regions lists where the transport has queues, the home region first. It is empty if it has no regions.
	Regions []string
	// Receivers is the number of subscriptions to each region's reports (128). Each has one report in flight until its
	// append, so this is also the most reports that share a commit.
	Receivers int
	// SerialAppends says that each append is a round trip of its own. A start then does not wait for a turn of the
	// control loop, with which it could share no commit.
	SerialAppends bool
	OpenWork      OpenWork
	// Roster, if set, reads a registry that is kept apart from the log, for dispatch to take its agents from.
	Roster func(context.Context) (dispatch.Roster, error)
	Rules  domain.Rulebook
	// BudgetMicros is what a document may cost, unless its request says otherwise.
	BudgetMicros int64
	// Memory answers agents' look-ups and searches.
	Memory Memory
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

// Queues makes and removes agents' queues. Doing either twice is no error.
type Queues interface {
	OpenQueue(ctx context.Context, topic string) error
	CloseQueue(ctx context.Context, topic string) error
}

// OpenWork finds what is unfinished, so that start-up need not read the whole log.
type OpenWork interface {
	// OpenWork returns the workflows that had not ended, and the agents that were alive, at one position.
	OpenWork(ctx context.Context) ([]domain.WorkflowID, []domain.AgentID, eventstore.Position, error)
	// OpenIn returns the workflows of some families that have not ended. It does not lag.
	OpenIn(ctx context.Context, families []domain.WorkflowID) ([]domain.WorkflowID, error)
}

// Service takes commands. They are durable when they return, and take effect while some Service on the same
// log has both Run and Lead running.
type Service struct {
	cfg     Config
	journal *eventstore.Journal
	memory  *shortTerm
	loop    *loop
	health  *health
	// senderTurns has one sender's mails placed one by one, so that each finds what the one before it has started.
	senderTurns [256]sync.Mutex
	// A simulation replaces these two.
	newID    func() string
	handOver func(context.Context, *offer) bool
}

// New returns a Service.
func New(cfg Config) *Service {
	cfg.HealthInterval = cmp.Or(cfg.HealthInterval, 10*time.Second)
	cfg.MaxBacklog = cmp.Or(cfg.MaxBacklog, 100_000)
	cfg.Receivers = cmp.Or(cfg.Receivers, 128)
	if len(cfg.Regions) == 0 {
		cfg.Regions = []string{""}
	}
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	s := &Service{cfg: cfg, journal: cfg.Journal, memory: newShortTerm(), newID: eventstore.NewID}
	s.loop, s.health = newLoop(s), &health{service: s}
	s.handOver = s.loop.handOver
	return s
}

// Run follows the log, takes reports and checks agents' health, until the context ends.
func (s *Service) Run(ctx context.Context) error {
	if err := s.loop.load(ctx); ctx.Err() != nil {
		return nil //nolint:nilerr // being stopped is no failure
	} else if err != nil {
		return fmt.Errorf("load the open work: %w", err)
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.loop.run(ctx) })
	g.Go(func() error { return s.receiveReports(ctx) })
	g.Go(func() error { return s.health.run(ctx) })
	if s.cfg.Roster != nil {
		g.Go(func() error { return s.loop.readRoster(ctx) })
	}
	return g.Wait()
}

// Lead lets this Service's control loop act until the context ends; without it the Service is a hot standby. held
// is asked before every turn whether the right to lead still stands. Two leaders at once lose no work and repeat
// none, but each counts only its own view of the agents' load.
func (s *Service) Lead(ctx context.Context, held func() bool) {
	t := &term{held: func() bool { return ctx.Err() == nil && held() }}
	s.loop.term.Store(t)
	s.loop.post(func() {})
	<-ctx.Done()
	s.loop.term.CompareAndSwap(t, nil)
}

// Backlog counts, by role, the tasks that wait for an agent. The result must not be changed.
func (s *Service) Backlog() map[string]int { return *s.loop.backlog.Load() }

// region checks a region that a caller has named.
func (s *Service) region(field, name string) error {
	switch {
	case name == "" || slices.Contains(s.cfg.Regions, name):
		return nil
	case s.cfg.Regions[0] == "":
		return &domain.Refusal{Code: "unknown_region", Field: field, Message: "this server's queues have no regions"}
	}
	return &domain.Refusal{Code: "unknown_region", Field: field, Message: "this server's regions are " + strings.Join(s.cfg.Regions, ", ")}
}

// Ready returns a channel that closes when the control loop has loaded the open work.
func (s *Service) Ready() <-chan struct{} { return s.loop.ready }

// now is the time at the log's precision, so that a decision and its replay see the same instant.
func (s *Service) now() time.Time { return s.cfg.Now().UTC().Truncate(time.Microsecond) }

// The actors that are not people.
const actorOrchestrator = message.Orchestrator
