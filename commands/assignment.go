package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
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

// send publishes the assignments that the log holds and their agents have not been sent. It keeps those that the
// transport refuses for the next turn.
func (l *loop) send() {
	var failure error
	l.unsent = slices.DeleteFunc(l.unsent, func(ls lease) bool {
		c, _ := l.memory.get(ls.task.Workflow())
		if !slices.Contains(openLeases(c), ls) {
			return true
		}
		err := l.publish(c, ls)
		if err != nil {
			failure = err
		}
		return err == nil
	})
	if failure != nil {
		l.cfg.Log.Warn("assignments could not be sent, and will be tried again", "count", len(l.unsent), "error", failure)
	}
}

func (l *loop) publish(c domain.Case, ls lease) error {
	request, task := c.Task(ls.task)
	body, err := message.Assignment{
		Envelope: message.Envelope{
			TaskID: string(ls.task), ParentTaskID: string(c.Workflow.ID),
			SourceAgent: message.Orchestrator, TargetAgent: string(ls.agent),
			State: json.RawMessage(c.Snapshot(ls.task)), Confidence: c.Workflow.Confidence(), Timestamp: l.now(),
			RequiredCapability: request.Capability,
			Lease:              message.Lease{Token: l.token(ls.task, ls.attempt, ls.agent), Attempt: ls.attempt, ExpiresAt: task.Lease.Until},
		},
		Step: request.Step, Part: request.Part,
		InputSchema: json.RawMessage(c.Workflow.Rules.Grant(request.StepRequested).InputSchema),
	}.Encode()
	if err != nil {
		return fmt.Errorf("encode task %s: %w", ls.task, err)
	}
	m := watermill.NewMessage(eventstore.NewID(), body)
	m.Metadata.Set(message.CapabilityAttribute, request.Capability)
	return l.cfg.Publisher.Publish(message.AgentTopic(string(ls.agent)), m)
}

// NextAssignment reads an agent's queue on its behalf, for an agent that cannot reach the transport itself. It waits
// until the context ends, and then returns nil. An agent that has failed or been terminated gets a *domain.Refusal,
// and must register again.
func (s *Service) NextAssignment(ctx context.Context, id domain.AgentID) ([]byte, error) {
	// The wait may be shorter than these reads, and must not cut them off.
	reads := context.WithoutCancel(ctx)
	agent, err := s.Agent(reads, id)
	switch {
	case err != nil:
		return nil, err
	case agent.Lost || agent.Status == domain.Terminated:
		return nil, &domain.Refusal{Code: "not_registered", Message: fmt.Sprintf("%s has been taken out of service: register again", id)}
	case agent.Status == domain.Registering:
		if err := s.AgentListening(reads, string(id)); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, err := s.cfg.Subscriber.Subscribe(ctx, message.AgentTopic(string(id)))
	if err != nil {
		return nil, fmt.Errorf("subscribe for %s: %w", id, err)
	}
	for m := range messages {
		current, err := s.current(reads, m.Payload)
		if err != nil {
			m.Nack()
			return nil, err
		}
		if m.Ack(); current {
			return m.Payload, nil
		}
	}
	return nil, nil
}

// current reports whether an assignment's lease still stands. A queue can hold some from an agent's earlier life.
func (s *Service) current(ctx context.Context, body []byte) (bool, error) {
	a, err := message.DecodeAssignment(body)
	if err != nil {
		return false, s.recordRefusal(ctx, domain.ReportTask{}, body, &domain.Refusal{Code: domain.RefusedUnreadable})
	}
	c, err := s.Case(ctx, domain.WorkflowID(a.ParentTaskID))
	if permanent(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	ls := lease{task: domain.TaskID(a.TaskID), attempt: a.Lease.Attempt, agent: domain.AgentID(a.TargetAgent)}
	if !slices.Contains(openLeases(c), ls) {
		return false, nil
	}
	_, task := c.Task(ls.task)
	agent, err := s.Agent(ctx, ls.agent)
	return agent.Honours(*task.Lease), err
}
