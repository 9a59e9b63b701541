package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// Rescreen has a client screened again, in a workflow of its own, once for each version of the sanctions lists.
func (s *Service) Rescreen(ctx context.Context, id domain.WorkflowID, listVersion string) error {
	c, err := s.Latest(ctx, id)
	if err != nil || c.Workflow.Stopping != "" || c.State.At("intake") == nil {
		return err
	}
	if w := c.Workflow; w.Ended == "" && w.Start.Playbook == onboarding.Name {
		// It may have been screened already and be on its way to access, so its own approval must see the hit.
		_, err := s.amend(ctx, id, func(c domain.Case) (domain.Amendment, error) {
			return domain.Amendment{By: actorOrchestrator, Reason: onboarding.AmendedByList, Voids: true, Rerun: onboarding.CanVerify}, nil
		})
		return err
	}
	screening := id.Child("s" + s.journal.MAC("screening", listVersion).String()[:20])
	if err := s.listWithClient(ctx, c.Workflow, screening, actorOrchestrator); err != nil {
		return err
	}
	err = s.startChild(ctx, screening, s.cfg.Rules.Screening, actorOrchestrator, domain.StartWorkflow{
		Client: c.Workflow.Start.Client, Source: c.Workflow.Start.Source, Priority: domain.PriorityContract, Region: c.Workflow.Start.Region,
		State: c.State.Select(domain.Paths{"application", "intake"}), FollowUp: &domain.FollowUp{Of: c.Workflow.ID, Reason: onboarding.AmendedByList},
	})
	if is[*eventstore.ConflictError](err) {
		return nil
	}
	return err
}
