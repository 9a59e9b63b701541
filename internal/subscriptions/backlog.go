package subscriptions

import (
	"cmp"
	"time"

	"github.com/usher-onboarding/usher/projections"
)

// owed is an event that has yet to be delivered. No other event of its lane lies between after and it.
type owed struct {
	projections.Event
	after string
}

// lane holds the events that must keep their order: those of one workflow, or else of one stream.
type lane struct {
	name     string
	events   []owed
	sending  bool
	failures int
	due      time.Time
}

func laneOf(e projections.Event) string { return cmp.Or(string(e.Workflow), string(e.Stream)) }

// backlog is what one subscription has read and not yet delivered. It does no I/O.
type backlog struct {
	// resumed is the progress from which it started. Until read has caught up with that, it is reading again what an
	// earlier run has read, for the lanes that were behind.
	resumed progress
	read    string
	lanes   map[string]*lane
	size    int
}

func newBacklog(p progress) *backlog {
	return &backlog{resumed: p, read: p.start(), lanes: map[string]*lane{}}
}

// add takes the next events of the feed, and the position up to which the log has been read for them.
func (b *backlog) add(events []projections.Event, position string) {
	for _, e := range events {
		if name := laneOf(e); b.resumed.owes(name, e.Position) {
			if b.lanes[name] == nil {
				b.lanes[name] = &lane{name: name}
			}
			b.lanes[name].events = append(b.lanes[name].events, owed{e, b.read})
			b.size++
		}
		b.read = e.Position
	}
	b.read = position
}

// next returns the lane whose turn comes first, or nil. One that has not failed goes before any that has, so that
// events which a subscriber keeps refusing do not hold up the rest.
func (b *backlog) next() (first *lane) {
	for _, l := range b.lanes {
		if !l.sending && (first == nil || cmp.Or(l.due.Compare(first.due), cmp.Compare(l.events[0].Position, first.events[0].Position)) < 0) {
			first = l
		}
	}
	return first
}

// delivered drops a lane's first event.
func (b *backlog) delivered(l *lane) {
	l.events[0] = owed{}
	l.events, l.failures, l.due = l.events[1:], 0, time.Time{}
	if b.size--; len(l.events) == 0 {
		delete(b.lanes, l.name)
	}
}

// mark writes into p what has been delivered.
func (b *backlog) mark(p *progress) {
	p.Read, p.Behind, p.Failing = max(b.read, b.resumed.Read), map[string]string{}, 0
	if b.read < b.resumed.Read {
		for name, after := range b.resumed.Behind {
			p.Behind[name] = max(after, b.read)
		}
	}
	for name, l := range b.lanes {
		if p.Behind[name] = l.events[0].after; l.failures > 0 {
			p.Failing++
		}
	}
}
