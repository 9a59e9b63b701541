// Package calendar reads busy times from iCalendar feeds, and writes invitations.
//
// A feed is outside input, and a misread one double-books a person. The usual libraries panic on some lines, and
// search to the year 9999 for a rule that never matches, so this package reads the format itself, within a budget.
package calendar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes = 32 << 20
	maxDepth = 8
)

// property is a content line, with the parameters that bear on time.
type property struct {
	line        int
	name, value string
	zone        string
	// marked is RANGE=THISANDFUTURE on a RECURRENCE-ID, and FBTYPE=FREE on a FREEBUSY.
	marked bool
}

func (p property) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s %s", p.line, p.name, fmt.Sprintf(format, args...))
}

type component struct {
	line       int
	name       string
	properties []property
	children   []*component
}

func (c *component) get(name string) property {
	for p := range c.all(name) {
		return p
	}
	return property{line: c.line, name: name}
}

func (c *component) all(name string) iter.Seq[property] {
	return func(yield func(property) bool) {
		for _, p := range c.properties {
			if p.name == name && p.value != "" && !yield(p) {
				return
			}
		}
	}
}

// kept leaves out all that says what an event is about.
var kept = map[string]bool{
	"UID": true, "DTSTART": true, "DTEND": true, "DURATION": true, "RRULE": true, "RDATE": true, "EXDATE": true, "RECURRENCE-ID": true,
	"STATUS": true, "TRANSP": true, "X-MICROSOFT-CDO-BUSYSTATUS": true, "FREEBUSY": true, "TZID": true, "TZOFFSETTO": true,
}

var errNotCalendar = errors.New("it is not an iCalendar file: give the address that ends in .ics, not that of the calendar's web page")

// parse returns the components of every calendar in a feed.
func parse(r io.Reader) ([]*component, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB: publish busy times only, or a shorter period", maxBytes>>20)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, errNotCalendar
	}
	var found, open []*component
	begun := false
	for number, line := range contentLines(data) {
		p := readProperty(number, line)
		switch name := p.name; {
		case len(open) == 0 && (name != "BEGIN" || !strings.EqualFold(p.value, "VCALENDAR")):
			if !begun || name == "BEGIN" {
				return nil, errNotCalendar
			}
		case name == "BEGIN" && len(open) == maxDepth:
			return nil, p.errorf("is nested too deeply")
		case name == "BEGIN":
			c := &component{line: number, name: strings.ToUpper(p.value)}
			switch {
			case len(open) == 1:
				found = append(found, c)
			case len(open) > 1 && (c.name == "VEVENT" || c.name == "VCALENDAR"):
				return nil, p.errorf("comes before the END of line %d", open[len(open)-1].line)
			case len(open) > 1:
				open[len(open)-1].children = append(open[len(open)-1].children, c)
			}
			open, begun = append(open, c), true
		case name == "END" && !strings.EqualFold(p.value, open[len(open)-1].name):
			return nil, p.errorf("does not match the BEGIN of line %d", open[len(open)-1].line)
		case name == "END":
			open = open[:len(open)-1]
		case name != "" && len(open) == 1 && strings.HasPrefix(name, "DT"):
			return nil, p.errorf("is outside any event")
		case name != "":
			open[len(open)-1].properties = append(open[len(open)-1].properties, p)
		}
	}
	switch {
	case !begun:
		return nil, errNotCalendar
	case len(open) > 0:
		return nil, errors.New("it is cut short: END:VCALENDAR is missing")
	}
	return found, nil
}

// contentLines unfolds lines, whatever ends them, and gives the number on which each starts. A line is valid only
// until the next.
func contentLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var whole []byte
		for number, first := 1, 1; ; number++ {
			if len(data) == 0 {
				if len(whole) > 0 {
					yield(first, whole)
				}

				return
			}
			line := data
			if end := bytes.IndexAny(data, "\r\n"); end < 0 {
				data = nil
			} else if line, data = data[:end], data[end:]; bytes.HasPrefix(data, []byte("\r\n")) {
				data = data[2:]
			} else {
				data = data[1:]
			}
			switch {
			case len(bytes.TrimSpace(line)) == 0:
			case len(whole) > 0 && (line[0] == ' ' || line[0] == '\t'):
				whole = append(whole, line[1:]...)
			case len(whole) > 0 && !yield(first, whole):
				return
			default:
				whole, first = append(whole[:0], line...), number
			}
		}
	}
}

// readProperty returns a property with no name for a line that does not bear on time.
func readProperty(number int, line []byte) property {
	end := bytes.IndexAny(line, ";:")
	if end < 0 {
		return property{}
	}
	p := property{line: number, name: strings.ToUpper(string(bytes.Trim(line[:end], " \t\ufeff")))}
	if !kept[p.name] && p.name != "BEGIN" && p.name != "END" {
		return property{}
	}
	rest := string(line[end:])
	// A time holds no colon, and some programs leave a zone such as (UTC+01:00) unquoted.
	colon := strings.LastIndexByte(rest, ':')
	if rest[0] == ':' || colon < 0 {
		colon = 0
	}
	p.value = strings.TrimSpace(rest[colon+1:])
	quoted := false
	for parameter := range strings.FieldsFuncSeq(rest[:colon], func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ';' && !quoted
	}) {
		switch key, value, _ := strings.Cut(parameter, "="); strings.ToUpper(strings.TrimSpace(key)) {
		case "TZID":
			p.zone = strings.Trim(value, `" `)
		case "RANGE":
			p.marked = true
		case "FBTYPE":
			p.marked = strings.EqualFold(value, "FREE")
		}
	}
	return p
}
