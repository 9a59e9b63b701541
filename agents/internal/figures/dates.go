package figures

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Date is a day, as written in text[Start:End].
type Date struct {
	Start, End int
	// Readings holds the ISO dates that it can mean, likeliest first. There is at least one.
	Readings []string
	// Compact is set for eight bare digits, which outside XML are more often a serial number.
	Compact bool
	// Partial is set for the start of a range that takes its year from the next date.
	Partial bool
	// dayFirst and monthFirst are the readings of a date in digits that starts with its day or its month.
	dayFirst, monthFirst string
	dotted               bool
}

var (
	months = numbered(
		"january jan januar janner janvier janv enero ene januari",
		"february feb februar febr fevrier fevr fev febrero februari",
		"march mar marz maerz mrz mars marzo maart mrt",
		"april apr avril avr abril abr",
		"may mai mayo mei",
		"june jun juni juin junio",
		"july jul juli juillet juil julio",
		"august aug aout agosto ago augustus",
		"september sep sept septembre septiembre setiembre",
		"october oct oktober okt octobre octubre",
		"november nov novembre noviembre",
		"december dec dezember dez decembre diciembre dic",
	)
	ordinals = numbered(
		"first premier primero ersten eerste", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
		"tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth",
		"nineteenth", "twentieth", "", "", "", "", "", "", "", "", "", "thirtieth",
	)
	tens    = map[string]int{"twenty": 20, "thirty": 30}
	fillers = set("st nd rd th er re e eme ste ten º o day of de del dia dias mes")
)

// Dates returns the dates in a text, in order. The start of a range, as in "1 to 31 March 2024", counts as one.
func Dates(text string) []Date {
	var dates []Date
	tokens := tokenise(text)
	for i, free := 0, 0; i < len(tokens); i++ {
		date, used := dateAt(tokens[i:])
		if used == 0 || continuesNumber(tokens, i) && i > free {
			continue
		}
		if start, ok := rangeStart(tokens[free:i], tokens[i].gap, date); ok {
			dates = append(dates, start)
		}
		dates = append(dates, date)
		i += used - 1
		free = i + 1
	}
	return dates
}

// continuesNumber reports whether a token is the tail of something like a version or an amount.
func continuesNumber(tokens []token, i int) bool {
	return i > 0 && tokens[i].digits && tokens[i-1].digits && (tokens[i].gap == "." || tokens[i].gap == "/")
}

func dateAt(t []token) (date Date, used int) {
	for _, read := range [...]func([]token) (Date, int){inDigits, dayThenMonth, monthThenDay, yearFirst, compact} {
		if date, used = read(t); used > 0 && len(date.Readings) > 0 {
			date.Start, date.End = t[0].start, t[used-1].end
			return date, used
		}
	}
	return Date{}, 0
}

func inDigits(t []token) (Date, int) {
	if len(t) < 3 || !t[0].digits || !t[1].digits || !t[2].digits || len(t[1].text) > 2 {
		return Date{}, 0
	}
	// A till may print the time right after the year.
	if len(t) > 3 && t[3].gap == ":" && len(t[2].text) == len("202409") {
		t = []token{t[0], t[1], {text: t[2].text[:4], digits: true, gap: t[2].gap}}
	}
	first, second := separator(t[1].gap), separator(t[2].gap)
	fullYear := len(t[0].text) == 4 || len(t[2].text) == 4
	// Recognition often takes one of the full stops for a comma.
	if fullYear && (first == ',' && second == '.' || first == '.' && second == ',') {
		first, second = '.', '.'
	}
	switch {
	case first == 0 || first != second || first == ',':
		return Date{}, 0
	case first == ' ' && (!fullYear || len(t[0].text)+len(t[1].text)+len(t[2].text) != 8):
		return Date{}, 0
	case len(t) > 3 && t[3].digits && t[3].gap == t[2].gap && first != ' ' && (first != '-' || !fullYear):
		return Date{}, 0
	case len(t[0].text) == 4:
		return reading(iso(year(t[0]), small(t[1]), small(t[2]))), 3
	case !fullYear && first == '.' && (len(t[0].text) < 2 || len(t[1].text) < 2) && year(t[2]) < 2010:
		return Date{}, 0
	}
	dayFirst, monthFirst := iso(year(t[2]), small(t[1]), small(t[0])), iso(year(t[2]), small(t[0]), small(t[1]))
	date := reading(dayFirst, monthFirst)
	if len(date.Readings) == 0 && !fullYear && first != '.' && len(t[1].text) == 2 {
		date = reading(iso(year(t[0]), small(t[1]), small(t[2])))
	}
	date.dayFirst, date.monthFirst, date.dotted = dayFirst, monthFirst, first == '.'
	return date, 3
}

// separator returns the one mark that a gap holds, a space for a single space, and 0 for anything else.
func separator(gap string) rune {
	if gap == " " {
		return ' '
	}
	mark := []rune(strings.Trim(gap, " \u00a0"))
	switch {
	case len(mark) != 1 || len(gap) > 5:
		return 0
	case isDash(mark[0]):
		return '-'
	case strings.ContainsRune("./,", mark[0]):
		return mark[0]
	}
	return 0
}

