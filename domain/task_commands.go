package domain

import (
	"time"
)

// TaskCommand is something that can be asked of a task.
type TaskCommand interface {
	decide(Task, terms) ([]Event, error)
}

// terms are what a task's workflow lays down for it.
type terms struct {
	rules    *Rules
	request  StepRequested
	workflow *Workflow
}

func (x terms) referral(reasons ...string) TaskReferred {
	return TaskReferred{Reasons: reasons, Decisions: x.rules.decisions(x.request, x.workflow.Stopping != ""), WaitUntil: x.request.WaitUntil, Urgency: x.workflow.Urgency()}
}

// AssignTask leases a task to an agent.
type AssignTask struct {
	Agent       AgentID
	Incarnation int
	Reason      string
	// Checksum is that of the snapshot that will be sent.
	Checksum string
	At       time.Time
}

func (c AssignTask) decide(t Task, x terms) ([]Event, error) {
	if !t.Assignable() || x.request.Capability == "" || c.At.Before(t.Wait.Until) {
		return nil, refuse("not_assignable", "task %s is not waiting for an agent", t.ID)
	}
	return []Event{TaskAssigned{
		Agent: c.Agent, Incarnation: c.Incarnation, Attempt: t.Attempt + 1, Reason: c.Reason,
		Until: c.At.Add(x.rules.Grant(x.request).TimeLimit), Sealed: Sealed{Checksum: c.Checksum},
	}}, nil
}

// RenewLease restarts the time limit of a lease.
type RenewLease struct {
	Agent   AgentID
	Attempt int
	At      time.Time
}

func (c RenewLease) decide(t Task, x terms) ([]Event, error) {
	if !t.heldBy(c.Agent, c.Attempt) {
		return nil, refuse(RefusedLate, "the lease on task %s has ended", t.ID)
	}
	if t.Closed {
		return nil, refuse("task_closed", "task %s has been withdrawn: stop, and report", t.ID)
	}
	return []Event{LeaseRenewed{Agent: c.Agent, Until: c.At.Add(x.rules.Grant(x.request).TimeLimit)}}, nil
}

func (t Task) heldBy(agent AgentID, attempt int) bool {
	return t.Lease != nil && t.Lease.Agent == agent && t.Attempt == attempt
}

// ExpireLease ends a lease that has run out, or whose agent is lost.
type ExpireLease struct {
	Loss Loss
	At   time.Time
}

func (c ExpireLease) decide(t Task, x terms) ([]Event, error) {
	if t.Lease == nil || c.Loss == NotLost && c.At.Before(t.Lease.Until) {
		return nil, refuse("lease_open", "task %s has no lease that is due", t.ID)
	}
	expired := LeaseExpired{Agent: t.Lease.Agent, Attempt: t.Attempt, Reason: reasonAgentLost}
	if c.Loss == Silent || c.Loss == Unreachable {
		expired.EffectsUntil = t.Lease.Until
	}
	if c.Loss == Unreachable {
		expired.Reason = reasonQueueDown
	}
	if c.Loss != NotLost {
		return []Event{expired}, nil
	}
	retry, deadLetter := t.afterFailure(x, reasonTimeLimit, c.At)
	expired.Reason, expired.Retry = reasonTimeLimit, &retry
	return append([]Event{expired}, deadLetter...), nil
}

// afterFailure returns the next retry, or else the dead letter. A closed task has neither.
func (t Task) afterFailure(x terms, code string, at time.Time) (Retry, []Event) {
	if t.Closed {
		return Retry{}, nil
	}
	retry := x.rules.Policy.retry(t.Failures+1, at)
	if retry.At.IsZero() {
		return retry, []Event{TaskDeadLettered{Code: code, Failures: t.Failures + 1}}
	}
	return retry, nil
}

// CompleteGathering completes a step that waits for the workflows of the attached files.
type CompleteGathering struct {
	Facts Facts
	Delta State
}

func (c CompleteGathering) decide(t Task, x terms) ([]Event, error) {
	if !t.Assignable() || x.request.Capability != GatherDocuments {
		return nil, refuse("not_assignable", "task %s is not waiting for documents", t.ID)
	}
	return []Event{TaskCompleted{Facts: c.Facts, Sealed: sealDelta(c.Delta)}}, nil
}

// TakeOverTask moves a task that waits for an agent to the manager's queue.
type TakeOverTask struct{ At time.Time }

func (c TakeOverTask) decide(t Task, x terms) ([]Event, error) {
	if !t.Assignable() || x.request.Capability == "" || t.Attempt == 0 && c.At.Before(t.Wait.Until) {
		return nil, refuse("not_assignable", "task %s is not waiting for an agent", t.ID)
	}
	return []Event{x.referral(ReasonManualStep, ReasonSLABreached)}, nil
}
