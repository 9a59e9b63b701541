package onboarding

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/strictjson"
)

// The limits of an application.
const (
	// MaxBytes bounds the body as it is sent.
	MaxBytes = 256 << 10
	// MaxDepth bounds nesting. The application itself is the first level.
	MaxDepth = 16
	// MaxText, MaxAddress and MaxNotes count characters. MaxText holds for every single-line field.
	MaxText    = 320
	MaxAddress = 1000
	MaxNotes   = 20000
	MaxOwners  = 50
	MaxUsers   = 200
	// MaxCustomBytes bounds the names and values in custom together.
	MaxCustomBytes = 64 << 10
)

// plausibleEmail asks for little, because Intake reads addresses properly and shows a doubtful one to a person.
var plausibleEmail = regexp.MustCompile(`[^\s@<>][@＠][\pL\pN]`)

// Parse reads an application from JSON. It returns either the application or everything that is wrong with it;
// a fault in the JSON itself is reported alone. Problems never repeat a value.
//
// Apart from the spelling of its source, the application is as it was typed: neither normalised nor masked.
func Parse(body []byte) (Application, []Problem) {
	if len(body) > MaxBytes {
		return Application{}, []Problem{{"body", fmt.Sprintf("is larger than %d KiB", MaxBytes>>10)}}
	}
	a, err := strictjson.Decode[Application](body, MaxDepth)
	if err != nil {
		return Application{}, []Problem{{err.Field, err.Message}}
	}
	a.Source = Source(strings.ToLower(strings.TrimSpace(string(a.Source))))
	if found := Check(a); len(found) > 0 {
		return Application{}, found
	}
	return a, nil
}

// Check returns the reasons for which an application is refused. Anything less is left to Intake.
func Check(a Application) []Problem {
	var p problems
	switch a.Source {
	case "", ContractSigned, TrialConversion, InboundEnquiry:
	default:
		p.add("source", "must be %s, %s or %s", ContractSigned, TrialConversion, InboundEnquiry)
	}
	p.line("sla_tier", a.SLATier)
	p.line("pinned_region", a.PinnedRegion)
	p.required("company.name", a.Company.Name)
	p.line("company.country", a.Company.Country)
	p.line("company.region", a.Company.Region)
	p.line("company.registration_number", a.Company.RegistrationNumber)
	p.line("company.vat_number", a.Company.VATNumber)
	p.line("company.lei", a.Company.LEI)
	p.line("company.website", a.Company.Website)
	p.text("company.address", a.Company.Address, MaxAddress)
	p.line("contact.name", a.Contact.Name)
	p.email("contact.email", a.Contact.Email)
	p.line("contact.phone", a.Contact.Phone)
	p.line("contact.time_zone", a.Contact.TimeZone)
	if p.list("owners", len(a.Owners), MaxOwners) {
		for i, owner := range a.Owners {
			p.line(fmt.Sprintf("owners[%d].name", i), owner.Name)
			p.line(fmt.Sprintf("owners[%d].birth_date", i), owner.BirthDate)
		}
	}
	if p.list("users", len(a.Users), MaxUsers) {
		for i, user := range a.Users {
			p.line(fmt.Sprintf("users[%d].name", i), user.Name)
			p.email(fmt.Sprintf("users[%d].email", i), user.Email)
			p.line(fmt.Sprintf("users[%d].role", i), user.Role)
		}
	}
	p.text("notes", a.Notes, MaxNotes)
	size := 0
	for name, value := range a.Custom {
		size += len(name) + len(value)
	}
	if size > MaxCustomBytes {
		p.add("custom", "is larger than %d KiB", MaxCustomBytes>>10)
	}
	return p
}

// problems gathers at most one problem a field. Each check reports whether its field passed.
type problems []Problem

func (p *problems) add(field, format string, args ...any) bool {
	*p = append(*p, Problem{field, fmt.Sprintf(format, args...)})
	return false
}

func (p *problems) list(field string, length, limit int) bool {
	return length <= limit || p.add(field, "has %d entries, and the limit is %d", length, limit)
}

func (p *problems) text(field, value string, limit int) bool {
	if utf8.RuneCountInString(strings.TrimSpace(value)) > limit {
		return p.add(field, "is longer than %d characters", limit)
	}
	control := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return !strings.ContainsFunc(value, control) || p.add(field, "holds a control character, such as NUL")
}

func (p *problems) line(field, value string) bool {
	if strings.ContainsAny(strings.TrimSpace(value), "\n\v\f\r\u0085\u2028\u2029") {
		return p.add(field, "must be one line, but holds a line break")
	}
	return p.text(field, value, MaxText)
}

func (p *problems) required(field, value string) bool {
	visible := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) }
	if !strings.ContainsFunc(value, visible) {
		return p.add(field, "is required")
	}
	return p.line(field, value)
}

func (p *problems) email(field, value string) {
	if p.required(field, value) && !plausibleEmail.MatchString(value) {
		p.add(field, "must be an email address, such as name@example.com")
	}
}
