package figures

import (
	"strings"
	"time"
)

var rangeWords = set("to through thru until till bis zum au al hasta el a tot en met t m")

// rangeStart reads a day, with or without its month, that takes its year from the date that ends the range.
func rangeStart(t []token, gap string, end Date) (Date, bool) {
	linked := len(gap) < 8 && strings.ContainsFunc(gap, isDash)
	for range 3 {
		if len(t) > 0 && rangeWords[plain(t[len(t)-1].text)] {
			t, linked = t[:len(t)-1], true
		}
	}
	if !linked || end.Compact {
		return Date{}, false
	}
	last, _ := time.Parse(time.DateOnly, end.Readings[0])
	for i := max(0, len(t)-4); i < len(t); i++ {
		day, month := dayAndMonth(t[i:], end)
		if day == 0 || i > 0 && t[i-1].digits && len(t[i].gap) == 1 && t[i].gap != " " && t[i].gap != "\n" {
			continue
		}
		if month == 0 {
			month = int(last.Month())
		} else if month > int(last.Month()) {
			last = last.AddDate(-1, 0, 1-last.Day())
		}
		start := reading(iso(last.Year(), month, day))
		start.Start, start.End, start.Partial = t[i].start, t[len(t)-1].end, true
		return start, len(start.Readings) > 0 && start.Readings[0] < end.Readings[0]
	}
	return Date{}, false
}

// dayAndMonth reads tokens that hold a day, perhaps a month, and nothing else.
func dayAndMonth(t []token, end Date) (day, month int) {
	if month = monthOf(t[0]); month > 0 {
		if day, i := dayAt(t, 1); skipFillers(t, i) == len(t) {
			return day, month
		}
		return 0, 0
	}
	day, i := dayAt(t, 0)
	switch i = skipFillers(t, i); {
	case i == len(t) && end.dayFirst == "" && end.monthFirst == "":
		return day, 0
	case i != len(t)-1:
		return 0, 0
	case monthAt(t, i) > 0:
		return day, monthOf(t[i])
	case end.dayFirst != "" && (t[i].gap == "." || t[i].gap == "/") && small(t[i]) > 0:
		return day, small(t[i])
	}
	return 0, 0
}
