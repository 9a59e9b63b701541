package commands

import (
	"context"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// DecideReview is a person's answer to a task in the manager's queue.
type DecideReview struct {
	Review   domain.TaskID
	Decision domain.Decision
	By       string
	Reason   string
	// Question is what a request for information sends to the client. Without it the reason is sent, unless that
	// could tell a client of a sanctions hit.
	Question string
	// Fields are a reviewer's corrections to a document.
	Fields map[document.FieldName]document.Value
	// LinkTo says that the client is the same as this earlier one. Without it, possible duplicates are kept apart.
	LinkTo domain.ClientID

	link *domain.ClientLink
}

// DecideReview returns the workflow as it stands once the decision is durable. Of two people who decide at once,
// the second gets a *domain.Refusal that names the first. Where the policy asks for two approvals, the first leaves
// the review open.
func (s *Service) DecideReview(ctx context.Context, cmd DecideReview) (domain.Case, error) {
	c, err := s.atDesk(ctx, cmd.Review, func(c *change) (err error) {
		if cmd.Decision == domain.RequestInfo {
			if cmd.link, err = s.sealLink(ctx, c.Case, c.at); err != nil {
				return err
			}
		}
		return c.decideReview(ctx, cmd)
	})
	if _, task := c.Task(cmd.Review); err != nil || task.Result == nil {
		return c, err
	}
	// These come after the decision, so a crash can lose one and never invent one. A lost one is asked again.
	ctx = context.WithoutCancel(ctx)
	if request, _ := c.Task(cmd.Review); cmd.Decision == domain.Approve && slices.Contains(request.Reasons, onboarding.ReasonSanctionsHit) {
		err = s.clearHits(ctx, c, cmd.By)
	}
	if merged := (domain.ClientMerged{Into: cmd.LinkTo, By: cmd.By}); err == nil && cmd.LinkTo != "" {
		err = s.tellClient(ctx, c.Workflow, cmd.By, merged, func(domain.Event) bool { return false })
	}
	return c, err
}

func (c *change) decideReview(ctx context.Context, cmd DecideReview) error {
	decision := domain.DecideTask{Decision: cmd.Decision, By: cmd.By, Reason: cmd.Reason, Question: cmd.Question, ClientLink: cmd.link, LinkTo: cmd.LinkTo, At: c.at}
	if request, _ := c.Task(cmd.Review); request != nil && strings.TrimSpace(cmd.Question) == "" && !slices.Contains(request.Reasons, onboarding.ReasonSanctionsHit) {
		decision.Question = cmd.Reason
	}
	var err error
	switch {
	case len(cmd.Fields) > 0 && c.Workflow.Start.Playbook != document.Name:
		err = &domain.Refusal{Code: "not_a_document", Field: "fields", Message: "these are for a document's review: an onboarding takes corrections"}
	case len(cmd.Fields) > 0:
		decision.Corrections, err = document.Correct(cmd.Fields)
	case cmd.LinkTo != "":
		err = checkLink(c.Case, cmd)
	}
	if err == nil {
		_, err = c.Decide(cmd.Review, decision)
	}
	if err != nil {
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

// checkLink refuses a link to any client but one that Intake found.
func checkLink(c domain.Case, cmd DecideReview) error {
	var found []onboarding.Duplicate
	_ = jsonv2.Unmarshal(c.State.At("intake.duplicates"), &found) // most have none
	if cmd.Decision != domain.Approve && cmd.Decision != domain.Reject || !slices.ContainsFunc(found, func(d onboarding.Duplicate) bool { return d.Client == cmd.LinkTo }) {
		return &domain.Refusal{Code: "bad_link", Field: "link_to", Message: "give one of the review's possible duplicates, with approve or reject"}
	}
	return nil
}
