package commands

import (
	"context"
	"crypto/subtle"
	"strconv"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// token is never stored: any replica can compute it again.
func (s *Service) token(task domain.TaskID, attempt int, agent domain.AgentID) string {
	return s.journal.MAC("lease", string(task), strconv.Itoa(attempt), string(agent)).String()
}

func (s *Service) checkToken(task domain.TaskID, agent domain.AgentID, lease message.Lease) error {
	if subtle.ConstantTimeCompare([]byte(lease.Token), []byte(s.token(task, lease.Attempt, agent))) != 1 {
		return &domain.Refusal{Code: domain.RefusedNotHolder, Message: "the lease token was not issued to this agent for this attempt at this task"}
	}
	return nil
}

// RenewLease asks for more time on a long task.
type RenewLease struct {
	Task  domain.TaskID
	Agent domain.AgentID
	Lease message.Lease
}

// RenewLease returns the lease's new end.
func (s *Service) RenewLease(ctx context.Context, cmd RenewLease) (time.Time, error) {
	if err := s.checkToken(cmd.Task, cmd.Agent, cmd.Lease); err != nil {
		return time.Time{}, err
	}
	c, err := s.update(ctx, cmd.Task.Workflow(), func(c *change) error {
		return c.decide(ctx, string(cmd.Agent), cmd.Task, domain.RenewLease{Agent: cmd.Agent, Attempt: cmd.Lease.Attempt, At: c.at})
	})
	if err != nil {
		return time.Time{}, err
	}
	_, task := c.Task(cmd.Task)
	return task.Lease.Until, nil
}
