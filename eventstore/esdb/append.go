package esdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/usher-onboarding/usher/eventstore"
)

// defaultMaxAppendBytes is the default of the server's MaxAppendSize.
const defaultMaxAppendBytes = 1 << 20

// Append implements eventstore.Store. Each append is a round trip, and the first that fails ends the list.
func (l *Log) Append(ctx context.Context, appends ...eventstore.Append) error {
	writes := make([]*write, len(appends))
	for i, a := range appends {
		var err error
		if writes[i], err = l.prepare(a); err != nil {
			return err
		}
	}
	for _, w := range writes {
		err := l.pool.do(ctx, w.try)
		switch {
		case err != nil && w.inDoubt && !lasts(err):
			return fmt.Errorf("append to %s, which may or may not have been made: %w", w.Stream, err)
		case err != nil:
			return fmt.Errorf("append to %s: %w", w.Stream, err)
		case w.conflict:
			return &eventstore.ConflictError{Stream: w.Stream, Expected: w.Expected}
		}
	}
	return nil
}

// write is one append, across its tries.
type write struct {
	eventstore.Append
	log    *Log
	events []client.EventData
	bytes  int
	// inDoubt says that a try was sent and got no answer, so it may have been committed, or may yet be.
	inDoubt  bool
	conflict bool
}

func (l *Log) prepare(a eventstore.Append) (*write, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	if l.readOnly {
		return nil, fmt.Errorf("append to %s: the log is open only for reading", a.Stream)
	}
	w := &write{Append: a, log: l, events: make([]client.EventData, len(a.Records))}
	for i := range a.Records {
		e, err := encode(&a.Records[i])
		if err != nil {
			return nil, err
		}
		w.events[i], w.bytes = e, w.bytes+len(e.EventType)+len(e.Data)+len(e.Metadata)
	}
	return w, nil
}

func (w *write) try(ctx context.Context, c *client.Client) error {
	if w.inDoubt {
		if settled, err := w.readBack(ctx, c); settled || err != nil {
			return err
		}
	}
	var expected client.ExpectedRevision = client.NoStream{}
	if w.Expected > 0 {
		expected = client.Revision(uint64(w.Expected - 1))
	}
	_, err := c.AppendToStream(ctx, w.log.prefix+string(w.Stream), client.AppendToStreamOptions{ExpectedRevision: expected}, w.events...)
	switch {
	case err == nil:
		return nil
	case hasCode(err, client.ErrorCodeWrongExpectedVersion):
		if w.inDoubt { // the earlier try may have landed since it was looked for
			if settled, err := w.readBack(ctx, c); settled || err != nil {
				return err
			}
		}
		w.conflict = true
		return nil
	case hasCode(err, client.ErrorCodeStreamDeleted):
		return deleted(w.Stream)
	case w.tooLarge(err):
		return lasting{fmt.Errorf("it refused an append of %d bytes: raise its MaxAppendSize: %w", w.bytes, err)}
	}
	w.inDoubt = true
	return err
}

// tooLarge allows for the client, which reports only EOF if the refusal comes while it is still sending. A lost
// connection looks the same, so that counts only the second time, when the server has just answered a read.
func (w *write) tooLarge(err error) bool {
	if errors.Is(err, io.EOF) {
		return w.inDoubt && w.bytes > defaultMaxAppendBytes
	}
	return status.Code(err) == codes.InvalidArgument && strings.Contains(strings.ToLower(err.Error()), "size")
}

// readBack looks at the place where the records belong. The append is settled if anything is there.
func (w *write) readBack(ctx context.Context, c *client.Client) (settled bool, err error) {
	found, err := w.log.readStream(ctx, c, w.Stream, w.Expected, len(w.Records))
	if err != nil || len(found) == 0 {
		return false, err
	}
	w.conflict = !slices.EqualFunc(found, w.Records, func(a, b eventstore.Record) bool { return a.ID == b.ID && a.Hash == b.Hash })
	return true, nil
}
