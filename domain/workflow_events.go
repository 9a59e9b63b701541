package domain

import (
	"time"

	"github.com/usher-onboarding/usher/domain/message"
)

// A workflow's stream alternates between one input and the decisions that the orchestrator draws from it. The
// two are appended together, which lets a replay compare each decision with the one it would make.

// Input is an event of a workflow's stream that the orchestrator reacts to and does not itself decide.
type Input interface {
	Event
	input()
}

// WorkflowStarted opens a workflow, and pins its rules. Its sealed delta is the first state.
type WorkflowStarted struct {
	Playbook     string     `json:"playbook"`
	PlaybookHash Hash       `json:"playbook_hash"`
	PolicyHash   Hash       `json:"policy_hash"`
	Client       ClientID   `json:"client_id,omitempty"`
	Source       string     `json:"source,omitempty"`
	Priority     Priority   `json:"priority"`
	Region       string     `json:"region,omitempty"`
	Tier         string     `json:"sla_tier,omitempty"`
	Deadlines    []Deadline `json:"deadlines,omitempty"`
	Flags        []string   `json:"flags,omitempty"`
	BudgetMicros int64      `json:"budget_micros,omitzero"`
	// Fault is why the workflow fails before any step.
	Fault string `json:"fault,omitempty"`
	// FollowUp is set on a workflow that carries on from one that has ended.
	FollowUp *FollowUp `json:"follow_up,omitempty"`
	Sealed   Sealed    `json:"-"`
}

// FollowUp is what a workflow inherits. It undoes nothing if it is rejected or cancelled, since its steps act on
// what a client already uses.
type FollowUp struct {
	Of     WorkflowID `json:"of"`
	Reason string     `json:"reason"`
	// Unchanged steps are skipped.
	Unchanged []string `json:"unchanged,omitempty"`
	// Approved holds, for each approval, the reasons that a person has accepted and that still stand.
	Approved map[string][]string `json:"approved,omitempty"`
}

// WorkflowAmended changes the state from outside, with its sealed delta. Its sealed text says why.
type WorkflowAmended struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Reopened steps run again.
	Reopened []string `json:"reopened"`
	// Voids takes back what people have approved.
	Voids bool `json:"voids,omitzero"`
	// Flags are new reasons for a review, and Settled are earlier ones that no longer apply.
	Flags   []string `json:"flags,omitempty"`
	Settled []string `json:"settled,omitempty"`
	Sealed  Sealed   `json:"-"`
}

// Priority orders waiting tasks: the lowest goes first.
type Priority int

// The priorities, most urgent first.
const (
	PriorityAtRisk Priority = iota
	PriorityContract
	PriorityTrial
	PriorityEnquiry
)

// CancellationRequested is a person's wish to stop. The reason is its sealed text.
type CancellationRequested struct {
	By     string `json:"by"`
	Sealed Sealed `json:"-"`
}

// ConditionEvaluated turns a condition on sealed state into a clear fact, once.
type ConditionEvaluated struct {
	Step  string `json:"step"`
	Holds bool   `json:"holds"`
}

// Facts are what the orchestrator may know of a result. They hold no personal data, and so outlive erasure.
type Facts struct {
	Confidence float64            `json:"confidence"`
	Scores     map[string]float64 `json:"scores,omitempty"`
	Checks     []message.Check    `json:"checks,omitempty"`
	Flags      []string           `json:"flags,omitempty"`
	// Decision and By are set when the result is a person's.
	Decision Decision `json:"decision,omitempty"`
	By       string   `json:"by,omitempty"`
	// FirstBy gave the first approval, where the policy asks for two.
	FirstBy string `json:"first_by,omitempty"`
}

// StepAccepted takes a task's result into the workflow, and its delta into the state.
type StepAccepted struct {
	Task TaskID `json:"task_id"`
	// Result is the hash of the record in the task's stream that holds the result.
	Result Hash  `json:"result"`
	Facts  Facts `json:"facts"`
}

// StepFailed notes that a task was dead-lettered.
type StepFailed struct {
	Task   TaskID `json:"task_id"`
	Result Hash   `json:"result"`
}

