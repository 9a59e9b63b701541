package commands

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// ErasureStatus is how far an erasure has come.
type ErasureStatus string

// The statuses of an erasure.
const (
	NotRequested ErasureStatus = "not_requested"
	// ErasureHeld has been requested, and a legal hold has been placed since.
	ErasureHeld ErasureStatus = "held"
	// ErasureWaiting waits for open workflows.
	ErasureWaiting  ErasureStatus = "waiting"
	ErasureUnderWay ErasureStatus = "erasing"
	ErasureDone     ErasureStatus = "erased"
)

// Erasure is where a client's erasure stands, and in the end its receipt.
type Erasure struct {
	Client  domain.ClientID `json:"client_id"`
	Status  ErasureStatus   `json:"status" enum:"not_requested,held,waiting,erasing,erased"`
	Request *domain.Demand  `json:"request,omitempty"`
	Hold    *domain.Demand  `json:"legal_hold,omitempty"`
	// Workflows have the keys that are destroyed. Each stands for its attachments, follow-ups and screenings too.
	Workflows []domain.WorkflowID `json:"workflow_ids"`
	// Open are the workflows that must end, or be cancelled, first.
	Open []domain.WorkflowID `json:"waiting_for,omitempty"`
	// ErasedAt, EventID and EventHash are those of the record client.erased.
	ErasedAt  time.Time `json:"erased_at,omitzero"`
	EventID   string    `json:"event_id,omitempty"`
	EventHash string    `json:"event_hash,omitempty"`
}

// ClientCommand is a person's demand about the keeping of a client.
type ClientCommand struct {
	// Client may also be the id of a document or an inbox item that belongs to no client.
	Client     domain.ClientID
	By, Reason string
}

const (
	// erasureWait is how long EraseClient waits for the leader to do the work.
	erasureWait = 20 * time.Second
	erasurePoll = 50 * time.Millisecond
	// startWindow is the longest that a workflow's start is taken to follow its link.
	startWindow = time.Minute
)

// EraseClient records the request, and returns the receipt unless the erasure has to wait or takes long.
func (s *Service) EraseClient(ctx context.Context, cmd ClientCommand) (Erasure, error) {
	c, err := s.updateClient(ctx, cmd, func(c domain.Client) ([]domain.Event, error) {
		// Keys that are newer than a restored log can have a tombstone already, under which no words can be sealed.
		if _, err := s.journal.Key(ctx, c.Families()[0]); errors.Is(err, domain.ErrErased) {
			cmd.Reason = ""
		}
		return c.RequestErasure(cmd.By, domain.ErasedOnRequest, cmd.Reason)
	})
	if err == nil && c.Erased != nil {
		err = s.shred(ctx, c) // keys or files may have been restored from an older backup than the log
	}
	if err != nil {
		return Erasure{}, err
	}
	for deadline := time.After(erasureWait); ; {
		e, err := s.Erasure(ctx, cmd.Client)
		if err != nil || e.Status != ErasureUnderWay {
			return e, err
		}
		select {
		case <-time.After(erasurePoll):
		case <-deadline:
			return e, nil
		case <-ctx.Done():
			return e, ctx.Err()
		}
	}
}

// ExpireClient asks for the erasure of a workflow's owner, whose retention period has passed.
func (s *Service) ExpireClient(ctx context.Context, id domain.ClientID) error {
	_, err := s.updateClient(ctx, ClientCommand{Client: id, By: actorOrchestrator}, func(c domain.Client) ([]domain.Event, error) {
		return c.RequestErasure(actorOrchestrator, domain.ErasedByRetention, "")
	})
	return err
}

// PlaceHold keeps a client from being erased, by request or by retention.
func (s *Service) PlaceHold(ctx context.Context, cmd ClientCommand) (Erasure, error) {
	if _, err := s.updateClient(ctx, cmd, func(c domain.Client) ([]domain.Event, error) { return c.PlaceHold(cmd.By, cmd.Reason) }); err != nil {
		return Erasure{}, err
	}
	return s.Erasure(ctx, cmd.Client)
}

// ReleaseHold ends a legal hold. An erasure that it has stopped goes on.
func (s *Service) ReleaseHold(ctx context.Context, cmd ClientCommand) (Erasure, error) {
	if _, err := s.updateClient(ctx, cmd, func(c domain.Client) ([]domain.Event, error) { return c.ReleaseHold(cmd.By, cmd.Reason) }); err != nil {
		return Erasure{}, err
	}
	return s.Erasure(ctx, cmd.Client)
}

// Erasure returns where a client's erasure stands, as the log has it now.
func (s *Service) Erasure(ctx context.Context, id domain.ClientID) (Erasure, error) {
	c, err := s.erasable(ctx, id)
	if err != nil {
		return Erasure{}, err
	}
	e := Erasure{Client: id, Status: ErasureUnderWay, Request: c.Request, Hold: c.Hold, Workflows: c.Families()}
	switch {
	case c.Erased != nil:
		s.forget(e.Workflows) // this replica's control loop may not have heard yet
		e.Status, e.ErasedAt, e.EventID, e.EventHash = ErasureDone, c.Erased.Time, c.Erased.ID, c.Erased.Hash.String()
		e.Request.Reason = ""
	case c.Request == nil:
		e.Status = NotRequested
	case c.Hold != nil:
		e.Status = ErasureHeld
	case !c.Begun:
		if e.Open, err = s.openWorkflows(ctx, c); len(e.Open) > 0 {
			e.Status = ErasureWaiting
		}
	}
	return e, err
}

// erasable returns a client, or the stand-in of a family that has none.
func (s *Service) erasable(ctx context.Context, id domain.ClientID) (domain.Client, error) {
	if !domain.WorkflowID(id).Valid() { // a client's id has the same form
		return domain.Client{}, domain.ErrNotFound
	}
	c, err := s.journal.Client(ctx, id)
	if err != nil || len(c.Links) > 0 {
		return c, err
	}
	if c, err = s.journal.Owner(ctx, domain.WorkflowID(id)); err == nil && c.ID != id {
		err = &domain.Refusal{Code: "part_of_client", Message: "this is kept and erased with client " + string(c.ID)}
	}
	return c, err
}

// updateClient returns the client as it stood before the decision.
func (s *Service) updateClient(ctx context.Context, cmd ClientCommand, decide func(domain.Client) ([]domain.Event, error)) (c domain.Client, err error) {
	err = again(func() (err error) {
		if c, err = s.erasable(ctx, cmd.Client); err != nil {
			return err
		}
		events, err := decide(c)
		if err != nil || len(events) == 0 {
			return err
		}
		return s.journal.Write(ctx, c.ID.Stream(), c.Head, eventstore.Origin{Time: s.now(), Actor: cmd.By, Workflow: c.Families()[0]}, events...)
	})
	return c, err
}

// openWorkflows counts a workflow that has just been linked as open, since it is about to start.
func (s *Service) openWorkflows(ctx context.Context, c domain.Client) (open []domain.WorkflowID, err error) {
	for _, link := range c.Links {
		if s.now().Sub(link.At) >= startWindow {
			continue
		}
		if started, err := s.exists(ctx, link.Workflow.Stream()); err != nil {
			return nil, err
		} else if !started {
			open = append(open, link.Workflow)
		}
	}
	if len(open) > 0 {
		return open, nil
	}
	return s.cfg.OpenWork.OpenIn(ctx, c.Families())
}
