package domain

import "slices"

// Done reports whether a step has done its job, so that those that need it may go ahead.
func (w Workflow) Done(step string) bool { return w.done(step) }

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
