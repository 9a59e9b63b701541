package communications

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	feedLife    = time.Minute
	feedTimeout = 20 * time.Second
	// feedReach covers every time that can be booked.
	feedReach = maxAhead + (maxWithinDays+2)*day
)

var webcal = regexp.MustCompile(`(?i)^webcals?:`)

// feed is a host's published calendar.
type feed struct {
	url, owner string
	zone       *time.Location
	guard      *guard.Guard
	fetches    singleflight.Group

	mu    sync.Mutex
	read  time.Time
	spans []calendar.Span
}

// newFeed returns nil for a host with no calendar.
func newFeed(h Host, zone *time.Location) (*feed, error) {
	if h.CalendarURL == "" {
		return nil, nil
	}
	u, ok := guard.WebURL(webcal.ReplaceAllString(strings.TrimSpace(h.CalendarURL), "https:"))
	if !ok {
		return nil, errors.New("calendar_url: give the feed's address, starting with https:// or webcal://")
	}
	return &feed{url: u.String(), owner: h.Email, zone: zone, guard: guard.New("calendar", guard.Limits{Timeout: feedTimeout})}, nil
}

// busy returns the busy times, by their starts. Its error is never a deferral, which would hold up every welcome.
func (f *feed) busy(ctx context.Context, now time.Time) ([]calendar.Span, error) {
	_, err, _ := f.fetches.Do("", func() (any, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if now.Sub(f.read).Abs() < feedLife {
			return nil, nil
		}
		return nil, f.guard.Do(ctx, func(ctx context.Context) error {
			spans, err := f.fetch(ctx, now)
			if err == nil {
				f.read, f.spans = now, spans
			}
			return err
		})
	})
	if err != nil {
		return nil, errors.New("the calendar of " + f.owner + " cannot be read; check its calendar_url: " + err.Error())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.spans, nil
}

func (f *feed) fetch(ctx context.Context, now time.Time) ([]calendar.Span, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, guard.WithoutURL(err)
	}
	reply, err := guard.Send(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return calendar.Busy(reply.Body, f.zone, now.Add(-day), now.Add(feedReach))
}
