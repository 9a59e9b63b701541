package domain

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain/mask"
)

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