// StepClosed notes that a withdrawn task has come to rest with no result.
type StepClosed struct {
	Task   TaskID `json:"task_id"`
	Result Hash   `json:"result"`
	// Assigned says that someone held the task, so it may have had an effect.
	Assigned bool `json:"assigned"`
}

// SLAAtRisk moves the workflow's tasks to the front of every queue.
type SLAAtRisk struct {
	Stage string `json:"stage"`
}

// SLABreached notes a missed deadline.
type SLABreached struct {
	Stage string `json:"stage"`
}

// ClientWaitExpired notes that the client did not answer a reviewer in time.
type ClientWaitExpired struct {
	Task TaskID `json:"task_id"`
}

// Purpose is why a task exists.
type Purpose string

// The purposes of a task. The last three are for people.
const (
	PurposeWork       Purpose = "work"
	PurposeRecheck    Purpose = "recheck"
	PurposeReview     Purpose = "review"
	PurposeEscalation Purpose = "escalation"
	PurposeOverdue    Purpose = "overdue"
)

// StepRequested is the orchestrator's decision that a task be done.
type StepRequested struct {
	Task    TaskID  `json:"task_id"`
	Step    string  `json:"step"`
	Purpose Purpose `json:"purpose"`
	// Round counts the step's requests. The parts of a split step share a round.
	Round int `json:"round"`
	// Capability is empty when the task is for a person.
	Capability string `json:"capability,omitempty"`
	Part       string `json:"part,omitempty"`
	Undo       bool   `json:"undo,omitzero"`
	// Reasons say why: one code for an agent's task, and all that apply for a person's.
	Reasons []string `json:"reasons"`
	// WaitUntil is set on a review that waits for the client.
	WaitUntil time.Time `json:"wait_until,omitzero"`
}

// StepSkipped is the decision that a step is not needed. For a review, it is approval by policy.
type StepSkipped struct {
	Step   string `json:"step"`
	Reason string `json:"reason"`
}

// StepWithdrawn is the decision that a requested task be closed.
type StepWithdrawn struct {
	Task   TaskID `json:"task_id"`
	Reason string `json:"reason"`
}

// WorkflowStopping is the decision to close all tasks, undo what was done, and end with the given status.
type WorkflowStopping struct {
	Status Status `json:"status"`
}

// WorkflowEnded is the last event of a workflow.
type WorkflowEnded struct {
	Status Status `json:"status"`
}

func (WorkflowStarted) input()       {}
func (WorkflowAmended) input()       {}
func (CancellationRequested) input() {}
func (ConditionEvaluated) input()    {}
func (StepAccepted) input()          {}
func (StepFailed) input()            {}
func (StepClosed) input()            {}
func (SLAAtRisk) input()             {}
func (SLABreached) input()           {}
func (ClientWaitExpired) input()     {}

func (WorkflowStarted) EventType() string       { return "workflow.started" }
func (WorkflowAmended) EventType() string       { return "workflow.amended" }
func (CancellationRequested) EventType() string { return "workflow.cancellation_requested" }
func (ConditionEvaluated) EventType() string    { return "workflow.condition_evaluated" }
func (StepAccepted) EventType() string          { return "workflow.step_accepted" }
func (StepFailed) EventType() string            { return "workflow.step_failed" }
func (StepClosed) EventType() string            { return "workflow.step_closed" }
func (SLAAtRisk) EventType() string             { return "workflow.sla_at_risk" }
func (SLABreached) EventType() string           { return "workflow.sla_breached" }
func (ClientWaitExpired) EventType() string     { return "workflow.client_wait_expired" }
func (StepRequested) EventType() string         { return "workflow.step_requested" }
func (StepSkipped) EventType() string           { return "workflow.step_skipped" }
func (StepWithdrawn) EventType() string         { return "workflow.step_withdrawn" }
func (WorkflowStopping) EventType() string      { return "workflow.stopping" }
func (WorkflowEnded) EventType() string         { return "workflow.ended" }
