package onboarding

import (
	"time"

	"github.com/usher-onboarding/usher/domain"
)

// State is an onboarding's state. A snapshot holds only the parts that its step may read, and a delta only
// the parts that its step wrote, so any of them may be missing.
type State struct {
	Application *Application `json:"application,omitempty"`
	// Attachments holds the files that came with the application or later, by the ids of their own workflows.
	Attachments map[domain.WorkflowID]Attachment `json:"attachments,omitempty"`
	// Corrections holds the changes that people have made to the application, by their number from "1".
	Corrections    map[string]Correction `json:"corrections,omitempty"`
	KickoffRequest *KickoffRequest       `json:"kickoff_request,omitempty"`
	Documents      *Documents            `json:"documents,omitempty"`
	Intake         *Record               `json:"intake,omitempty"`
	Verification   *Findings             `json:"verification,omitempty"`
	Provisioning   *Provisioning         `json:"provisioning,omitempty"`
	Communications *Communications       `json:"communications,omitempty"`
	// Decisions holds the latest decision by a person on each step. No agent may write here.
	Decisions map[string]Decision `json:"decisions,omitempty"`
	// Question is what a reviewer last asked the client. No agent may write it.
	Question string `json:"question,omitempty"`
	// ClientLink goes with that question, and ClientAnswers holds what the client has written, by number from "1".
	ClientLink    *domain.ClientLink      `json:"client_link,omitempty"`
	ClientAnswers map[string]ClientAnswer `json:"client_answers,omitempty"`
}

// Decision is a person's decision on, or attestation of, one step.
type Decision struct {
	Decision string    `json:"decision"`
	By       string    `json:"by"`
	Reason   string    `json:"reason"`
	At       time.Time `json:"at"`
}
