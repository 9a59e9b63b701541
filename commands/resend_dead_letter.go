package commands

import (
	"cmp"
	"context"

	"github.com/usher-onboarding/usher/domain"
)

// ResendDeadLetter asks for a dead-lettered task's step to be run again.
type ResendDeadLetter struct {
	Task       domain.TaskID
	By, Reason string
}

// ResendDeadLetter answers the review that the dead letter led to with a retry. Until the step is with a person the
// ladder is still sending it again by itself, and the command is refused.
func (s *Service) ResendDeadLetter(ctx context.Context, cmd ResendDeadLetter) (domain.Case, error) {
	return s.update(ctx, cmd.Task.Workflow(), func(c *change) error {
		if _, task := c.Task(cmd.Task); task == nil || !task.Dead {
			return domain.ErrNotFound
		}
		if c.Superseded(cmd.Task) {
			return &domain.Refusal{Code: "superseded", Message: "a later task has taken this one's place"}
		}
		if c.Workflow.Ended != "" {
			return &domain.Refusal{Code: "ended", Message: "its document has failed for good: send the file again"}
		}
		review := c.Escalation(cmd.Task.Step())
		if review == "" {
			return &domain.Refusal{Code: "in_hand", Message: "the step is still on the failure ladder, which will run it again or hand it to a person"}
		}
		return c.decideReview(ctx, DecideReview{Review: review, Decision: domain.TryAgain, By: cmd.By, Reason: cmp.Or(cmd.Reason, "dead_letter_sent_again")})
	})
}
