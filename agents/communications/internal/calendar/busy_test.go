package calendar

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/mail"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/teambition/rrule-go"
	"golang.org/x/text/encoding/unicode"
)

// The window is two weeks from a Monday. Europe's summer time starts in its middle, on 29 March.
var (
	from      = time.Date(2026, 3, 23, 0, 0, 0, 0, time.UTC)
	to        = from.Add(14 * day)
	berlin, _ = Location("Europe/Berlin")
)

// feed takes lines with | between them.
func feed(components ...string) string {
	return strings.ReplaceAll("BEGIN:VCALENDAR|VERSION:2.0|"+strings.Join(components, "|")+"|END:VCALENDAR|", "|", "\r\n")
}

func event(lines string) string { return "BEGIN:VEVENT|" + lines + "|END:VEVENT" }

func busy(text string) (string, error) {
	spans, err := Busy(strings.NewReader(text), berlin, from, to)
	var found []string
	for _, s := range spans {
		found = append(found, s.Start.Format("0102 1504 ")+strings.TrimSuffix(s.End.Sub(s.Start).String(), "0m0s"))
	}
	return strings.Join(found, ", "), err
}

const (
	weekly     = "UID:a|DTSTART;TZID=Europe/Berlin:20200107T100000|DTEND;TZID=Europe/Berlin:20200107T110000|RRULE:FREQ=WEEKLY"
	twoWeeks   = "0324 0900 1h, 0331 0800 1h"
	customZone = "BEGIN:VTIMEZONE|TZID:(UTC+01:00) Amsterdam\\, Berlin|" +
		"BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETTO:+0100|RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10|END:STANDARD|" +
		"BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETTO:+0200|RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE"
)

func inZone(name string) string { return event(strings.ReplaceAll(weekly, "Europe/Berlin", name)) }

var feeds = []struct{ name, feed, want string }{
	{"empty", feed(), ""},
	{"a series keeps its wall time", feed(event(weekly)), twoWeeks},
	{"a Windows name", feed(inZone("W. Europe Standard Time")), twoWeeks},
	{"a path before the name", feed(inZone("/mozilla.org/20050126_1/Europe/Berlin")), twoWeeks},
	{"a zone of the feed's own", feed(inZone(`"(UTC+01:00) Amsterdam, Berlin"`), customZone), twoWeeks},
	{"the same unquoted", feed(customZone, inZone(`(UTC+01:00) Amsterdam, Berlin`)), twoWeeks},
	{"no zone", feed(event("DTSTART:20260324T100000|DURATION:PT1H")), "0324 0900 1h"},
	{"deleted", feed(event(weekly + "|EXDATE;TZID=Europe/Berlin:20200114T100000,20260324T100000")), "0331 0800 1h"},
	{"deleted in UTC and by date", feed(event(weekly + "|EXDATE:20260324T090000Z|EXDATE;VALUE=DATE:20260331")), ""},
	{"moved", feed(event("UID:a|RECURRENCE-ID:20260324T090000Z|DTSTART:20260325T120000Z|DURATION:PT2H"), event(weekly)), "0325 1200 2h, 0331 0800 1h"},
	{"moved into the past", feed(event(weekly), event("UID:a|RECURRENCE-ID:20260324T090000Z|DTSTART:20260101T120000Z|DTEND:20260101T130000Z")), "0331 0800 1h"},
	{"one cancelled", feed(event(weekly), event("UID:a|RECURRENCE-ID:20260331T080000Z|STATUS:CANCELLED")), "0324 0900 1h"},
	{"another series' override", feed(event(weekly), event("UID:b|RECURRENCE-ID:20260331T080000Z|STATUS:CANCELLED")), twoWeeks},
	{"this and future", feed(event(weekly), event("UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20260324T090000Z|DTSTART:20260324T120000Z|DURATION:PT1H")),
		"0324 1200 1h, 0331 0800 1h, 0331 1100 1h"},
	{"until, inclusive", feed(event(weekly + ";UNTIL=20260324T090000Z")), "0324 0900 1h"},
	{"until a date", feed(event(weekly + ";UNTIL=20260331")), twoWeeks},
	{"a count includes what is deleted", feed(event("DTSTART:20260322T100000Z|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=3|EXDATE:20260323T100000Z")), "0324 1000 1h"},
	{"extra dates", feed(event("DTSTART:20200101T100000Z|DURATION:PT1H|RDATE:20260324T100000Z|RDATE;VALUE=PERIOD:20260325T100000Z/PT3H")), "0324 1000 1h, 0325 1000 3h"},
	{"all of a short day", feed(event("DTSTART;VALUE=DATE:20260329")), "0328 2300 23h"},
	{"leave that began earlier", feed(event("DTSTART;VALUE=DATE:20250314|DTEND;VALUE=DATE:20250324|RRULE:FREQ=YEARLY")), "0313 2300 240h"},
	{"free", feed(event(weekly+"|TRANSP:TRANSPARENT"), event(weekly+"|X-MICROSOFT-CDO-BUSYSTATUS:FREE"), event(weekly+"|STATUS:CANCELLED")), ""},
	{"tentative", feed(event(weekly + "|STATUS:TENTATIVE")), twoWeeks},
	{"an alarm's duration", feed(event("DTSTART:20260324T100000Z|BEGIN:VALARM|DURATION:PT5H|END:VALARM|DURATION:PT1H")), "0324 1000 1h"},
	{"free and busy", feed("BEGIN:VFREEBUSY|FREEBUSY:20260324T100000Z/20260324T120000Z|FREEBUSY;FBTYPE=FREE:20260325T100000Z/PT1H|END:VFREEBUSY"), "0324 1000 2h"},
	{"a rule that never matches", feed(event("DTSTART:20200101T100000Z|DURATION:PT1H|RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=5")), ""},
	{"a fault long ago", feed(event("DTSTART;TZID=Nowhere:20200101T100000|DTEND;TZID=Nowhere:20200101T110000")), ""},
	{"two calendars", feed() + feed(event(weekly)), twoWeeks},
}

