package commands

import (
	"context"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// change is a case with the appends that will make it true. They are in an order of which any prefix makes sense.
type change struct {
	domain.Case
	journal *eventstore.Journal
	at      time.Time
	appends []eventstore.Append
}

func (s *Service) begin(c domain.Case, at time.Time) *change {
	return &change{Case: c, journal: s.journal, at: at}
}

// add puts events on one of the case's streams.
func (c *change) add(ctx context.Context, actor string, act domain.Act) error {
	if len(act.Events) == 0 {
		return nil
	}
	origin := eventstore.Origin{Time: c.at, Actor: actor, Workflow: c.Workflow.ID, Cause: act.Cause}
	a, err := c.journal.Encode(ctx, act.Stream, c.Head(act.Stream), origin, act.Events...)
	if err != nil {
		return err
	}
	next := c.Case
	for i, event := range act.Events {
		if next, err = c.journal.Apply(ctx, next, a.Records[i].Recorded(event)); err != nil {
			return err
		}
	}
	c.Case, c.appends = next, append(c.appends, a)
	return nil
}

// decide adds the events of a command on a task. A refusal may come with events, which are then added too.
func (c *change) decide(ctx context.Context, actor string, task domain.TaskID, command domain.TaskCommand) error {
	events, refusal := c.Decide(task, command)
	cause := c.Head(task.Stream()).ID
	if cause == "" {
		cause = c.Workflow.Head.ID
	}
	if err := c.add(ctx, actor, domain.Act{Stream: task.Stream(), Cause: cause, Events: events}); err != nil {
		return err
	}
	return refusal
}

// update loads a workflow, lets edit change it and appends the change, deciding again if another writer came first.
// What follows from the change is left to the control loop.
func (s *Service) update(ctx context.Context, id domain.WorkflowID, edit func(*change) error) (domain.Case, error) {
	var result domain.Case
	err := again(func() error {
		current, err := s.Case(ctx, id)
		if err != nil {
			return err
		}
		c := s.begin(current, s.now())
		if err := edit(c); err != nil {
			return err
		}
		result = c.Case
		return s.journal.Append(ctx, c.appends...)
	})
	return result, err
}

// maxConflicts bounds how often one command decides again because another writer came first.
const maxConflicts = 50

// again repeats an act for as long as it loses races.
func again(act func() error) (err error) {
	for range maxConflicts {
		if err = act(); !is[*eventstore.ConflictError](err) {
			break
		}
	}
	return err
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// open adds the first event of a stream beside the case's own.
func (c *change) open(ctx context.Context, actor string, stream domain.Stream, event domain.Event) error {
	a, err := c.journal.Encode(ctx, stream, domain.Head{}, eventstore.Origin{Time: c.at, Actor: actor, Workflow: c.Workflow.ID}, event)
	c.appends = append(c.appends, a)
	return err
}
