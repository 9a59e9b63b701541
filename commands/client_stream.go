package commands

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// tellClient appends an event to the stream of a workflow's client, unless the clear part of one there repeats it.
func (s *Service) tellClient(ctx context.Context, w domain.Workflow, by string, event domain.Event, repeats func(domain.Event) bool) error {
	if w.Start.Client == "" {
		return domain.ErrNotFound
	}
	return again(func() error {
		records, err := s.journal.ReadStream(ctx, w.Start.Client.Stream(), 0)
		if err != nil {
			return err
		}
		head, repeated := domain.Head{}, false
		for i := range records {
			earlier, err := records[i].Event()
			if _, begun := earlier.(domain.ErasureBegun); begun {
				return domain.ErrErased
			} else if err != nil {
				return err
			}
			head, repeated = records[i].Head(), repeated || repeats(earlier)
		}
		if repeated {
			return nil
		}
		return s.journal.Write(ctx, w.Start.Client.Stream(), head, eventstore.Origin{Time: s.now(), Actor: by, Workflow: w.ID}, event)
	})
}

// listWithClient lists a workflow in the stream of another's client, once.
func (s *Service) listWithClient(ctx context.Context, w domain.Workflow, id domain.WorkflowID, by string) error {
	link := domain.WorkflowLinked{Workflow: id}
	return s.tellClient(ctx, w, by, link, func(e domain.Event) bool { earlier, ok := e.(domain.WorkflowLinked); return ok && earlier == link })
}
