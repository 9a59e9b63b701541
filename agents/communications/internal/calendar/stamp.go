package calendar

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	dateLayout = "20060102"
	timeLayout = "20060102T150405"
)

// stamp is a date or a time as it is written. Its wall time is held as UTC.
type stamp struct {
	source      property
	wall        time.Time
	utc, allDay bool
}

func parseStamp(p property, text string) (s stamp, err error) {
	s.source = p
	bare, utc := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(text)), "Z")
	if s.allDay = len(bare) == len(dateLayout); s.allDay {
		s.wall, err = time.Parse(dateLayout, bare)
	} else {
		s.utc = utc
		s.wall, err = time.Parse(timeLayout, bare)
	}
	if err != nil {
		return s, p.errorf("has %.40q, which is not a date or time such as 20260131T093000", text)
	}
	return s, nil
}

// length is how long an event lasts. Days are the calendar's, so one may have 23 or 25 hours.
type length struct {
	days  int
	exact time.Duration
}

func (l length) after(wall time.Time, in zone) time.Time {
	return in(wall.AddDate(0, 0, l.days)).Add(l.exact)
}

var durationForm = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,8})S)?)?$`)

func parseLength(p property, text string) (length, error) {
	match := durationForm.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return length{}, p.errorf("has %.40q, which is not a duration such as PT30M", text)
	}
	var n [5]int
	for i, digits := range match[1:] {
		n[i], _ = strconv.Atoi(digits) // a part that is left out is zero
	}
	return length{7*n[0] + n[1], time.Duration(n[2])*time.Hour + time.Duration(n[3])*time.Minute + time.Duration(n[4])*time.Second}, nil
}
