package intake

import (
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the host may have no zone files
)

var (
	// zoneShape keeps out abbreviations such as EST, which ignore summer time, and the host's own "Local".
	zoneShape = regexp.MustCompile(`^(UTC|GMT|[A-Z][A-Za-z]+(/[A-Z][\w+-]*)+)$`)
	letters   = regexp.MustCompile(`[a-z]+`)
	// zoneTrimmings are what pick lists put around a zone's name.
	zoneTrimmings = regexp.MustCompile(`(?i)^\((GMT|UTC)[^)]*\) *| *\((GMT|UTC)[^)]*\)$| \(US (&|and) Canada\)$`)
	bracketedZone = regexp.MustCompile(`\((\w+/[\w/+-]+)\)$`)
	zoneSuffix    = regexp.MustCompile(`( standard| daylight| summer)? time$`)
	smallWords    = strings.NewReplacer("_Of_", "_of_", "-Au-", "-au-", "_Es_", "_es_")
	zoneAreas     = []string{"Europe", "America", "Asia", "Australia", "Africa", "Pacific", "Atlantic", "Indian"}
)

// zoneNames holds the names that Windows and CRMs give to time zones, without the words "standard" and "time".
var zoneNames = map[string]string{
	"eastern": "America/New_York", "central": "America/Chicago", "mountain": "America/Denver", "pacific": "America/Los_Angeles",
	"us mountain": "America/Phoenix", "alaskan": "America/Anchorage", "hawaiian": "Pacific/Honolulu", "atlantic": "America/Halifax",
	"e. south america": "America/Sao_Paulo", "gmt": "Europe/London", "british": "Europe/London", "w. europe": "Europe/Berlin",
	"romance": "Europe/Paris", "central europe": "Europe/Budapest", "central european": "Europe/Warsaw", "fle": "Europe/Kyiv",
	"gtb": "Europe/Bucharest", "russian": "Europe/Moscow", "turkey": "Europe/Istanbul", "israel": "Asia/Jerusalem",
	"south africa": "Africa/Johannesburg", "arabian": "Asia/Dubai", "india": "Asia/Kolkata", "china": "Asia/Shanghai",
	"japan": "Asia/Tokyo", "korea": "Asia/Seoul", "aus eastern": "Australia/Sydney", "e. australia": "Australia/Brisbane",
	"w. australia": "Australia/Perth", "new zealand": "Pacific/Auckland", "coordinated universal": "UTC",
}

func timeZone(value string) (string, error) {
	if inner := bracketedZone.FindStringSubmatch(value); inner != nil {
		value = inner[1]
	}
	value = strings.ReplaceAll(zoneTrimmings.ReplaceAllString(value, ""), "_slash_", "/")
	bare := zoneSuffix.ReplaceAllString(strings.ToLower(value), "")
	if zone, ok := zoneNames[bare]; ok && !strings.EqualFold(value, "GMT") {
		return zone, nil
	}
	titled := func(name string) string {
		return smallWords.Replace(letters.ReplaceAllStringFunc(strings.ReplaceAll(name, " ", "_"), func(word string) string {
			return strings.ToUpper(word[:1]) + word[1:]
		}))
	}
	names := []string{value, titled(bare), strings.ToUpper(value)}
	if area, rest, ok := strings.Cut(bare, "/"); ok {
		names = append(names, strings.ToUpper(area)+"/"+titled(rest), titled(area)+"/"+strings.ToUpper(rest))
	} else {

		for _, area := range zoneAreas {
			names = append(names, area+"/"+titled(bare))
		}
	}
	for _, name := range names {
		if !zoneShape.MatchString(name) {
			continue
		}
		if _, err := time.LoadLocation(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("is not an IANA time zone, such as Europe/London")
}
