package commands

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// TaskFile returns a file to the holder of an open lease, if the task's snapshot names the file.
func (s *Service) TaskFile(ctx context.Context, holder message.Holder, id string) ([]byte, error) {
	c, err := s.heldCase(ctx, holder)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(c.Snapshot(domain.TaskID(holder.TaskID)), []byte(strconv.Quote(id))) {
		return nil, &domain.Refusal{Code: domain.RefusedNotHolder, Message: "the task's snapshot does not name this file"}
	}
	return s.journal.File(ctx, c.Workflow.ID, id)
}

// StoreTaskFile seals and stores a file for the holder of an open lease, and returns its id.
func (s *Service) StoreTaskFile(ctx context.Context, holder message.Holder, content []byte) (string, error) {
	c, err := s.heldCase(ctx, holder)
	if err != nil {
		return "", err
	}
	return s.journal.PutFile(ctx, c.Workflow.ID, content)
}

func (s *Service) heldCase(ctx context.Context, holder message.Holder) (domain.Case, error) {
	held := lease{task: domain.TaskID(holder.TaskID), attempt: holder.Attempt, agent: domain.AgentID(holder.Agent)}
	if err := s.checkToken(held.task, held.agent, message.Lease{Token: holder.Token, Attempt: held.attempt}); err != nil {
		return domain.Case{}, err
	}
	c, err := s.Case(ctx, held.task.Workflow())
	if err == nil && !slices.Contains(openLeases(c), held) {
		err = &domain.Refusal{Code: domain.RefusedLate, Message: "the lease has ended"}
	}
	return c, err
}
