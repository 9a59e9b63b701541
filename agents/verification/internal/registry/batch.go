package registry

import (
	"context"
	"sync"
	"time"
)

// batcher collects the keys that are asked for within a window, and sends them in one call. The caller who opens a
// window makes that call, so no goroutine outlives its task.
type batcher struct {
	window time.Duration
	size   int
	send   func(ctx context.Context, keys []string) (map[string]Reply, error)

	mu   sync.Mutex
	open *batch
}

type batch struct {
	keys       []string
	full, done chan struct{}
	// The rest is set before done is closed.
	replies map[string]Reply
	err     error
	settled bool
}

// get returns the key's part of a batch's reply, if it has one.
func (b *batcher) get(ctx context.Context, key string) (reply Reply, found bool, err error) {
	for {
		joined, first := b.join(key)
		if first {
			b.lead(ctx, joined)
		}
		select {
		case <-joined.done:
		case <-ctx.Done():
		}
		if err := ctx.Err(); err != nil {
			return Reply{}, false, err
		}
		if joined.settled {
			reply, found = joined.replies[key]
			return reply, found, joined.err
		}
	}
}

func (b *batcher) join(key string) (joined *batch, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.open == nil; first {
		b.open = &batch{full: make(chan struct{}), done: make(chan struct{})}
	}
	joined = b.open
	if joined.keys = append(joined.keys, key); len(joined.keys) == b.size {
		b.open = nil
		close(joined.full)
	}
	return joined, first
}

func (b *batcher) lead(ctx context.Context, led *batch) {
	defer close(led.done)
	select {
	case <-time.After(b.window):
	case <-led.full:
	case <-ctx.Done():
	}
	b.mu.Lock()
	if b.open == led {
		b.open = nil
	}
	b.mu.Unlock()
	led.replies, led.err = b.send(ctx, led.keys)
	led.settled = led.err == nil || ctx.Err() == nil
}
