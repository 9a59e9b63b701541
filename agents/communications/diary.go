package communications

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// diary is a host's busy times, in order and with no overlaps.
type diary struct {
	*host
	busy []calendar.Span
}

func (d diary) isFree(start, end time.Time) bool {
	i := sort.Search(len(d.busy), func(i int) bool { return d.busy[i].End.After(start) })
	return i == len(d.busy) || !d.busy[i].Start.Before(end)
}

// diaries leaves out the hosts whose calendars cannot be read. Each client has its own order of the rest, which
// shares the load, and starts with the host that it already has.
func (j *job) diaries(ctx context.Context) ([]diary, error) {
	hosts, was := slices.Clone(j.schedule.hosts), j.recordedCall()
	rank := func(h *host) int64 {
		if strings.EqualFold(h.Email, was.Host) {
			return -1
		}
		return int64(crc32.ChecksumIEEE([]byte(digest(j.task.WorkflowID, h.Email))))
	}
	slices.SortFunc(hosts, func(a, b *host) int { return cmp.Compare(rank(a), rank(b)) })
	diaries, faults := make([]diary, len(hosts)), make([]error, len(hosts))
	var wg sync.WaitGroup
	for i, h := range hosts {
		if h.feed == nil {
			diaries[i].host = h
			continue
		}
		wg.Go(func() {
			faults[i] = contain.Panic(func() (err error) {
				diaries[i], err = j.readDiary(ctx, h)
				return err
			})
		})
	}
	wg.Wait()
	return slices.DeleteFunc(diaries, func(d diary) bool { return d.host == nil }), errors.Join(faults...)
}

// readDiary joins the busy times in a host's feed, less those of the client's own call.
func (j *job) readDiary(ctx context.Context, h *host) (diary, error) {
	spans, err := h.feed.busy(ctx, j.at)
	if err != nil {
		return diary{}, err
	}
	d, was, uid := diary{host: h}, j.recordedCall(), j.uid()
	hosting := was.Status == onboarding.KickoffBooked && strings.EqualFold(h.Email, was.Host)
	for _, s := range spans {
		// A feed of busy times alone may show the call itself under another UID.
		itself := s.IsEvent(uid) || hosting && s.Start.Equal(was.Start) && s.End.Equal(was.End)
		switch last := len(d.busy) - 1; {
		case itself:
		case last < 0 || s.Start.After(d.busy[last].End):
			d.busy = append(d.busy, s)
		case s.End.After(d.busy[last].End):
			d.busy[last].End = s.End
		}
	}
	return d, nil
}
