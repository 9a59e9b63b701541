package registry

import (
	"context"
	"sync"
	"time"
)

// entryOverhead is roughly what an entry costs beyond its text, so that empty replies are bounded too.
const entryOverhead = 256

// Cache remembers replies, and merges identical requests in flight. It is also what lets a deferred task go on
// from where it stopped.
type Cache struct {
	lifetime time.Duration
	maxBytes int

	mu      sync.Mutex
	entries map[string]*entry
	// kept holds the finished entries, oldest first, which is the order in which they expire.
	kept  []*entry
	bytes int
}

type entry struct {
	key  string
	done chan struct{}
	// The rest is set before done is closed.
	reply   Reply
	err     error
	settled bool
	expires time.Time
}

func (e *entry) size() int {
	return entryOverhead + len(e.key) + len(e.reply.Request) + cap(e.reply.Body)
}

// NewCache returns an empty cache.
func NewCache(lifetime time.Duration, maxBytes int) *Cache {
	return &Cache{lifetime: lifetime, maxBytes: maxBytes, entries: map[string]*entry{}}
}

// get calls fetch, which must use ctx, unless the reply is here or on its way. A failure is shared with those who
// waited for it, and then forgotten.
func (c *Cache) get(ctx context.Context, key string, fetch func() (Reply, error)) (Reply, error) {
	for {
		e, first := c.join(key)
		if first {
			defer c.finish(e)
			e.reply, e.err = fetch()
			// That this caller's time is up says nothing to the others, and one of them takes over.
			e.settled = e.err == nil || ctx.Err() == nil
			return e.reply, e.err
		}
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-e.done:
		}
		if e.settled {
			return e.reply, e.err
		}
	}
}

func (c *Cache) join(key string) (e *entry, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
	if e = c.entries[key]; e != nil {
		return e, false
	}
	e = &entry{key: key, done: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

func (c *Cache) finish(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(e.done)
	if !e.settled || e.err != nil {
		delete(c.entries, e.key)
		return
	}
	e.expires = time.Now().Add(c.lifetime)
	c.kept, c.bytes = append(c.kept, e), c.bytes+e.size()
	c.trim()
}

func (c *Cache) trim() {
	for now := time.Now(); len(c.kept) > 0 && (c.bytes > c.maxBytes || !now.Before(c.kept[0].expires)); c.kept = c.kept[1:] {
		delete(c.entries, c.kept[0].key)
		c.bytes -= c.kept[0].size()
		c.kept[0] = nil
	}
}
