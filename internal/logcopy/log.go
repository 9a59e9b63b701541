// Package logcopy moves a log, and what it is useless without, from one back end to another. Every step can be run
// again after a failure. app.CopyLog puts the steps in order.
package logcopy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"

	"github.com/usher-onboarding/usher/eventstore"
)

const (
	// pageSize is how many records are read at once, and about how many are written at once.
	pageSize = 500
	// maxAppendBytes and maxAppendRecords bound memory. Only an append beyond them is split.
	maxAppendBytes   = 16 << 20
	maxAppendRecords = 10_000
)

var (
	// ErrForeignTarget says that the target holds something other than the start of the source.
	ErrForeignTarget = errors.New("the target holds other data: choose an empty one, or one that holds an unfinished copy of this log")
	// ErrSourceGrew comes with a true Summary: all that the source held at the start has been copied and checked.
	ErrSourceGrew = errors.New("the source grew while it was copied: stop its server, and copy again for the rest")
)

// Summary says what a copy did.
type Summary struct {
	// Present records were in the target already. Copied ones were added after them.
	Present, Copied int
	// Head is the position of the target's last record.
	Head eventstore.Position
}

// Copy makes the target hold the source's records, in the source's order. It checks each record's hash and chain as
// it reads it, and reads the target back at the end. It tells progress, which may be nil, how many more records the
// target is known to hold.
func Copy(ctx context.Context, from, to eventstore.Store, progress func(n int)) (Summary, error) {
	if progress == nil {
		progress = func(int) {}
	}
	end, err := from.Head(ctx)
	if err != nil {
		return Summary{}, fmt.Errorf("read the source: %w", err)
	}
	c := &copier{
		source: cursor{store: from, name: "source"}, end: end, target: cursor{store: to, name: "target"},
		chains: chains{store: from}, sent: sha256.New(), progress: progress,
	}
	for _, step := range []func(context.Context) error{c.skipPresent, c.copyRest, c.readBack} {
		if err := step(ctx); err != nil {
			return c.Summary, err
		}
	}
	c.Head = c.target.at
	if now, err := from.Head(ctx); err != nil {
		return c.Summary, fmt.Errorf("read the source: %w", err)
	} else if now != end {
		return c.Summary, ErrSourceGrew
	}
	return c.Summary, nil
}

type copier struct {
	Summary
	source, target cursor
	// end is where the source ended at the start, which is also the end of an append.
	end    eventstore.Position
	chains chains
	// sent digests the hashes of the copied records, in order.
	sent     hash.Hash
	progress func(int)
}

// next returns the source's next record, checked, or nil at the end.
func (c *copier) next(ctx context.Context) (*eventstore.Record, error) {
	if c.source.at >= c.end {
		return nil, nil
	}
	r, err := c.source.next(ctx)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("the source has lost records since the copy began")
	}
	if err := c.chains.add(ctx, r); err != nil {
		return nil, fmt.Errorf("check the source: %w", err)
	}
	return r, nil
}

func (c *copier) skipPresent(ctx context.Context) error {
	for {
		held, err := c.target.next(ctx)
		if held == nil {
			return err
		}
		r, err := c.next(ctx)
		if err != nil {
			return err
		}
		if r == nil || r.Hash != held.Hash {
			return fmt.Errorf("%w (its record %d is event %d of %s)", ErrForeignTarget, c.Present+1, held.Version, held.Stream)
		}
		c.Present++
		c.progress(1)
	}
}

func (c *copier) copyRest(ctx context.Context) error {
	var b batch
	for {
		r, err := c.next(ctx)
		if err != nil {
			return err
		}
		if r == nil || b.full() && !b.continues(r) {
			if err := c.target.store.Append(ctx, b.appends...); err != nil {
				return writeError(err)
			}
			c.Copied += b.records
			c.progress(b.records)
			b = batch{}
		}
		if r == nil {
			return nil
		}
		b.add(r)
		c.sent.Write(r.Hash[:])
	}
}

func writeError(err error) error {
	if _, conflict := errors.AsType[*eventstore.ConflictError](err); conflict {
		return fmt.Errorf("something else is writing to the target: %w", err)
	}
	return fmt.Errorf("write to the target (copy again to go on from here): %w", err)
}

func (c *copier) readBack(ctx context.Context) error {
	stored, count := sha256.New(), 0
	for {
		r, err := c.target.next(ctx)
		if err != nil {
			return err
		}
		if r == nil {
			break
		}
		stored.Write(r.Hash[:])
		count++
	}
	if !bytes.Equal(stored.Sum(nil), c.sent.Sum(nil)) {
		return fmt.Errorf("the target does not hold what was written to it (%d records were written and %d read back): do not use it", c.Copied, count)
	}
	return nil
}

// batch is an ordered list of appends in the making.
type batch struct {
	appends        []eventstore.Append
	records, bytes int
	// lastBytes is the size of the last append.
	lastBytes int
}

func (b *batch) full() bool { return b.records >= pageSize || b.bytes >= maxAppendBytes }

// continues reports whether a record seems to have been appended together with the one before it. A log does not keep
// the bounds of its appends, but the records of one lie together and share their stream and origin.
func (b *batch) continues(r *eventstore.Record) bool {
	if len(b.appends) == 0 {
		return false
	}
	run := b.appends[len(b.appends)-1].Records
	last := &run[len(run)-1]
	return last.Stream == r.Stream && last.Time.Equal(r.Time) && last.Actor == r.Actor && last.Cause == r.Cause &&
		len(run) < maxAppendRecords && b.lastBytes < maxAppendBytes
}

func (b *batch) add(r *eventstore.Record) {
	if !b.continues(r) {
		b.appends, b.lastBytes = append(b.appends, eventstore.Append{Stream: r.Stream, Expected: r.Version - 1}), 0
	}
	record, size := *r, len(r.Clear)+len(r.Sealed)
	record.Position = ""
	a := &b.appends[len(b.appends)-1]
	a.Records = append(a.Records, record)
	b.records, b.bytes, b.lastBytes = b.records+1, b.bytes+size, b.lastBytes+size
}
