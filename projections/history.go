package projections

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

// History returns a page of a workflow's events and its tasks', in the order of the log, with the case that they make.
func (v *Views) History(ctx context.Context, id domain.WorkflowID, p Paging) (Page[Event], domain.Case, error) {
	var events []Event
	c, err := walk(ctx, v.journal, id, func(_ domain.Case, r *eventstore.Record, event domain.Event) error {
		events = append(events, eventOf(r, event))
		return nil
	})
	return cut(events, p, eventKey), c, err
}

// walk folds a workflow in the order of the log, showing visit each record with the case as it stood before it.
// With an error it returns the case as far as it came.
func walk(ctx context.Context, journal *eventstore.Journal, id domain.WorkflowID, visit func(before domain.Case, r *eventstore.Record, event domain.Event) error) (domain.Case, error) {
	c := domain.NewCase(id, nil)
	if !id.Valid() {
		return c, domain.ErrNotFound
	}
	records, err := journal.ReadStream(ctx, id.Stream(), 0)
	if err != nil {
		return c, fmt.Errorf("read %s: %w", id.Stream(), err)
	}
	if len(records) == 0 {
		return c, domain.ErrNotFound
	}
	for ; len(records) > 0; records = records[1:] {
		r := &records[0]
		recorded, err := journal.Next(ctx, c.Head(r.Stream), r)
		if err != nil {
			return c, err
		}
		after, err := journal.Apply(ctx, c, recorded)
		if err != nil {
			return c, err
		}
		if c.Workflow.Rules == nil {
			c = domain.NewCase(id, after.Workflow.Rules)
		}
		if err := visit(c, r, recorded.Event); err != nil {
			return c, err
		}
		c = after
		if requested, ok := recorded.Event.(domain.StepRequested); ok {
			more, err := journal.ReadStream(ctx, requested.Task.Stream(), 0)
			if err != nil {
				return c, fmt.Errorf("read %s: %w", requested.Task.Stream(), err)
			}
			records = append(records, more...)
			slices.SortStableFunc(records[1:], func(a, b eventstore.Record) int { return strings.Compare(string(a.Position), string(b.Position)) })
		}
	}
	return c, nil
}

// Moment is one event of a workflow or of its tasks, with the case as it stood afterwards.
type Moment struct {
	Time  time.Time
	Actor string
	// Task is empty for an event of the workflow's own stream.
	Task  domain.TaskID
	Event domain.Event
	Case  domain.Case
}

// Moments returns a workflow's whole history in the order of the log, numbered as Replay numbers it.
func (v *Views) Moments(ctx context.Context, id domain.WorkflowID) ([]Moment, error) {
	var moments []Moment
	last, err := walk(ctx, v.journal, id, func(before domain.Case, r *eventstore.Record, event domain.Event) error {
		if n := len(moments); n > 0 {
			moments[n-1].Case = before
		}
		moments = append(moments, Moment{Time: r.Time, Actor: r.Actor, Task: observe.Task(r), Event: event})
		return nil
	})
	if err != nil {
		return nil, err
	}
	moments[len(moments)-1].Case = last
	return moments, nil
}
