package intake

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/address"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Normalise returns the record that Intake writes for an application, apart from its duplicates. A value that cannot
// be read is kept as it was typed, and listed among the problems.
func Normalise(a onboarding.Application) onboarding.Record {
	var r reader
	a.Source = cmp.Or(onboarding.Source(r.read("source", string(a.Source), source)), onboarding.InboundEnquiry)
	a.SLATier = line(a.SLATier)
	a.Company = r.company(a.Company)
	a.Contact.Email, a.Contact.Name = r.person("contact.email", a.Contact.Email, a.Contact.Name)
	a.Contact.Phone = r.read("contact.phone", a.Contact.Phone, phoneIn(a.Company.Country))
	a.Contact.TimeZone = r.read("contact.time_zone", a.Contact.TimeZone, timeZone)
	a.Owners = r.owners(a.Owners)
	if a.Users = r.users(a.Users); len(a.Users) == 0 {
		a.Users = []onboarding.User{{Name: a.Contact.Name, Email: a.Contact.Email, Role: "admin"}}
	}
	a.Notes = paragraphs(a.Notes)
	return onboarding.Record{Application: a, Problems: r.problems}
}

// reader gathers problems. Each names its field as the application has it, since that is what gets corrected.
type reader struct{ problems []onboarding.Problem }

// rule normalises one tidy, non-empty line. Its error completes a sentence that starts with the field's name.
type rule func(value string) (string, error)

func (r *reader) report(field, message string) {
	r.problems = append(r.problems, onboarding.Problem{Field: field, Message: message})
}

// read applies a rule to an optional field. A value that fails is kept as it was typed.
func (r *reader) read(field, typed string, apply rule) string {
	value := line(typed)
	if value == "" {
		return ""
	}
	normal, err := apply(value)
	switch {
	case strings.Contains(value, " ****"):
		r.report(field, "holds a masked card or account number")
	case err != nil:
		r.report(field, err.Error())
	default:
		return normal
	}
	return value
}

func (r *reader) company(c onboarding.Company) onboarding.Company {
	if c.Name = line(c.Name); c.Name == "" {
		r.report("company.name", "is missing")
	}
	c.Country = r.read("company.country", c.Country, country)
	c.Region = line(c.Region)
	c.RegistrationNumber = r.read("company.registration_number", c.RegistrationNumber, companyNumberIn(c.Country))
	c.VATNumber = r.read("company.vat_number", c.VATNumber, vatNumberIn(c.Country))
	c.LEI = r.read("company.lei", c.LEI, lei)
	c.Website = r.read("company.website", c.Website, website)
	c.Address = lines(c.Address)
	return c
}

// person reads an address. A name typed with it stands in for a missing one.
func (r *reader) person(field, typedEmail, typedName string) (email, name string) {
	email, name, ok := address.Email(line(typedEmail))
	if !ok {
		email = line(typedEmail)
		r.report(field, "is not one email address that mail can reach")
	}
	return email, cmp.Or(line(typedName), name)
}

func (r *reader) owners(typed []onboarding.Owner) (owners []onboarding.Owner) {
	for i, o := range typed {
		o.Name, o.BirthDate = line(o.Name), r.read(fmt.Sprintf("owners[%d].birth_date", i), o.BirthDate, birthDate)
		if o == (onboarding.Owner{}) {
			continue // a form's unused row
		}
		if o.Name == "" {
			r.report(fmt.Sprintf("owners[%d].name", i), "is missing")
		}
		owners = append(owners, o)
	}
	return owners
}

func (r *reader) users(typed []onboarding.User) (users []onboarding.User) {
	places := make(map[string]int, len(typed))
	for i, u := range typed {
		u.Email, u.Name = r.person(fmt.Sprintf("users[%d].email", i), u.Email, u.Name)
		u.Role = strings.ToLower(line(u.Role))
		place, seen := places[u.Email]
		if !seen {
			places[u.Email], users = len(users), append(users, u)
			continue
		}
		first := &users[place]
		first.Name, first.Role = cmp.Or(first.Name, u.Name), cmp.Or(first.Role, u.Role)
		if u.Role != "" && u.Role != first.Role {
			r.report(fmt.Sprintf("users[%d].role", i), "differs from the role given earlier for the same address, which was kept")
		}
	}
	for i := range users {
		users[i].Role = cmp.Or(users[i].Role, "member")
	}
	return users
}

func source(value string) (string, error) {
	switch s := onboarding.Source(strings.ToLower(value)); s {
	case onboarding.ContractSigned, onboarding.TrialConversion, onboarding.InboundEnquiry:
		return string(s), nil
	}
	return "", errors.New("is not a known source")
}
