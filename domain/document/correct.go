package document

import (
	"fmt"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
)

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
