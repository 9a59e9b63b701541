package domain

import "slices"

func (w Workflow) stop(status Status) []Event {
	return append([]Event{WorkflowStopping{Status: status}}, w.withdraw(string(status), (*Request).open)...)
}

// unwind takes a rejected or cancelled workflow to its end. Nothing is undone while any task is open, because
// its effect could land after the undo.
func (w Workflow) unwind() []Event {
	if slices.ContainsFunc(w.Requests, func(r *Request) bool { return r.open() && r.Purpose != PurposeOverdue }) {
		return nil
	}
	step := w.nextUndo()
	if step == nil {
		if slices.ContainsFunc(w.Requests, (*Request).open) {
			return nil
		}
		return []Event{WorkflowEnded{Status: w.Stopping}}
	}
	switch last := w.round(step.Name); {
	case !last[0].Undo:
		return w.work(step, step.Undo, reasonUndo)
	case last.decided(TryAgain):
		return w.work(step, step.Undo, reasonRetryByPerson)
	}
	return w.person(step, PurposeEscalation, ReasonUndoFailed)
}

// nextUndo returns, of the steps that were ever assigned and have not been undone, the one that first ran last. A step
// that has run again keeps its place, so a workspace is never removed before the access to it.
func (w Workflow) nextUndo() (next *Step) {
	var seen []string
	for _, r := range w.Requests {
		if r.Purpose != PurposeWork || r.Undo || !r.touched || w.Start.FollowUp != nil || slices.Contains(seen, r.Step) {
			continue
		}
		seen = append(seen, r.Step)
		if step, last := w.Rules.steps[r.Step], w.round(r.Step); step.Undo != "" && (!last[0].Undo || !last.succeeded()) {
			next = step
		}
	}
	return next
}
