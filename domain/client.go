package domain

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Why a client is erased.
const (
	ErasedOnRequest   = "requested"
	ErasedByRetention = "retention"
)

// Why a command on a client is refused.
const (
	RefusedErased = "erased"
	RefusedHeld   = "legal_hold"
)

// Client is the fold of a client's stream, as far as its keeping and its erasure go.
type Client struct {
	ID   ClientID
	Head Head
	// Links are its workflows, apart from those of the files that came with its application.
	Links []Link
	// MergedInto is the client that a person has found this one to be.
	MergedInto ClientID
	// Hold is set while a legal hold stands, and Request from the first request for erasure.
	Hold, Request *Demand
	// Begun is set from the point of no return, and Erased is the record that says it is done.
	Begun  bool
	Erased *Recorded
}

// Link is a workflow of a client, and when it was listed.
type Link struct {
	Workflow WorkflowID
	At       time.Time
}

// Demand is who asked for a hold or an erasure, when and why.
type Demand struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Reason is the person's words while they can be read, or else a reason code.
	Reason string `json:"reason,omitempty"`
}

// Evolve returns the client after a record.
func (c Client) Evolve(r Recorded) Client {
	switch c.Head = r.Head; e := r.Event.(type) {
	case WorkflowLinked:
		c.Links = append(slices.Clip(c.Links), Link{Workflow: e.Workflow, At: r.Time})
	case ClientMerged:
		c.MergedInto = e.Into
	case HoldPlaced:
		c.Hold = &Demand{By: e.By, At: r.Time, Reason: e.Sealed.Text}
	case HoldReleased:
		c.Hold = nil
	case ErasureRequested:
		c.Request = &Demand{By: e.By, At: r.Time, Reason: cmp.Or(e.Sealed.Text, e.Reason)}
	case ErasureBegun:
		c.Begun = true
	case ClientErased:
		c.Erased = &r
	}
	return c
}

// Families returns the first workflow of each family whose key seals something of the client's, its own first.
func (c Client) Families() (roots []WorkflowID) {
	for _, link := range c.Links {
		if root := link.Workflow.Root(); !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 {
		return []WorkflowID{WorkflowID(c.ID)}
	}
	return roots
}

// RequestErasure decides a request. Asking again changes nothing.
func (c Client) RequestErasure(by, code, why string) ([]Event, error) {
	switch {
	case c.Hold != nil:
		return nil, refuse(RefusedHeld, "%s placed a legal hold on %s: it must be released first", c.Hold.By, c.Hold.At.Format(time.DateOnly))
	case c.Request != nil:
		return nil, nil
	}
	return []Event{ErasureRequested{By: by, Reason: code, Sealed: sealText(why)}}, nil
}

// BeginErasure decides the point of no return, for a client that has no open workflow.
func (c Client) BeginErasure() []Event {
	if c.Request == nil || c.Hold != nil || c.Begun {
		return nil
	}
	return []Event{ErasureBegun{Workflows: c.Families()}}
}

// PlaceHold decides a legal hold, which also stops an erasure that is waiting.
func (c Client) PlaceHold(by, why string) ([]Event, error) {
	switch {
	case c.Begun:
		return nil, ErrErased
	case strings.TrimSpace(why) == "":
		return nil, &Refusal{Code: "no_reason", Field: "reason", Message: "a legal hold needs a reason"}
	}
	return []Event{HoldPlaced{By: by, Sealed: sealText(why)}}, nil
}

// ReleaseHold decides the end of a hold. With none, it changes nothing.
func (c Client) ReleaseHold(by, why string) ([]Event, error) {
	switch {
	case strings.TrimSpace(why) == "":
		return nil, &Refusal{Code: "no_reason", Field: "reason", Message: "releasing a legal hold needs a reason"}
	case c.Hold == nil:
		return nil, nil
	}
	return []Event{HoldReleased{By: by, Sealed: sealText(why)}}, nil
}
