package domain

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Amendment is a change from outside to a workflow that is under way or has ended.
type Amendment struct {
	By string
	// Reason is a reason code, and Why a person's own words.
	Reason, Why string
	// Delta is a merge patch of the state, not yet masked. The steps that read it run again, as do all after them.
	Delta []byte
	// Rerun names a capability whose steps run again, whatever the delta.
	Rerun string
	// Voids takes back what people have approved.
	Voids bool
	// Flags are new reasons for a review, and Settled are earlier ones that no longer apply.
	Flags, Settled []string
	At             time.Time
}

// Amend decides an amendment of a workflow that is under way. Any amendment ends a wait for the client.
func (w Workflow) Amend(a Amendment) ([]Event, error) {
	if w.Stopping != "" || w.Ended != "" {
		return nil, refuse("ended", "it has been %s, and can no longer be changed", cmp.Or(w.Stopping, w.Ended))
	}
	amended, err := w.amendment(w.Rules, a)
	if err != nil {
		return nil, err
	}
	return w.React(amended, a.At), nil
}

// FollowUp returns the start of the workflow, under the given rules, that carries an amendment of a completed one.
func (c Case) FollowUp(rules *Rules, a Amendment) (StartWorkflow, error) {
	w := c.Workflow
	if w.Ended != Completed {
		return StartWorkflow{}, refuse("ended", "it has been %s, and can no longer be changed", cmp.Or(w.Stopping, w.Ended))
	}
	amended, err := w.amendment(rules, a)
	if err != nil {
		return StartWorkflow{}, err
	}
	link := &FollowUp{Of: w.ID, Reason: a.Reason, Approved: w.amended(amended).approved}
	for _, step := range rules.Playbook.Steps {
		if !step.OnRequestInfo && !slices.Contains(amended.Reopened, step.Name) {
			link.Unchanged = append(link.Unchanged, step.Name)
		}
	}
	tier := w.Start.Tier
	if _, known := rules.Policy.Tiers[tier]; !known {
		tier = ""
	}
	return StartWorkflow{
		Client: w.Start.Client, Source: w.Start.Source, Priority: w.Start.Priority, Region: w.Start.Region, Tier: tier,
		State: c.State.Apply(State(amended.Sealed.Delta)), Flags: amended.Flags, FollowUp: link, Why: a.Why, At: a.At,
	}, nil
}

func (w Workflow) amendment(rules *Rules, a Amendment) (WorkflowAmended, error) {
	if len(a.Delta) == 0 {
		a.Delta = []byte("{}")
	}
	sealed, flags, err := sealMasked(a.Delta, a.Why, a.Flags)
	if err != nil {
		return WorkflowAmended{}, err
	}
	var first []string
	for _, step := range rules.Playbook.Steps {
		reads := step.Approval == "" && !step.OnRequestInfo && len(members(State(sealed.Delta).Select(rules.Playbook.grant(step).Reads))) > 0
		waits := slices.ContainsFunc(w.round(step.Name), (*Request).waitsForClient)
		if reads || waits || a.Rerun != "" && step.Capability == a.Rerun || step.Approval == ByPolicy && len(flags) > 0 {
			first = append(first, step.Name)
		}
	}
	return WorkflowAmended{By: a.By, Reason: a.Reason, Reopened: rules.from(first), Voids: a.Voids, Flags: flags, Settled: a.Settled, Sealed: sealed}, nil
}

// from returns some steps and all that come after them, in the playbook's order.
func (r *Rules) from(first []string) []string {
	steps := []string{}
	for _, step := range r.Playbook.Steps {
		if slices.ContainsFunc(first, func(name string) bool { return name == step.Name || slices.Contains(r.before[step.Name], name) }) {
			steps = append(steps, step.Name)
		}
	}
	return steps
}

// retryReview answers a reviewer's retry by reopening the steps whose results led to the review, as after an outage.
func (w Workflow) retryReview(id TaskID) Workflow {
	i := w.index(id)
	if i < 0 || w.Requests[i].stale || w.Requests[i].Purpose != PurposeReview {
		return w
	}
	gate := w.Requests[i].Step
	first := []string{gate}
	for _, step := range w.Rules.judged[gate] {
		if len(w.concerns(step)) > 0 || w.current(step).decided(Complete) {
			first = append(first, step)
		}
	}
	return w.amended(WorkflowAmended{Reopened: w.Rules.from(first)})
}

// amended makes the reopened steps as if they had never begun, apart from what their tasks have done outside.
func (w Workflow) amended(e WorkflowAmended) Workflow {
	w.Requests = slices.Clone(w.Requests)
	for i, r := range w.Requests {
		if r.Purpose != PurposeOverdue && slices.Contains(e.Reopened, r.Step) {
			stale := *r
			stale.stale, w.Requests[i] = true, &stale
		}
	}
	w.skipped, w.unchanged = except(w.skipped, e.Reopened), except(w.unchanged, e.Reopened)
	w.conditions = maps.Clone(w.conditions)
	maps.DeleteFunc(w.conditions, func(step string, _ bool) bool { return slices.Contains(e.Reopened, step) })
	w.flags = append(except(w.flags, e.Settled), e.Flags...)
	approved := map[string][]string{}
	for gate, reasons := range w.approved {
		if reasons = except(reasons, e.Flags); !e.Voids && len(reasons) > 0 {
			approved[gate] = reasons
		}
	}
	w.approved = approved
	return w
}

// approve remembers the reasons that a person has accepted, unless the step was reopened while they decided.
func (w Workflow) approve(id TaskID) Workflow {
	if i := w.index(id); i >= 0 && !w.Requests[i].stale {
		r := w.Requests[i]
		approved := map[string][]string{}
		maps.Copy(approved, w.approved)
		approved[r.Step] = distinct(slices.Concat(approved[r.Step], r.Reasons))
		w.approved = approved
		w = w.repay(r)
	}
	return w
}

// askedClient reports whether a reviewer has asked the client for more, and has not approved since.
func (w Workflow) askedClient(gate string) bool {
	for _, r := range slices.Backward(w.Requests) {
		if d := r.Facts.Decision; r.Step == gate && (d == Approve || d == RequestInfo) {
			return d == RequestInfo
		}
	}
	return false
}

func except(list, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(drop, s) })
}
