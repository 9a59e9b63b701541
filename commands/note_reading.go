package commands

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
)

// NoteContentsRead audits a reading of a document's text, fields or history. Call it before they are shown. Callers
// poll a document until it is done, so a person's readings of one are recorded once in each hour of the clock. For
// an id that is no document's it does nothing.
func (s *Service) NoteContentsRead(ctx context.Context, id domain.WorkflowID, by string) error {
	hour := s.now().Truncate(time.Hour).Format(time.RFC3339)
	stream := domain.ReadContents.Stream(s.journal.MAC("reading", string(id), by, hour).String())
	if noted, err := s.journal.ReadStream(ctx, stream, 0); err != nil || len(noted) > 0 {
		return err
	}
	return s.noteReading(ctx, stream, id, by, func(c domain.Case) bool { return c.Workflow.Start.Playbook == document.Name })
}

// NoteDraftRead audits the download of a manual step's draft. For a task that has none it does nothing.
func (s *Service) NoteDraftRead(ctx context.Context, id domain.TaskID, by string) error {
	return s.noteReading(ctx, domain.ReadDraft.Stream(s.newID()), id.Workflow(), by, func(c domain.Case) bool {
		_, task := c.Task(id)
		return task != nil && task.Referral != nil && task.Referral.Sealed.File != nil
	})
}

func (s *Service) noteReading(ctx context.Context, stream domain.Stream, id domain.WorkflowID, by string, shown func(domain.Case) bool) error {
	c, err := s.Case(ctx, id)
	if err != nil || c.Erased || !shown(c) {
		return err
	}
	err = s.journal.Write(ctx, stream, domain.Head{}, eventstore.Origin{Time: s.now(), Actor: by, Workflow: id}, domain.FileRead{})
	if is[*eventstore.ConflictError](err) {
		return nil
	}
	return err
}
