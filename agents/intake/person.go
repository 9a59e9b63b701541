package intake

import (
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the host may have no zone files
	"unicode"

	"github.com/nyaruka/phonenumbers"
)

// phoneIn checks a number's length and not whether its range is allocated, which changes faster than releases do.
func phoneIn(country string) rule {
	return func(value string) (string, error) {
		if rest, ok := strings.CutPrefix(value, "00"); ok && !phonenumbers.GetSupportedRegions()[country] {
			value = "+" + rest
		}
		number, err := phonenumbers.Parse(value, country)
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
	// zoneShape keeps out abbreviations such as EST, which ignore summer time, and the host's own "Local".
	zoneShape = regexp.MustCompile(`^(UTC|GMT|[A-Z][A-Za-z]+(/[A-Z][\w+-]*)+)$`)
	letters   = regexp.MustCompile(`[a-z]+`)
)

func timeZone(value string) (string, error) {
	value = strings.ReplaceAll(value, " ", "_")
	titled := letters.ReplaceAllStringFunc(strings.ToLower(value), func(word string) string {
		return string(unicode.ToUpper(rune(word[0]))) + word[1:]
	})
	for _, name := range []string{value, titled, strings.ToUpper(value)} {
		if !zoneShape.MatchString(name) {
			continue
		}
		if _, err := time.LoadLocation(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("is not an IANA time zone, such as Europe/London")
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
