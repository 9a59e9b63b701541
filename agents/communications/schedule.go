package communications

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
)

const (
	day           = 24 * time.Hour
	maxNotice     = 14 * day
	maxWithinDays = 90
	// maxAhead is the furthest time that a person may ask for.
	maxAhead = 270 * day
	maxHosts = 50
	roomMark = "{room}"
)

// grids are the lengths that a slot may have. Slots start at multiples of theirs in UTC, so no two overlap.
var grids = []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour}

// schedule is the checked form of Kickoff.
type schedule struct {
	hosts                          []*host
	duration, grid, notice, within time.Duration
	client                         week
}

type host struct {
	Host
	zone *time.Location
	week week
	// feed is nil for a host with no calendar.
	feed *feed
}

func newSchedule(c Kickoff) (s *schedule, err error) {
	s = &schedule{duration: cmp.Or(c.Duration, 30*time.Minute), notice: cmp.Or(c.Notice, day), within: time.Duration(cmp.Or(c.WithinDays, 30)) * day}
	fitting := slices.IndexFunc(grids, func(grid time.Duration) bool { return grid >= s.duration })
	switch {
	case fitting < 0 || s.duration < 5*time.Minute:
		return nil, errors.New("duration: give from 5m to 2h")
	case s.notice < time.Minute || s.notice > maxNotice:
		return nil, fmt.Errorf("notice: give from 1m to %.0fh", maxNotice.Hours())
	case c.WithinDays < 0 || c.WithinDays > maxWithinDays:
		return nil, fmt.Errorf("within_days: give from 1 to %d", maxWithinDays)
	case len(c.Hosts) > maxHosts:
		return nil, fmt.Errorf("hosts: give at most %d", maxHosts)
	}
	s.grid = grids[fitting]
	if s.client, err = newWeek(c.ClientHours, c.ClientDays); err != nil {
		return nil, fmt.Errorf("client_%w", err)
	}
	for i, given := range c.Hosts {
		h, err := newHost(given)
		if err == nil && s.host(h.Email) != nil {
			err = errors.New("email: this host is listed twice")
		}
		if err != nil {
			return nil, fmt.Errorf("hosts[%d].%w", i, err)
		}
		s.hosts = append(s.hosts, h)
	}
	return s, nil
}

func newHost(c Host) (*host, error) {
	address, err := mail.ParseAddress(c.Email)
	if err != nil {
		return nil, errors.New("email: give the host's mail address")
	}
	c.Email, c.Name, c.MeetingURL = address.Address, letters.OneLine(cmp.Or(c.Name, address.Name)), strings.TrimSpace(c.MeetingURL)
	zone, known := calendar.Location(c.TimeZone)
	if !known {
		return nil, errors.New("time_zone: give a name such as Europe/London")
	}
	if !letters.IsLink(c.MeetingURL) || strings.ContainsAny(strings.ReplaceAll(c.MeetingURL, roomMark, ""), "{}") {
		return nil, errors.New("meeting_url: give the link to the call, starting with https://; it may hold " + roomMark)
	}
	h := &host{Host: c, zone: zone}
	if h.week, err = newWeek(c.Hours, c.Days); err == nil {
		h.feed, err = newFeed(c, zone)
	}
	return h, err
}

// host returns nil for an address that is not, or no longer, a host's.
func (s *schedule) host(email string) *host {
	if i := slices.IndexFunc(s.hosts, func(h *host) bool { return strings.EqualFold(h.Email, email) }); i >= 0 {
		return s.hosts[i]
	}
	return nil
}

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
