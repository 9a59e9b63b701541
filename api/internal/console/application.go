package console

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

var sources = []option{
	{string(onboarding.InboundEnquiry), "Enquiry"}, {string(onboarding.TrialConversion), "Trial conversion"},
	{string(onboarding.ContractSigned), "Signed contract"},
}

// details is the fields of an application, which three forms share.
type details struct {
	Form          form
	Initial       onboarding.Application
	Owners, Users [][]field
}

// detailsOf adds a blank row to each list.
func detailsOf(f form, initial onboarding.Application) details {
	d, shown := details{Form: f, Initial: initial}, initial
	if f.Sent {
		shown, _ = f.v.typedApplication() // its faults are shown at its fields
	}
	// Blank rows have gone, so a row's number is no longer the one under which it was sent.
	cell := func(list string, i int, name, label, value string) field {
		c := f.Field(fmt.Sprintf("%s[%d].%s", list, i, name), label, "text", "", "")
		c.Value = value
		return c
	}
	for i, o := range append(slices.Clip(shown.Owners), onboarding.Owner{}) {
		d.Owners = append(d.Owners, []field{cell("owners", i, "name", "Name", o.Name), cell("owners", i, "birth_date", "Date of birth (YYYY-MM-DD)", o.BirthDate)})
	}
	for i, u := range append(slices.Clip(shown.Users), onboarding.User{}) {
		d.Users = append(d.Users, []field{
			cell("users", i, "name", "Name", u.Name), cell("users", i, "email", "Email", u.Email), cell("users", i, "role", "Role", u.Role),
		})
	}
	return d
}

func (v *visit) typedApplication() (onboarding.Application, error) {
	fields := url.Values{}
	for name := range v.form {
		if known, _ := flat.Known(name); known {
			fields.Set(name, v.typed(name))
		}
	}
	a, problems := flat.Application(fields)
	if problems = append(problems, onboarding.Check(a)...); len(problems) == 0 {
		return a, nil
	}
	c := &complaint{Status: http.StatusUnprocessableEntity, Fields: map[string]string{}}
	var all []string
	for _, p := range problems {
		c.Fields[p.Field] = problemWords(p.Field, p.Message)
		all = append(all, c.Fields[p.Field])
	}
	c.Message = strings.Join(all, " ")
	return a, c
}

type applicationPage struct {
	Details        details
	Sources, Tiers []option
}

func (v *visit) applicationForm() error {
	p := applicationPage{Details: detailsOf(v.Form(Root, "/new"), onboarding.Application{}), Sources: sources}
	for _, tier := range slices.Sorted(maps.Keys(v.Rules.Policy.Tiers)) {
		p.Tiers = append(p.Tiers, option{tier, words(tier)})
	}
	return v.show("new", "New application", p)
}

func (v *visit) apply() error {
	a, err := v.typedApplication()
	if err != nil {
		return err
	}
	id, err := v.Commands.StartOnboarding(v.ctx, commands.StartOnboarding{Application: a, Documents: v.files, IdempotencyKey: v.key(""), By: v.Caller.Name})
	switch {
	case err != nil:
		return err
	case !v.MayRead():
		return v.done(Root+"/new", "applied")
	}
	return v.done(pathOf("onboardings", id), "applied")
}
