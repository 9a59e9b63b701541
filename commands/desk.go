package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
)

// ClaimReview takes a review that nobody else holds.
type ClaimReview struct {
	Review domain.TaskID
	By     string
}

// ClaimReview makes the review the caller's alone to decide. Of two who claim at once, the second gets a
// *domain.Refusal that names the first.
func (s *Service) ClaimReview(ctx context.Context, cmd ClaimReview) (domain.Case, error) {
	return s.atDesk(ctx, cmd.Review, func(c *change) error { return c.decide(ctx, cmd.By, cmd.Review, domain.ClaimTask{By: cmd.By}) })
}

// AssignReview gives a review to a person, whoever holds it. With no To, it releases it.
type AssignReview struct {
	Review domain.TaskID
	To, By string
}

// AssignReview takes any name: the caller knows who the staff are.
func (s *Service) AssignReview(ctx context.Context, cmd AssignReview) (domain.Case, error) {
	return s.atDesk(ctx, cmd.Review, func(c *change) error {
		return c.decide(ctx, cmd.By, cmd.Review, domain.HandOverTask{To: cmd.To, By: cmd.By})
	})
}

// atDesk changes a task that is, or has been, in the manager's queue.
func (s *Service) atDesk(ctx context.Context, review domain.TaskID, edit func(*change) error) (domain.Case, error) {
	return s.update(ctx, review.Workflow(), func(c *change) error {
		request, task := c.Task(review)
		switch {
		case task == nil || task.Referral == nil:
			return domain.ErrNotFound
		case request.Withdrawn && task.Result == nil: // the task's own stream hears of it a moment later
			return &domain.Refusal{Code: "not_open", Message: "this review is no longer open"}
		}
		return edit(c)
	})
}
