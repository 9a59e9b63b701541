package calendar

import (
	"fmt"
	"net/mail"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Invitation asks people to an event, updates it or calls it off (RFC 5546).
type Invitation struct {
	Cancel           bool
	UID              string
	Sequence         int
	Sent, Start, End time.Time
	Title, Agenda    string
	Link             string
	Organizer        mail.Address
	Attendees        []mail.Address
}

// Method is the invitation's METHOD, which its media type must repeat.
func (v Invitation) Method() string {
	if v.Cancel {
		return "CANCEL"
	}
	return "REQUEST"
}

var (
	textEscapes = strings.NewReplacer(`\`, `\\`, ";", `\;`, ",", `\,`, "\r\n", `\n`, "\n", `\n`)
	// A parameter has no escape that Outlook reads.
	nameEscapes = strings.NewReplacer(`"`, "'", `\`, " ", "^", " ")
)

// String returns the invitation as an iCalendar file.
func (v Invitation) String() string {
	var out strings.Builder
	line := func(name, value string) {
		if value != "" {
			fold(&out, name+":"+value)
		}
	}
	utc := func(t time.Time) string { return t.UTC().Format(timeLayout) + "Z" }
	person := func(name string, who mail.Address) {
		if who.Name != "" {
			name += `;CN="` + nameEscapes.Replace(who.Name) + `"`
		}
		line(name, "mailto:"+who.Address)
	}
	status, attendee := "CONFIRMED", "ATTENDEE;CUTYPE=INDIVIDUAL;ROLE=REQ-PARTICIPANT;PARTSTAT=NEEDS-ACTION;RSVP=TRUE"
	if v.Cancel {
		status, attendee = "CANCELLED", "ATTENDEE"
	}
	line("BEGIN", "VCALENDAR")
	line("VERSION", "2.0")
	line("PRODID", "-//Usher//Kickoff//EN")
	line("METHOD", v.Method())
	line("BEGIN", "VEVENT")
	line("UID", v.UID)
	line("SEQUENCE", fmt.Sprint(v.Sequence))
	line("DTSTAMP", utc(v.Sent))
	line("DTSTART", utc(v.Start))
	line("DTEND", utc(v.End))
	line("STATUS", status)
	line("SUMMARY", textEscapes.Replace(v.Title))
	line("DESCRIPTION", textEscapes.Replace(v.Agenda))
	line("LOCATION", textEscapes.Replace(v.Link))
	line("URL", v.Link)
	person("ORGANIZER", v.Organizer)
	for _, who := range v.Attendees {
		person(attendee, who)
	}
	line("END", "VEVENT")
	line("END", "VCALENDAR")
	return out.String()
}

// fold writes one content line in pieces of at most 75 bytes. No character in it can start another.
func fold(out *strings.Builder, line string) {
	const width = 75
	used := 0
	for _, r := range line {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			r = ' '
		}
		if used+utf8.RuneLen(r) > width {
			out.WriteString("\r\n ")
			used = 1
		}
		n, _ := out.WriteRune(r)
		used += n
	}
	out.WriteString("\r\n")
}
