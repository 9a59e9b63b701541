package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// joining makes one application of a company's rows. The first person is its contact, and each field has the first
// value that any row gives.
type joining struct {
	rows              []int
	a                 onboarding.Application
	faults, conflicts []onboarding.Problem
}

func (j *joining) add(row spooled) {
	a, from := &j.a, row.Application
	j.rows, j.faults = append(j.rows, row.Row), append(j.faults, row.Faults...)
	if a.Contact.Email == "" && (len(j.rows) == 1 || from.Contact.Email != "") {
		a.Contact = from.Contact
	}
	for _, f := range []struct {
		kept  *string
		later string
		// name is set where a second value is a contradiction.
		name string
	}{
		{&a.Company.Name, from.Company.Name, ""}, {&a.Company.Country, from.Company.Country, ""}, {&a.Company.Region, from.Company.Region, ""},
		{&a.Company.RegistrationNumber, from.Company.RegistrationNumber, ""}, {&a.Company.Website, from.Company.Website, ""},
		{&a.Company.Address, from.Company.Address, ""}, {&a.SLATier, from.SLATier, "sla_tier"}, {(*string)(&a.Source), string(from.Source), "source"},
		{&a.Company.VATNumber, from.Company.VATNumber, "company.vat_number"}, {&a.Company.LEI, from.Company.LEI, "company.lei"},
	} {
		*f.kept = cmp.Or(*f.kept, f.later)
		// One of two VAT numbers may lack its prefix.
		if kept, later := nameKey(*f.kept), nameKey(f.later); f.name != "" && !strings.HasSuffix(kept, later) && !strings.HasSuffix(later, kept) {
			j.conflicts = append(j.conflicts, onboarding.Problem{Field: f.name, Message: fmt.Sprintf("differs in row %d, and the earlier value was kept", row.Row)})
		}
	}
	// Past its limit a list is refused, so it is no longer searched.
	if user := from.Users[0]; user.Email != "" && (len(a.Users) > onboarding.MaxUsers || !slices.Contains(a.Users, user)) {
		a.Users = append(a.Users, user)
	}
	if len(from.Owners) > 0 && (len(a.Owners) > onboarding.MaxOwners || !slices.Contains(a.Owners, from.Owners[0])) {
		a.Owners = append(a.Owners, from.Owners[0])
	}
	if len(a.Notes) <= onboarding.MaxBytes && !strings.Contains(a.Notes, from.Notes) {
		a.Notes = strings.TrimSpace(a.Notes + "\n\n" + from.Notes)
	}
	if a.Custom == nil {
		a.Custom = from.Custom
	}
	for name, value := range from.Custom {
		if a.Custom[name] == nil {
			a.Custom[name] = value
		}
	}
}

func (j *joining) entry() Entry {
	a := j.a
	if len(a.Users) == 1 && a.Users[0].Role == "" {
		a.Users = nil // Intake's default
	} else if len(a.Users) > 0 {
		a.Users[0].Role = cmp.Or(a.Users[0].Role, "admin")
	}
	e := newEntry(j.rows[0], a, j.faults...)
	if len(e.Problems) == 0 && !e.PaymentData {
		// A copy that a spreadsheet has re-spelled then has the same body. Otherwise the server must see what was typed.
		e.body, _ = json.Marshal(e.Application) // it was just encoded
	}
	e.addProblems(j.conflicts)
	e.Joined, e.identity = j.rows[1:], companyIdentity(e.Application.Company)
	return e
}
