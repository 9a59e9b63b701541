package calendar

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var errTooMuch = errors.New("its repeating events take too long to work out: publish busy times only, or a shorter period")

// budget is how many more days and occurrences may be looked at in one feed.
type budget int

func (b *budget) spend(n int) error {
	if *b -= budget(n); *b < 0 {
		return errTooMuch
	}
	return nil
}

// rule is an RRULE. It works on wall times, which are held as UTC.
type rule struct {
	source          property
	frequency       string
	interval, count int
	until           *stamp
	weekStart       time.Weekday
	weekdays        []weekday
	// unsupported names a part that no calendar program offers its users.
	unsupported string

	months, monthDays, yearDays, positions, hours, minutes []int
}

// weekday is "the nth Monday", counted from the end if negative, or every Monday if zero.
type weekday struct {
	nth int
	day time.Weekday
}

var dayNames = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}

func parseRule(p property) (rule, error) {
	r := rule{source: p, interval: 1, weekStart: time.Monday}
	for part := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(p.value, " ", "")), ";") {
		key, value, _ := strings.Cut(part, "=")
		ok := value != ""
		numbers := func(text string, least, most int) (list []int) {
			for item := range strings.SplitSeq(text, ",") {
				n, err := strconv.Atoi(item)
				ok = ok && err == nil && n >= least && n <= most
				list = append(list, n)
			}
			slices.Sort(list)
			return slices.Compact(list)
		}
		switch key {
		case "FREQ":
			r.frequency = value
		case "INTERVAL":
			r.interval = numbers(value, 1, 10_000)[0]
		case "COUNT":
			r.count = numbers(value, 1, 1<<30)[0]
		case "UNTIL":
			until, err := parseStamp(p, value)
			r.until, ok = &until, err == nil
		case "WKST":
			r.weekStart = time.Weekday(slices.Index(dayNames, value))
			ok = r.weekStart >= 0
		case "BYDAY":
			for item := range strings.SplitSeq(value, ",") {
				cut := max(len(item)-2, 0)
				w := weekday{day: time.Weekday(slices.Index(dayNames, item[cut:]))}
				if cut > 0 {
					w.nth = numbers(item[:cut], -53, 53)[0]
				}
				if ok = ok && w.day >= 0; ok && !slices.Contains(r.weekdays, w) {
					r.weekdays = append(r.weekdays, w)
				}
			}
		case "BYMONTH":
			r.months = numbers(value, 1, 12)
		case "BYMONTHDAY":
			r.monthDays = numbers(value, -31, 31)
		case "BYYEARDAY":
			r.yearDays = numbers(value, -366, 366)
		case "BYSETPOS":
			r.positions = numbers(value, -366, 366)
		case "BYHOUR":
			r.hours = numbers(value, 0, 23)
		case "BYMINUTE":
			r.minutes = numbers(value, 0, 59)
		case "", "BYSECOND":
			ok = true
		default:
			if !strings.HasPrefix(key, "X-") && part != "RSCALE=GREGORIAN" {
				r.unsupported = part
			}
		}
		if !ok {
			return r, p.errorf("has %.40q, which cannot be read", part)
		}
	}
	if !slices.Contains([]string{"DAILY", "WEEKLY", "MONTHLY", "YEARLY"}, r.frequency) {
		r.unsupported = "FREQ=" + r.frequency
	}
	return r, nil
}

// expand returns the occurrences after start that lie between two wall times. Start itself is the first of COUNT.
func (r rule) expand(start, from, to time.Time, in zone, b *budget) (found []time.Time, err error) {
	if r.until != nil && r.until.wall.Add(2*day).Before(from) {
		return nil, nil
	}
	if r.unsupported != "" {
		return nil, r.source.errorf("has %.40q, which is not supported", r.unsupported)
	}
	r.inherit(start)
	n, seen := 0, 1
	if r.count == 0 { // with nothing to count, the periods before the window do not matter
		n = max(r.periodsBetween(start, from)/r.interval-1, 0)
	}
	for ; ; n++ {
		first, end := r.period(start, n*r.interval)
		if first.After(to) {
			return found, nil
		}
		times, err := r.within(first, end, start.Second(), b)
		if err != nil {
			return nil, err
		}
		for _, t := range times {
			if !t.After(start) {
				continue
			}
			if seen++; r.count > 0 && seen > r.count || t.After(to) || r.endsBefore(t, in) {
				return found, nil
			}
			if !t.Before(from) {
				found = append(found, t)
			}
		}
	}
}

