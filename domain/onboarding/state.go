package onboarding

import "time"

// State is an onboarding's state. A snapshot holds only the parts that its step may read, and a delta only
// the parts that its step wrote, so any of them may be missing.
type State struct {
	Application    *Application    `json:"application,omitempty"`
	Intake         *Record         `json:"intake,omitempty"`
	Verification   *Findings       `json:"verification,omitempty"`
	Provisioning   *Provisioning   `json:"provisioning,omitempty"`
	Communications *Communications `json:"communications,omitempty"`
	// Decisions holds the latest decision by a person on each step. No agent may write here.
	Decisions map[string]Decision `json:"decisions,omitempty"`
	// Question is what a reviewer last asked the client. No agent may write it.
	Question string `json:"question,omitempty"`
}

// Record is the application as Intake normalised it. Later steps read this and not the application.
type Record struct {
	Application
	Problems []Problem `json:"problems,omitempty"`
}

// Decision is a person's decision on, or attestation of, one step.
type Decision struct {
	Decision string    `json:"decision"`
	By       string    `json:"by"`
	Reason   string    `json:"reason"`
	At       time.Time `json:"at"`
}
