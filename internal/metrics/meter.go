// Package metrics measures the agents' work from the log, so that every replica gives the same figures wherever the
// agents run, and the control loop does nothing for them.
package metrics

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// pace lets records gather, so that the meter does not wake for each commit.
	pace = 25 * time.Millisecond
	// largeBatch is the size from which more records are likely to be waiting.
	largeBatch = 500
)

// Reading is the figures at one moment.
type Reading struct {
	// Roles is sorted by name. A role that has been listed stays so.
	Roles []Role
	// Whole says that the meter has run for a whole Window.
	Whole bool
}

// Role returns one role's figures, which are zeros if it is not listed.
func (r Reading) Role(name string) Role {
	if i := slices.IndexFunc(r.Roles, func(role Role) bool { return role.Name == name }); i >= 0 {
		return r.Roles[i]
	}
	return Role{Name: name}
}

// Role is the figures of one class of agent.
type Role struct {
	Name string
	// Depth counts the tasks that wait at the dispatcher, for an agent or for their retry.
	Depth int
	// Attempts, Errors and DurationsMS cover the last Window. There is a duration for each of Quantiles.
	Attempts, Errors int
	DurationsMS      [len(Quantiles)]float64
	// Total covers the time since the meter was made.
	Total Total
}

// Total adds attempts up.
type Total struct {
	Attempts, Errors uint64
	DurationMS       float64
}

// ErrorRate runs from 0 to 1, and is 0 when there has been no attempt.
func (r Role) ErrorRate() float64 { return float64(r.Errors) / float64(max(1, r.Attempts)) }

// Meter follows one log. Its roles are those of playbooks, so no caller and no agent can add to them.
type Meter struct {
	attempts observe.Attempts
	after    eventstore.Position
	began    time.Time
	backlog  func() map[string]int

	mu      sync.Mutex
	windows map[string]*window
}

// New returns a meter that starts at the log's end. backlog counts the waiting tasks of each role.
func New(ctx context.Context, journal *eventstore.Journal, roles []string, backlog func() map[string]int) (*Meter, error) {
	head, err := journal.Head(ctx)
	m := &Meter{attempts: observe.Attempts{Journal: journal}, after: head, began: time.Now(), backlog: backlog, windows: map[string]*window{}}
	for _, role := range roles {
		m.window(role)
	}
	return m, err
}

func (m *Meter) window(role string) *window {
	if m.windows[role] == nil {
		m.windows[role] = &window{}
	}
	return m.windows[role]
}

// Run measures until the context ends.
func (m *Meter) Run(ctx context.Context, log *slog.Logger) {
	observe.Persist(ctx, log, "the log cannot be followed for metrics", func(progress func()) error {
		return m.attempts.Journal.Follow(ctx, m.after, func(records []eventstore.Record) error {
			for i := range records {
				attempt, ended, err := m.attempts.See(ctx, &records[i])
				if err != nil {
					return err
				}
				if m.after = records[i].Position; ended && attempt.Verdict != observe.Unjudged {
					m.mu.Lock()
					m.window(attempt.Role).add(attempt)
					m.mu.Unlock()
				}
			}
			if progress(); len(records) < largeBatch {
				sleep.For(ctx, pace)
			}
			return nil
		})
	})
}

// Read returns the figures as of now.
func (m *Meter) Read() Reading {
	backlog, now := m.backlog(), time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for role := range backlog {
		m.window(role)
	}
	reading := Reading{Whole: now.Sub(m.began) >= Window}
	for _, name := range slices.Sorted(maps.Keys(m.windows)) {
		role := m.windows[name].read(now)
		role.Name, role.Depth = name, backlog[name]
		reading.Roles = append(reading.Roles, role)
	}
	return reading
}
