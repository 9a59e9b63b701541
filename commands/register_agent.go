package commands

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

// RegisterAgent begins a life of an agent, which voids the leases of any earlier one. The agent gets no work until
// AgentListening.
func (s *Service) RegisterAgent(ctx context.Context, p message.Profile) error {
	id := domain.AgentID(p.ID)
	if err := s.updateAgent(ctx, id, p.ID, func(a domain.Agent) ([]domain.Event, error) { return a.Register(p) }); err != nil {
		return err
	}
	return s.moveAgent(ctx, id, p.ID, domain.Registering, "queue_ready")
}

// AgentListening opens a registered agent for work.
func (s *Service) AgentListening(ctx context.Context, id string) error {
	return s.moveAgent(ctx, domain.AgentID(id), id, domain.Idle, "listening")
}

// drainPoll is how often DrainAgent looks for the end of the drain.
const drainPoll = 10 * time.Millisecond

// DrainAgent stops new assignments to an agent, and returns when it holds no more leases and has been terminated.
func (s *Service) DrainAgent(ctx context.Context, id string) error {
	err := s.updateAgent(ctx, domain.AgentID(id), id, func(a domain.Agent) ([]domain.Event, error) {
		if a.Status == domain.Terminated {
			return nil, nil
		}
		return a.Move(domain.Draining, "shutdown")
	})
	for agent := (domain.Agent{ID: domain.AgentID(id)}); err == nil; {
		if agent, err = s.journal.RefreshAgent(ctx, agent); err != nil || agent.Status != domain.Draining {
			break
		}
		select {
		case <-time.After(drainPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// Agent returns an agent as the log has it now, or domain.ErrNotFound.
func (s *Service) Agent(ctx context.Context, id domain.AgentID) (domain.Agent, error) {
	if !id.Valid() {
		return domain.Agent{ID: id}, domain.ErrNotFound
	}
	agent, err := s.journal.RefreshAgent(ctx, s.loop.knownAgent(id))
	if err == nil && agent.Status == "" {
		err = domain.ErrNotFound
	}
	return agent, err
}

func (s *Service) moveAgent(ctx context.Context, id domain.AgentID, actor string, to domain.AgentStatus, reason string) error {
	return s.updateAgent(ctx, id, actor, func(a domain.Agent) ([]domain.Event, error) { return a.Move(to, reason) })
}

func (s *Service) updateAgent(ctx context.Context, id domain.AgentID, actor string, decide func(domain.Agent) ([]domain.Event, error)) error {
	return again(func() error {
		agent, err := s.journal.RefreshAgent(ctx, s.loop.knownAgent(id))
		if err != nil {
			return err
		}
		events, err := decide(agent)
		if err != nil || len(events) == 0 {
			return err
		}
		return s.journal.Write(ctx, id.Stream(), agent.Head, eventstore.Origin{Time: s.now(), Actor: actor}, events...)
	})
}
