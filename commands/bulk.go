package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
)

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
