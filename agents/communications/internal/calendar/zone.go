package calendar

import (
	_ "embed"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the machine may have no zone files
)

// windowsZones has a line "Windows name=IANA name" for each zone, as the Unicode CLDR pairs them.
//
//go:embed windows_zones.txt
var windowsZones string

var fromWindows = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for line := range strings.Lines(windowsZones) {
		windows, iana, _ := strings.Cut(strings.TrimSpace(line), "=")
		names[strings.ToLower(windows)] = iana
	}
	return names
})

// Location returns the zone with an IANA or a Windows name. Abbreviations such as EST, which ignore summer time,
// are not names.
func Location(name string) (*time.Location, bool) {
	if iana, ok := fromWindows()[strings.ToLower(name)]; ok && name != "UTC" {
		name = iana
	}
	if !strings.Contains(name, "/") && name != "UTC" && name != "GMT" {
		return nil, false
	}
	location, err := time.LoadLocation(name)
	return location, err == nil
}

// zone turns a wall time, held as UTC, into an instant.
type zone func(wall time.Time) time.Time

func inLocation(location *time.Location) zone {
	return func(w time.Time) time.Time {
		return time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), 0, location)
	}
}

// zoneOf prefers a name that is known to the feed's own definition, which often covers only a few years.
func (r *reader) zoneOf(s stamp) (zone, error) {
	name := s.source.zone
	switch {
	case s.utc:
		return inLocation(time.UTC), nil
	case s.allDay || name == "":
		return inLocation(r.home), nil
	case r.zones[name] != nil:
		return r.zones[name], nil
	}
	const lookUpCost = 1000
	if err := r.budget.spend(lookUpCost); err != nil {
		return nil, err
	}
	// Some programs put a path of their own before the name.
	parts := strings.Split(name, "/")
	for i := max(len(parts)-3, 0); i < len(parts); i++ {
		if location, ok := Location(strings.Join(parts[i:], "/")); ok {
			r.zones[name] = inLocation(location)
			return r.zones[name], nil
		}
	}
	definition := r.definitions[name]
	if definition == nil || len(definition.children) == 0 {
		return nil, s.source.errorf("is in the time zone %.60q, which is neither known nor defined in the feed", name)
	}
	defined, err := r.define(definition)
	r.zones[name] = defined
	return defined, err
}

// define works out a VTIMEZONE's changes of offset, up to the end of the window.
func (r *reader) define(definition *component) (zone, error) {
	type change struct {
		wall   time.Time
		offset time.Duration
	}
	var changes []change
	for _, observance := range definition.children {
		to := observance.get("TZOFFSETTO")
		sample, err := time.Parse("-0700", to.value[:min(len(to.value), len("-0700"))])
		if err != nil {
			return nil, to.errorf("is not an offset such as +0100")
		}
		_, seconds := sample.Zone()
		first := observance.get("DTSTART")
		start, err := parseStamp(first, first.value)
		if err != nil {
			return nil, err
		}
		onsets, err := r.repeats(observance, start.wall, time.Unix(0, 0).UTC(), inLocation(time.UTC))
		if err != nil {
			return nil, err
		}
		for p := range observance.all("RDATE") {
			for value := range strings.SplitSeq(p.value, ",") {
				onset, err := parseStamp(p, value)
				if err != nil {
					return nil, err
				}
				onsets = append(onsets, onset.wall)
			}
		}
		for _, onset := range onsets {
			changes = append(changes, change{onset, time.Duration(seconds) * time.Second})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return a.wall.Compare(b.wall) })
	return func(wall time.Time) time.Time {
		next := sort.Search(len(changes), func(i int) bool { return changes[i].wall.After(wall) })
		return wall.Add(-changes[max(next-1, 0)].offset)
	}, nil
}
