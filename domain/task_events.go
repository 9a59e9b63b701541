package domain

import "time"

// TaskAssigned opens a lease. Its sealed checksum is that of the snapshot that was sent.
type TaskAssigned struct {
	Agent AgentID `json:"agent_id"`
	// Incarnation is the agent's at the time. A lease does not outlive its agent's restart.
	Incarnation int       `json:"incarnation"`
	Attempt     int       `json:"attempt"`
	Until       time.Time `json:"until"`
	Reason      string    `json:"reason"`
	Sealed      Sealed    `json:"-"`
}

// LeaseRenewed gives a long task more time.
type LeaseRenewed struct {
	Agent AgentID   `json:"agent_id"`
	Until time.Time `json:"until"`
}

// LeaseExpired ends a lease without a report.
type LeaseExpired struct {
	Agent   AgentID `json:"agent_id"`
	Attempt int     `json:"attempt"`
	Reason  string  `json:"reason"`
	// Retry is set when the attempt counts as failed, which it does not when the agent was lost.
	Retry *Retry `json:"retry,omitempty"`
	// EffectsUntil is set when the holder may still be at work. No undo starts before then.
	EffectsUntil time.Time `json:"effects_until,omitzero"`
}

// AttemptFailed ends a lease with a failure. Its sealed text is the agent's explanation.
type AttemptFailed struct {
	Agent   AgentID `json:"agent_id"`
	Attempt int     `json:"attempt"`
	Code    string  `json:"code"`
	Retry   Retry   `json:"retry"`
	Sealed  Sealed  `json:"-"`
}

// Retry is the deadline that follows a failed attempt. At is zero when there will be no further attempt.
type Retry struct {
	At time.Time `json:"at,omitzero"`
	// Standby makes it a hard retry, on another instance.
	Standby bool `json:"standby,omitzero"`
}

// TaskDeferred ends a lease at no cost in attempts.
type TaskDeferred struct {
	Agent   AgentID   `json:"agent_id"`
	Attempt int       `json:"attempt"`
	Code    string    `json:"code"`
	Until   time.Time `json:"until"`
	// Declined says that only this agent turned the task down. Otherwise the whole capability pauses.
	Declined bool `json:"declined,omitzero"`
}

// TaskCompleted is an agent's result. The delta and its checksum are sealed.
type TaskCompleted struct {
	Agent   AgentID `json:"agent_id"`
	Attempt int     `json:"attempt"`
	Facts   Facts   `json:"facts"`
	Sealed  Sealed  `json:"-"`
}

// TaskCharged is what an attempt cost. It comes just before the attempt's outcome.
type TaskCharged struct {
	Attempt    int   `json:"attempt"`
	CostMicros int64 `json:"cost_micros"`
}

// TaskDeadLettered ends a task whose attempts have all failed.
type TaskDeadLettered struct {
	Code     string `json:"code"`
	Failures int    `json:"failures"`
}

// TaskReferred puts a task in the manager's queue. Sealed are the instructions, any draft, and the delta that
// takes effect if the person marks the task complete.
type TaskReferred struct {
	// Agent is set when an agent gave the task up, which ends its lease.
	Agent     AgentID    `json:"agent_id,omitempty"`
	Reasons   []string   `json:"reasons"`
	Decisions []Decision `json:"decisions"`
	WaitUntil time.Time  `json:"wait_until,omitzero"`
	Urgency
	Sealed Sealed `json:"-"`
}

// Decision is what a person can say of a task.
type Decision string

// The decisions. Each review lists those that it takes.
const (
	Approve     Decision = "approve"
	Reject      Decision = "reject"
	RequestInfo Decision = "request_info"
	TryAgain    Decision = "retry"
	Complete    Decision = "complete"
	// TakeOver answers a missed deadline by moving the tasks that wait for an agent to the manager's queue.
	TakeOver Decision = "take_over"
)

// TaskDecided is a person's result. The reason is its sealed text.
type TaskDecided struct {
	Decision Decision `json:"decision"`
	By       string   `json:"by"`
	// FirstBy gave the first approval, where the policy asks for two.
	FirstBy string `json:"first_by,omitempty"`
	Sealed  Sealed `json:"-"`
}

// TaskClosed stops further assignments. An open lease runs on, since a token fences a report and not an effect.
type TaskClosed struct{}

func (TaskAssigned) EventType() string     { return "task.assigned" }
func (LeaseRenewed) EventType() string     { return "task.lease_renewed" }
func (LeaseExpired) EventType() string     { return "task.lease_expired" }
func (AttemptFailed) EventType() string    { return "task.attempt_failed" }
func (TaskDeferred) EventType() string     { return "task.deferred" }
func (TaskCompleted) EventType() string    { return "task.completed" }
func (TaskCharged) EventType() string      { return "task.charged" }
func (TaskDeadLettered) EventType() string { return "task.dead_lettered" }
func (TaskReferred) EventType() string     { return "task.referred" }
func (TaskDecided) EventType() string      { return "task.decided" }
func (TaskClosed) EventType() string       { return "task.closed" }

// LeaseEndedBy returns the agent whose lease an event ends, or "" if it ends none.
func LeaseEndedBy(event Event) AgentID {
	switch e := event.(type) {
	case LeaseExpired:
		return e.Agent
	case AttemptFailed:
		return e.Agent
	case TaskDeferred:
		return e.Agent
	case TaskCompleted:
		return e.Agent
	case TaskReferred:
		return e.Agent
	}
	return ""
}
