package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/traceid"
)

// lease names one assignment.
type lease struct {
	task    domain.TaskID
	attempt int
	agent   domain.AgentID
}

func openLeases(c domain.Case) []lease {
	var leases []lease
	for _, t := range c.Tasks {
		if t.Lease != nil {
			leases = append(leases, lease{task: t.ID, attempt: t.Attempt, agent: t.Lease.Agent})
		}
	}
	return leases
}

// benchTime is how long an agent whose queue is down is passed over. Each new try can delay a few tasks.
const benchTime = 15 * time.Second

// send publishes the assignments that the log holds and their agents have not been sent.
func (l *loop) send() {
	for _, ls := range l.unsent {
		c, _ := l.memory.get(ls.task.Workflow())
		agent, _ := l.board.Agent(ls.agent)
		if !slices.Contains(openLeases(c), ls) {
			continue
		}
		l.spawn(func() {
			if err := l.publish(c, ls, agent.Session().Assignments); err != nil {
				l.cfg.Log.Warn("an assignment could not be sent, and goes to another agent", "agent", ls.agent, "error", err)
				l.post(func() {
					l.board.Bench(ls.agent, l.now().Add(benchTime))
					l.undelivered = append(l.undelivered, ls)
				})
			}
		})
	}
	l.unsent = nil
}

// retire ends the draining agents that hold nothing. Only the loop can tell, since only it assigns. The queue goes
// before the agent does, so that a crash in between leaves none behind.
func (l *loop) retire(ctx context.Context) {
	for _, agent := range *l.agents.Load() {
		if agent.Status != domain.Draining || l.board.Load(agent.ID) > 0 || l.now().Before(l.retiring[agent.ID]) {
			continue
		}
		l.retiring[agent.ID] = l.now().Add(benchTime)
		l.spawn(func() {
			err := l.cfg.Queues.CloseQueue(ctx, agent.Session().Assignments)
			if err == nil {
				err = l.updateAgent(ctx, agent.ID, actorOrchestrator, func(a domain.Agent) ([]domain.Event, error) {
					if a.Incarnation != agent.Incarnation {
						return nil, nil
					}
					return a.Move(domain.Terminated, "drained")
				})
			}
			if err == nil {
				l.post(func() { delete(l.retiring, agent.ID) })
			} else if ctx.Err() == nil {
				l.cfg.Log.Warn("a drained agent could not be ended, and will be tried again", "agent", agent.ID, "error", err)
			}
		})
	}
}

func (s *Service) publish(c domain.Case, ls lease, topic string) error {
	request, task := c.Task(ls.task)
	parent := c.Workflow.ID
	if c.Workflow.Start.FollowUp != nil {
		parent = parent.Root() // so that every agent's keys find what the first workflow made
	}
	body, err := message.Assignment{
		Envelope: message.Envelope{
			TaskID: string(ls.task), ParentTaskID: string(parent), BudgetUSD: message.USD(c.BudgetMicros()),
			SourceAgent: message.Orchestrator, TargetAgent: string(ls.agent),
			State: json.RawMessage(c.Snapshot(ls.task)), Confidence: c.Workflow.Confidence(), Timestamp: s.now(),
			RequiredCapability: request.Capability,
			Lease:              message.Lease{Token: s.token(ls.task, ls.attempt, ls.agent), Attempt: ls.attempt, ExpiresAt: task.Lease.Until},
		},
		Step: request.Step, Part: request.Part, Traceparent: traceid.Parent(ls.task, ls.attempt),
		InputSchema: json.RawMessage(c.Workflow.Rules.Grant(request.StepRequested).InputSchema),
	}.Encode()
	if err != nil {
		return fmt.Errorf("encode task %s: %w", ls.task, err)
	}
	m := watermill.NewMessage(eventstore.NewID(), body)
	m.Metadata.Set(message.CapabilityAttribute, request.Capability)
	return s.cfg.Publisher.Publish(topic, m)
}
