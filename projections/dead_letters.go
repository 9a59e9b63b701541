package projections

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

// DeadLetter is a task whose attempts all failed.
type DeadLetter struct {
	ID           domain.TaskID     `json:"id"`
	OnboardingID domain.WorkflowID `json:"onboarding_id"`
	Step         string            `json:"step"`
	Capability   string            `json:"capability"`
	Time         time.Time         `json:"time"`
	Failures     int               `json:"failures"`
	Error        string            `json:"error"`
	// Status is open until a later task supersedes this one.
	Status string `json:"status" enum:"open,superseded"`
	// Review is the review that the step's failures have led to, if it is open.
	Review domain.TaskID `json:"review_id,omitempty"`

	position string
}

// DeadLetterDetail is a dead letter with what the agent was sent, and all that happened to it.
type DeadLetterDetail struct {
	DeadLetter
	Snapshot json.RawMessage `json:"snapshot"`
	Events   []Event         `json:"events"`
}

var deadLetters = listing[DeadLetter]{
	from: "SELECT position, id FROM dead_letters", column: "position",
	scan: func(rows *sql.Rows, d *DeadLetter) error { return rows.Scan(&d.position, &d.ID) },
	key:  func(d DeadLetter) string { return d.position },
}

func deadLetterOf(c domain.Case, id domain.TaskID) (DeadLetter, bool) {
	request, task := c.Task(id)
	if task == nil || !task.Dead {
		return DeadLetter{}, false
	}
	d := DeadLetter{
		ID: id, OnboardingID: c.Workflow.ID, Step: request.Step, Capability: request.Capability, Time: task.UpdatedAt,
		Failures: task.Failures, Error: task.LastFailure.String(), Status: "superseded",
	}
	if !c.Superseded(id) {
		d.Status, d.Review = "open", c.Escalation(request.Step)
	}
	return d, true
}

// DeadLetters lists dead letters, oldest first. With a status, a page can be short or empty and still have a next.
func (v *Views) DeadLetters(ctx context.Context, cases Cases, status string, p Paging) (Page[DeadLetter], error) {
	listed, err := deadLetters.page(ctx, v, p)
	if err != nil {
		return listed, err
	}
	return describeDeadLetters(ctx, cases, status, listed)
}

// describeDeadLetters fills in the view's rows from their cases.
func describeDeadLetters(ctx context.Context, cases Cases, status string, listed Page[DeadLetter]) (Page[DeadLetter], error) {
	page := Page[DeadLetter]{Items: []DeadLetter{}, Next: listed.Next}
	for _, row := range listed.Items {
		c, err := cases.Case(ctx, row.ID.Workflow())
		if errors.Is(err, domain.ErrCorrupt) {
			continue // it is listed as parked
		} else if err != nil {
			return page, err
		}
		if d, dead := deadLetterOf(c, row.ID); dead && (status == "" || status == d.Status) {
			page.Items = append(page.Items, d)
		}
	}
	return page, nil
}

// DeadLetter returns one dead letter, or domain.ErrNotFound.
func (v *Views) DeadLetter(ctx context.Context, id domain.TaskID) (DeadLetterDetail, error) {
	var detail DeadLetterDetail
	c, err := walk(ctx, v.journal, id.Workflow(), func(before domain.Case, r *eventstore.Record, event domain.Event) error {
		if r.Stream == id.Stream() {
			detail.Snapshot, detail.Events = json.RawMessage(before.Snapshot(id).Apply(withoutPassword(before))), append(detail.Events, eventOf(r, event))
		}
		return nil
	})
	if err != nil {
		return detail, err
	}
	var dead bool
	if detail.DeadLetter, dead = deadLetterOf(c, id); !dead {
		return detail, domain.ErrNotFound
	}
	return detail, nil
}

func (u *update) deadLetter(r *eventstore.Record, event domain.Event) {
	if e, dead := event.(domain.TaskDeadLettered); dead && !document.IsFault(e.Code) {
		u.exec("INSERT INTO dead_letters VALUES ($1, $2)", string(r.Position), observe.Task(r))
	}
}
