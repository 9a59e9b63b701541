package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
)

func (s *Service) receiveReports(ctx context.Context) error {
	var g errgroup.Group
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, region := range slices.Repeat(s.cfg.Regions, s.cfg.Receivers) {
		messages, err := s.cfg.Subscriber.Subscribe(ctx, message.ReportsTopic(region))
		if err != nil {
			cancel()
			return errors.Join(fmt.Errorf("subscribe to reports: %w", err), g.Wait())
		}
		g.Go(func() error {
			for m := range messages {
				s.receiveReport(ctx, m)
			}
			return nil
		})
	}
	return g.Wait()
}

// receiveReport acknowledges a report only once it, or its refusal, is in the log.
func (s *Service) receiveReport(ctx context.Context, m *watermill.Message) {
	err := s.ReportTask(ctx, "", m.Payload)
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		if err = nil; refusal.Code == domain.RefusedUnreadable && s.cfg.DeadLetters != nil {
			err = s.cfg.DeadLetters.Publish(message.DeadLettersTopic, m.Copy())
		}
	}
	if err != nil {
		if ctx.Err() == nil {
			s.cfg.Log.Warn("a report could not be stored, and will be delivered again", "error", err)
		}
		m.Nack()
		return
	}
	m.Ack()
}

// ReportTask takes one report, and returns once it is durable. sender is the agent that the transport vouches for,
// or empty if it vouches for none. A *domain.Refusal has been audited, and the report should not be sent again; after
// any other error it should. A repeated report changes nothing.
func (s *Service) ReportTask(ctx context.Context, sender domain.AgentID, body []byte) error {
	report, err := s.readReport(ctx, sender, body)
	if err == nil && !s.handOver(ctx, &offer{report: report}) {
		err = s.appendReport(ctx, report)
	}
	return s.auditRefusal(ctx, report, body, err)
}

// readReport does all that needs no state, so that the control loop is spared it. With an error it returns what it
// could learn of the task and the agent.
func (s *Service) readReport(ctx context.Context, sender domain.AgentID, body []byte) (domain.ReportTask, error) {
	report, err := message.DecodeReport(body)
	damaged := errors.Is(err, message.ErrChecksum)
	var cmd domain.ReportTask
	if err == nil || damaged {
		cmd, err = domain.NewReportTask(report)
	}
	if sender != "" {
		cmd.Agent = sender
	}
	if err != nil {
		why, _ := mask.Text(err.Error())
		return cmd, &domain.Refusal{Code: domain.RefusedUnreadable, Field: "body", Message: why}
	}
	if err := s.checkToken(cmd.Task, cmd.Agent, report.Lease); err != nil {
		return cmd, err
	}
	cmd.BadChecksum = damaged
	if m := report.Manual; report.Outcome == message.Manual && m.Draft != nil && !damaged {
		id, err := s.journal.PutFile(ctx, cmd.Task.Workflow(), m.Draft.Content)
		if err != nil {
			return cmd, err
		}
		cmd.Draft = &domain.File{ID: id, Name: m.Draft.Name, MediaType: m.Draft.MediaType}
	}
	return cmd, nil
}

// appendReport is the way of a report that the control loop did not take: a late, repeated or wrong one, or one
// that lost a race.
func (s *Service) appendReport(ctx context.Context, report domain.ReportTask) error {
	var refusal error
	_, err := s.update(ctx, report.Task.Workflow(), func(c *change) error {
		report.At = c.at
		if refusal = c.decide(ctx, string(report.Agent), report.Task, report); !is[*domain.Refusal](refusal) {
			return refusal
		}
		if len(c.appends) == 0 {
			return nil
		}
		// The audit goes first: once the attempt has failed, the same report again would pass for a repeat.
		return s.recordRefusal(ctx, report, nil, refusal)
	})
	switch {
	case errors.Is(err, domain.ErrNotFound):
		return &domain.Refusal{Code: domain.RefusedUnknownTask, Message: "there is no such task"}
	case is[*eventstore.CorruptError](err):
		return &domain.Refusal{Code: domain.RefusedParked, Message: "the task's workflow is parked"}
	case err != nil:
		return err
	}
	return refusal
}
