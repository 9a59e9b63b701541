package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain/message"
)

// NextAssignment reads an agent's queue on its behalf, for an agent that cannot reach the transport itself. It waits
// until the context ends, and then returns nil. It refuses as AgentListening does.
func (s *Service) NextAssignment(ctx context.Context, session message.Session) ([]byte, error) {
	// The wait may be shorter than the calls on the log, and must not cut them off.
	calls := context.WithoutCancel(ctx)
	if err := s.AgentListening(calls, session); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, err := s.cfg.Subscriber.Subscribe(ctx, session.Assignments)
	if err != nil {
		return nil, fmt.Errorf("subscribe for %s: %w", session.ID, err)
	}
	for m := range messages {
		assignment, err := message.DecodeAssignment(m.Payload)
		if errors.Is(err, message.ErrUnreadable) {
			s.receiveReport(calls, m) // which audits it, and puts it with the dead letters
			continue
		}
		if m.Ack(); assignment.Lease.ExpiresAt.After(s.now()) {
			return m.Payload, nil
		}
	}
	return nil, nil
}
