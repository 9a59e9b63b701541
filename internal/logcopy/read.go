package logcopy

import (
	"context"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// cursor reads a log a page at a time.
type cursor struct {
	store eventstore.Store
	name  string
	// at is the position of the last record returned.
	at   eventstore.Position
	page []eventstore.Record
}

// next returns the next record if it matches its hash, or nil at the log's present end.
func (c *cursor) next(ctx context.Context) (_ *eventstore.Record, err error) {
	if len(c.page) == 0 {
		if c.page, err = c.store.ReadAll(ctx, c.at, pageSize); err != nil {
			return nil, fmt.Errorf("read the %s: %w", c.name, err)
		}
	}
	if len(c.page) == 0 {
		return nil, nil
	}
	r := &c.page[0]
	if err := r.Verify(); err != nil {
		return nil, fmt.Errorf("check the %s: %w", c.name, err)
	}
	c.at, c.page = r.Position, c.page[1:]
	return r, nil
}

// generation bounds the heads that are remembered at twice this many, of about 200 bytes each.
const generation = 1 << 14

// chains checks that each record follows the one before it in its stream. It remembers the heads of recent streams,
// and reads older ones again.
type chains struct {
	store      eventstore.Store
	young, old map[domain.Stream]domain.Head
}

func (c *chains) add(ctx context.Context, r *eventstore.Record) error {
	head, known := c.young[r.Stream]
	if !known {
		head, known = c.old[r.Stream]
	}
	if !known && r.Version > 1 {
		records, err := c.store.ReadStream(ctx, r.Stream, r.Version-2)
		if err != nil {
			return err
		}
		if head.Version = r.Version - 2; len(records) > 0 && records[0].Version == r.Version-1 {
			head = records[0].Head()
		}
	}
	if c.young == nil || len(c.young) >= generation {
		c.young, c.old = map[domain.Stream]domain.Head{}, c.young
	}
	c.young[r.Stream] = r.Head()
	return r.Follows(head)
}
