package observe

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Attempt is one lease, from its assignment to its end.
type Attempt struct {
	Task       domain.TaskID
	Number     int
	Agent      domain.AgentID
	Role       string
	Start, End time.Time
	Verdict    Verdict
	Code       string
}

// Attempts finds the attempts in records that are shown to it in the log's order, from any position on. One
// goroutine may use it.
type Attempts struct {
	Journal *eventstore.Journal
	Starts  Starts
	open    Memo[domain.Stream, Attempt]
}

var bearing = map[string]bool{
	domain.WorkflowStarted{}.EventType(): true, domain.WorkflowEnded{}.EventType(): true, domain.TaskAssigned{}.EventType(): true,
	domain.TaskCompleted{}.EventType(): true, domain.AttemptFailed{}.EventType(): true, domain.LeaseExpired{}.EventType(): true,
	domain.TaskDeferred{}.EventType(): true, domain.TaskReferred{}.EventType(): true,
}

// See returns the attempt that a record ends, if it ends one.
func (a *Attempts) See(ctx context.Context, r *eventstore.Record) (attempt Attempt, ended bool, err error) {
	if !bearing[r.Type] {
		return attempt, false, nil
	}
	event := a.eventOf(r)
	switch e := event.(type) {
	case domain.WorkflowStarted:
		_, err = a.Starts.Note(ctx, a.Journal, r, e)
	case domain.WorkflowEnded:
		a.Starts.Forget(r.Workflow)
	case domain.TaskAssigned:
		a.open.Put(r.Stream, Attempt{Number: e.Attempt, Agent: e.Agent, Start: r.Time})
	}
	agent := domain.LeaseEndedBy(event)
	if agent == "" {
		return attempt, false, err
	}
	start, err := a.Starts.Of(ctx, a.Journal, r.Workflow)
	if err == nil {
		attempt, err = a.assigned(ctx, r)
	}
	if err != nil || start.Rules == nil || attempt.Start.IsZero() {
		return attempt, false, err
	}
	attempt.Task, attempt.Agent, attempt.End = Task(r), agent, r.Time
	attempt.Role = start.Role(attempt.Task)
	attempt.Verdict, attempt.Code = Judge(event)
	return attempt, true, nil
}

// eventOf returns as much of an event as See needs, which spares it the decoding of two of the commonest.
func (a *Attempts) eventOf(r *eventstore.Record) domain.Event {
	switch held, known := a.open[r.Stream]; {
	case known && r.Type == domain.TaskCompleted{}.EventType():
		return domain.TaskCompleted{Agent: held.Agent}
	case r.Type == domain.WorkflowEnded{}.EventType():
		return domain.WorkflowEnded{}
	}
	event, _ := r.Event() // one that cannot be read parks its stream
	return event
}

func (a *Attempts) assigned(ctx context.Context, r *eventstore.Record) (Attempt, error) {
	attempt, known := a.open[r.Stream]
	if delete(a.open, r.Stream); known {
		return attempt, nil
	}
	events, err := Before(ctx, a.Journal, r)
	for _, before := range events {
		if e, ok := before.Event.(domain.TaskAssigned); ok {
			attempt = Attempt{Number: e.Attempt, Start: before.Time}
		}
	}
	return attempt, err
}
