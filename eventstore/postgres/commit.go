package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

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

// batch is the arguments of append_events, each with an element a record.
type batch struct {
	lists   []*sqlstore.List
	records []*eventstore.Record
	bytes   int

	callers                                        []int32
	opens                                          []bool
	ids, streams, types, actors, workflows, causes []string
	versions, schemas, times                       []int64
	clears, seals, prevs, hashes                   [][]byte
}

func (b *batch) add(list *sqlstore.List) {
	for _, a := range list.Appends {
		for i := range a.Records {
			r := &a.Records[i]
			b.records, b.bytes = append(b.records, r), b.bytes+len(r.Clear)+len(r.Sealed)
			b.callers, b.opens = append(b.callers, int32(len(b.lists))), append(b.opens, i == 0)
			b.ids, b.streams, b.types = append(b.ids, r.ID), append(b.streams, string(r.Stream)), append(b.types, r.Type)
			b.actors, b.workflows, b.causes = append(b.actors, r.Actor), append(b.workflows, string(r.Workflow)), append(b.causes, r.Cause)
			b.versions, b.schemas, b.times = append(b.versions, r.Version), append(b.schemas, r.Schema), append(b.times, r.Time.UnixMicro())
			b.clears, b.seals = append(b.clears, r.Clear), append(b.seals, r.Sealed)
			b.prevs, b.hashes = append(b.prevs, r.Prev[:]), append(b.hashes, r.Hash[:])
		}
	}
	b.lists = append(b.lists, list)
}

// leads marks the first record of each stream, or is nil if any other does not follow the one before it.
func (b *batch) leads() []bool {
	leads, last := make([]bool, len(b.records)), make(map[string]int64, len(b.records))
	for i, stream := range b.streams {
		version, seen := last[stream]
		if seen && b.versions[i] != version+1 {
			return nil
		}
		leads[i], last[stream] = !seen, b.versions[i]
	}
	return leads
}

const appendEvents = "SELECT head, refused FROM append_events($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)"

// write commits a batch in one round trip. After a broken connection it sends the batch again as a repeat, which
// queues for the same lock as the first, so whichever of the two runs later stores nothing twice.
func (l *Log) write(b *batch) error {
	ctx := context.Background() // a commit serves many callers, and belongs to none
	var (
		sent    int
		head    int64
		refused []int32
	)
	err := l.db.Retry(ctx, func() error {
		return l.db.WithConn(ctx, func(conn *pgx.Conn) error {
			sent++
			return conn.QueryRow(ctx, appendEvents, l.writer, sent > 1, b.callers, b.opens, b.leads(), b.ids, b.streams, b.versions, b.types, b.schemas,
				b.times, b.actors, b.workflows, b.causes, b.clears, b.seals, b.prevs, b.hashes).Scan(&head, &refused)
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
