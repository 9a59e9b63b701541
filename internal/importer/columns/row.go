package columns

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

var (
	// placeholder leaves out "NA", which is Namibia.
	placeholder = regexp.MustCompile(`(?i)^([-–—?]+|#?n/a|null|none|--none--|\(no value\)|\((blank|empty)\)|\[not provided\]|\\N|nan)$`)
	// wholeNumber is how a number comes out of a program that took it for a quantity.
	wholeNumber = regexp.MustCompile(`^(\d+)[.,]0{1,2}$`)
	withEmail   = regexp.MustCompile(`^(.*?) *[(<]([^\s@()<>]+@[^\s@()<>]+)[)>]`)
	// surnameFirst is strict, since a comma also comes before a title.
	surnameFirst = regexp.MustCompile(`^((?:\p{Ll}+ )*[^\s,]+), *(\p{Lu}\p{Ll}[^,]*)$`)
	suffix       = regexp.MustCompile(`(?i)^(jr|sr|esq|ph\.?d|dr|prof)\.?$`)
	listed       = regexp.MustCompile(`\s*(?:[,;\n]|:::)\s*`)
)

// cell returns a cell's value, without the marks by which a spreadsheet is told to keep it as text.
func cell(row []string, index int) string {
	if index >= len(row) {
		return ""
	}
	value := strings.TrimSpace(row[index])
	switch {
	case len(value) > 2 && strings.HasPrefix(value, `="`) && strings.HasSuffix(value, `"`):
		return value[2 : len(value)-1]
	case len(value) > 1 && value[0] == '\'' && strings.ContainsRune("+-=@0123456789", rune(value[1])):
		return value[1:]
	case len(value) <= len("[not provided]") && placeholder.MatchString(value):
		return ""
	}
	return value
}

// Application reads a row. Its values are as they were typed, and its one user is the contact.
func (l Layout) Application(row []string) onboarding.Application {
	values := map[Field]string{}
	var notes []string
	for _, c := range l.ranked {
		switch value := cell(row, c.index); {
		case value == "":
		case c.Field == Notes:
			notes = append(notes, value)
		case values[c.Field] == "":
			values[c.Field] = strings.Join(strings.Fields(strings.ReplaceAll(value, "\n", lineBreakIn(c.Field))), " ")
		}
	}
	number := func(f Field) string { return wholeNumber.ReplaceAllString(values[f], "$1") }
	a := onboarding.Application{
		Source: onboarding.Source(strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(values[Source]))), SLATier: values[Tier],
		Company: onboarding.Company{
			Name: values[CompanyName], Country: values[Country], Region: values[Region], RegistrationNumber: number(Registration),
			VATNumber: number(VAT), LEI: values[LEI], Website: listed.Split(values[Website], 2)[0], Address: l.address(row),
		},
		Contact: onboarding.Contact{Phone: listed.Split(number(Phone), 2)[0], TimeZone: values[TimeZone]},
		Notes:   strings.Join(notes, "\n\n"),
	}
	if strings.ContainsAny(strings.TrimPrefix(values[Phone], a.Contact.Phone), "xX#") { // an extension, and no second number
		a.Contact.Phone = values[Phone]
	}
	a.Contact.Name, a.Contact.Email = person(values)
	a.Users = []onboarding.User{{Name: a.Contact.Name, Email: a.Contact.Email, Role: values[Role]}}
	if owner := (onboarding.Owner{Name: values[OwnerName], BirthDate: values[OwnerBirth]}); owner != (onboarding.Owner{}) {
		a.Owners = []onboarding.Owner{owner}
	}
	for f, value := range values {
		if name, ok := strings.CutPrefix(string(f), customPrefix); ok {
			if a.Custom == nil {
				a.Custom = map[string]json.RawMessage{}
			}
			a.Custom[name], _ = json.Marshal(value) // any string can be encoded
		}
	}
	return a
}

// lineBreakIn returns what a line break means in a cell: the next of a list, or mere wrapping.
func lineBreakIn(f Field) string {
	if f == Email || f == Phone || f == Website {
		return ";"
	}
	return " "
}

func person(values map[Field]string) (name, email string) {
	name, email = values[ContactName], values[Email]
	if parts := withEmail.FindStringSubmatch(name); parts != nil {
		name, email = parts[1], cmp.Or(email, parts[2])
	}
	if parts := surnameFirst.FindStringSubmatch(name); parts != nil && !suffix.MatchString(parts[2]) {
		name = parts[2] + " " + parts[1]
	}
	if first, last := values[FirstName], values[LastName]; name == "" || first != "" && last != "" {
		name = strings.Join(strings.Fields(first+" "+values[Infix]+" "+last), " ")
	}
	// A CRM lists a person's main address first.
	if main := listed.Split(email, 2)[0]; strings.Contains(main, "@") && strings.Count(email, "@") > 1 {
		email = main
	}
	return name, email
}

// address puts together the parts of the best-ranked address that the row has.
func (l Layout) address(row []string) string {
	parts := map[Field][]string{}
	best := -2
	for _, c := range l.ranked {
		value := cell(row, c.index)
		if value == "" || !slices.Contains([]Field{Address, Postcode, City, State}, c.Field) {
			continue
		}
		if best == -2 {
			best = c.rank
		}
		if c.rank < best+spareRank/2 && (c.Field == Address || parts[c.Field] == nil) {
			parts[c.Field] = append(parts[c.Field], value)
		}
	}
	var lines []string
	for _, line := range slices.Concat(parts[Address], parts[City], parts[State], parts[Postcode]) {
		given := func(earlier string) bool { return slices.Contains(listed.Split(earlier, -1), line) || earlier == line }
		if !slices.ContainsFunc(lines, given) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
