package calendar

import (
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	maxSteps = 10_000_000
	// spanCost makes the budget bound memory too, at half a million spans.
	spanCost = 20
	// slack is more than any wall time differs from UTC.
	slack = 2 * day
)

// Span is a time in which somebody is busy.
type Span struct {
	Start, End time.Time
	UID        string
}

// IsEvent reports whether the span comes from the event with a UID, which Outlook wraps in one of its own.
func (s Span) IsEvent(uid string) bool {
	return s.UID == uid || len(s.UID) > 2*len(uid) && strings.Contains(strings.ToLower(s.UID), hex.EncodeToString([]byte(uid)))
}

type reader struct {
	home        *time.Location
	from, to    time.Time
	budget      budget
	definitions map[string]*component
	zones       map[string]zone
	// overrides holds, by UID, the events that stand in for one occurrence of a series.
	overrides map[string][]*component
	spans     []Span
}

// Busy returns the busy times in a feed that touch a window, by their starts. Dates, and times with no zone, are
// read in the zone home. Whatever could hide a busy time is an error.
func Busy(feed io.Reader, home *time.Location, from, to time.Time) ([]Span, error) {
	components, err := parse(feed)
	if err != nil {
		return nil, err
	}
	r := &reader{
		home: home, from: from.UTC(), to: to.UTC(), budget: maxSteps,
		definitions: map[string]*component{}, zones: map[string]zone{}, overrides: map[string][]*component{},
	}
	for _, c := range components {
		if c.name == "VTIMEZONE" {
			r.definitions[strings.ReplaceAll(c.get("TZID").value, `\`, "")] = c
		} else if uid := c.get("UID").value; uid != "" && c.get("RECURRENCE-ID").value != "" {
			r.overrides[uid] = append(r.overrides[uid], c)
		}
	}
	for _, c := range components {
		switch c.name {
		case "VEVENT":
			err = r.event(c)
		case "VFREEBUSY":
			err = r.freeBusy(c)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(r.spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	return r.spans, nil
}

func (r *reader) add(start, end time.Time, uid string) error {
	if !end.After(start) || !end.After(r.from) || !start.Before(r.to) {
		return nil
	}
	r.spans = append(r.spans, Span{start.UTC(), end.UTC(), uid})
	return r.budget.spend(spanCost)
}

func isFree(event *component) bool {
	is := func(name, value string) bool { return strings.EqualFold(event.get(name).value, value) }
	const outlook = "X-MICROSOFT-CDO-BUSYSTATUS"
	return is("STATUS", "CANCELLED") || is("TRANSP", "TRANSPARENT") || is(outlook, "FREE") || is(outlook, "WORKINGELSEWHERE")
}

// timing is when an event first starts, and how long it lasts.
type timing struct {
	start  stamp
	in     zone
	length length
}

func (r *reader) timing(event *component) (t timing, err error) {
	first, last, duration := event.get("DTSTART"), event.get("DTEND"), event.get("DURATION")
	if t.start, err = parseStamp(first, first.value); err != nil {
		return t, err
	}
	if t.in, err = r.zoneOf(t.start); err != nil {
		return t, err
	}
	switch {
	case last.value != "":
		end, at, err := r.instant(last, last.value)
		if err != nil {
			return t, err
		}
		if t.start.allDay && end.allDay {
			t.length.days = int(end.wall.Sub(t.start.wall) / day)
		} else {
			t.length.exact = at.Sub(t.in(t.start.wall))
		}
		if t.length.days < 0 || t.length.exact < 0 {
			return t, last.errorf("is before the event's start")
		}
	case duration.value != "":
		t.length, err = parseLength(duration, duration.value)
	}
	if t.start.allDay && t.length == (length{}) {
		t.length.days = 1
	}
	return t, err
}

func (r *reader) instant(p property, text string) (stamp, time.Time, error) {
	s, err := parseStamp(p, text)
	if err != nil {
		return s, time.Time{}, err
	}
	in, err := r.zoneOf(s)
	if err != nil {
		return s, time.Time{}, err
	}
	return s, in(s.wall), nil
}

// isOver needs no zone, so that a fault in a single event long ago spoils nothing.
func (r *reader) isOver(event *component) bool {
	past := func(p property) bool {
		s, err := parseStamp(p, p.value)
		return err == nil && s.wall.Add(slack).Before(r.from)
	}
	return event.get("RRULE").value+event.get("RDATE").value == "" && past(event.get("DTSTART")) && past(event.get("DTEND"))
}

func (r *reader) event(event *component) error {
	if r.isOver(event) {
		return nil
	}
	uid := event.get("UID").value
	var overrides []*component
	if event.get("RECURRENCE-ID").value == "" {
		overrides = r.overrides[uid]
	}
	if err := r.budget.spend(len(overrides)); err != nil {
		return err
	}
	for _, override := range overrides {
		if override.get("RECURRENCE-ID").marked && !isFree(override) {
			if err := r.thisAndFuture(event, override); err != nil {
				return err
			}
		}
	}
	if isFree(event) {
		return nil
	}
	t, err := r.timing(event)
	if err != nil {
		return err
	}
	walls, err := r.repeats(event, t.start.wall, r.from.AddDate(0, 0, -t.length.days).Add(-t.length.exact).Add(-slack), t.in)
	if err != nil {
		return err
	}
	excepted, err := r.exceptions(event, overrides, t)
	if err != nil {
		return err
	}
	for _, wall := range walls {
		if start := t.in(wall); err == nil && !excepted(wall, start) {
			err = r.add(start, t.length.after(wall, t.in), uid)
		}
	}
	for p := range event.all("RDATE") {
		if err == nil {
			err = r.dates(p, t, uid, excepted)
		}
	}
	return err
}

// repeats returns a component's start, and the occurrences of its rules from a wall time to the window's end.
func (r *reader) repeats(c *component, start, from time.Time, in zone) ([]time.Time, error) {
	walls := []time.Time{start}
	for p := range c.all("RRULE") {
		rule, err := parseRule(p)
		if err != nil {
			return nil, err
		}
		more, err := rule.expand(start, from, r.to.Add(slack), in, &r.budget)
		if err != nil {
			return nil, err
		}
		walls = append(walls, more...)
	}
	return walls, nil
}

// exceptions returns a test for the occurrences that were deleted or overridden.
func (r *reader) exceptions(event *component, overrides []*component, t timing) (func(wall, start time.Time) bool, error) {
	properties := slices.Collect(event.all("EXDATE"))
	for _, override := range overrides {
		properties = append(properties, override.get("RECURRENCE-ID"))
	}
	days, instants := map[int64]bool{}, map[int64]bool{}
	for _, p := range properties {
		for value := range strings.FieldsFuncSeq(p.value, func(r rune) bool { return r == ',' }) {
			s, at, err := r.instant(p, value)
			switch {
			case err != nil:
				return nil, err
			case s.allDay, t.start.allDay && !s.utc:
				days[s.wall.Truncate(day).Unix()] = true
			case !s.utc && p.zone == "":
				instants[t.in(s.wall).Unix()] = true
			default:
				instants[at.Unix()] = true
			}
		}
	}
	return func(wall, start time.Time) bool { return days[wall.Truncate(day).Unix()] || instants[start.Unix()] }, nil
}

// dates adds a list of dates, times or periods. What a value leaves unsaid comes from t.
func (r *reader) dates(p property, t timing, uid string, excepted func(wall, start time.Time) bool) error {
	for value := range strings.SplitSeq(p.value, ",") {
		first, rest, isPeriod := strings.Cut(value, "/")
		s, err := parseStamp(p, first)
		if err != nil {
			return err
		}
		in, lasts := t.in, t.length
		if s.allDay {
			s.wall = s.wall.Add(t.start.wall.Sub(t.start.wall.Truncate(day)))
		} else if s.utc || p.zone != "" {
			if in, err = r.zoneOf(s); err != nil {
				return err
			}
		}
		if isPeriod && strings.ContainsAny(rest, "Pp") {
			lasts, err = parseLength(p, rest)
		} else if isPeriod {
			var end stamp
			end, err = parseStamp(p, rest)
			lasts = length{exact: in(end.wall).Sub(in(s.wall))}
		}
		if err == nil && !excepted(s.wall, in(s.wall)) {
			err = r.add(in(s.wall), lasts.after(s.wall, in), uid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// thisAndFuture adds the rest of a series at the time to which an override moves it. The former times stay busy too.
func (r *reader) thisAndFuture(series, override *component) error {
	was, err := r.timing(series)
	if err != nil {
		return err
	}
	now, err := r.timing(override)
	if err != nil {
		return err
	}
	id := override.get("RECURRENCE-ID")
	_, since, err := r.instant(id, id.value)
	if err != nil {
		return err
	}
	shift := now.in(now.start.wall).Sub(since)
	walls, err := r.repeats(series, was.start.wall, r.from.Add(-shift.Abs()).Add(-slack), was.in)
	for _, wall := range walls {
		if err == nil && was.in(wall).After(since) {
			err = r.add(was.in(wall).Add(shift), now.length.after(wall, was.in).Add(shift), series.get("UID").value)
		}
	}
	return err
}

func (r *reader) freeBusy(c *component) error {
	for p := range c.all("FREEBUSY") {
		if p.marked {
			continue
		}
		if err := r.dates(p, timing{in: inLocation(r.home)}, "", func(_, _ time.Time) bool { return false }); err != nil {
			return err
		}
	}
	return nil
}
