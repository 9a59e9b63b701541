package commands

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Amended says what an amendment has led to.
type Amended struct {
	// Workflow is the one that carries the amendment: the onboarding, or after its end a follow-up.
	Workflow domain.WorkflowID
	// Documents are the ids of the files that came with it.
	Documents []domain.WorkflowID
}

// CorrectOnboarding changes an application's fields.
type CorrectOnboarding struct {
	Onboarding domain.WorkflowID
	// Patch is a JSON merge patch of the application.
	Patch      []byte
	By, Reason string
}

// CorrectOnboarding runs again whatever read the application. A patch that changes nothing does nothing.
func (s *Service) CorrectOnboarding(ctx context.Context, cmd CorrectOnboarding) (Amended, error) {
	id, err := s.amend(ctx, cmd.Onboarding, func(c domain.Case) (domain.Amendment, error) {
		return onboarding.Correct(c.State, cmd.Patch, cmd.By, cmd.Reason, s.now())
	})
	return Amended{Workflow: id}, err
}

// AddToOnboarding brings files, or reasons for a review, to an onboarding.
type AddToOnboarding struct {
	Onboarding domain.WorkflowID
	Documents  []Upload
	Flags      []string
	// ByMail says that the client has written, which ends a wait for the client even with nothing else to add.
	ByMail bool
	By     string
}

// AddToOnboarding runs verification again if there is a new file. A file that is there already adds nothing.
func (s *Service) AddToOnboarding(ctx context.Context, cmd AddToOnboarding) (result Amended, err error) {
	result.Workflow, err = s.amend(ctx, cmd.Onboarding, func(c domain.Case) (a domain.Amendment, err error) {
		known := onboarding.AttachmentsOf(c.State)
		if len(known)+len(cmd.Documents) > onboarding.MaxAttachments {
			return a, errTooManyFiles
		}
		attached, err := s.attach(ctx, c.Workflow, cmd.By, cmd.Documents)
		if err != nil {
			return a, err
		}
		result.Documents = slices.Sorted(maps.Keys(attached))
		for _, id := range known {
			delete(attached, id)
		}
		switch a = (domain.Amendment{By: cmd.By, Flags: cmd.Flags}); {
		case len(attached) > 0:
			a.Reason, a.Voids = onboarding.AmendedByDocument, true
			a.Delta, err = jsonv2.Marshal(onboarding.State{Attachments: attached}, jsonv2.Deterministic(true))
		case len(cmd.Flags) > 0, cmd.ByMail && !c.Workflow.PausedAt.IsZero():
			a.Reason = onboarding.AmendedByMail
		}
		return a, err
	})
	return result, err
}

// RequestKickoff moves or cancels the kickoff call.
type RequestKickoff struct {
	Onboarding domain.WorkflowID
	Request    onboarding.KickoffRequest
	By, Reason string
}

// RequestKickoff has Communications update the invitation.
func (s *Service) RequestKickoff(ctx context.Context, cmd RequestKickoff) (Amended, error) {
	id, err := s.amend(ctx, cmd.Onboarding, func(c domain.Case) (domain.Amendment, error) {
		earlier, _ := strconv.Atoi(string(c.State.At("kickoff_request.number"))) // the first has none before it
		cmd.Request.Number = earlier + 1
		delta, err := jsonv2.Marshal(onboarding.State{KickoffRequest: &cmd.Request})
		return domain.Amendment{By: cmd.By, Reason: onboarding.AmendedByKickoff, Why: cmd.Reason, Delta: delta}, err
	})
	return Amended{Workflow: id}, err
}

// Latest returns the workflow that holds an onboarding's present state: its latest follow-up that has not been
// rejected or cancelled, or else itself.
func (s *Service) Latest(ctx context.Context, id domain.WorkflowID) (domain.Case, error) {
	c, _, err := s.latest(ctx, id)
	return c, err
}

// latest also returns the id of the next follow-up. They are numbered, so that two cannot start at once.
func (s *Service) latest(ctx context.Context, id domain.WorkflowID) (c domain.Case, next domain.WorkflowID, err error) {
	c, err = s.Case(ctx, id.Root())
	for n := 1; err == nil; n++ {
		if next = id.Child("f" + strconv.Itoa(n)); c.Workflow.Ended != domain.Completed {
			break
		}
		followUp, err := s.Case(ctx, next)
		if errors.Is(err, domain.ErrNotFound) {
			break
		} else if err != nil {
			return c, next, err
		}
		if w := followUp.Workflow; w.Ended == "" || w.Ended == domain.Completed {
			c = followUp
		}
	}
	return c, next, err
}

// amend applies an amendment to the workflow that is under way, or else starts a follow-up. One with no reason code
// is no amendment.
func (s *Service) amend(ctx context.Context, id domain.WorkflowID, decide func(domain.Case) (domain.Amendment, error)) (carrier domain.WorkflowID, err error) {
	err = again(func() error {
		c, next, err := s.latest(ctx, id)
		if carrier = c.Workflow.ID; err != nil {
			return err
		}
		rules, w := s.cfg.Rules.Onboarding, c.Workflow
		switch w.Start.Playbook {
		case onboarding.RecordName:
			rules = s.cfg.Rules.Record
		case onboarding.Name:
		default:
			return domain.ErrNotFound
		}
		if c.Erased {
			return domain.ErrErased
		}
		if w.Stopping != "" { // before any file is stored
			_, err := w.Amend(domain.Amendment{})
			return err
		}
		a, err := decide(c)
		if a.At = s.now(); err != nil || a.Reason == "" {
			return err
		}
		if w.Ended != "" {
			start, err := c.FollowUp(rules, a)
			if carrier = next; err == nil {
				err = s.listWithClient(ctx, w, next, a.By)
			}
			if err != nil {
				return err
			}
			return s.startChild(ctx, next, rules, a.By, start)
		}
		events, err := w.Amend(a)
		change := s.begin(c, a.At)
		if err == nil {
			err = change.add(ctx, a.By, domain.Act{Stream: w.ID.Stream(), Events: events})
		}
		if err != nil {
			return err
		}
		return s.journal.Append(ctx, change.appends...)
	})
	return carrier, err
}
