package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

// keyStream names the stream whose one record claims a key.
func (s *Service) keyStream(key string) domain.Stream {
	return domain.NewStream(domain.KindKey, s.journal.MAC("idempotency key", key).String())
}

// claim returns the ids that the command's key is bound to, or else new ones.
func (s *Service) claim(ctx context.Context, cmd StartWorkflow) (claim domain.KeyClaimed, claimed bool, err error) {
	if cmd.IdempotencyKey != "" {
		parts := []string{cmd.Rules.Playbook.Name, string(cmd.State)}
		for _, file := range cmd.files {
			parts = append(parts, message.Checksum(file.Content))
		}
		claim.Request = s.journal.MAC("request", parts...)
		events, err := s.journal.Read(ctx, s.keyStream(cmd.IdempotencyKey), domain.Head{})
		if err != nil {
			return claim, false, err
		}
		if len(events) > 0 {
			first, _ := events[0].Event.(domain.KeyClaimed)
			if first.Request != claim.Request {
				return claim, false, &domain.Refusal{Code: domain.RefusedKeyReused, Field: "Idempotency-Key", Message: "this key was first used with another body"}
			}
			return first, true, nil
		}
	}
	claim.Workflow = domain.WorkflowID(s.newID())
	if cmd.NewClient {
		claim.Client = domain.ClientID(s.newID())
	}
	return claim, false, nil
}

// claimed returns where the holder of a key went, or nothing.
func (s *Service) claimed(ctx context.Context, key string) (Receipt, error) {
	events, err := s.journal.Read(ctx, s.keyStream(key), domain.Head{})
	if err != nil || len(events) == 0 {
		return Receipt{}, err
	}
	claim, _ := events[0].Event.(domain.KeyClaimed)
	if started, err := s.exists(ctx, claim.Workflow.Stream()); err != nil || !started {
		return Receipt{}, err
	}
	if claim.Client == "" {
		return Receipt{Outcome: Repeat, Item: claim.Workflow}, nil
	}
	return Receipt{Outcome: Repeat, Onboarding: claim.Workflow}, nil
}

// bind claims a key for an onboarding that exists. The first claim stands.
func (s *Service) bind(ctx context.Context, key string, id domain.WorkflowID, by string) error {
	c, err := s.Case(ctx, id)
	if err == nil {
		origin := eventstore.Origin{Time: s.now(), Actor: by, Workflow: id}
		err = s.journal.Write(ctx, s.keyStream(key), domain.Head{}, origin, domain.KeyClaimed{Workflow: id, Client: c.Workflow.Start.Client})
	}
	if is[*eventstore.ConflictError](err) {
		return nil
	}
	return err
}
