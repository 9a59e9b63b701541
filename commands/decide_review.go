package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
)

// DecideReview is a person's answer to a task in the manager's queue.
type DecideReview struct {
	Review   domain.TaskID
	Decision domain.Decision
	By       string
	Reason   string
	// Question is what a request for information sends to the client, in place of the reason.
	Question string
}

// DecideReview returns the workflow as it stands once the decision is durable. Of two people who decide at once,
// the second gets a *domain.Refusal that names the first.
func (s *Service) DecideReview(ctx context.Context, cmd DecideReview) (domain.Case, error) {
	return s.update(ctx, cmd.Review.Workflow(), func(c *change) error {
		if _, task := c.Task(cmd.Review); task == nil || task.Referral == nil {
			return domain.ErrNotFound
		}
		return c.decideReview(ctx, cmd)
	})
}

func (c *change) decideReview(ctx context.Context, cmd DecideReview) error {
	decision := domain.DecideTask{Decision: cmd.Decision, By: cmd.By, Reason: cmd.Reason, Question: cmd.Question, At: c.at}
	if _, err := c.Decide(cmd.Review, decision); err != nil {
		return err
	}
	if cmd.Decision == domain.TakeOver {
		// The tasks go first, so that a crash in between leaves the notice open and not a decision without effect.
		for _, task := range c.Tasks {
			if err := c.decide(ctx, cmd.By, task.ID, domain.TakeOverTask{At: c.at}); err != nil && !is[*domain.Refusal](err) {
				return err
			}
		}
		if !c.TakenOver() {
			return &domain.Refusal{Code: "nothing_waiting", Message: "no step is waiting for an agent at this moment: try again when the attempt under way has ended"}
		}
	}
	return c.decide(ctx, cmd.By, cmd.Review, decision)
}
