package app

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// registerRetry is the pause before an agent inside the server is registered again.
const registerRetry = 500 * time.Millisecond

// insiders holds the agents that run inside this replica.
type insiders struct {
	mu   sync.Mutex
	byID map[domain.AgentID]*agents.Agent
}

func (in *insiders) get(id domain.AgentID) *agents.Agent {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.byID[id]
}

func (in *insiders) set(byID map[domain.AgentID]*agents.Agent) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.byID = byID
}

// lead serves one term. When ctx ends first, the agents drain. When the term does, they drop their tasks, which the
// next leader is about to give to others.
func (e *Engine) lead(ctx, term context.Context, held func() bool) (err error) {
	roles, release, err := e.staff(term)
	if err != nil {
		e.log.Error("this replica cannot start its agents", "error", err)
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	crew := e.newAgents(roles)
	e.inside.set(crew)
	defer e.inside.set(nil)

	work, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer context.AfterFunc(term, func() { abandon(agents.ErrAbandon) })()
	var cleared, registered sync.WaitGroup
	var workers errgroup.Group
	for id, agent := range crew {
		cleared.Add(1)
		registered.Add(1)
		workers.Go(func() error {
			return e.employ(work, held, id, agent, sync.OnceFunc(cleared.Done), sync.OnceFunc(registered.Done))
		})
	}
	// The leases of the agents' earlier lives must be void before the first turn, or it would send them again.
	cleared.Wait()
	leading, stopLeading := context.WithCancel(term)
	var duties sync.WaitGroup
	defer duties.Wait()
	defer stopLeading()
	duties.Go(func() { e.Commands.Lead(leading, held) })
	duties.Go(func() { e.feedOutlets(leading) })
	for _, duty := range e.Duties {
		duties.Go(func() { duty(leading) })
	}
	registered.Wait()
	e.staffed.Store(true)
	defer e.staffed.Store(false)
	<-work.Done()
	return workers.Wait()
}

func (e *Engine) newAgents(roles []agents.Role) map[domain.AgentID]*agents.Agent {
	crew := map[domain.AgentID]*agents.Agent{}
	for _, role := range roles {
		for n := 1; n <= e.cfg.Agents.Instances; n++ {
			id := fmt.Sprintf("%s-%03d", role.Name, n)
			crew[domain.AgentID(id)] = agents.New(agents.Config{
				ID: id, Role: e.tracer.Instrument(role, id), MaxLoad: e.cfg.Agents.MaxLoad, Region: e.cfg.Agents.Region, DrainTimeout: e.cfg.Agents.DrainTimeout,
				Registry: e.Commands, Files: e.Commands, Memory: e.Commands, Publisher: e.messages, Subscriber: e.messages, Log: e.log,
			})
		}
	}
	return crew
}

// employ keeps one agent at work until the context ends, through as many lives as that takes. It calls cleared and
// registered after its first try at each, so that one agent's trouble holds up no other.
func (e *Engine) employ(ctx context.Context, held func() bool, id domain.AgentID, agent *agents.Agent, cleared, registered func()) error {
	defer cleared()
	defer registered()
	for warned := false; ctx.Err() == nil && held(); sleep.For(ctx, registerRetry) {
		var err error
		if e.cfg.Database != "" {
			err = e.giveUp(ctx, id)
			cleared()
		}
		if err == nil {
			err = agent.Register(ctx)
		}
		cleared()
		registered()
		if err == nil {
			if warned, err = false, agent.Run(ctx); ctx.Err() != nil {
				return err
			}
		}
		if !warned && ctx.Err() == nil {
			warned = true
			e.log.Warn("an agent inside the server is out of service, and will be tried until it is back", "agent", id, "error", err)
		}
	}
	return nil
}

// giveUp ends the life that an agent had on another replica. That replica may only be paused, so this is no
// restart: what its agents were doing can still take effect.
func (e *Engine) giveUp(ctx context.Context, id domain.AgentID) error {
	life, err := e.Commands.Agent(ctx, id)
	if errors.Is(err, domain.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return e.Commands.GiveUpAgent(ctx, life, domain.ReplicaLost)
}
