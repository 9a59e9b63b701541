package domain

import (
	"slices"
	"time"
)

// Task is the fold of a task's stream.
type Task struct {
	ID   TaskID
	Head Head
	// UpdatedAt is the time of the last record.
	UpdatedAt time.Time
	// Attempt counts assignments, and Failures those that were spent.
	Attempt, Failures int
	Lease             *Lease
	// LastFailure is the latest failed attempt's code and explanation.
	LastFailure *Failure
	// Wait is what the next assignment must respect.
	Wait Wait
	// Referral is set once the task is in the manager's queue.
	Referral *TaskReferred
	// Assignee holds it there, and FirstApproval waits for a second.
	Assignee      string
	FirstApproval *TaskEndorsed
	Closed        bool
	Dead          bool
	Result        *Result
	// CostMicros is what the attempts have reported spending.
	CostMicros int64

	// expired lists the attempts that ended with no report, which tells a late report from a repeated one.
	expired []int
	// effectsUntil is how long the holder of a void lease may still have an effect.
	effectsUntil time.Time
	// referredAt is the time of the referral, once later records have followed it.
	referredAt time.Time
}

// Lease is an open assignment.
type Lease struct {
	Agent       AgentID
	Incarnation int
	Until       time.Time
}

// Failure is why an attempt failed.
type Failure struct{ Code, Detail string }

// Wait restricts a task's next assignment.
type Wait struct {
	Until time.Time
	// Pause extends the wait to every task of the same capability.
	Pause bool
	// Prefer is the agent for a soft retry. Avoid is the one that failed before a hard retry, or that declined.
	Prefer, Avoid AgentID
}

// Result is an agent's or a person's answer.
type Result struct {
	Facts Facts
	Delta State
}

// Settled reports whether the task's stream is at its end.
func (t Task) Settled() bool { return t.Result != nil || t.Dead || t.Closed && t.Lease == nil }

// WithPerson reports whether the task is in the manager's queue.
func (t Task) WithPerson() bool { return t.Referral != nil && !t.Settled() }

// Assignable reports whether the task lacks a holder.
func (t Task) Assignable() bool { return t.Lease == nil && t.Referral == nil && !t.Settled() }

// Evolve returns the task after an event.
func (t Task) Evolve(event Event) Task {
	if LeaseEndedBy(event) != "" {
		t.Lease = nil
	}
	if t.Referral != nil {
		t.referredAt = t.OpenedAt()
	}
	switch e := event.(type) {
	case TaskAssigned:
		t.Attempt, t.Lease = e.Attempt, &Lease{Agent: e.Agent, Incarnation: e.Incarnation, Until: e.Until}
	case LeaseRenewed:
		if t.Lease != nil {
			t.Lease = &Lease{Agent: t.Lease.Agent, Incarnation: t.Lease.Incarnation, Until: e.Until}
		}
	case LeaseExpired:
		t.expired = append(slices.Clip(t.expired), e.Attempt)
		t.effectsUntil = later(t.effectsUntil, e.EffectsUntil)
		if e.Retry != nil {
			t = t.failed(e.Agent, Failure{Code: e.Reason}, *e.Retry)
		}
	case AttemptFailed:
		t = t.failed(e.Agent, Failure{Code: e.Code, Detail: e.Sealed.Text}, e.Retry)
	case TaskDeferred:
		t.Wait.Until, t.Wait.Pause = e.Until, !e.Declined
		if e.Declined {
			t.Wait.Prefer, t.Wait.Avoid = "", e.Agent
		}
	case TaskCompleted:
		t.Result = &Result{Facts: e.Facts, Delta: State(e.Sealed.Delta)}
	case TaskCharged:
		t.CostMicros += e.CostMicros
	case TaskDeadLettered:
		t.Dead = true
	case TaskReferred:
		t.Referral = &e
	case TaskClaimed:
		t.Assignee = e.Assignee
	case TaskReleased:
		t.Assignee = ""
	case TaskEndorsed:
		t.Assignee, t.FirstApproval = "", &e
	case TaskDecided:
		t.Result = &Result{Facts: Facts{Confidence: 1, Decision: e.Decision, By: e.By, FirstBy: e.FirstBy}, Delta: State(e.Sealed.Delta)}
	case TaskClosed:
		t.Closed = true
	}
	return t
}

func (t Task) failed(agent AgentID, failure Failure, retry Retry) Task {
	t.Failures++
	t.LastFailure = &failure
	t.Wait = Wait{Until: retry.At, Prefer: agent}
	if retry.Standby {
		t.Wait = Wait{Until: retry.At, Avoid: agent}
	}
	return t
}

// Observation returns the input that tells the workflow how a settled task ended.
func (t Task) Observation() Input {
	switch {
	case t.Result != nil:
		return StepAccepted{Task: t.ID, Result: t.Head.Hash, Facts: t.Result.Facts}
	case t.Dead:
		return StepFailed{Task: t.ID, Result: t.Head.Hash}
	}
	return StepClosed{Task: t.ID, Result: t.Head.Hash, Assigned: t.Attempt > 0 || t.Referral != nil}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
