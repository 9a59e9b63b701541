// Package memory holds what passes between agents and long-term memory.
package memory

import (
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Question asks for one thing, so exactly one member is set. It is always about the asking task's own client.
type Question struct {
	// Duplicates asks for the earlier clients that may be this one.
	Duplicates *onboarding.Application `json:"duplicates,omitempty"`
	// ClearedHits asks for the keys of the sanctions hits that people have cleared.
	ClearedHits bool `json:"cleared_hits,omitzero"`
	// Search asks for the interactions that bear on each of these texts.
	Search []string `json:"search,omitempty"`
	// Reserve asks for the first of these slots that is free or is already the client's.
	Reserve []Slot `json:"reserve,omitempty"`
	// Release gives slots back. Those that the client does not hold are left alone.
	Release []Slot `json:"release,omitempty"`
}

// MaxAsked bounds each list in a question.
const MaxAsked = 500

// Needs returns the part of memory that the question is for, or "" if it is not exactly one question within bounds.
func (q Question) Needs() (part domain.Recall) {
	asked := 0
	for _, each := range []struct {
		set  bool
		part domain.Recall
	}{
		{q.Duplicates != nil, domain.RecallDuplicates}, {q.ClearedHits, domain.RecallClearedHits}, {len(q.Search) > 0, domain.RecallHistory},
		{len(q.Reserve) > 0, domain.RecallCalendar}, {len(q.Release) > 0, domain.RecallCalendar},
	} {
		if each.set {
			asked, part = asked+1, each.part
		}
	}
	if asked != 1 || max(len(q.Search), len(q.Reserve), len(q.Release)) > MaxAsked {
		return ""
	}
	return part
}

// Answer has the member that its question had.
type Answer struct {
	Duplicates  []onboarding.Duplicate `json:"duplicates,omitempty"`
	ClearedHits []string               `json:"cleared_hits,omitempty"`
	// Found has the relevant interactions for each text of a search, best first.
	Found [][]Interaction `json:"found,omitempty"`
	// Reserved is nil if every slot was taken.
	Reserved *Slot `json:"reserved,omitempty"`
}

// Slot is one host's time.
type Slot struct {
	Host  string    `json:"host"`
	Start time.Time `json:"start"`
}

// Kind is a kind of interaction.
type Kind string

// The kinds of interaction.
const (
	ApplicationNotes Kind = "application"
	MailIn           Kind = "mail_in"
	MailOut          Kind = "mail_out"
	DocumentSummary  Kind = "document"
	StaffNote        Kind = "note"
	Bounce           Kind = "bounce"
	CalendarAnswer   Kind = "calendar_answer"
)

// Note is an interaction as a client's stream holds it.
type Note struct {
	From      string `json:"from,omitempty"`
	Subject   string `json:"subject,omitempty"`
	MessageID string `json:"message_id,omitempty"`
	Text      string `json:"text"`
	// Answer is accepted, declined or tentative, on a calendar answer.
	Answer string `json:"answer,omitempty"`
}

// Interaction is one thing that was said by, to or about a client.
type Interaction struct {
	// ID is that of the event that holds it, with a suffix where the event holds several.
	ID       string            `json:"id"`
	Kind     Kind              `json:"kind"`
	Time     time.Time         `json:"time"`
	Workflow domain.WorkflowID `json:"onboarding_id"`
	Text     string            `json:"text"`
	Score    float64           `json:"score,omitzero"`
}