func TestBusyTimesHoweverTheFeedWasSaved(t *testing.T) {
	for _, c := range feeds {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.feed)
		require.NoError(t, err)
		for _, text := range []string{
			c.feed, wide, "\ufeff\n" + strings.TrimSpace(c.feed), strings.ReplaceAll(c.feed, "\r", ""), strings.ReplaceAll(c.feed, "\n", ""),
			strings.ReplaceAll(c.feed, "\r\n", " \r\r\n"), strings.ReplaceAll(c.feed, "T1", "T\r\n\t1"),
		} {
			got, err := busy(text)
			assert.NoError(t, err, c.name)
			assert.Equal(t, c.want, got, c.name)
		}
	}
}

func TestWhatCouldHideABusyTimeIsAnError(t *testing.T) {
	whole := feed(event(weekly))
	for text, want := range map[string]string{
		"":                            "not an iCalendar file",
		"<html>Sign in</html>":        "not an iCalendar file",
		whole[:len(whole)-15]:         "cut short",
		feed("BEGIN:VEVENT|UID:a"):    "line 5: END does not match",
		feed(inZone("EST")):           `line 5: DTSTART is in the time zone "EST"`,
		feed(event("UID:a")):          "line 3: DTSTART",
		feed(event(weekly + "X")):     "FREQ=WEEKLYX",
		feed(event(weekly + ";A=1")):  "not supported",
		feed("DTSTART:20260324"):      "outside any event",
		feed(event(event(weekly))):    "comes before the END",
		feed(event(weekly + ";WKST")): "cannot be read",
		feed(event("DTSTART:20260324T100000Z|DTEND:20260324T090000Z")):                               "before the event's start",
		feed(strings.Repeat(event("DTSTART:00010101|RRULE:FREQ=YEARLY;COUNT=999999999")+"|", 1_000)): "too long",
	} {
		_, err := busy(text)
		assert.ErrorContains(t, err, want)
	}
	_, err := Busy(io.LimitReader(rand.NewChaCha8([32]byte{}), 2*maxBytes), berlin, from, to)
	assert.ErrorContains(t, err, "larger than 32 MiB")
}

func TestEveryWindowsZoneIsKnown(t *testing.T) {
	require.Greater(t, len(fromWindows()), 130)
	for name := range fromWindows() {
		_, known := Location(name)
		assert.True(t, known, name)
	}
}

func TestOutlooksUIDIsRecognised(t *testing.T) {
	const uid = "wf.kickoff@vendor.example"
	s := Span{UID: "040000008200E00074C5B7101A82E008" + strings.ToUpper(hex.EncodeToString([]byte("vCal-Uid\x01\x00\x00\x00"+uid+"\x00")))}
	assert.True(t, s.IsEvent(uid))
	assert.False(t, s.IsEvent("other.kickoff@vendor.example"))
}

