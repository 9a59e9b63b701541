package eml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// maxForwards bounds how many forwards are looked through.
const maxForwards = 3

var (
	emailAddress = pattern(`[\pL\pN][\pL\pN.'_%+-]{0,63}@[\pL\pN-]+(?:\.[\pL\pN-]+)+`)
	machine      = pattern(`(?i)^(no|do[-_.]?not)[-_.]?reply|^(notifications?|wordpress|www-data|forms?)@`)
	phoneNumber  = pattern(`^[+(]?\d[\d ()./-]{4,}\d`)
	isoDate      = pattern(`\d{4}-\d\d-\d\d`)
	listItem     = pattern(`[;,]`)
)

// author returns the mail that applies: this one, or the one that it passes on. Someone who names a company, or who
// passes on a machine's mail that names no contact, speaks for themselves.
func (m Message) author() Message {
	for range maxForwards {
		inner, ok := m.forwarded()
		if !ok || len(m.stated()[companyName]) > 0 || machine().MatchString(inner.From) && len(inner.stated()[email]) == 0 {
			break
		}
		m = inner
	}
	return m
}

func (m Message) stated() map[field][]string { return labelledValues(cutText(m.Text).own) }

// StatedCompany returns the company that a line such as "Company: ..." names, or "". A signature does not count.
func (m Message) StatedCompany() string {
	return cmp.Or(m.author().stated()[companyName]...)
}

// Application returns what a mail says of a company and its contact, in labelled lines or else in the signature. The
// contact is the sender, or the first sender of what is forwarded, unless a line names another. The application is
// within every limit, but may lack the company's name or the contact's address.
func (m Message) Application() onboarding.Application {
	author := m.author()
	lines := cutText(author.Text).own
	stated, signed := labelledValues(lines), signedValues(signature(lines))
	value := func(f field) string { return clip(cmp.Or(cmp.Or(stated[f]...), signed[f]), onboarding.MaxText) }
	a := onboarding.Application{
		Company: onboarding.Company{
			Name: value(companyName), Country: value(country), Region: value(region), RegistrationNumber: value(registrationNumber),
			VATNumber: value(vatNumber), LEI: value(lei), Website: value(website), Address: clip(strings.Join(stated[postalAddress], ", "), onboarding.MaxAddress),
		},
		Contact: author.contact(stated, signed),
		Notes:   clip(strings.TrimSpace(m.Subject+"\n\n"+m.Words()), onboarding.MaxNotes),
	}
	a.Contact.Phone, a.Contact.TimeZone = phoneNumber().FindString(value(phone)), value(timeZone)
	for _, line := range stated[owners] {
		for item := range strings.SplitSeq(line, ";") {
			born := isoDate().FindString(item)
			name, _, _ := strings.Cut(strings.Replace(item, born, "", 1), "(")
			if name = strings.Trim(name, " ,"); name != "" && len(a.Owners) < onboarding.MaxOwners {
				a.Owners = append(a.Owners, onboarding.Owner{Name: clip(name, onboarding.MaxText), BirthDate: born})
			}
		}
	}
	for _, line := range stated[users] {
		for _, item := range listItem().Split(line, -1) {
			if name, address := nameAndAddress(item); address != "" && len(a.Users) < onboarding.MaxUsers-1 {
				a.Users = append(a.Users, onboarding.User{Name: name, Email: address})
			}
		}
	}
	// A list of users takes the contact's place as the one admin, which is not what its writer means.
	if len(a.Users) > 0 && a.Contact.Email != "" {
		others := slices.DeleteFunc(a.Users, func(u onboarding.User) bool { return strings.EqualFold(u.Email, a.Contact.Email) })
		a.Users = append([]onboarding.User{{Name: a.Contact.Name, Email: a.Contact.Email, Role: "admin"}}, others...)
	}
	return a
}

func (m Message) contact(stated map[field][]string, signed map[field]string) onboarding.Contact {
	name, address := nameAndAddress(cmp.Or(stated[contactName]...))
	if first, last := cmp.Or(stated[firstName]...), cmp.Or(stated[lastName]...); first != "" && !strings.Contains(name, first) {
		name = first + " " + cmp.Or(last, name) // "Nom" and "Name" are surnames beside a first name
	} else if last != "" && !strings.Contains(name, last) {
		name += " " + last
	}
	// An address in a signature is often the whole office's.
	lines := cutText(m.Text).own
	inSignature := labelledValues(signature(lines))
	if given := emailAddress().FindString(cmp.Or(stated[email]...)); given != "" && (len(stated[email]) > len(inSignature[email]) || len(inSignature[companyName]) > 0 || machine().MatchString(m.From)) {
		address = given
	}
	if address == "" && machine().MatchString(m.From) {
		address = m.ReplyTo
	} else if address == "" || strings.EqualFold(address, m.From) {
		address = m.From
		if !strings.Contains(m.FromName, "@") {
			name = cmp.Or(name, signed[contactName], givenNameFirst(m.FromName))
		}
		name = cmp.Or(name, signed[contactName])
	}
	if !strings.Contains(address, "@") {
		address = ""
	}
	return onboarding.Contact{Name: clip(strings.TrimSpace(name), onboarding.MaxText), Email: clip(address, onboarding.MaxText)}
}

func nameAndAddress(text string) (name, address string) {
	address = emailAddress().FindString(text)
	if address != "" {
		text, _, _ = strings.Cut(text, address)
	}
	return clip(strings.Trim(text, ` <(["',-–`), onboarding.MaxText), clip(address, onboarding.MaxText)
}

var surnameFirst = pattern(`^([\pL'’-]+), (\p{Lu}\p{Ll}[\pL'’-]+)$`)

func givenNameFirst(name string) string { return surnameFirst().ReplaceAllString(name, "$2 $1") }
