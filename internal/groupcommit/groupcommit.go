// Package groupcommit lets concurrent writers share one commit, and so one fsync.
package groupcommit

import (
	"context"
	"errors"
	"sync"
	"time"
)

// maxGroup bounds the size of a commit, and with it the wait of the first writer in it.
const maxGroup = 512

// ErrClosed is returned for a write to a closed Group.
var ErrClosed = errors.New("the database is closed")

// Group gathers the writes that arrive while the commit before them is under way.
type Group[T any] struct {
	writes     chan write[T]
	stop, done chan struct{}
	closing    sync.Once
	linger     time.Duration
	// crowdedAt is when the last group was committed, if it was a crowd.
	crowdedAt time.Time
}

type write[T any] struct {
	item   T
	result chan error
}

// Start runs a Group until Close. commit writes its items in one transaction; an error from it fails them all.
// It never waits to fill a group.
func Start[T any](commit func(items []T) error) *Group[T] { return StartLingering(0, commit) }

// crowd is the size of a group from which more writers can be expected.
const crowd = 3

// StartLingering is Start for writes that cost little beside their commit. Just after a crowd, it gives the next
// group some time to gather. A writer who comes alone never waits.
func StartLingering[T any](linger time.Duration, commit func(items []T) error) *Group[T] {
	g := &Group[T]{linger: linger, writes: make(chan write[T]), stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(g.done)
		for {
			select {
			case <-g.stop:
				return
			case first := <-g.writes:
				g.flush(first, commit)
			}
		}
	}()
	return g
}

func (g *Group[T]) flush(first write[T], commit func([]T) error) {
	items, results := []T{first.item}, []chan error{first.result}
	if time.Since(g.crowdedAt) < 4*g.linger {
		time.Sleep(g.linger)
	}
	for more := true; more && len(items) < maxGroup; {
		select {
		case w := <-g.writes:
			items, results = append(items, w.item), append(results, w.result)
		default:
			more = false
		}
	}
	err := commit(items)
	if g.crowdedAt = (time.Time{}); len(items) >= crowd {
		g.crowdedAt = time.Now()
	}
	for _, result := range results {
		result <- err
	}
}

// Write returns when the item's commit has ended. The context counts only until the item is taken, so that a
// cancelled caller never has to guess whether it wrote.
func (g *Group[T]) Write(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := write[T]{item: item, result: make(chan error, 1)}
	select {
	case g.writes <- w:
		return <-w.result
	case <-ctx.Done():
		return ctx.Err()
	case <-g.stop:
		return ErrClosed
	}
}

// Close waits for the commit under way, and refuses later writes.
func (g *Group[T]) Close() {
	g.closing.Do(func() { close(g.stop) })
	<-g.done
}
