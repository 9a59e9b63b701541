package commands

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// RegisterAgent begins a life of an agent, which voids the leases of any earlier one, and makes its queue. The agent
// gets no work until AgentListening.
func (s *Service) RegisterAgent(ctx context.Context, p message.Profile) (message.Session, error) {
	if err := s.region("region", p.Region); err != nil {
		return message.Session{}, err
	}
	p.Region = cmp.Or(p.Region, s.cfg.Regions[0])
	var before, agent domain.Agent
	err := s.updateAgent(ctx, domain.AgentID(p.ID), p.ID, func(a domain.Agent) ([]domain.Event, error) {
		events, err := a.Register(p)
		if err == nil {
			before, agent = a, a.Evolve(events[0])
		}
		return events, err
	})
	if err != nil {
		return message.Session{}, err
	}
	if before.Status != "" && before.Status != domain.Terminated {
		if err := s.cfg.Queues.CloseQueue(ctx, before.Session().Assignments); err != nil {
			s.cfg.Log.Warn("the queue of an agent's earlier life is left behind", "queue", before.Session().Assignments, "error", err)
		}
	}
	session := agent.Session()
	if err := s.cfg.Queues.OpenQueue(ctx, session.Assignments); err != nil {
		return session, fmt.Errorf("make the queue of %s: %w", p.ID, err)
	}
	return session, s.updateSession(ctx, session, func(a domain.Agent) ([]domain.Event, error) { return a.Move(domain.Registering, "queue_ready") })
}

// AgentListening opens a registered agent for work. Later calls change nothing, and tell the agent whether its
// session still stands: if not, the *domain.Refusal's code is message.OutOfService or message.Replaced.
func (s *Service) AgentListening(ctx context.Context, session message.Session) error {
	return s.updateSession(ctx, session, func(a domain.Agent) ([]domain.Event, error) {
		switch {
		case !a.InService():
			return nil, &domain.Refusal{Code: message.OutOfService, Message: fmt.Sprintf("%s has been taken out of service: register again", a.ID)}
		case a.Status == domain.Draining:
			return nil, nil
		}
		return a.Move(domain.Idle, "listening")
	})
}

// drainPoll is how often DrainAgent looks for the end of the drain.
const drainPoll = 20 * time.Millisecond

// DrainAgent stops new assignments to an agent, and returns when it holds no more leases and has been terminated.
func (s *Service) DrainAgent(ctx context.Context, session message.Session) error {
	for {
		drained := false
		err := s.updateSession(ctx, session, func(a domain.Agent) ([]domain.Event, error) {
			if drained = a.Status == domain.Terminated; drained {
				return nil, nil
			}
			return a.Move(domain.Draining, "shutdown")
		})
		if drained || err != nil {
			return err
		}
		if !sleep.For(ctx, drainPoll) {
			return ctx.Err()
		}
	}
}

// GiveUpAgent fails one life of an agent, unless that life is over already. Its tasks go to others.
func (s *Service) GiveUpAgent(ctx context.Context, life domain.Agent, reason string) error {
	return s.updateAgent(ctx, life.ID, actorOrchestrator, func(a domain.Agent) ([]domain.Event, error) {
		if a.Incarnation != life.Incarnation || !a.InService() {
			return nil, nil
		}
		return a.Move(domain.Failed, reason)
	})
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

// updateSession lets a process speak only for its own life of an agent.
func (s *Service) updateSession(ctx context.Context, session message.Session, decide func(domain.Agent) ([]domain.Event, error)) error {
	return s.updateAgent(ctx, domain.AgentID(session.ID), session.ID, func(a domain.Agent) ([]domain.Event, error) {
		if a.Incarnation != session.Incarnation {
			return nil, &domain.Refusal{Code: message.Replaced, Message: fmt.Sprintf("another process has registered as %s", a.ID)}
		}
		return decide(a)
	})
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
