package domain

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Status is where a workflow stands.
type Status string

// The statuses. The last four are final.
const (
	Running          Status = "running"
	NeedsReview      Status = "needs_review"
	WaitingForClient Status = "waiting_for_client"
	Completed        Status = "completed"
	Rejected         Status = "rejected"
	Cancelled        Status = "cancelled"
	// GivenUp ends a workflow whose playbook has the short ladder.
	GivenUp Status = "failed"
)

// Workflow is the fold of a workflow's stream. It holds clear facts only.
type Workflow struct {
	ID    WorkflowID
	Head  Head
	Rules *Rules
	// Start is the first event, without its sealed part.
	Start              WorkflowStarted
	StartedAt, EndedAt time.Time
	// Requests holds every task that was ever requested, in order.
	Requests []*Request
	// Stopping is the status with which the workflow will end, once it has been rejected or cancelled.
	Stopping Status
	Ended    Status
	Clocks   []Clock
	// PausedAt is set while the clocks stand still for the client.
	PausedAt time.Time

	// verdict is the status that a person has asked for, by rejecting or cancelling.
	verdict Status
	// asked is set from a reviewer's request for information until its mail is requested.
	asked bool
	// reminder is the part that is set, in the same way, when a reminder falls due.
	reminder string
	// conditions holds the answer for each step whose condition has been evaluated.
	conditions map[string]bool
	skipped    []string
	// unchanged holds the steps that a follow-up skips, and flags the reasons for a review that no step gave.
	unchanged, flags []string
	// approved holds, for each approval, the reasons that a person has accepted and that still stand.
	approved map[string][]string
	// owed holds, for each step, the concerns that it has ever raised and that two people have yet to accept.
	owed map[string][]string
}

// Request is a task as its workflow knows it.
type Request struct {
	StepRequested
	Withdrawn bool
	Ending    Ending
	Facts     Facts

	// touched says that the task may have had an effect.
	touched bool
	// silent says that the client did not answer this review in time.
	silent bool
	// reminded counts the reminders that have fallen due while it waits for the client.
	reminded int
	// stale says that the step has been reopened since.
	stale bool
}

// Ending is how a task ended, as far as its workflow has seen.
type Ending int

// The endings.
const (
	StillOpen Ending = iota
	EndedAccepted
	EndedFailed
	EndedClosed
)

// Evolve returns the workflow after an event that was recorded at the given time.
func (w Workflow) Evolve(event Event, at time.Time) Workflow {
	switch e := event.(type) {
	case WorkflowStarted:
		e.Sealed = Sealed{}
		w.Start, w.StartedAt, w.Clocks, w.flags = e, at, startClocks(e.Deadlines), e.Flags
		if e.FollowUp != nil {
			w.unchanged, w.approved = e.FollowUp.Unchanged, e.FollowUp.Approved
		}
		if e.Fault != "" {
			w.verdict = GivenUp
		}
	case WorkflowAmended:
		w = w.amended(e)
	case CancellationRequested:
		if w.verdict == "" {
			w.verdict = Cancelled
		}
	case ConditionEvaluated:
		conditions := map[string]bool{e.Step: e.Holds}
		maps.Copy(conditions, w.conditions)
		w.conditions = conditions
	case StepAccepted:
		w = w.settle(e.Task, at, func(r *Request) { r.Ending, r.Facts, r.touched = EndedAccepted, e.Facts, true })
		w = w.owe(e.Task.Step(), e.Facts)
		switch e.Facts.Decision {
		case Approve:
			w = w.approve(e.Task)
		case TryAgain:
			w = w.retryReview(e.Task)
		case RequestInfo:
			w.asked = true
		case Reject:
			w.verdict = cmp.Or(w.verdict, Rejected)
		}
	case StepFailed:
		w = w.settle(e.Task, at, func(r *Request) { r.Ending, r.touched = EndedFailed, true })
	case StepClosed:
		w = w.settle(e.Task, at, func(r *Request) { r.Ending, r.touched = EndedClosed, e.Assigned })
	case SLAAtRisk:
		w = w.withClock(e.Stage, func(c *Clock) { c.AtRisk = true })
	case SLABreached:
		w = w.withClock(e.Stage, func(c *Clock) { c.AtRisk, c.Missed, c.breached = true, true, true })
	case ClientWaitExpired:
		w = w.withRequest(e.Task, func(r *Request) { r.silent = true })
	case ClientReminderDue:
		w = w.reminderDue(e, at)
	case StepRequested:
		w.Requests = append(slices.Clip(w.Requests), &Request{StepRequested: e})
		if e.Part == w.reminder {
			w.reminder = ""
		}
		w.asked = w.asked && !slices.Contains(e.Reasons, reasonInfoRequested)
		if !e.WaitUntil.IsZero() && w.PausedAt.IsZero() {
			w.PausedAt = at
		}
	case StepSkipped:
		w.skipped = append(slices.Clip(w.skipped), e.Step)
	case StepWithdrawn:
		w = w.withRequest(e.Task, func(r *Request) { r.Withdrawn = true })
	case WorkflowStopping:
		w.Stopping = e.Status
	case WorkflowEnded:
		w.Ended, w.EndedAt = e.Status, at
	}
	return w
}

func (w Workflow) index(id TaskID) int {
	return slices.IndexFunc(w.Requests, func(r *Request) bool { return r.Task == id })
}

func (w Workflow) withRequest(id TaskID, change func(*Request)) Workflow {
	if i := w.index(id); i >= 0 {
		changed := *w.Requests[i]
		change(&changed)
		w.Requests = slices.Clone(w.Requests)
		w.Requests[i] = &changed
	}
	return w
}

func (w Workflow) settle(id TaskID, at time.Time, change func(*Request)) Workflow {
	w = w.withRequest(id, change)
	if i := w.index(id); i >= 0 && w.Requests[i].Purpose == PurposeOverdue {
		w = w.rearm(w.Requests[i].Step, at)
	}
	if !w.PausedAt.IsZero() && !slices.ContainsFunc(w.Requests, (*Request).waitsForClient) {
		w = w.resume(at)
	}
	return w
}

func (r *Request) open() bool           { return r.Ending == StillOpen }
func (r *Request) waitsForClient() bool { return r.open() && !r.WaitUntil.IsZero() }

// Priority returns the workflow's place in the queues.
func (w Workflow) Priority() Priority {
	if slices.ContainsFunc(w.Clocks, func(c Clock) bool { return c.AtRisk && w.StageOpen(c.Stage) }) {
		return PriorityAtRisk
	}
	return w.Start.Priority
}

// Confidence returns the lowest confidence that an accepted result has reported.
func (w Workflow) Confidence() float64 {
	lowest := 1.0
	for _, r := range w.Requests {
		if r.Ending == EndedAccepted && !r.stale {
			lowest = min(lowest, r.Facts.Confidence)
		}
	}
	return lowest
}
