package sanctions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	// readLimit bounds one reading of a list. It outlasts any task, so a slow download is not begun again and again.
	readLimit = 10 * time.Minute
	// A screening waits this long for a new list when it has an old one, and firstWait when it has none.
	refreshWait = 3 * time.Second
	firstWait   = 20 * time.Second
	// firstRetry is the pause after a failed reading. It doubles up to the time between refreshes.
	firstRetry = 30 * time.Second
	// fewNames may always be lost at once, so that a short list of one's own can be edited.
	fewNames = 5
)

var errNotKept = errors.New("the list is in use, but will not outlast a restart: set " + settingPrefix + "cache to a folder that can be written")

// source keeps one list up to date, and the last good version of it whatever its origin does.
type source struct {
	format    format
	origin    origin
	kept      kept
	refresh   time.Duration
	maxShrink float64
	now       func() time.Time

	mu      sync.Mutex
	list    *list
	readAt  time.Time
	problem error
	// The next reading starts at due, or when the origin's stamp changes.
	due   time.Time
	stamp string
	retry time.Duration
	// reading is closed when the reading under way ends, and brief when it has taken refreshWait.
	reading chan struct{}
	brief   <-chan struct{}
}

// current returns the list to search, which is nil if there has never been a good one.
func (s *source) current(ctx context.Context) (*list, onboarding.SanctionsList, error) {
	if reading, brief := s.readIfDue(ctx); reading != nil {
		select {
		case <-reading:
		case <-brief:
		case <-ctx.Done():
		}
		if l, status := s.status(); l == nil && status.Problem == "" {
			select {
			case <-reading:
			case <-time.After(firstWait):
			case <-ctx.Done():
			}
		}
	}
	l, status := s.status()
	if l == nil && status.Problem == "" && ctx.Err() == nil {
		return nil, status, agents.Defer("sanctions_loading", s.now().Add(refreshWait))
	}
	return l, status, ctx.Err()
}

func (s *source) status() (*list, onboarding.SanctionsList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := onboarding.SanctionsList{Name: s.format.name}
	if s.list != nil {
		status.Version, status.Entries, status.ReadAt = s.list.version, len(s.list.entries), s.readAt.UTC().Truncate(time.Second)
	}
	if s.problem != nil {
		status.Problem = masked(s.problem.Error())
	}
	return s.list, status
}

// readIfDue returns the reading that is under way, if any. It belongs to no caller, and ends within readLimit.
func (s *source) readIfDue(ctx context.Context) (reading, brief <-chan struct{}) {
	if s.origin == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stamp := s.origin.stamp(); s.reading == nil && (stamp != s.stamp || !s.now().Before(s.due)) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readLimit)
		wait, stopWaiting := context.WithTimeout(ctx, refreshWait)
		s.stamp, s.reading, s.brief = stamp, make(chan struct{}), wait.Done()
		go func() {
			defer cancel()
			defer stopWaiting()
			s.finish(contain.Panic(func() error { return s.update(ctx) }))
		}()
	}
	return s.reading, s.brief
}

func (s *source) finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pause := s.refresh
	if s.problem = err; err == nil || errors.Is(err, errNotKept) {
		s.retry = 0
	} else {
		s.retry = min(max(2*s.retry, firstRetry), s.refresh)
		pause = s.retry
	}
	if err != nil {
		slog.Warn("a sanctions list needs attention", "setting", settingPrefix+s.format.name, "has_list", s.list != nil, "error", err)
	}
	close(s.reading)
	s.due, s.reading = s.now().Add(pause), nil
}

func (s *source) use(l *list, readAt time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list, s.readAt = l, readAt
}

// update reads the origin. After a restart it first takes up the kept list, by which to judge the new one.
func (s *source) update(ctx context.Context) error {
	old, _ := s.status()
	if old == nil {
		if content, entries, at := s.kept.load(s.format); entries != nil {
			old = newList(s.format, s.format.version(content), entries)
			s.use(old, at)
		}
	}
	content, err := s.origin.fetch(ctx)
	if err != nil {
		return err
	}
	l := old
	if version := s.format.version(content); old == nil || version != old.version {
		var before []entry
		if old != nil {
			before = old.entries
		}
		entries, err := s.accept(content, before)
		if err != nil {
			return err
		}
		l = newList(s.format, version, entries)
	}
	at := s.now()
	err = s.kept.save(content, at)
	s.use(l, at)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotKept, err)
	}
	return nil
}

// accept reads a list, and refuses it if it looks like a damaged copy of the one before.
func (s *source) accept(content files, before []entry) ([]entry, error) {
	entries, err := s.format.read(content)
	if err != nil {
		return nil, err
	}
	had, has := countNames(before), countNames(entries)
	if lost := had - has; lost > fewNames && float64(lost) > s.maxShrink*float64(had) {
		return nil, fmt.Errorf("the list has shrunk from %d names to %d, so it may be cut off: if it is whole, raise %smax_shrink", had, has, settingPrefix)
	}
	if last, ok := content[simpleFile]; ok && len(entries) < len(before) && !bytes.HasSuffix(bytes.TrimRight(last, "\x00"), []byte("\n")) {
		return nil, errors.New("the list is shorter than before and has no line break at its end, so it may be cut off")
	}
	return entries, nil
}

func countNames(entries []entry) (n int) {
	for _, e := range entries {
		n += 1 + len(e.Aliases)
	}
	return n
}

// probe reads the origin as update would, and keeps nothing.
func (s *source) probe(ctx context.Context) error {
	content, err := s.origin.fetch(ctx)
	if err == nil {
		_, before, _ := s.kept.load(s.format)
		_, err = s.accept(content, before)
	}
	if err != nil {
		return fmt.Errorf("check %s%s: %w", settingPrefix, s.format.name, err)
	}
	return nil
}
