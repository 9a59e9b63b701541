package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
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

// Correct returns the delta with which a reviewer sets fields. An empty value removes one.
func Correct(fields map[FieldName]Value) (domain.State, error) {
	var known []FieldName
	for _, t := range []Type{Invoice, Contract, IncorporationCertificate, BankStatement, IdentityDocument} {
		known = append(known, t.FieldNames()...)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			return nil, &domain.Refusal{Code: "unknown_field", Field: "fields", Message: fmt.Sprintf("the fields are %v", slices.Compact(slices.Sorted(slices.Values(known))))}
		}
		if want := fields[name].mismatch(name.Kind()); want != "" {
			return nil, &domain.Refusal{Code: "bad_field", Field: "fields." + string(name), Message: "must be " + want}
		}
	}
	raw, err := jsonv2.Marshal(State{Corrections: fields}, jsonv2.Deterministic(true), jsonv2.OmitZeroStructFields(true))
	if err == nil {
		raw, _, err = mask.JSON(raw)
	}
	if err != nil {
		return nil, err
	}
	return domain.NewState(raw)
}

// mismatch says what a value should have been, or returns "" if it is of its kind or empty.
func (v Value) mismatch(kind Kind) string {
	_, dateErr := time.Parse(time.DateOnly, v.Text)
	switch {
	case v.IsZero():
	case kind == DateKind && dateErr != nil:
		return "a date like 2026-04-02"
	case kind == AmountKind && v.Number == "":
		return "a number"
	case kind == ListKind && v.List == nil:
		return "a list of texts"
	case kind == TextKind && v.Text == "":
		return "text"
	}
	return ""
}
