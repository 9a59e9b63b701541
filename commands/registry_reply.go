package commands

import (
	"context"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// RegistryReply returns a reply that any of an onboarding's verifications relied on, once the reading is in the
// audit log. Every other file is domain.ErrNotFound.
func (s *Service) RegistryReply(ctx context.Context, id domain.WorkflowID, file, by string) ([]byte, error) {
	c, err := s.Case(ctx, id)
	if err != nil {
		return nil, err
	}
	earlier := func(t *domain.Task) bool { return t.Result != nil && onboarding.NamesEvidence(t.Result.Delta, file) }
	if !onboarding.NamesEvidence(c.State, file) && !slices.ContainsFunc(c.Tasks, earlier) {
		return nil, domain.ErrNotFound
	}
	origin := eventstore.Origin{Time: s.now(), Actor: by, Workflow: id}
	if err := s.journal.Write(ctx, domain.NewStream(domain.KindIncident, s.newID()), domain.Head{}, origin, domain.FileRead{}); err != nil {
		return nil, err
	}
	return s.journal.File(ctx, id, file)
}
