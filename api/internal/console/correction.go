package console

import (
	"cmp"
	"net/http"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

type correctionPage struct {
	heading
	Details details
	// Shown is the application as the form first showed it.
	Shown string
}

func (v *visit) correctionForm() error {
	c, err := v.Commands.Latest(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	p := correctionPage{heading: headingOf(c, "")}
	if c.Erased {
		return domain.ErrErased
	} else if !p.Amendable {
		return &complaint{Status: http.StatusConflict, Message: "This can no longer be corrected."}
	}
	a := part[onboarding.Application](c, "application")
	a.Custom = nil
	shown, err := jsonv2.Marshal(a)
	if err != nil {
		return err
	}
	p.Details, p.Shown = detailsOf(v.Form(pathOf("onboardings", v.id()), "/correct"), a), string(shown)
	return v.show("correct", "Correct "+p.Name, p)
}

// correct sends only what this person changed, so that it undoes nobody else's correction.
func (v *visit) correct() error {
	var shown onboarding.Application
	if jsonv2.Unmarshal([]byte(v.form.Get("shown")), &shown) != nil {
		return &complaint{Status: http.StatusBadRequest, Message: "The form did not arrive whole. Open it again."}
	}
	typed, err := v.typedApplication()
	if err != nil {
		return err
	}
	reason, err := v.reason()
	if err != nil {
		return err
	}
	patch, err := patchFor(shown, typed)
	if err != nil {
		return err
	}
	if string(patch) == "{}" {
		return v.done(pathOf("onboardings", v.id()), "unchanged")
	}
	amended, err := v.Commands.CorrectOnboarding(v.ctx, commands.CorrectOnboarding{Onboarding: v.workflow(), Patch: patch, By: v.Caller.Name, Reason: reason})
	if err != nil {
		return err
	}
	return v.done(pathOf("onboardings", amended.Workflow), "corrected")
}

// detailsPatch is a JSON merge patch of what the form holds. A nil text removes its field.
type detailsPatch struct {
	Company map[string]*string `json:"company,omitempty"`
	Contact map[string]*string `json:"contact,omitempty"`
	Owners  []onboarding.Owner `json:"owners,omitzero"`
	Users   []onboarding.User  `json:"users,omitzero"`
	Notes   *string            `json:"notes,omitzero"`
}

func patchFor(was, now onboarding.Application) ([]byte, error) {
	var (
		p    detailsPatch
		errs [2]error
	)
	p.Company, errs[0] = changedTexts(was.Company, now.Company)
	p.Contact, errs[1] = changedTexts(was.Contact, now.Contact)
	if !slices.EqualFunc(was.Owners, now.Owners, func(a, b onboarding.Owner) bool { return tidy(a.Name) == b.Name && tidy(a.BirthDate) == b.BirthDate }) {
		p.Owners = append([]onboarding.Owner{}, now.Owners...)
	}
	if !slices.EqualFunc(was.Users, now.Users, func(a, b onboarding.User) bool {
		return tidy(a.Name) == b.Name && tidy(a.Email) == b.Email && tidy(a.Role) == b.Role
	}) {
		p.Users = append([]onboarding.User{}, now.Users...)
	}
	if tidy(was.Notes) != now.Notes {
		p.Notes = &now.Notes
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return jsonv2.Marshal(p, jsonv2.Deterministic(true))
}

// changedTexts compares two structs of texts by their names in JSON.
func changedTexts[T any](was, now T) (map[string]*string, error) {
	before, err := jsonv2.Marshal(was)
	if err != nil {
		return nil, err
	}
	after, err := jsonv2.Marshal(now)
	changed := map[string]*string{}
	for _, c := range diff(before, after) {
		if c.New == "" && tidy(c.Old) != "" {
			changed[c.Path] = nil
		} else if tidy(c.Old) != c.New {
			changed[c.Path] = &c.New
		}
	}
	return changed, err
}
