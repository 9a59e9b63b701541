package alerts

import (
	"context"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// saveEvery bounds how many quiet records a restart reads again.
const saveEvery = 20_000

// follow raises and resolves the alerts that come from events.
func (s *Sender) follow(ctx context.Context, progress func()) error {
	checkpoint := observe.Checkpoint{DB: s.DB, Reader: "alerts"}
	after, err := checkpoint.Resume(ctx, s.Store)
	if err != nil {
		return err
	}
	stored, err := s.open(ctx)
	if err != nil {
		return err
	}
	open, unsaved := byStream{}, 0
	for _, a := range stored {
		open[a.Stream] = append(open[a.Stream], a)
	}
	return s.Store.Follow(ctx, after, func(records []eventstore.Record) error {
		var statements []sqldb.Statement
		for i := range records {
			open.see(&records[i], func(before, after Alert) {
				statements = append(append(statements, change(before, after)), s.queue(after)...)
			})
		}
		if unsaved += len(records); statements == nil && unsaved < saveEvery {
			return nil
		}
		if err := checkpoint.Move(ctx, records[len(records)-1].Position, statements...); err != nil {
			return err
		}
		unsaved = 0
		s.wake()
		progress()
		return nil
	})
}

// byStream holds the open alerts under the streams that can resolve them.
type byStream map[domain.Stream][]Alert

var alerting = map[string]bool{
	domain.TaskDeadLettered{}.EventType(): true, domain.SLABreached{}.EventType(): true,
	domain.StreamParked{}.EventType(): true, domain.AgentMoved{}.EventType(): true,
}

func (open byStream) see(r *eventstore.Record, changed func(before, after Alert)) {
	waiting := open[r.Stream]
	if waiting == nil && !alerting[r.Type] {
		return
	}
	event, _ := r.Event() // the stream of one that cannot be read is parked, with an alert of its own
	delete(open, r.Stream)
	for _, a := range waiting {
		if text := resolution(a, event); text != "" {
			changed(a, a.resolved(r.Time, text))
		} else {
			open[r.Stream] = append(open[r.Stream], a)
		}
	}
	if a := alertFor(r, event); a.Kind != "" {
		open[a.Stream] = append(open[a.Stream], a)
		changed(Alert{}, a)
	}
}

// alertFor returns an alert with no kind if the event raises none.
func alertFor(r *eventstore.Record, event domain.Event) Alert {
	a := Alert{ID: r.ID, Status: Firing, Time: r.Time, OnboardingID: r.Workflow, Stream: r.Stream}
	switch _, id := r.Stream.Split(); e := event.(type) {
	case domain.TaskDeadLettered:
		if document.IsFault(e.Code) {
			break
		}
		a.TaskID = domain.TaskID(id)
		a.Stage, a.Stream = a.TaskID.Step(), a.TaskID.Workflow().Stream()
		a.Kind, a.Text = DeadLetter, fmt.Sprintf("Task %s was dead-lettered (%s). Failed attempts: %d.", id, e.Code, e.Failures)
	case domain.SLABreached:
		a.Kind, a.Stage, a.Text = SLABreached, e.Stage, fmt.Sprintf("Onboarding %s has missed its deadline for stage %s.", id, e.Stage)
	case domain.StreamParked:
		if a.Stream = e.Stream; r.Workflow != "" {
			a.Stream = r.Workflow.Stream()
		}
		a.Kind, a.Text = StreamParked, fmt.Sprintf("Stream %s is parked at event %d (%s).", e.Stream, e.Version, e.Reason)
	case domain.AgentMoved:
		if e.To == domain.Failed && e.Reason != domain.ReplicaLost {
			a.Kind, a.Text = AgentFailed, fmt.Sprintf("Agent %s has failed its health checks, and its tasks go to others.", id)
		}
	}
	return a
}

// resolution returns how a later event of an alert's stream resolves it, or "" if it does not.
func resolution(a Alert, event domain.Event) string {
	_, id := a.Stream.Split()
	if a.Kind == StreamParked && event != nil {
		return fmt.Sprintf("stream %s has moved on.", a.Stream)
	}
	switch e := event.(type) {
	case domain.WorkflowEnded:
		return fmt.Sprintf("%s has ended as %s.", id, e.Status)
	case domain.StepRequested:
		if a.Kind == DeadLetter && e.Step == a.Stage && e.Purpose == domain.PurposeWork {
			return fmt.Sprintf("task %s has been superseded by %s.", a.TaskID, e.Task)
		}
	case domain.StepAccepted:
		if a.Kind == DeadLetter && isFor(e.Task, a.Stage, domain.PurposeEscalation) {
			return fmt.Sprintf("a person has dealt with task %s.", a.TaskID)
		} else if a.Kind == SLABreached && isFor(e.Task, a.Stage, domain.PurposeOverdue) {
			return fmt.Sprintf("a person has dealt with the deadline of %s for stage %s.", id, a.Stage)
		}
	case domain.StepWithdrawn:
		if a.Kind == SLABreached && isFor(e.Task, a.Stage, domain.PurposeOverdue) {
			return fmt.Sprintf("stage %s of %s is over.", a.Stage, id)
		}
	case domain.AgentRegistered:
		return fmt.Sprintf("agent %s is back.", id)
	case domain.AgentMoved:
		if e.To == domain.Terminated {
			return fmt.Sprintf("agent %s has been retired, and holds no task.", id)
		}
	}
	return ""
}

func isFor(task domain.TaskID, step string, purpose domain.Purpose) bool {
	return task.Step() == step && strings.HasSuffix(string(task), "."+string(purpose))
}
