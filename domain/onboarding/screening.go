package onboarding

import (
	"time"

	"github.com/usher-onboarding/usher/domain/message"
)

// The names of a screening's checks. That of a list is CheckSanctionsList followed by its version.
const (
	CheckSanctions        = "sanctions"
	CheckSanctionsCleared = "sanctions_hits_cleared"
	CheckSanctionsList    = "sanctions_list_"
)

// ScreeningOutcome is how a screening ended.
type ScreeningOutcome string

// The outcomes of a screening.
const (
	// ScreeningClear means that every configured list was searched, and nothing found.
	ScreeningClear ScreeningOutcome = "clear"
	// ScreeningCleared means that every hit is one that a person has cleared.
	ScreeningCleared ScreeningOutcome = "cleared"
	// ScreeningHit means that a person must look at one hit or more.
	ScreeningHit ScreeningOutcome = "hit"
	// ScreeningUnavailable means that a configured list could not be searched.
	ScreeningUnavailable ScreeningOutcome = "unavailable"
	// ScreeningNotRun means that no list is configured.
	ScreeningNotRun ScreeningOutcome = "not_run"
)

// Screening is the check of the company, the contact and the owners against the sanctions lists.
type Screening struct {
	Outcome ScreeningOutcome `json:"outcome,omitempty"`
	Detail  string           `json:"detail,omitempty"`
	Sandbox bool             `json:"sandbox,omitzero"`
	Lists   []SanctionsList  `json:"lists,omitempty"`
	// Screened holds the names that were looked for.
	Screened []Subject `json:"screened,omitempty"`
	// Hits has the open ones first, and the likeliest first among them.
	Hits []Hit `json:"hits,omitempty"`
}

// SanctionsList is a configured list, as it stood at a screening.
type SanctionsList struct {
	Name string `json:"name"`
	// Version is the name and the start of the SHA-256 of the list's files. It is empty if the list is not loaded.
	Version string `json:"version,omitempty"`
	Entries int    `json:"entries,omitzero"`
	// ReadAt is when the source last gave this version.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Problem says why the latest attempt to read the list failed.
	Problem string `json:"problem,omitempty"`
}

// Subject is someone who is screened.
type Subject struct {
	// Field is "company", "contact", or such as "owners[0]".
	Field     string `json:"field"`
	Name      string `json:"name"`
	BirthDate string `json:"birth_date,omitempty"`
}

// Hit is a listed name that may be the client's.
type Hit struct {
	// Key is the same whenever the same subject meets the same entry. A person's approval clears it.
	Key     string  `json:"key"`
	Cleared bool    `json:"cleared,omitzero"`
	Subject Subject `json:"subject,omitzero"`
	// MatchedName is the entry's name or alias that is most like the subject's.
	MatchedName string  `json:"matched_name,omitempty"`
	Score       float64 `json:"score,omitzero"`
	// Reasons say what speaks for the hit and what against it.
	Reasons []string    `json:"reasons,omitempty"`
	Entry   ListedEntry `json:"entry,omitzero"`
}

// ListedEntry is what a list says of a person or an organisation.
type ListedEntry struct {
	List        string   `json:"list"`
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Programs    []string `json:"programs,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`
	BirthDates  []string `json:"birth_dates,omitempty"`
	Countries   []string `json:"countries,omitempty"`
	Addresses   []string `json:"addresses,omitempty"`
	Identifiers []string `json:"identifiers,omitempty"`
	Remarks     string   `json:"remarks,omitempty"`
}

// Checks returns what is stored in the clear: the outcome, and the version of each list that was searched.
func (s Screening) Checks() []message.Check {
	checks := []message.Check{{Name: CheckSanctions, Outcome: message.NotRun}}
	switch s.Outcome {
	case ScreeningClear:
		checks[0].Outcome = message.Confirmed
	case ScreeningCleared:
		checks[0].Outcome = message.Confirmed
		checks = append(checks, message.Check{Name: CheckSanctionsCleared, Outcome: message.Confirmed})
	case ScreeningHit:
		checks[0].Outcome = message.Contradicted
	case ScreeningUnavailable:
		checks[0].Outcome = message.Unavailable
	}
	for _, list := range s.Lists {
		if list.Version == "" {
			checks = append(checks, message.Check{Name: CheckSanctionsList + list.Name, Outcome: message.Unavailable})
		} else {
			checks = append(checks, message.Check{Name: CheckSanctionsList + list.Version, Outcome: message.Confirmed})
		}
	}
	return checks
}

// Flags returns the reasons for a review: a hit that nobody has cleared, and a list that was not searched.
func (s Screening) Flags() (flags []string) {
	if s.Outcome == ScreeningHit {
		flags = append(flags, ReasonSanctionsHit)
	}
	for _, list := range s.Lists {
		if list.Version == "" {
			return append(flags, ReasonSanctionsUnavailable)
		}
	}
	return flags
}
