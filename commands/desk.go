package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// MaxBulk is the most reviews or workflows that one command takes.
const MaxBulk = 200

// BulkResult is what became of one of several reviews or workflows.
type BulkResult struct {
	ID string
	// Case is the workflow afterwards, unless Err says why it was left as it was.
	Case domain.Case
	Err  error
}

// DecideReviews gives several reviews one decision.
type DecideReviews struct {
	Reviews              []domain.TaskID
	Decision             domain.Decision
	By, Reason, Question string
}

// DecideReviews decides each as DecideReview would, so one that is refused stops no other. The error is for a command
// that could suit none.
func (s *Service) DecideReviews(ctx context.Context, cmd DecideReviews) ([]BulkResult, error) {
	return inBulk(cmd.Reviews, cmd.Reason, func(id domain.TaskID) (domain.Case, error) {
		return s.DecideReview(ctx, DecideReview{Review: id, Decision: cmd.Decision, By: cmd.By, Reason: cmd.Reason, Question: cmd.Question})
	})
}

// CancelWorkflows stops several workflows for one reason.
type CancelWorkflows struct {
	Workflows  []domain.WorkflowID
	By, Reason string
}

// CancelWorkflows is to CancelWorkflow what DecideReviews is to DecideReview.
func (s *Service) CancelWorkflows(ctx context.Context, cmd CancelWorkflows) ([]BulkResult, error) {
	return inBulk(cmd.Workflows, cmd.Reason, func(id domain.WorkflowID) (domain.Case, error) {
		return s.CancelWorkflow(ctx, CancelWorkflow{Workflow: id, By: cmd.By, Reason: cmd.Reason})
	})
}

// inBulk returns a result for each distinct id, in the order given.
func inBulk[ID ~string](ids []ID, reason string, act func(ID) (domain.Case, error)) (results []BulkResult, err error) {
	switch {
	case len(ids) == 0 || len(ids) > MaxBulk:
		return nil, &domain.Refusal{Code: "bad_selection", Field: "ids", Message: fmt.Sprintf("choose from 1 to %d", MaxBulk)}
	case strings.TrimSpace(reason) == "":
		return nil, &domain.Refusal{Code: "no_reason", Field: "reason", Message: "every decision needs a reason"}
	}
	for i, id := range ids {
		if !slices.Contains(ids[:i], id) {
			c, err := act(id)
			results = append(results, BulkResult{ID: string(id), Case: c, Err: err})
		}
	}
	return results, nil
}
