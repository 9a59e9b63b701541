package document

import (
	"cmp"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
)

// Outcome is where a document stands, as its case has it.
type Outcome struct {
	State
	// Status is running, needs_review, completed or failed.
	Status domain.Status
	// Code and Error say why it failed.
	Code, Error string
	// Flags are the reasons for a review that its agents have raised.
	Flags []string
}

// OutcomeOf reads a document's case.
func OutcomeOf(c domain.Case) Outcome {
	o := Outcome{Status: c.Status()}
	if c.Erased {
		o.File = &File{}
	} else if err := jsonv2.Unmarshal(c.State, &o.State); err != nil || o.File == nil {
		return Outcome{State: State{File: &File{}}, Status: domain.GivenUp, Code: "bad_state", Error: "An agent has left a result of the wrong shape."}
	}
	w := c.Workflow
	for _, r := range w.Requests {
		o.Flags = append(o.Flags, r.Facts.Flags...)
	}
	o.Flags = slices.Compact(slices.Sorted(slices.Values(o.Flags)))
	switch {
	case w.Start.Fault != "":
		o.Code, o.Error = w.Start.Fault, o.File.Fault
	case o.Status == domain.Rejected, o.Status == domain.Cancelled:
		o.Status, o.Code, o.Error = domain.GivenUp, string(o.Status), "A person has "+string(o.Status)+" it."
	case o.Status == domain.GivenUp:
		// The first failure is the cause: a fallback only meets it again.
		last := w.Requests[len(w.Requests)-1]
		for i, r := range w.Requests {
			if t := c.Tasks[i]; t.Dead && t.LastFailure != nil && (o.Code == "" || r.Step == last.Step && r.Round == 1) {
				o.Code, o.Error = t.LastFailure.Code, cmp.Or(t.LastFailure.Detail, t.LastFailure.Code)
			}
		}
	}
	return o
}
