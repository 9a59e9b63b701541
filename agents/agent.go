package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// Registry is how an agent joins and leaves the control plane.
type Registry interface {
	RegisterAgent(ctx context.Context, profile message.Profile) error
	AgentListening(ctx context.Context, id string) error
	// DrainAgent returns when the agent holds no leases and will get no more.
	DrainAgent(ctx context.Context, id string) error
}

// Config describes one instance of a role.
type Config struct {
	ID   string
	Role Role
	// MaxLoad is the most tasks held at once (10, which is also the highest).
	MaxLoad int
	// HealthURL is where the process serves Health, if it is not the server's own.
	HealthURL string
	// DrainTimeout is how long tasks may take to finish at shutdown (25 s). Those cut off run again elsewhere.
	DrainTimeout time.Duration

	Registry   Registry
	Publisher  watermill.Publisher
	Subscriber watermill.Subscriber
	Log        *slog.Logger
}

const (
	// rememberedLeases is how many tokens of finished tasks an agent keeps, to know an assignment that comes again.
	rememberedLeases = 256
	idlePoll         = 50 * time.Millisecond
)

// Agent is one instance of a role. It keeps nothing durable.
type Agent struct {
	cfg   Config
	tasks sync.WaitGroup

	mu                   sync.Mutex
	executing, reporting int
	draining             bool
	// held and finished are lease tokens.
	held         map[string]bool
	finished     [rememberedLeases]string
	nextFinished int
}

// New returns an agent that has yet to register.
func New(cfg Config) *Agent {
	cfg.MaxLoad = cmp.Or(cfg.MaxLoad, domain.MaxLoad)
	cfg.DrainTimeout = cmp.Or(cfg.DrainTimeout, 25*time.Second)
	cfg.Log = cmp.Or(cfg.Log, slog.Default()).With("agent", cfg.ID)
	return &Agent{cfg: cfg, held: map[string]bool{}}
}

// Register announces the agent, which ends any leases of an earlier process with the same id.
func (a *Agent) Register(ctx context.Context) error {
	err := a.cfg.Registry.RegisterAgent(ctx, message.Profile{
		ID: a.cfg.ID, Role: a.cfg.Role.Name, Capabilities: slices.Sorted(maps.Keys(a.cfg.Role.Skills)),
		MaxLoad: a.cfg.MaxLoad, HealthURL: a.cfg.HealthURL,
	})
	if err != nil {
		return fmt.Errorf("register %s: %w", a.cfg.ID, err)
	}
	return nil
}

// Run takes assignments until the context ends, and then drains: it finishes and reports the tasks that it holds.
func (a *Agent) Run(ctx context.Context) error {
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	assignments, err := a.cfg.Subscriber.Subscribe(work, message.AgentTopic(a.cfg.ID))
	if err == nil {
		err = a.cfg.Registry.AgentListening(work, a.cfg.ID)
	}
	if err != nil {
		return fmt.Errorf("start %s: %w", a.cfg.ID, err)
	}
	received := make(chan struct{})
	go func() {
		defer close(received)
		for m := range assignments {
			m.Ack() // from here on, the lease covers the work
			a.receive(work, m.Payload)
		}
	}()
	select {
	case <-ctx.Done():
		err = a.drain(work)
	case <-received:
		err = fmt.Errorf("%s has lost its queue", a.cfg.ID)
	}
	stop()
	<-received
	a.tasks.Wait()
	return err
}

func (a *Agent) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.DrainTimeout)
	defer cancel()
	a.mu.Lock()
	a.draining = true
	a.mu.Unlock()
	err := a.cfg.Registry.DrainAgent(ctx, a.cfg.ID)
	if err == nil {
		return nil
	}
	// The control plane may be away only for a moment, so the tasks still get their time.
	for ctx.Err() == nil && a.busy() {
		time.Sleep(idlePoll)
	}
	return fmt.Errorf("drain %s: %w", a.cfg.ID, err)
}

func (a *Agent) busy() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.held) > 0
}

// Health reports on the agent's tasks and its role's outside services.
func (a *Agent) Health() message.Health {
	var h message.Health
	if a.cfg.Role.Breakers != nil {
		h.Breakers = a.cfg.Role.Breakers()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	h.Executing, h.Reporting = a.executing, a.reporting
	return h
}

func (a *Agent) receive(ctx context.Context, body []byte) {
	assignment, err := message.DecodeAssignment(body)
	if errors.Is(err, message.ErrUnreadable) {
		// An agent has no way to the log but its reports, and there the message is refused and audited.
		a.cfg.Log.Error("an assignment could not be read")
		a.tasks.Go(func() { a.publish(ctx, body, time.Now().Add(time.Minute)) })
		return
	}
	if time.Now().After(assignment.Lease.ExpiresAt) {
		a.cfg.Log.Warn("an assignment came after its lease had ended: check this machine's clock", "task", assignment.TaskID)
		return
	}
	refusal, repeat := a.admit(assignment, err)
	if repeat {
		return
	}
	a.tasks.Go(func() {
		defer a.finish(assignment.Lease.Token)
		if refusal != nil {
			a.report(ctx, assignment, *refusal)
			return
		}
		report := a.attempt(ctx, assignment)
		// The slot is freed before the report leaves, because the next assignment can follow at once.
		a.freeSlot()
		a.report(ctx, assignment, report)
	})
}

// admit takes a slot for an assignment, or returns the report that turns it down.
func (a *Agent) admit(assignment message.Assignment, damage error) (refusal *message.Report, repeat bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held[assignment.Lease.Token] || slices.Contains(a.finished[:], assignment.Lease.Token) {
		return nil, true
	}
	a.held[assignment.Lease.Token] = true
	outcome, code := message.Declined, ""
	switch {
	case damage != nil:
		outcome, code = message.Failed, domain.RefusedChecksum
	case assignment.TargetAgent != a.cfg.ID:
		code = "wrong_agent"
	case a.cfg.Role.Skills[assignment.RequiredCapability] == nil:
		code = "not_capable"
	case a.draining:
		code = "draining"
	case a.executing >= a.cfg.MaxLoad:
		code = "at_ceiling"
	default:
		a.executing++
		return nil, false
	}
	a.reporting++
	return new(noResult(assignment, outcome, message.Failure{Code: code})), false
}

func (a *Agent) freeSlot() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.executing--
	a.reporting++
}

func (a *Agent) finish(token string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reporting--
	delete(a.held, token)
	a.finished[a.nextFinished], a.nextFinished = token, (a.nextFinished+1)%rememberedLeases
}
