package communications

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// week is when somebody works, by the clock on their wall.
type week struct {
	days [7]bool
	// shifts are the starts and ends of work, in minutes from midnight.
	shifts [][2]int
}

var shiftForm = regexp.MustCompile(`^\s*(\d\d?)(?:[:.]([0-5]\d))?\s*[-–]\s*(\d\d?)(?:[:.]([0-5]\d))?\s*$`)

func newWeek(hours string, days []string) (w week, err error) {
	for shift := range strings.SplitSeq(cmp.Or(hours, "09:00-17:00"), ",") {
		var n [5]int
		for i, digits := range shiftForm.FindStringSubmatch(shift) {
			n[i], _ = strconv.Atoi(digits) // minutes that are left out are zero
		}
		start, end := n[1]*60+n[2], n[3]*60+n[4]
		if start >= end || end > 24*60 {
			return w, fmt.Errorf(`hours: %q is not like "09:00-17:00" or "09:00-12:00, 13:00-17:00", on the 24-hour clock and within one day`, hours)
		}
		w.shifts = append(w.shifts, [2]int{start, end})
	}
	if len(days) == 0 {
		days = []string{"mon", "tue", "wed", "thu", "fri"}
	}
	for _, name := range days {
		known := false
		for d := range w.days {
			if len(name) >= 2 && strings.HasPrefix(strings.ToLower(time.Weekday(d).String()), strings.ToLower(name)) {
				w.days[d], known = true, true
			}
		}
		if !known {
			return w, fmt.Errorf("days: %q is not a day: list each one, as in [mon, tue, wed]", name)
		}
	}
	return w, nil
}

// covers reports whether a call lies wholly within one shift.
func (w week) covers(start time.Time, duration time.Duration, zone *time.Location) bool {
	local := start.In(zone)
	y, m, d := local.Date()
	return w.days[local.Weekday()] && slices.ContainsFunc(w.shifts, func(shift [2]int) bool {
		return local.Hour()*60+local.Minute() >= shift[0] && !start.Add(duration).After(time.Date(y, m, d, 0, shift[1], 0, 0, zone))
	})
}
