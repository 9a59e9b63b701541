package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// PlaceItem is a person's word on where an item of the inbox belongs.
type PlaceItem struct {
	Item domain.WorkflowID
	// Onboarding is the one that it joins. Without it, the item starts one.
	Onboarding domain.WorkflowID
	// Patch is a JSON merge patch that completes the application of a new onboarding.
	Patch      []byte
	By, Reason string
}

// PlaceItem closes the item's review last, so that a crash leaves it open and the same command finishes the work.
func (s *Service) PlaceItem(ctx context.Context, cmd PlaceItem) (r Receipt, err error) {
	item, state, err := s.inboxed(ctx, cmd.Item)
	switch {
	case err != nil:
		return r, err
	case item.Review == "":
		return r, &domain.Refusal{Code: domain.RefusedAlreadyDecided, Message: "someone has already dealt with this"}
	case strings.TrimSpace(cmd.Reason) == "":
		return r, &domain.Refusal{Code: "no_reason", Field: "reason", Message: "every decision needs a reason"}
	case cmd.Onboarding != "" && len(cmd.Patch) > 0:
		return r, &domain.Refusal{Code: "bad_place", Field: "application", Message: "this is for a new onboarding: leave it out, or leave onboarding_id out"}
	}
	if own, err := s.journal.Client(ctx, domain.ClientID(item.ID)); err != nil {
		return r, err
	} else if own.Request != nil {
		return r, &domain.Refusal{Code: "erasure_requested", Message: "its erasure has been asked for, and follows when its review is rejected"}
	}
	a := arrival{InboxItem: item.InboxItem, key: "inbox\n" + string(item.ID), by: cmd.By, mailID: string(state.MailID)}
	for _, file := range item.Documents {
		content, err := s.journal.File(ctx, item.ID, file.ID)
		if err != nil {
			return r, err
		}
		a.documents = append(a.documents, Upload{Name: file.Name, Content: content})
	}
	// The text was masked when it was held, so only this flag still tells of payment data.
	a.flags = slices.DeleteFunc(slices.Clone(item.Reasons), func(reason string) bool { return reason != domain.ReasonPaymentData })
	if cmd.Onboarding == "" {
		a.Application, err = patched(a.Application, cmd.Patch)
	} else {
		_, err = s.Case(ctx, cmd.Onboarding.Root())
	}
	if err == nil {
		err = s.claimItem(ctx, item.Review, cmd.By)
	}
	if err == nil && cmd.Onboarding == "" {
		r, err = s.openFor(ctx, a)
	} else if err == nil {
		r, err = s.join(ctx, a, cmd.Onboarding.Root())
	}
	if errors.Is(err, domain.ErrNotFound) && cmd.Onboarding != "" {
		err = &domain.Refusal{Code: "bad_place", Field: "onboarding_id", Message: "no onboarding has this id"}
	}
	if err == nil {
		err = s.adopt(ctx, item.ID, r.Onboarding, cmd.By)
	}
	if err != nil {
		return r, err
	}
	_, err = s.DecideReview(ctx, DecideReview{Review: item.Review, Decision: domain.Approve, By: cmd.By, Reason: fmt.Sprintf("%s (placed in %s)", cmd.Reason, r.Onboarding)})
	return r, err
}

// claimItem comes before any effect, so that of two people who place an item at once, one does.
func (s *Service) claimItem(ctx context.Context, review domain.TaskID, by string) error {
	_, err := s.update(ctx, review.Workflow(), func(c *change) error {
		// The control loop may not yet have put the review in the queue.
		if act, lacks := c.Lacks(c.at, func(domain.Lease) domain.Loss { return domain.NotLost }); lacks {
			if err := c.add(ctx, actorOrchestrator, act); err != nil {
				return err
			}
		}
		return c.decide(ctx, by, review, domain.ClaimTask{By: by})
	})
	return err
}

func patched(a onboarding.Application, patch []byte) (onboarding.Application, error) {
	body, err := jsonv2.Marshal(a)
	if err != nil {
		return a, err
	}
	if len(patch) > 0 {
		delta, err := domain.NewState(patch)
		if err != nil {
			return a, &domain.Refusal{Code: "bad_place", Field: "application", Message: "must be a JSON merge patch of the application"}
		}
		body = domain.State(body).Apply(delta)
	}
	a, problems := onboarding.Parse(body)
	if len(problems) > 0 {
		return a, &domain.Refusal{Code: "bad_place", Field: "application." + problems[0].Field, Message: problems[0].Message}
	}
	return a, nil
}

// adopt has an inbox item kept and erased with an onboarding's client, since it holds that client's data under a key
// of its own.
func (s *Service) adopt(ctx context.Context, item, onboardingID domain.WorkflowID, by string) error {
	c, err := s.Case(ctx, onboardingID)
	if err == nil {
		err = s.listWithClient(ctx, c.Workflow, item, by)
	}
	if err != nil {
		return err
	}
	return s.markPlaced(ctx, item, c.Workflow.Start.Client, by)
}

// markPlaced has an inbox item name its client, who also takes over any hold on it.
func (s *Service) markPlaced(ctx context.Context, item domain.WorkflowID, client domain.ClientID, by string) error {
	return again(func() error {
		own, err := s.journal.Client(ctx, domain.ClientID(item))
		if err != nil || own.MergedInto != "" {
			return err
		}
		if own.Hold != nil {
			if _, err := s.PlaceHold(ctx, ClientCommand{Client: client, By: own.Hold.By, Reason: own.Hold.Reason}); err != nil {
				return err
			}
		}
		return s.journal.Write(ctx, own.ID.Stream(), own.Head, eventstore.Origin{Time: s.now(), Actor: by, Workflow: item}, domain.ClientMerged{Into: client, By: by})
	})
}
