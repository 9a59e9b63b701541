package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// recordIncident appends an event to a stream of its own, once for each identity.
func (s *Service) recordIncident(ctx context.Context, identity string, workflow domain.WorkflowID, event domain.Event) error {
	stream := domain.NewStream(domain.KindIncident, s.journal.MAC(event.EventType(), identity).String())
	err := s.journal.Write(ctx, stream, domain.Head{}, eventstore.Origin{Time: s.now(), Actor: actorOrchestrator, Workflow: workflow}, event)
	if is[*eventstore.ConflictError](err) {
		return nil
	}
	return err
}

// auditRefusal passes err on, after recording it if it is a refusal.
func (s *Service) auditRefusal(ctx context.Context, report domain.ReportTask, body []byte, err error) error {
	if !is[*domain.Refusal](err) {
		return err
	}
	if failure := s.recordRefusal(ctx, report, body, err); failure != nil {
		return failure
	}
	return err
}

// recordRefusal audits a refusal once. It keeps the ids that the sender named only if they exist, since anything
// else is the sender's text and may not stand in the clear.
func (s *Service) recordRefusal(ctx context.Context, report domain.ReportTask, body []byte, err error) error {
	refusal, _ := errors.AsType[*domain.Refusal](err)
	refused := domain.MessageRefused{Reason: refusal.Code}
	if _, err := s.Agent(ctx, report.Agent); err == nil {
		refused.Agent = report.Agent
	} else if !permanent(err) {
		return err
	}
	if c, err := s.Case(ctx, report.Task.Workflow()); err == nil {
		if _, task := c.Task(report.Task); task != nil {
			refused.Task = report.Task
		}
	} else if !permanent(err) {
		return err
	}
	identity := fmt.Sprint(report.Task, report.Agent, report.Attempt, refusal.Code)
	if refusal.Code == domain.RefusedUnreadable {
		identity += string(body)
	}
	return s.recordIncident(ctx, identity, refused.Task.Workflow(), refused)
}

// permanent reports whether reading again would give the same error.
func permanent(err error) bool {
	return errors.Is(err, domain.ErrNotFound) || is[*eventstore.CorruptError](err)
}
