package onboarding

import (
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// Findings is what Verification writes.
type Findings struct {
	// Business is the confidence that the company exists and is the one described.
	Business *Assessment `json:"business,omitempty"`
	// Identity is the confidence that the identity documents are in order and are those of the people named.
	// It is nil when there are none.
	Identity  *Assessment `json:"identity,omitempty"`
	Sanctions *Screening  `json:"sanctions,omitempty"`
	// Rechecks holds, by step, the latest re-check of the input of a step that failed.
	Rechecks map[string][]Finding `json:"rechecks,omitempty"`
}

// Assessment is a confidence with the checks that explain it.
type Assessment struct {
	Confidence  float64   `json:"confidence"`
	Explanation string    `json:"explanation"`
	Checks      []Finding `json:"checks"`
}

// Finding is one check, with what was claimed and what was found.
type Finding struct {
	Name    string          `json:"name"`
	Outcome message.Verdict `json:"outcome"`
	// Source names who was asked, such as "companies_house".
	Source  string `json:"source,omitempty"`
	Sandbox bool   `json:"sandbox,omitzero"`
	// Document is the id of the attached file that was checked.
	Document string `json:"document_id,omitempty"`
	Claimed  string `json:"claimed,omitempty"`
	Found    string `json:"found,omitempty"`
	Detail   string `json:"detail"`
	// Allows is the most confidence that this check allows. It is zero when the check has no bearing on it.
	Allows   float64    `json:"allows,omitzero"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// Evidence names a registry's reply that a finding relies on.
type Evidence struct {
	// File is the id of the sealed file that holds the reply's body. A reply with no body has none.
	File      string    `json:"file,omitempty"`
	Request   string    `json:"request"`
	Status    int       `json:"status"`
	FetchedAt time.Time `json:"fetched_at"`
}

// NamesEvidence reports whether a finding in a state, or in a delta, relies on the file.
func NamesEvidence(state domain.State, file string) bool {
	var findings Findings
	_ = jsonv2.Unmarshal(state.At("verification"), &findings) // most deltas have none
	for _, a := range []*Assessment{findings.Business, findings.Identity} {
		if a != nil && slices.ContainsFunc(a.Checks, func(f Finding) bool {
			return slices.ContainsFunc(f.Evidence, func(e Evidence) bool { return e.File == file })
		}) {
			return true
		}
	}
	return false
}
