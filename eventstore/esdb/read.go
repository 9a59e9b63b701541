package esdb

import (
	"context"
	"errors"
	"fmt"
	"io"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

const (
	pageSize = 1000
	// firstPage is small because the head is nearly always among the last few events.
	firstPage = 8
)

// ReadStream implements eventstore.Store.
func (l *Log) ReadStream(ctx context.Context, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	records := []eventstore.Record{}
	for {
		var page []eventstore.Record
		err := l.pool.do(ctx, func(ctx context.Context, c *client.Client) (err error) {
			page, err = l.readStream(ctx, c, stream, max(after, 0), pageSize)
			return err
		})
		if err != nil {
			return nil, err
		}
		if records = append(records, page...); len(page) < pageSize {
			return records, nil
		}
		after = page[len(page)-1].Version
	}
}

func (l *Log) readStream(ctx context.Context, c *client.Client, stream domain.Stream, after int64, count int) ([]eventstore.Record, error) {
	// Revisions count from 0 and versions from 1, so this is the revision of the next version.
	events, err := collect(c.ReadStream(ctx, l.prefix+string(stream), client.ReadStreamOptions{From: client.Revision(uint64(after))}, uint64(count)))
	switch {
	case streamNotFound(err):
		return nil, nil
	case hasCode(err, client.ErrorCodeStreamDeleted):
		return nil, deleted(stream)
	}
	records := make([]eventstore.Record, len(events))
	for i, e := range events {
		records[i] = l.decode(e)
	}
	return records, err
}

func deleted(stream domain.Stream) error {
	return lasting{&eventstore.CorruptError{Stream: stream, Version: 1, Code: "missing_record", Detail: "its stream was deleted on the server"}}
}

// ReadAll implements eventstore.Store. The client cannot filter a read, so other applications' events are fetched
// and dropped.
func (l *Log) ReadAll(ctx context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	from, err := parsePosition(after)
	if err != nil {
		return nil, err
	}
	records := []eventstore.Record{}
	for count := min(limit, pageSize); len(records) < limit; count = min(2*count, pageSize) {
		var events []*client.RecordedEvent
		err := l.pool.do(ctx, func(ctx context.Context, c *client.Client) (err error) {
			events, err = readAfter(ctx, c, from, count)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, e := range events {
			if from = e.Position; l.owns(e) && len(records) < limit {
				records = append(records, l.decode(e))
			}
		}
		if len(events) < count {
			break
		}
	}
	return records, nil
}

// readAfter returns up to count events after a position. A read starts with the event at its position, which proves
// that there is one: a server may answer a position in the middle of an event with silence.
func readAfter(ctx context.Context, c *client.Client, from client.AllPosition, count int) ([]*client.RecordedEvent, error) {
	position, named := from.(client.Position)
	if !named {
		return readAll(ctx, c, client.Forwards, from, max(count, 1))
	}
	events, err := readAll(ctx, c, client.Forwards, from, count+1)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 || events[0].Position != position {
		return nil, lasting{eventstore.ErrBadPosition}
	}
	return events[1:], nil
}

func readAll(ctx context.Context, c *client.Client, direction client.Direction, from client.AllPosition, count int) ([]*client.RecordedEvent, error) {
	return collect(c.ReadAll(ctx, client.ReadAllOptions{Direction: direction, From: from}, uint64(count)))
}

func collect(read *client.ReadStream, err error) (events []*client.RecordedEvent, _ error) {
	if err != nil {
		return nil, err
	}
	defer read.Close()
	for {
		resolved, err := read.Recv()
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return nil, err
		}
		events = append(events, resolved.OriginalEvent())
	}
}

// headSearch remembers what the head was when an event was the last in $all, so that other applications' events are
// searched only once.
type headSearch struct {
	last   client.Position
	lastID uuid.UUID
	head   eventstore.Position
}

// Head implements eventstore.Store.
func (l *Log) Head(ctx context.Context) (eventstore.Position, error) {
	var (
		from     client.AllPosition = client.End{}
		previous                    = l.lastHead.Load()
		search   *headSearch
	)
	for count := firstPage; ; count = min(4*count, pageSize) {
		var events []*client.RecordedEvent
		err := l.pool.do(ctx, func(ctx context.Context, c *client.Client) (err error) {
			events, err = readAll(ctx, c, client.Backwards, from, count)
			return err
		})
		if err != nil {
			return "", fmt.Errorf("find the log's end: %w", err)
		}
		if search == nil {
			if len(events) == 0 {
				return "", nil
			}
			search = &headSearch{last: events[0].Position, lastID: events[0].EventID}
		}
		head, found := l.headAmong(events, previous)
		if found || len(events) < count {
			search.head = head
			l.lastHead.Store(search)
			return head, nil
		}
		from = events[len(events)-1].Position
	}
}

func (l *Log) headAmong(newestFirst []*client.RecordedEvent, previous *headSearch) (eventstore.Position, bool) {
	for _, e := range newestFirst {
		if l.owns(e) {
			return formatPosition(e.Position), true
		}
		if previous != nil && e.Position == previous.last && e.EventID == previous.lastID {
			return previous.head, true
		}
	}
	return "", false
}
