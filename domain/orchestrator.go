package domain

import (
	"slices"
	"strconv"
	"time"
)

// React returns an input followed by every decision that the orchestrator draws from it. It reads only the
// workflow's clear history, so it gives the same answer in a replay, and after erasure.
func (w Workflow) React(input Input, at time.Time) []Event {
	var events []Event
	for next := []Event{input}; len(next) > 0; next = w.decide(at) {
		for _, e := range next {
			w = w.Evolve(e, at)
		}
		events = append(events, next...)
	}
	return events
}

// decide returns the next decision, or nothing if the workflow has to wait.
func (w Workflow) decide(at time.Time) []Event {
	if w.Ended != "" {
		return nil
	}
	if w.verdict != "" && w.Stopping == "" {
		return w.stop(w.verdict)
	}
	if events := w.notice(); events != nil {
		return events
	}
	if w.Stopping != "" {
		return w.unwind()
	}
	if events := w.withdraw(ReasonClientSilent, func(r *Request) bool { return r.silent }); events != nil {
		return events
	}
	if events := w.withdraw(reasonReopened, func(r *Request) bool { return r.stale }); events != nil {
		return events
	}
	for i := range w.Rules.Playbook.Steps {
		if events := w.advance(&w.Rules.Playbook.Steps[i], at); events != nil {
			return events
		}
	}
	if !slices.ContainsFunc(w.Requests, (*Request).open) && w.finished() {
		return []Event{WorkflowEnded{Status: Completed}}
	}
	return nil
}

// advance returns what one step lacks.
func (w Workflow) advance(step *Step, at time.Time) []Event {
	last := w.round(step.Name)
	if step.OnRequestInfo {
		return w.ask(step, last)
	}
	switch {
	case last.open(), w.Done(step.Name):
		return nil
	case len(w.current(step.Name)) == 0:
		return w.begin(step)
	case last[0].Purpose == PurposeReview:
		return w.reviewAgain(step, last[0], at)
	case last.succeeded():
		return w.person(step, PurposeReview, w.concerns(step.Name)...)
	}
	return w.climb(step, last)
}

func (w Workflow) begin(step *Step) []Event {
	if slices.Contains(w.unchanged, step.Name) {
		return []Event{StepSkipped{Step: step.Name, Reason: reasonUnchanged}}
	}
	if !w.ready(step) {
		return nil
	}
	if holds, known := w.conditions[step.Name]; step.When != nil && !known {
		return nil
	} else if known && !holds {
		return []Event{StepSkipped{Step: step.Name, Reason: reasonConditionFalse}}
	}
	switch step.Approval {
	case Always:
		return w.review(step, []string{ReasonApprovalRequired})
	case ByPolicy:
		return w.review(step, w.weigh(step.Name))
	}
	return w.work(step, step.Capability, reasonNeedsMet)
}

// review asks a person, unless there is no reason that they have yet to accept.
func (w Workflow) review(gate *Step, reasons []string) []Event {
	switch {
	case w.askedClient(gate.Name):
		return w.person(gate, PurposeReview, append(reasons, ReasonClientAnswered)...)
	case len(reasons) == 0:
		return []Event{StepSkipped{Step: gate.Name, Reason: reasonPolicySatisfied}}
	case len(except(reasons, w.approved[gate.Name])) == 0:
		return []Event{StepSkipped{Step: gate.Name, Reason: reasonApprovalStands}}
	}
	return w.person(gate, PurposeReview, reasons...)
}

// weigh returns the reasons for which an approval by policy needs a person.
func (w Workflow) weigh(gate string) []string {
	var reasons []string
	first := true
	for _, name := range w.Rules.judged[gate] {
		first = first && w.Rules.steps[name].Approval != ByPolicy
		reasons = append(reasons, w.concerns(name)...)
		if w.current(name).decided(Complete) {
			reasons = append(reasons, ReasonCompletedByHand)
		}
	}
	if first && !w.Rules.Policy.Advisory {
		reasons = append(reasons, w.flags...)
		if w.Rules.Policy.Verification == manualVerification {
			reasons = append(reasons, ReasonManualVerification)
		}
	}
	return reasons
}

// concerns returns what the policy finds in a step's last results, and what two people have yet to accept of earlier ones.
func (w Workflow) concerns(step string) []string {
	reasons := slices.Clone(w.owed[step])
	for _, r := range w.current(step) {
		if r.Ending == EndedAccepted {
			reasons = append(reasons, w.Rules.Policy.concerns(r.Facts)...)
		}
	}
	return reasons
}

// reviewAgain follows a review that ended with no verdict: the client was asked for more, or stayed silent.
func (w Workflow) reviewAgain(step *Step, last *Request, at time.Time) []Event {
	next := StepRequested{Step: step.Name, Purpose: PurposeReview, Round: last.Round + 1, Reasons: last.Reasons}
	if last.Facts.Decision == RequestInfo {
		next.WaitUntil = at.Add(time.Duration(w.Rules.Policy.WaitForClient))
	} else {
		next.Reasons = distinct(append(slices.Clip(last.Reasons), ReasonClientSilent))
	}
	return []Event{w.named(next)}
}