func dayThenMonth(t []token) (Date, int) {
	day, i := dayAt(t, 0)
	if day == 0 {
		return Date{}, 0
	}
	i = skipFillers(t, i)
	month := monthAt(t, i)
	if month == 0 {
		return Date{}, 0
	}
	// Passports name the month in two languages.
	if monthAt(t, i+1) == month {
		i++
	}
	// In "Dec 15 - Jan 14, 2024" the month belongs to the day after it.
	if spacedDash(t[i].gap) && (i+1 == len(t) || !spacedDash(t[i+1].gap)) {
		return Date{}, 0
	}
	i = skipFillers(t, i+1)
	return reading(iso(yearAt(t, i), month, day)), i + 1
}

func spacedDash(gap string) bool { return separator(gap) == '-' && strings.Contains(gap, " ") }

func monthThenDay(t []token) (Date, int) {
	month := monthOf(t[0])
	if month == 0 {
		return Date{}, 0
	}
	day, i := dayAt(t, 1)
	i = skipFillers(t, i)
	return reading(iso(yearAt(t, i), month, day)), i + 1
}

func yearFirst(t []token) (Date, int) {
	switch {
	case len(t) < 3 || !t[0].digits || len(t[0].text) != 4:
		return Date{}, 0
	case len(t) >= 5 && (t[1].text == "年" && t[3].text == "月" || t[1].text == "년" && t[3].text == "월"):
		return reading(iso(year(t[0]), small(t[2]), small(t[4]))), 5
	case t[1].gap == t[2].gap && (t[1].gap == "-" || t[1].gap == "/"):
		return reading(iso(year(t[0]), monthOf(t[1]), small(t[2]))), 3
	}
	return Date{}, 0
}

func compact(t []token) (Date, int) {
	if !t[0].digits || len(t[0].text) != 8 {
		return Date{}, 0
	}
	n, _ := strconv.Atoi(t[0].text)
	date := reading(iso(n/10000, n/100%100, n%100))
	date.Compact = true
	return date, 1
}

// joined reports whether a token exists, and follows the one before it as the parts of a date do.
func joined(t []token, i int) bool {
	if i >= len(t) {
		return false
	}
	marks := strings.TrimFunc(t[i].gap, unicode.IsSpace)
	return i == 0 || len(t[i].gap) <= 6 && strings.Count(t[i].gap, "\n") < 2 &&
		!strings.ContainsFunc(marks, func(r rune) bool { return !isDash(r) && !strings.ContainsRune(" .,/'’°", r) })
}

func dayAt(t []token, i int) (day, next int) {
	switch {
	case !joined(t, i):
		return 0, i
	case t[i].digits:
		return small(t[i]), i + 1
	}
	word := plain(t[i].text)
	if ten := tens[word]; ten > 0 && joined(t, i+1) && ordinals[plain(t[i+1].text)] > 0 {
		return ten + ordinals[plain(t[i+1].text)], i + 2
	}
	return ordinals[word], i + 1
}

func skipFillers(t []token, i int) int {
	for limit := i + 4; i < limit && joined(t, i) && fillers[plain(t[i].text)]; {
		i++
	}
	return i
}

func monthAt(t []token, i int) int {
	if !joined(t, i) {
		return 0
	}
	return monthOf(t[i])
}

func monthOf(t token) int {
	if t.digits || len(t.text) < 3 || len(t.text) > 11 {
		return 0
	}
	return months[plain(t.text)]
}

// yearAt does not take the hour of a time, or the start of an amount, for a year of two digits.
func yearAt(t []token, i int) int {
	if !joined(t, i) {
		return 0
	}
	if len(t[i].text) == 2 && (strings.Contains(t[i].gap, "\n") || strings.Contains(t[i].gap, "  ") ||
		i+1 < len(t) && t[i+1].digits && len(t[i+1].gap) == 1 && strings.ContainsAny(t[i+1].gap, ":.,/-")) {
		return 0
	}
	return year(t[i])
}

// year reads two digits as a year from 1960 to 2059.
func year(t token) int {
	n, _ := strconv.Atoi(t.text)
	switch {
	case t.digits && len(t.text) == 4:
		return n
	case !t.digits || len(t.text) != 2:
		return 0
	case n < 60:
		return 2000 + n
	}
	return 1900 + n
}

// small returns a number of one or two digits, or 0.
func small(t token) int {
	if !t.digits || len(t.text) > 2 {
		return 0
	}
	n, _ := strconv.Atoi(t.text)
	return n
}

// iso returns "" for a day that does not exist.
func iso(year, month, day int) string {
	if year < 1800 || year > 2099 || month < 1 || month > 12 {
		return ""
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if date.Day() != day {
		return ""
	}
	return date.Format(time.DateOnly)
}

func reading(dates ...string) Date {
	return Date{Readings: slices.Compact(slices.DeleteFunc(dates, func(date string) bool { return date == "" }))}
}
