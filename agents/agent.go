package agents

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"slices"
	"sync"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// Config describes one instance of a role.
type Config struct {
	ID   string
	Role Role
	// MaxLoad is the most tasks held at once (10, which is also the highest).
	MaxLoad int
	// HealthURL is where the process serves Health, if it is not the server's own.
	HealthURL string
	// Region is where the agent's queues are to be (the server's home region).
	Region string
	// DrainTimeout is how long tasks may take to finish at shutdown (25 s). Those cut off run again elsewhere.
	DrainTimeout time.Duration

	Registry   Registry
	Publisher  watermill.Publisher
	Subscriber watermill.Subscriber
	// Files and Memory serve those of a Task, for a role that needs them.
	Files  FileService
	Memory MemoryService
	Log    *slog.Logger
}

// rememberedLeases is how many tokens of finished tasks an agent keeps, to know an assignment that comes again.
const rememberedLeases = 256

var tokenSeed = maphash.MakeSeed()

// Agent is one instance of a role. It keeps nothing durable.
type Agent struct {
	cfg   Config
	tasks sync.WaitGroup
	// session changes only between lives, when no task runs.
	session message.Session

	mu                   sync.Mutex
	executing, reporting int
	draining             bool
	// held has lease tokens, and finished their hashes, which are quicker to search.
	held         map[string]bool
	finished     [rememberedLeases]uint64
	nextFinished int
}

// New returns an agent that has yet to register.
func New(cfg Config) *Agent {
	cfg.MaxLoad = cmp.Or(cfg.MaxLoad, domain.MaxLoad)
	cfg.DrainTimeout = cmp.Or(cfg.DrainTimeout, 25*time.Second)
	cfg.Log = cmp.Or(cfg.Log, slog.Default()).With("agent", cfg.ID)
	return &Agent{cfg: cfg, held: map[string]bool{}}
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
	if a.held[assignment.Lease.Token] || slices.Contains(a.finished[:], maphash.String(tokenSeed, assignment.Lease.Token)) {
		return nil, true
	}
	a.held[assignment.Lease.Token] = true
	var code string
	outcome := message.Declined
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
	a.finished[a.nextFinished], a.nextFinished = maphash.String(tokenSeed, token), (a.nextFinished+1)%rememberedLeases
}
