package commands

import (
	"context"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// NoteContentsRead audits a reading of a document's text, fields or history. Call it before they are shown. Callers
// poll a document until it is done, so a person's readings of one are recorded once in each hour of the clock. For
// a case that is no document it does nothing.
func (s *Service) NoteContentsRead(ctx context.Context, c domain.Case, by string) error {
	if c.Erased || c.Workflow.Start.Playbook != document.Name {
		return nil
	}
	hour := s.now().Truncate(time.Hour).Format(time.RFC3339)
	stream := domain.ReadContents.Stream(s.journal.MAC("reading", string(c.Workflow.ID), by, hour).String())
	if noted, err := s.exists(ctx, stream); err != nil || noted {
		return err
	}
	return s.recordReading(ctx, stream, c.Workflow.ID, by)
}

// NoteDraftRead audits the download of a manual step's draft. For a task that has none it does nothing.
func (s *Service) NoteDraftRead(ctx context.Context, id domain.TaskID, by string) error {
	c, err := s.Case(ctx, id.Workflow())
	if _, task := c.Task(id); err != nil || c.Erased || task == nil || task.Referral == nil || task.Referral.Sealed.File == nil {
		return err
	}
	return s.recordReading(ctx, domain.ReadDraft.Stream(s.newID()), id.Workflow(), by)
}

// recordReading audits a reading, unless its stream has it already.
func (s *Service) recordReading(ctx context.Context, stream domain.Stream, id domain.WorkflowID, by string) error {
	err := s.journal.Write(ctx, stream, domain.Head{}, eventstore.Origin{Time: s.now(), Actor: by, Workflow: id}, domain.FileRead{})
	if is[*eventstore.ConflictError](err) {
		return nil
	}
	return err
}

// Original returns a document's file as it was sent, once the reading is in the audit log.
func (s *Service) Original(ctx context.Context, id domain.WorkflowID, by string) (document.File, []byte, error) {
	c, err := s.Case(ctx, id)
	if err == nil && c.Workflow.Start.Playbook != document.Name {
		err = domain.ErrNotFound
	} else if c.Erased {
		err = domain.ErrErased
	}
	if err == nil {
		err = s.recordReading(ctx, domain.ReadOriginal.Stream(s.newID()), id, by)
	}
	if err != nil {
		return document.File{}, nil, err
	}
	file := *document.OutcomeOf(c).File
	content, err := s.journal.File(ctx, id, file.ID)
	return file, content, err
}

// InboxOriginal returns an item as it arrived, once the reading is in the audit log.
func (s *Service) InboxOriginal(ctx context.Context, id domain.WorkflowID, by string) (Upload, error) {
	_, state, err := s.inboxed(ctx, id)
	if err == nil {
		err = s.recordReading(ctx, domain.ReadOriginal.Stream(s.newID()), id, by)
	}
	if err != nil {
		return Upload{}, err
	}
	content, err := s.journal.File(ctx, id, state.File.ID)
	return Upload{Name: state.File.Name, Content: content}, err
}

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
	if err := s.recordReading(ctx, domain.ReadOriginal.Stream(s.newID()), id, by); err != nil {
		return nil, err
	}
	return s.journal.File(ctx, id, file)
}
