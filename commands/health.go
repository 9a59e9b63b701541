package commands

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// maxHealthFailures in a row take an agent out of service.
const maxHealthFailures = 3

// Probe asks one agent for its health. It returns ErrAgentGone if it knows that the agent no longer exists.
type Probe func(ctx context.Context, agent domain.Agent) (message.Health, error)

// ErrAgentGone fails an agent at once, with no further checks.
var ErrAgentGone = errors.New("the agent no longer exists")

// health checks the live agents. Its findings stay out of the log until one of them changes an agent's life.
type health struct {
	service *Service
	mu      sync.Mutex
	last    map[domain.AgentID]checkup
}

type checkup struct {
	incarnation, failures int
	health                message.Health
}

func (h *health) run(ctx context.Context) error {
	ticker := time.NewTicker(h.service.cfg.HealthInterval)
	defer ticker.Stop()
	for {
		h.checkAll(ctx)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (h *health) checkAll(ctx context.Context) {
	agents := *h.service.loop.agents.Load()
	results := make([]checkup, len(agents))
	var wg sync.WaitGroup
	for i, agent := range agents {
		if agent.InService() {
			wg.Go(func() { results[i] = h.check(ctx, agent) })
		}
	}
	wg.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = make(map[domain.AgentID]checkup, len(agents))
	for i, agent := range agents {
		h.last[agent.ID] = results[i]
	}
}

func (h *health) check(ctx context.Context, agent domain.Agent) checkup {
	s := h.service
	probeCtx, cancel := context.WithTimeout(ctx, max(s.cfg.HealthInterval/2, time.Second))
	defer cancel()
	reply, err := s.cfg.Probe(probeCtx, agent)
	result := checkup{incarnation: agent.Incarnation, health: reply}
	if err == nil || ctx.Err() != nil {
		return result
	}
	result.failures = h.lastCheckup(agent).failures + 1
	if !s.loop.leading() || result.failures < maxHealthFailures && !errors.Is(err, ErrAgentGone) {
		return result
	}
	s.cfg.Log.Warn("an agent has failed its health checks, and its tasks go to others", "agent", agent.ID, "error", err)
	if err := s.GiveUpAgent(ctx, agent, "health_checks_failed"); err != nil {
		s.cfg.Log.Error("the agent's failure could not be recorded, and the next check will try again", "agent", agent.ID, "error", err)
	}
	return result
}

func (h *health) lastCheckup(agent domain.Agent) checkup {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last := h.last[agent.ID]; last.incarnation == agent.Incarnation {
		return last
	}
	return checkup{}
}

// AgentHealth returns what an agent says of itself: at this moment if it runs inside the server, and otherwise at
// its last health check.
func (s *Service) AgentHealth(ctx context.Context, id domain.AgentID) message.Health {
	agent := s.loop.knownAgent(id)
	if agent.Status != "" && agent.HealthURL == "" {
		if reply, err := s.cfg.Probe(ctx, agent); err == nil {
			return reply
		}
	}
	return s.health.lastCheckup(agent).health
}
