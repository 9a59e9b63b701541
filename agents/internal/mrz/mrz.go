// Package mrz understands the machine-readable zone of passports, identity cards and visas (ICAO Doc 9303).
package mrz

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Alphabet holds every character that a zone may have.
const Alphabet = digits + letters + string(filler)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	filler  = '<'
)

// The names of the check digits.
const (
	CheckDocumentNumber = "document_number"
	CheckBirthDate      = "birth_date"
	CheckExpiryDate     = "expiry_date"
	CheckPersonalNumber = "personal_number"
	CheckComposite      = "composite"
)

// ErrShape means that the lines are not those of any layout.
var ErrShape = errors.New("a machine-readable zone is three lines of 30 characters, or two of 36 or 44, in A to Z, 0 to 9 and <")

// Zone is what a machine-readable zone says, without its fillers.
type Zone struct {
	Layout Layout

	// IssuingState and Nationality are ICAO codes: mostly ISO 3166 alpha-3, but Germany is "D".
	IssuingState   string
	DocumentNumber string
	Surname        string
	GivenNames     string
	Nationality    string
	// BirthDate and ExpiryDate are YYMMDD as printed, with fillers for any unknown part.
	BirthDate  string
	ExpiryDate string
	// Failed names the check digits that do not agree.
	Failed []string
}

// Parse reads a zone exactly as it is written. A wrong check digit is no error: it is named in Zone.Failed.
func Parse(lines []string) (Zone, error) {
	text := strings.Join(lines, "")
	if strings.Trim(text, Alphabet) != "" {
		return Zone{}, ErrShape
	}
	for _, p := range plans {
		if !fits(p, lines) || !p.opensWith(text[0]) {
			continue
		}
		surname, given, _ := strings.Cut(p.name.of(text), "<<")
		return Zone{
			Layout: p.layout, IssuingState: trim(stateSpan.of(text)),
			DocumentNumber: trim(p.numberCheck(text).covered(text)), Surname: trim(surname), GivenNames: trim(given),
			Nationality: trim(p.nationality.of(text)),
			BirthDate:   p.birth.of(text), ExpiryDate: p.expiry.of(text), Failed: p.failed(text),
		}, nil
	}
	return Zone{}, ErrShape
}

func fits[Line string | []Cell](p plan, lines []Line) bool {
	for _, line := range lines {
		if len(line) != p.width {
			return false
		}
	}
	return len(lines) == p.lines
}

// trim turns fillers into single spaces between words.
func trim(field string) string {
	return strings.Join(strings.FieldsFunc(field, func(r rune) bool { return r == filler }), " ")
}

// longestValidityYears is how far ahead an expiry date can lie.
const longestValidityYears = 50

// Dates returns the dates of birth and expiry in ISO 8601. The zone has no centuries, so birth is the latest such
// date up to today, and expiry the latest within 50 years from today. A date that is unknown or impossible is empty.
func (z Zone) Dates(today time.Time) (birth, expiry string) {
	return latest(z.BirthDate, today), latest(z.ExpiryDate, today.AddDate(longestValidityYears, 0, 0))
}

func latest(yymmdd string, limit time.Time) string {
	century := limit.Year() / 100
	if yymmdd > limit.Format("060102") {
		century--
	}
	date, err := time.Parse("20060102", fmt.Sprintf("%02d%s", century, yymmdd))
	if err != nil {
		return ""
	}
	return date.Format(time.DateOnly)
}