func TestRulesAgreeWithAnotherImplementation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	compared := 0
	for range 600 {
		text := pick(
			"FREQ=DAILY"+pick("", ";BYDAY=MO,TU,WE,TH,FR", ";BYMONTH=3,4", ";BYHOUR=9,15;BYMINUTE=0,30"),
			"FREQ=WEEKLY"+pick("", ";BYDAY=SU,TU", ";BYDAY=MO,FR,SA")+pick("", ";WKST=SU"),
			"FREQ=MONTHLY"+pick("", ";BYDAY=2TU", ";BYDAY=-1FR,5MO", ";BYMONTHDAY=31,-2", ";BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-1", ";BYDAY=FR;BYMONTHDAY=13"),
			"FREQ=YEARLY"+pick("", ";BYMONTH=11;BYDAY=4TH", ";BYDAY=20MO,-3SU", ";BYYEARDAY=100,-1", ";BYMONTH=2;BYMONTHDAY=29", ";BYMONTH=6,7"),
		) + pick("", ";INTERVAL=2", ";INTERVAL=5") + pick("", "", ";COUNT=40", ";UNTIL=20260901T120000Z")
		options, err := rrule.StrToROption(text)
		require.NoError(t, err)
		options.Dtstart = time.Date(2020, 1, 1+random.IntN(2400), 10, 15, 0, 0, berlin)
		theirs, err := rrule.NewRRule(*options)
		require.NoError(t, err)
		// The standard leaves a start that does not fit its rule undefined.
		start := theirs.After(options.Dtstart, true)
		if start.IsZero() {
			continue
		}
		end := from.AddDate(1, 0, 0)
		spans, err := Busy(strings.NewReader(feed(event("DTSTART:"+start.Format(timeLayout)+"|DURATION:PT1S|RRULE:"+text))), berlin, from, end)
		require.NoError(t, err)
		var want, got []int64
		for _, at := range theirs.Between(from, end, true) {
			want = append(want, at.Unix())
		}
		for _, s := range spans {
			got = append(got, s.Start.Unix())
		}
		require.Equal(t, want, got, "%s from %s", text, start)
		compared += len(want)
	}
	assert.Greater(t, compared, 5000)
}

func TestAnInvitationIsFoldedAndEscaped(t *testing.T) {
	text := Invitation{
		UID: "a", Start: from, End: from.Add(time.Hour), Title: strings.Repeat("語", 60) + ";,\\\r\nEND:VEVENT\r",
		Attendees: []mail.Address{{Name: "A\";ROLE=CHAIR:\nB", Address: "o'neil+tag@sample.example"}},
	}.String()
	for line := range strings.Lines(text) {
		assert.True(t, len(line) <= 77 && utf8.ValidString(line) && strings.IndexByte(line, '\r') == len(line)-2, line)
	}
	unfolded := strings.ReplaceAll(text, "\r\n ", "")
	assert.Contains(t, unfolded, `語\;\,\\\nEND:VEVENT `)
	assert.Contains(t, unfolded, `;RSVP=TRUE;CN="A';ROLE=CHAIR: B":mailto:o'neil+tag@sample.example`)
	got, err := busy(text)
	require.NoError(t, err)
	assert.Equal(t, "0323 0000 1h", got)
}

func FuzzBusy(f *testing.F) {
	for _, c := range feeds {
		f.Add(c.feed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spans, err := Busy(strings.NewReader(text), berlin, from, to)
		require.True(t, err == nil || spans == nil)
		for i, s := range spans {
			require.True(t, s.End.After(s.Start) && s.End.After(from) && s.Start.Before(to) && !s.Start.Before(spans[max(i-1, 0)].Start))
		}
	})
}

// BenchmarkBusy reads a year from feeds in which one event in fifty repeats. The cost per event should stay level.
func BenchmarkBusy(b *testing.B) {
	for _, size := range []int{1_000, 50_000} {
		events := make([]string, size)
		for i := range events {
			at := to.Add(-time.Duration(i) * time.Hour).Format(timeLayout)
			events[i] = event(fmt.Sprintf("UID:%d|DTSTART:%s|DTEND:%s59|SUMMARY:%s", i, at, at[:len(at)-2], strings.Repeat("x", 300)))
			if i%50 == 0 {
				events[i] = event(weekly)
			}
		}
		text := feed(events...)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := Busy(strings.NewReader(text), berlin, from, from.AddDate(1, 0, 0))
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/event")
		})
	}
}