// ask keeps the step that carries a reviewer's question in line with the reviews that wait for the answer.
func (w Workflow) ask(step *Step, last round) []Event {
	waiting := slices.ContainsFunc(w.Requests, (*Request).waitsForClient)
	switch {
	case last.open() && (w.asked || !waiting):
		return w.withdraw(reasonNoLongerNeeded, func(r *Request) bool { return slices.Contains(last, r) })
	case last.open(), !waiting:
		return nil
	case w.asked:
		return w.work(step, step.Capability, reasonInfoRequested)
	case w.reminder != "":
		return w.remind(step, w.reminder, reasonReminderDue)
	case last.reminds() && last.decided(TryAgain):
		return w.remind(step, last[0].Part, reasonRetryByPerson)
	case len(last) == 0, last.succeeded(), last.reminds(): // a reminder that fails is not worth the ladder
		return nil
	}
	return w.climb(step, last)
}

// Unevaluated returns a step that waits only for its condition to be evaluated, or nil.
func (w Workflow) Unevaluated() *Step {
	for i := range w.Rules.Playbook.Steps {
		step := &w.Rules.Playbook.Steps[i]
		if _, known := w.conditions[step.Name]; step.When != nil && !known && w.Stopping == "" && w.ready(step) && !w.Done(step.Name) {
			return step
		}
	}
	return nil
}

func (w Workflow) ready(step *Step) bool {
	return !slices.ContainsFunc(step.Needs, func(need string) bool { return !w.Done(need) })
}

// Done reports whether the steps that need this one may go ahead. A result that worries the policy holds them up,
// unless an approval by policy will weigh it later.
func (w Workflow) Done(step string) bool {
	if slices.Contains(w.skipped, step) {
		return true
	}
	last := w.current(step)
	return last.succeeded() && !last[0].Undo && (len(w.concerns(step)) == 0 || w.Rules.weighedLater(step))
}

func (w Workflow) finished() bool {
	return !slices.ContainsFunc(w.Rules.Playbook.Steps, func(s Step) bool { return !s.OnRequestInfo && !w.Done(s.Name) })
}

func (w Workflow) withdraw(reason string, which func(*Request) bool) []Event {
	var events []Event
	for _, r := range w.Requests {
		if r.open() && !r.Withdrawn && which(r) {
			events = append(events, StepWithdrawn{Task: r.Task, Reason: reason})
		}
	}
	return events
}

func (w Workflow) work(step *Step, capability, reason string) []Event {
	return []Event{w.request(step, StepRequested{Purpose: PurposeWork, Capability: capability, Reasons: []string{reason}})}
}

func (w Workflow) person(step *Step, purpose Purpose, reasons ...string) []Event {
	return []Event{w.request(step, StepRequested{Purpose: purpose, Reasons: distinct(reasons)})}
}

// request places a request in the step's next round.
func (w Workflow) request(step *Step, r StepRequested) StepRequested {
	r.Step, r.Round, r.Undo = step.Name, 1, w.Stopping != ""
	if last := w.round(step.Name); len(last) > 0 {
		r.Round = last[0].Round + 1
	}
	return w.named(r)
}

// named gives a request its task's id. The same history always gives the same id, so a repeat finds its work done.
func (w Workflow) named(r StepRequested) StepRequested {
	id := string(w.ID) + "." + r.Step
	if r.Round > 1 || r.Purpose == PurposeOverdue {
		id += "." + strconv.Itoa(r.Round)
	}
	switch {
	case r.Part != "":
		id += "." + r.Part
	case r.Purpose == PurposeWork && r.Undo:
		id += ".undo"
	case r.Purpose != PurposeWork && r.Purpose != PurposeReview:
		id += "." + string(r.Purpose)
	}
	r.Task = TaskID(id)
	return r
}

func distinct(codes []string) []string { return slices.Compact(slices.Sorted(slices.Values(codes))) }

// round is the requests that were made for a step at one time: one, or one for each part.
type round []*Request

// round returns the step's latest round. The result must not be changed.
func (w Workflow) round(step string) round {
	for end := len(w.Requests); end > 0; end-- {
		last := w.Requests[end-1]
		if last.Step != step || last.Purpose == PurposeOverdue {
			continue
		}
		start := end - 1
		for start > 0 && last.Part != "" && w.Requests[start-1].Step == step && w.Requests[start-1].Part != "" && w.Requests[start-1].Round == last.Round {
			start--
		}
		return w.Requests[start:end]
	}
	return nil
}

// current is round, less a round that an amendment has overtaken.
func (w Workflow) current(step string) round {
	if last := w.round(step); len(last) > 0 && !last[0].stale {
		return last
	}
	return nil
}

func (rs round) open() bool { return slices.ContainsFunc(rs, (*Request).open) }

func (rs round) decided(d Decision) bool {
	return slices.ContainsFunc(rs, func(r *Request) bool { return r.Facts.Decision == d })
}

// succeeded reports whether the round did the step's job.
func (rs round) succeeded() bool {
	return len(rs) > 0 && !slices.ContainsFunc(rs, func(r *Request) bool {
		d := r.Facts.Decision
		return r.Ending != EndedAccepted || r.Purpose == PurposeRecheck || d != "" && d != Approve && d != Complete
	})
}
