package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
)

// maxCommitBytes is where a group is cut into several commits, to keep each well within its time-out.
const maxCommitBytes = 16 << 20

// commit tells each list of its own outcome, and so never fails them all.
func (l *Log) commit(lists []*sqlstore.List) error {
	for len(lists) > 0 {
		var b batch
		for ; len(lists) > 0 && b.bytes < maxCommitBytes; lists = lists[1:] {
			b.add(lists[0])
		}
		if err := l.write(&b); err != nil {
			for _, list := range slices.Concat(b.lists, lists) {
				list.Err = fmt.Errorf("append to %s: %w", list.Appends[0].Stream, err)
			}
			break
		}
	}
	return nil
}

// batch is the records of one call of append_events.
type batch struct {
	lists   []*sqlstore.List
	records []*eventstore.Record
	// callers has each record's place in lists, and opens marks the first record of each append.
	callers []int32
	opens   []bool
	bytes   int
}

func (b *batch) add(list *sqlstore.List) {
	for _, a := range list.Appends {
		for i := range a.Records {
			r := &a.Records[i]
			b.records, b.bytes = append(b.records, r), b.bytes+len(r.Clear)+len(r.Sealed)
			b.callers, b.opens = append(b.callers, int32(len(b.lists))), append(b.opens, i == 0)
		}
	}
	b.lists = append(b.lists, list)
}

// leads returns the first record of each stream with the version that it expects, or nil if any other record does
// not follow the one before it.
func (b *batch) leads() (streams []string, expected []int64) {
	last := make(map[domain.Stream]int64, len(b.records))
	for _, r := range b.records {
		if version, seen := last[r.Stream]; !seen {
			streams, expected = append(streams, string(r.Stream)), append(expected, r.Version-1)
		} else if r.Version != version+1 {
			return nil, nil
		}
		last[r.Stream] = r.Version
	}
	return streams, expected
}

// columns holds an array for each column of the table but the position. The sealed parts are the largest, and go last.
type columns [13]array

// maxKeptBytes is the largest batch whose buffers are kept for the next.
const maxKeptBytes = 1 << 20

func (c *columns) fill(records []*eventstore.Record) {
	const text, number, bytea = pgtype.TextOID, pgtype.Int8OID, pgtype.ByteaOID
	for i, oid := range [len(c)]uint32{text, text, text, text, text, text, number, number, number, bytea, bytea, bytea, bytea} {
		c[i].reset(oid, len(records))
	}
	for _, r := range records {
		for i, field := range [...]string{r.ID, string(r.Stream), r.Type, r.Actor, string(r.Workflow), r.Cause} {
			addBytes(&c[i], field)
		}
		for i, n := range [...]int64{r.Version, r.Schema, r.Time.UnixMicro()} {
			c[6+i].addInt64(n)
		}
		for i, field := range [...][]byte{r.Prev[:], r.Hash[:], r.Clear, r.Sealed} {
			if field == nil {
				c[9+i].addNull()
			} else {
				addBytes(&c[9+i], field)
			}
		}
	}
}

const appendEvents = "SELECT head, refused FROM append_events($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)"

// call sends the columns as they are, beside the arguments that the driver encodes.
func (c *columns) call(ctx context.Context, conn *pgx.Conn, args ...any) (head int64, refused []int32, err error) {
	statement, err := conn.Prepare(ctx, appendEvents, appendEvents) // once for each connection
	if err != nil {
		return 0, nil, err
	}
	values := make([][]byte, len(args), len(args)+len(c))
	for i, arg := range args {
		if values[i], err = conn.TypeMap().Encode(statement.ParamOIDs[i], pgx.BinaryFormatCode, arg, []byte{}); err != nil {
			return 0, nil, err
		}
	}
	for _, column := range c {
		values = append(values, column)
	}
	conn.PgConn().Frontend().Send(roomFor(values))
	formats := []int16{pgx.BinaryFormatCode}
	rows := pgx.RowsFromResultReader(conn.TypeMap(), conn.PgConn().ExecPrepared(ctx, statement.Name, values, formats, formats))
	_, err = pgx.ForEachRow(rows, []any{&head, &refused}, func() error { return nil })
	return head, refused, err
}

// write commits a batch in one round trip. After a broken connection it sends the batch again as a repeat, which
// queues for the same lock as the first, so whichever of the two runs later stores nothing twice.
func (l *Log) write(b *batch) error {
	ctx := context.Background() // a commit serves many callers, and belongs to none
	var (
		sent    int
		head    int64
		refused []int32
	)
	c := &l.columns
	if b.bytes > maxKeptBytes {
		c = new(columns)
	}
	c.fill(b.records)
	leads, expected := b.leads()
	err := l.db.Retry(ctx, func() error {
		return l.db.WithConn(ctx, func(conn *pgx.Conn) (err error) {
			sent++
			head, refused, err = c.call(ctx, conn, l.announcement(), sent > 1, leads, expected, b.callers, b.opens)
			return err
		})
	})
	if err != nil {
		return err
	}
	if written := b.settle(refused); sent > 1 {
		l.tail.Hint() // the records may have been stored earlier, at positions that only the database knows
	} else if len(written) > 0 {
		first := head - int64(len(written)) + 1
		for i := range written {
			written[i] = sqlstore.Stored(written[i], first+int64(i))
		}
		l.tail.Add(first, written)
	}
	return nil
}

// settle gives the refused callers their conflicts, and returns the records that are stored.
func (b *batch) settle(refused []int32) []eventstore.Record {
	written := make([]eventstore.Record, 0, len(b.records))
	for i, r := range b.records {
		list := b.lists[b.callers[i]]
		if len(refused) > 0 && int(refused[0]) == i+1 {
			list.Err, refused = &eventstore.ConflictError{Stream: r.Stream, Expected: r.Version - 1}, refused[1:]
		}
		if list.Err == nil {
			written = append(written, *r)
		}
	}
	return written
}
