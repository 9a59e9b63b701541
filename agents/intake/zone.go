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
