package sanctions

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/names"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// A hit shows this much of an entry, so that a result with maxHits of them still fits in a message.
const (
	maxDetails     = 8
	maxDetailBytes = 160
	maxRemarks     = 600
	// minNumber is the length below which two identifiers may agree by chance.
	minNumber = 6
)

// subject is someone to look for, with what can speak for or against a hit.
type subject struct {
	onboarding.Subject
	company bool
	// mayBeCompany is set for an owner with no birth date.
	mayBeCompany bool
	country      string
	// numbers are a company's registration number, VAT number and LEI.
	numbers []string
}

func subjectsOf(a onboarding.Application) []subject {
	all := []subject{{
		Subject: onboarding.Subject{Field: "company", Name: a.Company.Name}, company: true, country: a.Company.Country,
		numbers: []string{a.Company.RegistrationNumber, a.Company.VATNumber, a.Company.LEI},
	}, {Subject: onboarding.Subject{Field: "contact", Name: a.Contact.Name}}}
	for i, owner := range a.Owners {
		all = append(all, subject{Subject: onboarding.Subject{Field: fmt.Sprintf("owners[%d]", i), Name: owner.Name, BirthDate: owner.BirthDate}, mayBeCompany: owner.BirthDate == ""})
	}
	return slices.DeleteFunc(all, func(s subject) bool { return strings.TrimSpace(s.Name) == "" })
}

func (s subject) corroboratedBy(e *entry) bool {
	return compareBirth(s.BirthDate, e.BirthDates) >= withinListed || s.sharedNumber(e) != ""
}

// sharedNumber returns the entry's identifier that holds one of the company's numbers.
func (s subject) sharedNumber(e *entry) string {
	for _, number := range s.numbers {
		if number = plain(number); len(number) < minNumber {
			continue
		}
		for _, listed := range e.Identifiers {
			if plain(listed) == number || slices.ContainsFunc(strings.Fields(listed), func(word string) bool { return plain(word) == number }) {
				return listed
			}
		}
	}
	return ""
}

func (s subject) hit(listed listedName, m names.Match) onboarding.Hit {
	e, called := listed.entry, "alias"
	if listed.weak {
		called = "weak alias"
	} else if listed.text == e.Name {
		called = "name"
	}
	reasons := append([]string{fmt.Sprintf("%q is like the listed %s %q.", s.Name, called, listed.text)}, m.Reasons...)
	if s.company && e.Type == typePerson {
		reasons = append(reasons, "The company bears the name of a listed person.")
	}
	if number := s.sharedNumber(e); number != "" {
		reasons = append(reasons, fmt.Sprintf("One of the company's numbers is listed too: %s.", number))
	}
	if !s.company && e.Type != typeOrganisation {
		reasons = append(reasons, explainBirth(s.BirthDate, e.BirthDates))
	}
	for i := range reasons {
		reasons[i] = masked(clip(reasons[i], maxRemarks))
	}
	return onboarding.Hit{Key: s.key(listed), Subject: s.Subject, MatchedName: masked(clip(listed.text, maxRemarks)), Score: m.Score, Reasons: reasons, Entry: e.shown()}
}

// key covers what a person weighs in clearing a hit, so that a change to any of it brings the hit back. Addresses,
// remarks, other aliases, case, punctuation and the order of the owners change often and settle nothing.
// Stored clearances hold these keys: a change here voids them all.
func (s subject) key(listed listedName) string {
	e, h := listed.entry, sha256.New()
	role, _, _ := strings.Cut(s.Field, "[")
	for _, part := range [][]string{
		{role}, {s.Name}, {s.BirthDate}, {s.country}, s.numbers,
		{e.List}, {e.ID}, {e.Type}, {e.Name}, {listed.text}, e.BirthDates, e.Countries, e.Programs, e.Identifiers,
	} {
		facts := make([]string, len(part))
		for i := range part {
			facts[i] = plain(part[i])
		}
		slices.Sort(facts)
		fmt.Fprintln(h, strings.Join(slices.Compact(facts), " "))
	}
	// Letters alone, since a run of digits could be masked as a card number.
	key := make([]byte, 0, 32)
	for _, b := range h.Sum(nil)[:16] {
		key = append(key, 'a'+b>>4, 'a'+b&15)
	}
	return string(key)
}

// plain keeps only letters and digits, in lower case.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func (e *entry) shown() onboarding.ListedEntry {
	shown := e.ListedEntry
	for _, list := range []*[]string{&shown.Programs, &shown.Aliases, &shown.BirthDates, &shown.Countries, &shown.Addresses, &shown.Identifiers} {
		var few []string
		for _, detail := range (*list)[:min(len(*list), maxDetails)] {
			few = append(few, masked(clip(detail, maxDetailBytes)))
		}
		if more := len(*list) - len(few); more > 0 {
			few = append(few, fmt.Sprintf("and %d more", more))
		}
		*list = few
	}
	shown.ID, shown.Name, shown.Remarks = masked(clip(e.ID, maxDetailBytes)), masked(clip(e.Name, maxRemarks)), masked(clip(e.Remarks, maxRemarks))
	return shown
}

// masked hides account numbers in a list's text, which would otherwise be taken for the client's payment data.
func masked(text string) string {
	text, _ = mask.Text(text)
	return text
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