func (r *rule) endsBefore(wall time.Time, in zone) bool {
	switch {
	case r.until == nil:
		return false
	case r.until.allDay:
		return !wall.Before(r.until.wall.Add(day))
	case r.until.utc:
		return in(wall).After(r.until.wall)
	}
	return wall.After(r.until.wall)
}

// inherit takes from the first occurrence what the rule leaves unsaid.
func (r *rule) inherit(start time.Time) {
	if len(r.weekdays)+len(r.monthDays)+len(r.yearDays) == 0 {
		switch r.frequency {
		case "WEEKLY":
			r.weekdays = []weekday{{day: start.Weekday()}}
		case "YEARLY":
			if r.months == nil {
				r.months = []int{int(start.Month())}
			}
			fallthrough
		case "MONTHLY":
			r.monthDays = []int{start.Day()}
		}
	}
	if r.hours == nil {
		r.hours = []int{start.Hour()}
	}
	if r.minutes == nil {
		r.minutes = []int{start.Minute()}
	}
}

func (r *rule) periodsBetween(a, b time.Time) int {
	days := int((b.Unix() - a.Unix()) / int64(day/time.Second))
	switch r.frequency {
	case "WEEKLY":
		return days / 7
	case "MONTHLY":
		return (b.Year()-a.Year())*12 + int(b.Month()-a.Month())
	case "YEARLY":
		return b.Year() - a.Year()
	}
	return days
}

// period returns the nth day, week, month or year after the one that holds start.
func (r *rule) period(start time.Time, n int) (first, end time.Time) {
	y, m, d := start.Date()
	switch r.frequency {
	case "WEEKLY":
		first = time.Date(y, m, d+7*n-int(start.Weekday()-r.weekStart+7)%7, 0, 0, 0, 0, time.UTC)
		return first, first.Add(7 * day)
	case "MONTHLY":
		first = time.Date(y, m+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
		return first, first.AddDate(0, 1, 0)
	case "YEARLY":
		first = time.Date(y+n, 1, 1, 0, 0, 0, 0, time.UTC)
		return first, first.AddDate(1, 0, 0)
	}
	first = time.Date(y, m, d+n, 0, 0, 0, 0, time.UTC)
	return first, first.Add(day)
}

// within returns one period's occurrences, in order.
func (r *rule) within(first, end time.Time, second int, b *budget) (times []time.Time, err error) {
	cost := 1 + (len(r.weekdays)+len(r.yearDays)+len(r.positions))/16
	for d := first; d.Before(end); d = d.Add(day) {
		if err := b.spend(cost); err != nil {
			return nil, err
		}
		if !r.matches(d) {
			continue
		}
		if err := b.spend(len(r.hours) * len(r.minutes)); err != nil {
			return nil, err
		}
		for _, hour := range r.hours {
			for _, minute := range r.minutes {
				times = append(times, d.Add(time.Duration(hour*3600+minute*60+second)*time.Second))
			}
		}
	}
	if r.positions == nil {
		return times, nil
	}
	var chosen []time.Time
	for i, t := range times {
		if listed(r.positions, i+1, len(times)) {
			chosen = append(chosen, t)
		}
	}
	return chosen, nil
}

// listed reports whether a sorted list names the nth of so many, from either end. No list names them all.
func listed(list []int, nth, of int) bool {
	_, fromStart := slices.BinarySearch(list, nth)
	_, fromEnd := slices.BinarySearch(list, nth-of-1)
	return list == nil || fromStart || fromEnd
}

func (r *rule) matches(d time.Time) bool {
	y, m, nth := d.Date()
	if !listed(r.months, int(m), 12) || r.weekdays != nil && !slices.ContainsFunc(r.weekdays, func(w weekday) bool { return w.day == d.Weekday() }) {
		return false
	}
	of, inYear := time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day(), time.Date(y, 12, 31, 0, 0, 0, 0, time.UTC).YearDay()
	if !listed(r.monthDays, nth, of) || !listed(r.yearDays, d.YearDay(), inYear) {
		return false
	}
	if r.frequency == "YEARLY" && r.months == nil {
		nth, of = d.YearDay(), inYear
	}
	counted := r.frequency == "YEARLY" || r.frequency == "MONTHLY"
	return r.weekdays == nil || slices.ContainsFunc(r.weekdays, func(w weekday) bool {
		return w.day == d.Weekday() && (w.nth == 0 || !counted || w.nth == (nth+6)/7 || w.nth == -(of-nth)/7-1)
	})
}
