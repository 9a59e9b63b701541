package agents

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// Registry is how an agent joins and leaves the control plane.
type Registry interface {
	RegisterAgent(ctx context.Context, profile message.Profile) (message.Session, error)
	// AgentListening returns a *domain.Refusal once the session is over.
	AgentListening(ctx context.Context, session message.Session) error
	// DrainAgent returns when the agent holds no leases and will get no more.
	DrainAgent(ctx context.Context, session message.Session) error
}

// ErrAbandon, as the cause with which Run's context is cancelled, makes the agent drop its tasks and not drain.
var ErrAbandon = errors.New("the agent's tasks are abandoned")

const (
	// sessionPoll is how often an agent asks whether its session still stands.
	sessionPoll   = 5 * time.Second
	registerPause = time.Second
	idlePoll      = 50 * time.Millisecond
)

// Register begins a life of the agent, which ends any leases of an earlier process with the same id.
func (a *Agent) Register(ctx context.Context) error {
	session, err := a.cfg.Registry.RegisterAgent(ctx, message.Profile{
		ID: a.cfg.ID, Role: a.cfg.Role.Name, Capabilities: slices.Sorted(maps.Keys(a.cfg.Role.Skills)),
		MaxLoad: a.cfg.MaxLoad, HealthURL: a.cfg.HealthURL, Region: a.cfg.Region,
	})
	if err != nil {
		return fmt.Errorf("register %s: %w", a.cfg.ID, err)
	}
	a.session = session
	return nil
}

// Run takes assignments until the context ends, and then drains: it finishes and reports the tasks that it holds.
// An agent with a HealthURL registers again if it is given up or loses its queue. Run fails if another process takes
// the agent's id, or its token stops working.
func (a *Agent) Run(ctx context.Context) error {
	for {
		err := a.live(ctx)
		if code := refusalCode(err); ctx.Err() != nil || a.cfg.HealthURL == "" || code != "" && code != message.OutOfService {
			return err
		}
		a.cfg.Log.Warn("the agent is out of service, and registers again", "error", err)
		for pause := refusalCode(err) != message.OutOfService; err != nil; pause = true {
			if pause && !sleep.For(ctx, registerPause) {
				return nil
			}
			if err = a.Register(ctx); refusalCode(err) != "" {
				return err
			}
		}
	}
}

func refusalCode(err error) string {
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		return refusal.Code
	}
	return ""
}

// live returns when the session is over and none of its tasks runs.
func (a *Agent) live(ctx context.Context) error {
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	assignments, err := a.cfg.Subscriber.Subscribe(work, a.session.Assignments)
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
	if err = a.watch(ctx, received); err == nil && !errors.Is(context.Cause(ctx), ErrAbandon) {
		err = a.drain(work)
	}
	stop()
	<-received
	a.tasks.Wait()
	return err
}

// watch returns nil when the context ends, and otherwise why the session is over.
func (a *Agent) watch(ctx context.Context, queueLost <-chan struct{}) error {
	for lost := false; ; {
		asking, cancel := context.WithTimeout(ctx, sessionPoll)
		err := a.cfg.Registry.AgentListening(asking, a.session)
		cancel()
		wait := sessionPoll
		switch {
		case refusalCode(err) != "":
			return err
		case err != nil: // without an answer, the agent cannot tell whether its id is still its own
			wait = registerPause
		case lost:
			return fmt.Errorf("%s has lost its queue", a.cfg.ID)
		}
		select {
		case <-time.After(wait):
		case <-queueLost:
			lost, queueLost = true, nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (a *Agent) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.DrainTimeout)
	defer cancel()
	a.mu.Lock()
	a.draining = true
	a.mu.Unlock()
	err := a.cfg.Registry.DrainAgent(ctx, a.session)
	if err == nil {
		return nil
	}
	// The control plane may be away only for a moment, so the tasks still get their time.
	for ctx.Err() == nil && a.busy() {
		time.Sleep(idlePoll)
	}
	return fmt.Errorf("drain %s: %w", a.cfg.ID, err)
}
