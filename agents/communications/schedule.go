package communications

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"slices"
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
