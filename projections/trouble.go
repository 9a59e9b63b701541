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

// Parked is a stream with a record that cannot be read.
type Parked struct {
	Stream       domain.Stream     `json:"stream"`
	Version      int64             `json:"version"`
	OnboardingID domain.WorkflowID `json:"onboarding_id,omitempty"`
	Reason       string            `json:"reason"`
	Time         time.Time         `json:"time"`
}

var parked = listing[Parked]{
	from: "SELECT stream, version, workflow_id, reason, time_us FROM parked", column: "stream",
	scan: func(rows *sql.Rows, p *Parked) error {
		return rows.Scan(&p.Stream, &p.Version, &p.OnboardingID, &p.Reason, (*micros)(&p.Time))
	},
	key: func(p Parked) string { return string(p.Stream) },
}

// Parked lists the streams that were found unreadable and still are.
func (v *Views) Parked(ctx context.Context, p Paging) (Page[Parked], error) {
	listed, err := parked.page(ctx, v, p)
	page := Page[Parked]{Items: []Parked{}, Next: listed.Next}
	if err != nil {
		return page, err
	}
	for _, row := range listed.Items {
		_, err := v.journal.Read(ctx, row.Stream, domain.Head{})
		if err == nil && row.OnboardingID != "" {
			var c domain.Case
			if c, err = v.journal.Case(ctx, row.OnboardingID); row.Reason == domain.ParkedUndecidable && c.Workflow.Head.Version <= row.Version {
				err = domain.ErrCorrupt // it can be read, and has not moved on
			}
		}
		if errors.Is(err, domain.ErrCorrupt) || errors.Is(err, domain.ErrNotFound) {
			page.Items = append(page.Items, row)
		} else if err != nil {
			return page, err
		}
	}
	return page, nil
}

func (u *update) trouble(r *eventstore.Record, event domain.Event) {
	switch e := event.(type) {
	case domain.TaskDeadLettered:
		if !document.IsFault(e.Code) {
			u.exec("INSERT INTO dead_letters VALUES ($1, $2)", string(r.Position), observe.Task(r))
		}
	case domain.StreamParked:
		u.park(r, e)
	}
}

func (u *update) park(r *eventstore.Record, e domain.StreamParked) {
	u.exec(`INSERT INTO parked VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (stream) DO UPDATE SET version = excluded.version, reason = excluded.reason`,
		indexable(e.Stream), e.Version, r.Workflow, e.Reason, r.Time.UnixMicro())
}

// unreadable gives a bad record its place in the audit log, which never skips one, and lets the views go on.
func (u *update) unreadable(r *eventstore.Record, corrupt *eventstore.CorruptError) {
	u.audit(entryFor(r, "UNREADABLE", corrupt.Code))
	u.park(r, domain.StreamParked{Stream: r.Stream, Version: r.Version, Reason: corrupt.Code})
	if kind, id := r.Stream.Split(); kind == domain.KindWorkflow && r.Version == 1 {
		// It must count as open work, so that it goes on once it is mended.
		u.exec(insertWorkflow, indexable(id), "", "", "", "", "", domain.Running, r.Time.UnixMicro())
	}
}
