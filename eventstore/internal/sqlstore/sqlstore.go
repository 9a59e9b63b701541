// Package sqlstore is what the SQL back ends have in common: all reads, and the way into a group commit.
package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/tail"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// maxStreamBytes keeps a stream's name within what PostgreSQL can index.
const maxStreamBytes = 2000

// Options say how a database is opened.
type Options struct {
	ReadOnly bool
	Master   eventstore.MasterKeys
}

// OptionsOf applies a back end's options.
func OptionsOf[Option ~func(*Options)](opts []Option) (o Options) {
	for _, apply := range opts {
		apply(&o)
	}
	return o
}

// List is one caller's share of a commit.
type List struct {
	Appends []eventstore.Append
	// Err is set by a commit that fails this caller and not the others.
	Err error
}

// Append implements Store.Append. What a database would refuse is refused here, before it can fail a whole group.
func Append(ctx context.Context, group *groupcommit.Group[*List], appends []eventstore.Append) error {
	for _, a := range appends {
		if err := check(a); err != nil {
			return err
		}
	}
	if len(appends) == 0 {
		return nil
	}
	list := &List{Appends: appends}
	if err := group.Write(ctx, list); err != nil {
		return fmt.Errorf("append to %s: %w", appends[0].Stream, err)
	}
	return list.Err
}

func check(a eventstore.Append) error {
	if len(a.Stream) > maxStreamBytes {
		return fmt.Errorf("append to %.40q: a stream's name has at most %d bytes", a.Stream, maxStreamBytes)
	}
	for i := range a.Records {
		r := &a.Records[i]
		for _, field := range [...]string{r.ID, string(r.Stream), r.Type, r.Actor, string(r.Workflow), r.Cause} {
			if !isText(field) {
				return fmt.Errorf("append to %q: only a record's clear and sealed parts may hold NUL or invalid UTF-8", a.Stream)
			}
		}
	}
	return a.Check()
}

func isText(s string) bool { return sqldb.Text(s) == s }

// Stored returns a record as a read of the given row would.
func Stored(r eventstore.Record, row int64) eventstore.Record {
	r.Position, r.Time = tail.Position(row), time.UnixMicro(r.Time.UnixMicro()).UTC()
	return r
}

// SQLite lets a column hold any type. With the casts, a damaged number fails its record's hash and not the whole read.
const selectRecords = `SELECT position, id, stream, CAST(version AS bigint), type, CAST(schema AS bigint), CAST(time_us AS bigint),
	actor, workflow, cause, clear, sealed, prev_hash, hash FROM events`

// ReadStream implements Store.ReadStream.
func ReadStream(ctx context.Context, db *sqldb.DB, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	if !isText(string(stream)) {
		return nil, nil
	}
	return sqldb.Read(ctx, db, scanRecord, selectRecords+" WHERE stream = $1 AND version > $2 ORDER BY events.version", string(stream), after)
}

// ReadAll implements Store.ReadAll.
func ReadAll(ctx context.Context, db *sqldb.DB, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	n, err := tail.Number(after)
	if err != nil {
		return nil, err
	}
	return sqldb.Read(ctx, db, scanRecord, selectRecords+" WHERE position > $1 ORDER BY position LIMIT $2", n, max(limit, 0))
}

// SelectLastRow gives the number of the log's last row, or 0.
const SelectLastRow = "SELECT coalesce(max(position), 0) FROM events"

// Head implements Store.Head.
func Head(ctx context.Context, db *sqldb.DB) (eventstore.Position, error) {
	rows, err := sqldb.Read(ctx, db, sqldb.One[int64], SelectLastRow)
	if err != nil {
		return "", err
	}
	return tail.Position(rows[0]), nil
}

func scanRecord(rows *sql.Rows, r *eventstore.Record) error {
	var (
		position, micros int64
		prev, hash       sql.RawBytes
	)
	err := rows.Scan(&position, &r.ID, (*string)(&r.Stream), &r.Version, &r.Type, &r.Schema, &micros,
		&r.Actor, (*string)(&r.Workflow), &r.Cause, &r.Clear, &r.Sealed, &prev, &hash)
	r.Position, r.Time = tail.Position(position), time.UnixMicro(micros).UTC()
	if len(prev) == len(r.Prev) && len(hash) == len(r.Hash) { // otherwise the record is left with a hash that fails
		r.Prev, r.Hash = domain.Hash(prev), domain.Hash(hash)
	}
	return err
}
