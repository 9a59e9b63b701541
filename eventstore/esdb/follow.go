package esdb

import (
	"context"
	"fmt"
	"sync"
	"time"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// searchWindow is how many events the server searches between checkpoints.
const searchWindow = 256

// Follow implements eventstore.Store. It outlasts any outage, but not a refusal by the server.
func (l *Log) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Record) error) error {
	from, err := parsePosition(after)
	if err != nil {
		return err
	}
	f := &follower{log: l, last: from, resume: from, records: make(chan eventstore.Record, pageSize)}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stopped error
	running.Go(func() {
		defer close(f.records)
		stopped = f.run(ctx)
	})
	for first := range f.records {
		batch := append(make([]eventstore.Record, 0, 1+len(f.records)), first)
		for len(batch) < pageSize && len(f.records) > 0 {
			batch = append(batch, <-f.records)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := handle(batch); err != nil {
			return err
		}
	}
	return stopped
}

// follower makes one unbroken run of records out of as many subscriptions as it takes.
type follower struct {
	log     *Log
	records chan eventstore.Record
	// last is the position of the last record passed on. The next subscription starts after resume, which is the same
	// or a later checkpoint.
	last, resume client.AllPosition
	pause        time.Duration
}

func (f *follower) run(ctx context.Context) error {
	ctx, leave, err := f.log.pool.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	for {
		if err := f.log.pool.try(ctx, f.subscribe); lasts(err) {
			return fmt.Errorf("follow EventStoreDB at %s: %w", address(f.log.pool.config), err)
		}
		if f.pause = min(max(2*f.pause, firstPause), maxPause); !sleep.For(ctx, f.pause) {
			return ended(ctx)
		}
	}
}

// subscribe passes records on until the subscription drops.
func (f *follower) subscribe(ctx context.Context, c *client.Client) error {
	// A subscription from a position that the log lacks may be silent for ever, so a read checks it.
	if _, err := readAfter(ctx, c, f.last, 0); err != nil {
		return err
	}
	subscription, err := c.SubscribeToAll(ctx, client.SubscribeToAllOptions{
		From: f.resume, MaxSearchWindow: searchWindow, CheckpointInterval: 1,
		Filter: &client.SubscriptionFilter{Type: client.StreamFilterType, Prefixes: []string{f.log.prefix}},
	})
	if err != nil {
		return err
	}
	defer subscription.Close()
	var checkpoint *client.Position
	for {
		message := subscription.Recv()
		if dropped := message.SubscriptionDropped; dropped != nil {
			return fmt.Errorf("the subscription dropped: %w", dropped.Error)
		}
		f.pause = 0
		if next := message.CheckPointReached; next != nil {
			// A checkpoint may name the position that the next event will take, and resuming after it would skip that
			// event. So one is trusted only when a later one has come.
			if checkpoint != nil && later(*next, *checkpoint) && later(*checkpoint, f.resume) {
				f.resume = *checkpoint
			}
			checkpoint = next
		}
		if message.EventAppeared == nil {
			continue
		}
		if e := message.EventAppeared.OriginalEvent(); f.log.owns(e) && later(e.Position, f.last) {
			select {
			case f.records <- f.log.decode(e):
				f.last, f.resume = e.Position, e.Position
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func later(p client.Position, than client.AllPosition) bool {
	q, named := than.(client.Position)
	return !named || p.Commit > q.Commit || p.Commit == q.Commit && p.Prepare > q.Prepare
}
