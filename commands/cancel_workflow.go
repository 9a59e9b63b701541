package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
)

// CancelWorkflow stops a workflow and has its effects undone.
type CancelWorkflow struct {
	Workflow   domain.WorkflowID
	By, Reason string
}

// CancelWorkflow returns the workflow as it stands once the cancellation is durable. It ends when the undo does.
func (s *Service) CancelWorkflow(ctx context.Context, cmd CancelWorkflow) (domain.Case, error) {
	return s.update(ctx, cmd.Workflow, func(c *change) error {
		events, err := c.Workflow.Cancel(domain.CancelWorkflow{By: cmd.By, Reason: cmd.Reason, At: c.at})
		if err != nil {
			return err
		}
		return c.add(ctx, cmd.By, domain.Act{Stream: cmd.Workflow.Stream(), Events: events})
	})
}
