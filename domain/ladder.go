package domain

import "slices"

// climb follows a round that did not do its step's job, by taking the next rung of the failure ladder.
func (w Workflow) climb(step *Step, last round) []Event {
	if last.decided(TryAgain) {
		return w.work(step, step.Capability, reasonRetryByPerson)
	}
	if w.Rules.Playbook.ShortLadder {
		if step.Fallback != "" && last[0].Capability != step.Fallback {
			return w.work(step, step.Fallback, reasonFallback)
		}
		return w.stop(GivenUp)
	}
	if check := last[0]; check.Purpose == PurposeRecheck {
		switch {
		case check.Ending != EndedAccepted:
			return w.person(step, PurposeEscalation, ReasonStageFailures)
		case len(w.Rules.Policy.concerns(check.Facts)) > 0:
			return w.person(step, PurposeEscalation, ReasonStageFailures, ReasonUnsoundInput)
		}
		return w.work(step, step.Capability, reasonInputSound)
	}
	switch w.stageFailures(step.Name) {
	case 1:
		if check := w.Rules.Playbook.Recheck; check != nil {
			return []Event{w.request(step, StepRequested{Purpose: PurposeRecheck, Capability: check.Capability, Reasons: []string{reasonFirstFailure}})}
		}
		return w.work(step, step.Capability, reasonFirstFailure)
	case 2:
		return w.replan(step)
	}
	return w.person(step, PurposeEscalation, ReasonStageFailures)
}

func (w Workflow) replan(step *Step) []Event {
	switch {
	case step.Fallback != "":
		return w.work(step, step.Fallback, reasonFallback)
	case len(step.Parts) == 0:
		return w.work(step, step.Capability, reasonNoOtherPlan)
	}
	var events []Event
	for _, part := range step.Parts {
		events = append(events, w.request(step, StepRequested{Purpose: PurposeWork, Capability: step.Capability, Part: part, Reasons: []string{reasonSplit}}))
	}
	return events
}

// stageFailures counts the step's failed rounds since it was last started afresh.
func (w Workflow) stageFailures(step string) int {
	failures, counted := 0, 0
	for _, r := range w.Requests {
		if r.Step != step || r.Purpose != PurposeWork || r.stale {
			continue
		}
		if slices.Contains(r.Reasons, reasonRetryByPerson) || slices.Contains(r.Reasons, reasonInfoRequested) {
			failures = 0
		}
		if r.Ending == EndedFailed && r.Round != counted {
			failures, counted = failures+1, r.Round
		}
	}
	return failures
}

// Escalates returns the agents' tasks that a new request puts before a person: the last to fail, or those whose
// results worry the policy. A review that is only posted again returns none.
func (w Workflow) Escalates(next StepRequested) (tasks []TaskID) {
	for _, r := range slices.Backward(w.Requests) {
		own := r.Step == next.Step
		switch {
		case own && r.Purpose == next.Purpose:
			return tasks
		case r.Purpose != PurposeWork || r.stale || r.Capability == "" || r.Capability == GatherDocuments:
		case next.Purpose == PurposeEscalation && own && r.Ending == EndedFailed:
			return []TaskID{r.Task}
		case next.Purpose == PurposeReview && (own || slices.Contains(w.Rules.judged[next.Step], r.Step)) &&
			r.Ending == EndedAccepted && r.Facts.By == "" && len(w.Rules.Policy.concerns(r.Facts)) > 0:
			tasks = append(tasks, r.Task)
		}
	}
	return tasks
}
