package projections

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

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
