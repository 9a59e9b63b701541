package commands

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// FinishErasures takes each client as far as it can go, and may be called again after any failure. scrub is given the
// families whose keys are gone, and removes what is left of them outside the log. One client's trouble holds up no other.
func (s *Service) FinishErasures(ctx context.Context, clients []domain.ClientID, scrub func(context.Context, []domain.WorkflowID) error) error {
	var (
		shredded []domain.ClientID
		families []domain.WorkflowID
		failures []error
	)
	for _, id := range clients {
		c, err := s.beginErasure(ctx, id)
		if err == nil && c.Begun && c.Erased == nil {
			if err = s.shred(ctx, c); err == nil {
				shredded, families = append(shredded, id), append(families, c.Families()...)
			}
		}
		failures = append(failures, err)
	}
	if len(shredded) == 0 {
		return errors.Join(failures...)
	}
	if err := scrub(ctx, families); err != nil {
		return errors.Join(append(failures, err)...)
	}
	for _, id := range shredded {
		_, err := s.updateClient(ctx, ClientCommand{Client: id, By: actorOrchestrator}, func(c domain.Client) ([]domain.Event, error) {
			if c.Erased != nil {
				return nil, nil
			}
			return []domain.Event{domain.ClientErased{Workflows: c.Families()}}, nil
		})
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// beginErasure relies on the stream's version: a hold, a note or a new workflow's link either comes first and is seen,
// or comes second and is refused.
func (s *Service) beginErasure(ctx context.Context, id domain.ClientID) (domain.Client, error) {
	_, err := s.updateClient(ctx, ClientCommand{Client: id, By: actorOrchestrator}, func(c domain.Client) ([]domain.Event, error) {
		events := c.BeginErasure()
		if len(events) == 0 {
			return nil, nil
		}
		if open, err := s.openWorkflows(ctx, c); err != nil || len(open) > 0 {
			return nil, err
		}
		for _, item := range c.Families()[1:] { // a crash can leave one linked and not marked
			if err := s.markPlaced(ctx, item, id, actorOrchestrator); err != nil {
				return nil, err
			}
		}
		return events, nil
	})
	if err != nil {
		return domain.Client{}, err
	}
	return s.journal.Client(ctx, id)
}

func (s *Service) shred(ctx context.Context, c domain.Client) error {
	for _, root := range c.Families() {
		if err := s.journal.Shred(ctx, root); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) forget(families []domain.WorkflowID) {
	for _, root := range families {
		s.journal.Forget(root)
	}
}

// hearClient drops the keys of a client that is being erased from this replica's memory.
func (l *loop) hearClient(r *eventstore.Record) {
	if r.Type != (domain.ErasureBegun{}).EventType() && r.Type != (domain.ClientErased{}).EventType() {
		return
	}
	event, _ := r.Event() // the views park one that cannot be read
	switch e := event.(type) {
	case domain.ErasureBegun:
		l.forget(e.Workflows)
	case domain.ClientErased:
		l.forget(e.Workflows)
	}
}
