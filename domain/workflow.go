package domain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain/mask"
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
	if slices.ContainsFunc(w.Clocks, func(c Clock) bool { return c.AtRisk && w.running(c.Stage) }) {
		return PriorityAtRisk
	}
	return w.Start.Priority
}

// StartWorkflow opens a workflow.
type StartWorkflow struct {
	Client   ClientID
	Source   string
	Priority Priority
	// Region, if set, keeps the workflow's tasks to the agents and queues of that region.
	Region string
	// Tier names one of the policy's service levels, or is empty for none.
	Tier string
	// State is the first state, not yet masked.
	State []byte
	// Flags are reasons for a review at the first approval by policy.
	Flags        []string
	BudgetMicros int64
	// Fault, if set, is a reason code with which the workflow fails at once.
	Fault    string
	FollowUp *FollowUp
	// Why is a person's reason for a follow-up.
	Why string
	At  time.Time
}

// Begin decides a workflow's first events. Card and account numbers in the state are masked and flagged.
func (w Workflow) Begin(c StartWorkflow) ([]Event, error) {
	if !w.StartedAt.IsZero() {
		return nil, refuse("already_started", "workflow %s has already started", w.ID)
	}
	policy := w.Rules.Policy
	tier, known := policy.Tiers[c.Tier]
	if !known && c.Tier != "" {
		tiers := strings.Join(slices.Sorted(maps.Keys(policy.Tiers)), ", ")
		return nil, &Refusal{Code: "unknown_tier", Field: "sla_tier", Message: "the policy has no such tier; it has " + tiers}
	}
	sealed, flags, err := sealMasked(c.State, c.Why, c.Flags)
	if err != nil {
		return nil, err
	}
	started := WorkflowStarted{
		Playbook: w.Rules.Playbook.Name, PlaybookHash: w.Rules.hashes[0], PolicyHash: w.Rules.hashes[1],
		Client: c.Client, Source: c.Source, Priority: c.Priority, Region: c.Region, Tier: c.Tier, Deadlines: policy.deadlines(tier, c.At),
		Flags: flags, BudgetMicros: c.BudgetMicros, Fault: c.Fault, FollowUp: c.FollowUp, Sealed: sealed,
	}
	return w.React(started, c.At), nil
}

// sealMasked masks a delta and a text from outside, and adds to the flags if the delta held payment data.
func sealMasked(delta []byte, text string, flags []string) (Sealed, []string, error) {
	masked, payment, err := mask.JSON(delta)
	if err != nil {
		return Sealed{}, nil, fmt.Errorf("mask the state: %w", err)
	}
	state, err := NewState(masked)
	if payment {
		flags = append(slices.Clip(flags), ReasonPaymentData)
	}
	sealed := sealDelta(state)
	sealed.Text, _ = mask.Text(text)
	return sealed, distinct(flags), err
}

// CancelWorkflow is a person's wish to stop a workflow.
type CancelWorkflow struct {
	By, Reason string
	At         time.Time
}

// Cancel decides a cancellation. Cancelling again changes nothing.
func (w Workflow) Cancel(c CancelWorkflow) ([]Event, error) {
	switch {
	case w.Stopping == Cancelled:
		return nil, nil
	case w.Ended != "":
		return nil, refuse("ended", "it has already ended as %s", w.Ended)
	case w.Stopping != "":
		return nil, refuse("ended", "it has already been %s, and is being undone", w.Stopping)
	}
	reason, _ := mask.Text(c.Reason)
	return w.React(CancellationRequested{By: c.By, Sealed: Sealed{Text: reason}}, c.At), nil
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
