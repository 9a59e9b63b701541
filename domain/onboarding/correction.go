package onboarding

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
)

// Correction is one change to the application.
type Correction struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	// FormerEmails are the addresses that it took out, as they were typed. An account may exist for any of them.
	FormerEmails []string `json:"former_emails,omitempty"`
}

// KickoffRequest is a person's latest wish for the kickoff call.
type KickoffRequest struct {
	// Number counts the requests, so that the same wish again is a new one.
	Number int  `json:"number"`
	Cancel bool `json:"cancel"`
	// At is the time wanted. Without it, the call moves to the first other free slot that is not before NotBefore.
	At        time.Time `json:"at"`
	NotBefore time.Time `json:"not_before"`
}

// Correct returns the amendment that applies a JSON merge patch to the application. It has no delta if nothing changes.
func Correct(state domain.State, patch []byte, by, reason string, at time.Time) (domain.Amendment, error) {
	refuse := func(field, message string) (domain.Amendment, error) {
		return domain.Amendment{}, &domain.Refusal{Code: "bad_correction", Field: field, Message: message}
	}
	var current State
	if err := jsonv2.Unmarshal(state.Select(domain.Paths{"application", "corrections"}), &current); err != nil || current.Application == nil {
		return domain.Amendment{}, domain.ErrNotFound
	}
	delta, err := domain.NewState(patch)
	if err != nil {
		return refuse("application", "must be a JSON merge patch of the application")
	}
	if strings.TrimSpace(reason) == "" {
		return refuse("reason", "every correction needs a reason")
	}
	old := *current.Application
	merged := domain.State(state.At("application")).Apply(delta)
	now, problems := Parse(merged)
	switch {
	case len(problems) > 0:
		return refuse(problems[0].Field, problems[0].Message)
	case now.Source != old.Source || now.SLATier != old.SLATier || now.PinnedRegion != old.PinnedRegion:
		return refuse("application", "source, sla_tier and pinned_region are fixed when an onboarding starts")
	case bytes.Equal(merged, state.At("application")):
		return domain.Amendment{}, nil
	}
	correction := Correction{By: by, Reason: reason, At: at}
	for _, email := range old.emails() {
		if !slices.Contains(now.emails(), email) && !slices.Contains(correction.FormerEmails, email) {
			correction.FormerEmails = append(correction.FormerEmails, email)
		}
	}
	a := domain.Amendment{
		By: by, Reason: AmendedByCorrection, Why: reason, At: at,
		// The contact is screened and is matched with documents, so another name is another question.
		Voids: now.Company != old.Company || !reflect.DeepEqual(now.Owners, old.Owners) || now.Contact.Name != old.Contact.Name,
	}
	if now.Contact.Email != old.Contact.Email {
		a.Settled = []string{ReasonMailBounced}
	}
	a.Delta, err = jsonv2.Marshal(struct {
		Application jsontext.Value        `json:"application"`
		Corrections map[string]Correction `json:"corrections"`
	}{jsontext.Value(delta), map[string]Correction{strconv.Itoa(len(current.Corrections) + 1): correction}})
	return a, err
}

func (a Application) emails() []string {
	emails := []string{a.Contact.Email}
	for _, user := range a.Users {
		emails = append(emails, user.Email)
	}
	return emails
}
