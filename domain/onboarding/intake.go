package onboarding

import (
	"github.com/usher-onboarding/usher/domain"
)

// Record is the application as Intake normalised it. Later steps read this and not the application.
type Record struct {
	Application
	Problems []Problem `json:"problems,omitempty"`
	// Duplicates are earlier clients that may be this one.
	Duplicates []Duplicate `json:"duplicates,omitempty"`
}

// Duplicate cites another client by its id, and copies nothing of it.
type Duplicate struct {
	Client domain.ClientID `json:"client_id"`
	// Reasons are codes, such as "same_registration_number".
	Reasons []string `json:"reasons"`
}
