package eml

import (
	"strconv"
	"strings"
)

// Answer is an attendee's answer to an invitation.
type Answer struct {
	// UID names the event, and Sequence its version.
	UID      string
	Sequence int
	Attendee string
	// Status is accepted, declined, tentative, delegated or needs-action, or proposed for another time.
	Status string
}

var (
	folded           = strings.NewReplacer("\n ", "", "\n\t", "")
	calendarMethod   = pattern(`(?im)^METHOD:\s*(REPLY|COUNTER)\s*$`)
	calendarUID      = pattern(`(?im)^UID(?:;[^:\n]*)?:\s*(\S+)`)
	calendarSequence = pattern(`(?im)^SEQUENCE:\s*(\d{1,9})`)
	calendarAttendee = pattern(`(?im)^ATTENDEE[;:].*`)
	attendeeStatus   = pattern(`(?i);PARTSTAT=(accepted|declined|tentative|delegated)`)
	attendeeAddress  = pattern(`(?i):mailto:(\S+)\s*$`)
)

// answer finds an iCalendar reply by its content, since it comes under several types.
func (p *part) answer() (a *Answer) {
	p.find(func(p *part) bool {
		if len(p.children) > 0 || len(p.body) > maxTextBytes || !isCalendar(p.content()) {
			return false
		}
		// A fold may fall inside a character, so lines are joined first.
		text := plain(Decode([]byte(folded.Replace(strings.ReplaceAll(string(p.content()), "\r\n", "\n"))), p.params["charset"]))
		method := strings.ToUpper(group(calendarMethod(), text))
		if method == "" {
			return false
		}
		attendee := calendarAttendee().FindString(text)
		a = &Answer{UID: group(calendarUID(), text), Attendee: group(attendeeAddress(), attendee), Status: "needs-action"}
		a.Sequence, _ = strconv.Atoi(group(calendarSequence(), text)) // the first version may have none
		if status := group(attendeeStatus(), quotedName().ReplaceAllString(attendee, "")); method == "COUNTER" {
			a.Status = "proposed"
		} else if status != "" {
			a.Status = strings.ToLower(status)
		}
		return true
	})
	return a
}

var calendarStart = pattern(`(?i)^\W*BEGIN:VCALENDAR`)

func isCalendar(content []byte) bool { return calendarStart().Match(content[:min(len(content), 100)]) }
