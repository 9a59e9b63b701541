package intake

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"
)

// phoneIn checks a number's length and not whether its range is allocated, which changes faster than releases do.
func phoneIn(country string) rule {
	return func(value string) (string, error) {
		if rounded.MatchString(value) {
			return "", errRounded
		}
		if rest, ok := strings.CutPrefix(value, "00"); ok && !phonenumbers.GetSupportedRegions()[country] {
			value = "+" + rest
		}
		number, err := phonenumbers.Parse(value, country)
		if err != nil || !phonenumbers.IsPossibleNumber(number) {
			// A spreadsheet drops the plus. Only a long number of an allocated range is taken to have had one.
			const minInternational = 11
			abroad, failed := phonenumbers.Parse("+"+value, "")
			if failed == nil && len(value) >= minInternational && strings.Trim(value, "0123456789") == "" && phonenumbers.IsValidNumber(abroad) {
				number, err = abroad, nil
			}
		}
		if errors.Is(err, phonenumbers.ErrInvalidCountryCode) {
			return "", errors.New("needs a country code, such as +44")
		}
		if err != nil || phonenumbers.IsAlphaNumber(value) || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
			return "", errors.New("is not a whole phone number")
		}
		normal := phonenumbers.Format(number, phonenumbers.E164)
		if extension := number.GetExtension(); extension != "" {
			normal += ";ext=" + extension
		}
		return normal, nil
	}
}

var (
	ordinal = regexp.MustCompile(`(?i)(\d)(st|nd|rd|th)\b`)
	// dateLayouts has both orders of day and month wherever both are in use.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", time.RFC3339, "2006-01-02T15:04:05", time.DateTime,
		"2 January 2006", "2 Jan 2006", "2-Jan-2006", "January 2 2006", "Jan 2 2006",
		"2.1.2006", "2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006",
	}
)

func birthDate(value string) (string, error) {
	const earliestYear = 1900
	value = line(ordinal.ReplaceAllString(strings.ReplaceAll(value, ",", " "), "$1"))
	var born time.Time
	for _, layout := range dateLayouts {
		reading, err := time.Parse(layout, value)
		if err != nil {
			continue
		}
		if !born.IsZero() && !born.Equal(reading) {
			return "", errors.New("could be day first or month first; write it as YYYY-MM-DD")
		}
		born = reading
	}
	switch {
	case born.IsZero():
		return "", errors.New("is not a whole date; write it as YYYY-MM-DD")
	case born.Year() < earliestYear, born.After(time.Now()):
		return "", errors.New("is before 1900 or in the future")
	}
	return born.Format(time.DateOnly), nil
}
