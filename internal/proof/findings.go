package proof

import (
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// maxFindings bounds what is kept. The rest are only counted.
const maxFindings = 100

// Finding is something that is not as it was signed or written.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stream and Version name the event at fault, if one can be named.
	Stream  domain.Stream `json:"stream,omitempty"`
	Version int64         `json:"version,omitzero"`
	// First and Last otherwise bound the place, counting the log's events from 1.
	First int64 `json:"first_event,omitzero"`
	Last  int64 `json:"last_event,omitzero"`
}

// Findings gathers the findings of one check.
type Findings struct {
	List []Finding `json:"findings,omitempty"`
	// Count includes those that the list has no room for.
	Count int `json:"finding_count"`
}

// Add notes a finding.
func (fs *Findings) Add(f Finding) {
	if fs.Count++; len(fs.List) < maxFindings {
		fs.List = append(fs.List, f)
	}
}

// AddCorrupt notes an error that names a corrupt record, and returns any other.
func (fs *Findings) AddCorrupt(err error) error {
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		fs.Add(Finding{Code: corrupt.Code, Message: corrupt.Error(), Stream: corrupt.Stream, Version: corrupt.Version})
		return nil
	}
	return err
}
