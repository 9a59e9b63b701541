package domain

import (
	"slices"
	"strings"
)

// Status returns where the case stands. A wait for the client shows only when nothing else needs a person.
func (c Case) Status() Status {
	if c.Workflow.Ended != "" {
		return c.Workflow.Ended
	}
	status := Running
	for _, t := range c.Tasks {
		if t.WithPerson() && t.Referral.WaitUntil.IsZero() {
			return NeedsReview
		} else if t.WithPerson() {
			status = WaitingForClient
		}
	}
	return status
}

// StepStatus is where one step stands.
type StepStatus string

// The statuses of a step.
const (
	StepIsPending    StepStatus = "pending"
	StepIsWaiting    StepStatus = "waiting"
	StepIsRunning    StepStatus = "running"
	StepIsWithPerson StepStatus = "needs_review"
	StepIsCompleted  StepStatus = "completed"
	StepIsSkipped    StepStatus = "skipped"
	StepIsStopped    StepStatus = "stopped"
	StepIsUndoing    StepStatus = "undoing"
	StepIsUndone     StepStatus = "undone"
)

// StepSummary is one step, for people to read.
type StepSummary struct {
	Name   string     `json:"name"`
	Status StepStatus `json:"status"`
	// Task is the step's latest task.
	Task TaskID `json:"task_id,omitempty"`
	// Attempts counts the assignments of all the step's tasks.
	Attempts int `json:"attempts"`
	// Error is the latest failure of a step that has not succeeded.
	Error string `json:"error,omitempty"`
	// Result holds the facts of the latest task, once it has them.
	Result *Facts `json:"result,omitempty"`
}

// Steps summarises the steps, in the playbook's order.
func (c Case) Steps() []StepSummary {
	w := c.Workflow
	var list []StepSummary
	for _, step := range w.Rules.Playbook.Steps {
		last := w.current(step.Name)
		if step.OnRequestInfo && len(last) == 0 {
			continue
		}
		s := StepSummary{Name: step.Name, Status: c.stepStatus(step.Name, last)}
		for i, r := range w.Requests {
			if t := c.Tasks[i]; r.Step == step.Name && r.Purpose != PurposeOverdue {
				s.Task, s.Attempts, s.Result = t.ID, s.Attempts+t.Attempt, nil
				if t.Result != nil {
					s.Result = &t.Result.Facts
				}
			}
		}
		if failure := c.LastFailure(step.Name); failure != nil && !last.succeeded() {
			s.Error = failure.String()
		}
		list = append(list, s)
	}
	return list
}

func (c Case) stepStatus(step string, last round) StepStatus {
	has := func(is func(Task) bool) bool {
		return slices.ContainsFunc(last, func(r *Request) bool { return is(*c.Tasks[c.Workflow.index(r.Task)]) })
	}
	switch {
	case slices.Contains(c.Workflow.skipped, step):
		return StepIsSkipped
	case len(last) == 0 && c.Workflow.Stopping == "":
		return StepIsPending
	case has(Task.WithPerson):
		return StepIsWithPerson
	case last.succeeded() && last[0].Undo:
		return StepIsUndone
	case last.succeeded(), last.decided(Reject) && last[0].Purpose == PurposeReview:
		return StepIsCompleted
	case last.open() && last[0].Undo:
		return StepIsUndoing
	case has(func(t Task) bool { return t.Lease != nil }):
		return StepIsRunning
	case last.open():
		return StepIsWaiting
	}
	return StepIsStopped
}

// LastFailure returns the latest failed attempt at a step, or nil.
func (c Case) LastFailure(step string) *Failure {
	for i, r := range slices.Backward(c.Workflow.Requests) {
		if r.Step == step && r.Purpose == PurposeWork && c.Tasks[i].LastFailure != nil {
			return c.Tasks[i].LastFailure
		}
	}
	return nil
}

func (f Failure) String() string {
	if f.Detail == "" {
		return f.Code
	}
	return f.Code + ": " + f.Detail
}

// Instructions tells a person what a task in the queue asks of them.
func (c Case) Instructions(id TaskID) string {
	r, t := c.Task(id)
	if t == nil || t.Referral == nil {
		return ""
	}
	if r.Purpose == PurposeOverdue {
		return "This stage has missed its deadline, and work goes on. Choose retry to allow the same time again, " +
			"or take_over to do the waiting steps by hand."
	}
	text := t.Referral.Sealed.Text
	if failure := c.LastFailure(r.Step); text == "" && failure != nil && r.Purpose != PurposeReview {
		text = "The last attempt failed with " + failure.String()
	}
	if earlier := c.Workflow.raisedEarlier(r); len(earlier) > 0 {
		text = "An earlier run raised " + strings.Join(earlier, " and ") + ". The latest does not, and two people have yet to accept that: see the history."
	}
	if standing := c.Workflow.Rules.steps[r.Step].Instructions; standing != "" && !r.Undo {
		if text == "" {
			return standing
		}
		if t.Referral.Sealed.Delta == nil { // an agent's own manual instructions are the more exact
			text += "\n" + standing
		}
	}
	return text
}

// Superseded reports whether an agent has been asked to do a task's step again, or a person has seen to it.
func (c Case) Superseded(id TaskID) bool {
	w := c.Workflow
	i := w.index(id)
	if i < 0 || w.Ended != "" && w.Ended != GivenUp {
		return true
	}
	dead := w.Requests[i]
	return slices.ContainsFunc(w.Requests[i:], func(r *Request) bool {
		return r.Step == dead.Step && r.Round > dead.Round && r.Purpose != PurposeOverdue &&
			(r.Purpose == PurposeWork || r.Purpose == PurposeEscalation && !r.open())
	})
}

// TakenOver reports whether a person holds a task that was requested of an agent.
func (c Case) TakenOver() bool {
	for i, t := range c.Tasks {
		if t.WithPerson() && c.Workflow.Requests[i].Capability != "" {
			return true
		}
	}
	return false
}

// Escalation returns the open review that a step's failures have led to, or "".
func (c Case) Escalation(step string) TaskID {
	for i, r := range c.Workflow.Requests {
		if r.Step == step && r.Purpose == PurposeEscalation && c.Tasks[i].WithPerson() {
			return r.Task
		}
	}
	return ""
}
