package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/leadership"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/tracing"
)

// Engine is one replica of the control plane, with the agents that run inside it while it leads.
type Engine struct {
	*Storage
	Commands *commands.Service
	// Duties run on the leading replica, each until its context ends. Add to them before Run.
	Duties []func(context.Context)

	cfg      config.Config
	staff    Staff
	election election
	messages messages
	// regionsDown had no queue of reports at the start.
	regionsDown []string
	outlets     outlets
	meter       *metrics.Meter
	// tracer is nil unless tracing is on.
	tracer *tracing.Tracer
	inside insiders
	// staffed is set while this replica leads and its agents have registered.
	staffed atomic.Bool
	log     *slog.Logger
}

// Staff makes the roles for one term, with whatever they need. release is called when their agents have ended.
type Staff func(term context.Context) (roles []agents.Role, release func() error, err error)

// election chooses the replica that dispatches.
type election interface {
	Run(ctx context.Context, lead func(term context.Context, held func() bool))
	Leader() (address string, mine bool)
}

// unopposed is the election of a server that has locked its data folder.
type unopposed struct{}

func (unopposed) Leader() (string, bool) { return "", true }

func (unopposed) Run(ctx context.Context, lead func(context.Context, func() bool)) {
	lead(context.WithoutCancel(ctx), func() bool { return true })
}

// NewEngine joins the parts. Other replicas reach this one at cfg.Advertise.
func NewEngine(ctx context.Context, storage *Storage, cfg config.Config, rules domain.Rulebook, staff Staff, log *slog.Logger) (*Engine, error) {
	e := &Engine{Storage: storage, cfg: cfg, staff: staff, election: unopposed{}, log: log}
	if cfg.Database != "" {
		host, _ := os.Hostname() // it only labels the lease
		e.election = leadership.New(storage.Operations, host, cfg.Advertise, log)
	}
	var err error
	if e.messages, err = openMessages(ctx, cfg, log); err != nil {
		return nil, err
	}
	if e.regionsDown, err = e.messages.openReports(ctx, e.messages.regions); err == nil {
		e.meter, err = metrics.New(ctx, storage.Journal, rolesOf(rules), func() map[string]int { return e.Commands.Backlog() })
	}
	if err == nil {
		e.outlets, err = openOutlets(ctx, cfg, storage, e.messages, e.meter.Read, log)
	}
	if err == nil {
		e.tracer, err = openEngineTracer(ctx, cfg, storage, log)
	}
	if err != nil {
		return nil, errors.Join(err, e.messages.Close())
	}
	e.Commands = commands.New(commands.Config{
		Journal: storage.Journal, OpenWork: storage.Views, Memory: storage.Views, Rules: rules, BudgetMicros: message.Micros(cfg.Documents.BudgetUSD),
		Publisher: e.messages, Subscriber: e.messages, Queues: e.messages,
		DeadLetters: e.messages.deadLetters, Regions: e.messages.regions, Receivers: e.messages.receivers, Roster: e.outlets.roster(),
		SerialAppends: cfg.EventStore != "", Probe: e.probe, HealthInterval: cfg.Agents.HealthInterval, MaxBacklog: cfg.MaxBacklog, Log: log,
	})
	e.Duties = append(e.Duties, func(term context.Context) { storage.Views.Embed(term, log) })
	return e, nil
}

// Run works until the context ends. The agents then drain while the control plane is still there to hear them.
func (e *Engine) Run(ctx context.Context) error {
	core, stopCore := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCore()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var control errgroup.Group
	control.Go(func() error {
		defer stop()
		return e.Commands.Run(core)
	})
	control.Go(func() error { e.Views.Run(core, e.log); return nil })
	control.Go(func() error { e.meter.Run(core, e.log); return nil })
	control.Go(func() error { e.messages.awaitRegions(core, e.regionsDown); return nil })
	var err error
	select {
	case <-e.Commands.Ready():
		e.election.Run(ctx, func(term context.Context, held func() bool) { err = e.lead(ctx, term, held) })
	case <-ctx.Done():
	}
	stopCore()
	e.tracer.Close()
	return errors.Join(control.Wait(), err, e.messages.Close())
}
