package sanctions

import (
	"fmt"
	"strings"
	"time"
)

// agreement is how well a birth date fits those of an entry.
type agreement int

const (
	notCompared agreement = iota
	differs
	nearListed
	withinListed
	sameDay
)

// period is the days from first up to, but without, end.
type period struct{ first, end time.Time }

// periodOf reads a date as the lists give it: a day, a month or a year, perhaps "circa" or "X to Y".
func periodOf(text string) (period, bool) {
	text, circa := strings.CutPrefix(strings.TrimSpace(text), "circa ")
	from, to, isRange := strings.Cut(text, " to ")
	if len(text) == len("1960-1962") && text[4] == '-' && !strings.Contains(text[5:], "-") {
		from, to, isRange = text[:4], text[5:], true
	}
	p, ok := dateOf(from)
	if isRange {
		last, lastOK := dateOf(to)
		p.end, ok = last.end, ok && lastOK
	}
	if circa {
		p = p.widened()
	}
	return p, ok
}

func dateOf(text string) (period, bool) {
	text, _, _ = strings.Cut(text, "T")
	for _, form := range []struct {
		layout       string
		months, days int
	}{{time.DateOnly, 0, 1}, {"2006/01/02", 0, 1}, {"2 Jan 2006", 0, 1}, {"2006-01", 1, 0}, {"Jan 2006", 1, 0}, {"2006", 12, 0}} {
		if t, err := time.Parse(form.layout, text); err == nil {
			return period{t, t.AddDate(0, form.months, form.days)}, true
		}
	}
	return period{}, false
}

func (p period) widened() period        { return period{p.first.AddDate(-1, 0, 0), p.end.AddDate(1, 0, 0)} }
func (p period) overlaps(q period) bool { return p.first.Before(q.end) && q.first.Before(p.end) }

// compareBirth says differs only if every listed date could be read.
func compareBirth(given string, listed []string) (best agreement) {
	ours, ok := periodOf(given)
	unread := false
	for _, date := range listed {
		switch theirs, read := periodOf(date); {
		case !ok || !read:
			unread = true
		case ours == theirs && ours.end.Sub(ours.first) == 24*time.Hour:
			return sameDay
		case ours.overlaps(theirs):
			best = withinListed
		case ours.overlaps(theirs.widened()):
			best = max(best, nearListed)
		default:
			best = max(best, differs)
		}
	}
	if unread && best == differs {
		return notCompared
	}
	return best
}

func explainBirth(given string, listed []string) string {
	switch {
	case len(listed) == 0:
		return "The list gives no birth date."
	case given == "":
		return "The application gives no birth date to compare."
	}
	return fmt.Sprintf([]string{
		notCompared:  "The birth date %s could not be compared with the listed %s.",
		differs:      "Against the hit: the birth date %s differs from the listed %s.",
		nearListed:   "The birth date %s is within a year of the listed %s.",
		withinListed: "For the hit: the birth date %s fits the listed %s.",
		sameDay:      "For the hit: the birth date %s is the same as the listed %s.",
	}[compareBirth(given, listed)], given, strings.Join(listed, " or "))
}
