package domain

import (
	"strings"
	"time"
)

// TaskClaimed gives a task in the manager's queue to one person, who alone may then decide it.
type TaskClaimed struct {
	Assignee string `json:"assignee"`
	By       string `json:"by"`
}

// TaskReleased leaves a task to whoever takes it.
type TaskReleased struct {
	By string `json:"by"`
}

func (TaskClaimed) EventType() string  { return "task.claimed" }
func (TaskReleased) EventType() string { return "task.released" }

// ClaimTask takes a task that nobody else holds.
type ClaimTask struct{ By string }

func (c ClaimTask) decide(t Task, x terms) ([]Event, error) {
	if err := t.openTo(c.By); err != nil {
		return nil, err
	}
	return HandOverTask{To: c.By, By: c.By}.decide(t, x)
}

// HandOverTask gives a task to a person, or with no To to nobody. Anyone may, so an absent holder blocks nothing.
type HandOverTask struct{ To, By string }

func (c HandOverTask) decide(t Task, _ terms) ([]Event, error) {
	switch err := t.undecided(); {
	case err != nil:
		return nil, err
	case c.By == "":
		return nil, errNobody
	case c.To == t.Assignee:
		return nil, nil
	case c.To == "":
		return []Event{TaskReleased{By: c.By}}, nil
	case t.FirstApproval != nil && samePerson(t.FirstApproval.By, c.To):
		return nil, t.FirstApproval.needsAnother()
	}
	return []Event{TaskClaimed{Assignee: c.To, By: c.By}}, nil
}

func samePerson(a, b string) bool { return strings.EqualFold(a, b) }

func (t Task) undecided() error {
	switch {
	case t.Result != nil && t.Result.Facts.By != "":
		return refuse(RefusedAlreadyDecided, "%s has already decided this: %s", t.Result.Facts.By, t.Result.Facts.Decision)
	case !t.WithPerson():
		return refuse("not_open", "this review is no longer open")
	}
	return nil
}

func (t Task) openTo(person string) error {
	err := t.undecided()
	if err == nil && t.Assignee != "" && !samePerson(t.Assignee, person) {
		return refuse("claimed", "%s has claimed this review: to take it over, assign it to yourself", t.Assignee)
	}
	return err
}

// OpenedAt returns when a task in the manager's queue was put there.
func (t Task) OpenedAt() time.Time {
	if t.referredAt.IsZero() {
		return t.UpdatedAt
	}
	return t.referredAt
}

// Urgency is a workflow's place in the manager's queue: by priority, and then by its next deadline, if it has one.
type Urgency struct {
	Priority Priority  `json:"priority"`
	DueAt    time.Time `json:"due_at,omitzero"`
}

// Urgency returns the workflow's, as it stands now.
func (w Workflow) Urgency() Urgency {
	u := Urgency{Priority: w.Priority()}
	for _, c := range w.Clocks {
		if (u.DueAt.IsZero() || c.DueAt.Before(u.DueAt)) && w.StageOpen(c.Stage) {
			u.DueAt = c.DueAt
		}
	}
	return u
}
