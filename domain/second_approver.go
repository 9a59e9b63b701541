package domain

import (
	"bytes"
	"maps"
	"slices"
)

// TaskEndorsed is the first of two approvals. It has no effect until another person gives the second. Sealed are the
// reason, and any corrections as the delta.
type TaskEndorsed struct {
	Decision Decision `json:"decision"`
	By       string   `json:"by"`
	LinkTo   ClientID `json:"link_to,omitempty"`
	Sealed   Sealed   `json:"-"`
}

func (TaskEndorsed) EventType() string { return "task.endorsed" }

func (e TaskEndorsed) needsAnother() error {
	return refuse("second_approver", "%s gave the first approval, and the second must come from someone else", e.By)
}

// guarded returns those of the reasons that take two people to accept.
func (p Policy) guarded(reasons []string) (found []string) {
	for _, reason := range reasons {
		if slices.Contains(p.SecondApprover, reason) {
			found = append(found, reason)
		}
	}
	return found
}

// NeedsTwo reports whether it takes two people to approve or complete a task with these reasons.
func (p Policy) NeedsTwo(reasons []string) bool { return len(p.guarded(reasons)) > 0 }

// endorse returns the event that an approval is until it has its second, or nil if this is the second. Both must
// approve the same thing, and only the first approver can change what that is.
func (c DecideTask) endorse(first *TaskEndorsed) ([]Event, error) {
	own := []Event{TaskEndorsed{Decision: c.Decision, By: c.By, LinkTo: c.LinkTo, Sealed: Sealed{Text: c.Reason, Delta: []byte(c.Corrections)}}}
	if first == nil {
		return own, nil
	}
	otherLink, otherFields := c.LinkTo != first.LinkTo, len(c.Corrections) > 0 && !bytes.Equal(c.Corrections, first.Sealed.Delta)
	switch again := samePerson(first.By, c.By); {
	case again && (otherLink || otherFields):
		return own, nil
	case again:
		return nil, first.needsAnother()
	case otherLink && first.LinkTo == "":
		return nil, &Refusal{Code: "approvals_differ", Field: "link_to", Message: first.By + " approved with no link: do the same, or ask them to approve again"}
	case otherLink:
		return nil, &Refusal{Code: "approvals_differ", Field: "link_to", Message: first.By + " approved with a link to " + string(first.LinkTo) + ": do the same, or ask them to approve again"}
	case otherFields:
		return nil, &Refusal{Code: "approvals_differ", Field: "fields", Message: first.By + " approved other values: leave the fields out to agree, or ask them to approve again"}
	}
	return nil, nil
}

// owe keeps a result's guarded concerns until two people have accepted them. Otherwise one person could make a hit go
// away by correcting a name, or by completing the step by hand.
func (w Workflow) owe(step string, f Facts) Workflow {
	if len(w.Rules.Policy.SecondApprover) == 0 {
		return w
	}
	if raised := w.Rules.Policy.guarded(w.Rules.Policy.concerns(f)); len(raised) > 0 {
		owed := map[string][]string{}
		maps.Copy(owed, w.owed)
		owed[step] = distinct(append(raised, owed[step]...))
		w.owed = owed
	}
	return w
}

// repay forgets what an approved review has accepted.
func (w Workflow) repay(review *Request) Workflow {
	w.owed = maps.Clone(w.owed)
	for step, reasons := range w.owed {
		if step == review.Step || slices.Contains(w.Rules.judged[review.Step], step) {
			w.owed[step] = except(reasons, review.Reasons)
		}
	}
	return w
}

// raisedEarlier returns a review's reasons that only an earlier run of a step has given.
func (w Workflow) raisedEarlier(review *Request) (reasons []string) {
	for step, owed := range w.owed {
		for _, r := range slices.Backward(w.Requests) {
			if r.Step == step && r.Purpose != PurposeReview && r.Ending == EndedAccepted {
				reasons = append(reasons, except(owed, w.Rules.Policy.concerns(r.Facts))...)
				break
			}
		}
	}
	return slices.DeleteFunc(distinct(reasons), func(reason string) bool { return !slices.Contains(review.Reasons, reason) })
}
