// Package sqlite keeps the log and the keys in SQLite files, in WAL mode with an fsync at every commit.
package sqlite

import (
	"context"
	"database/sql"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/eventstore/internal/tail"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Log is an eventstore.Store in one file. Several processes may have it open.
type Log struct {
	db    *sqldb.DB
	group *groupcommit.Group[*sqlstore.List]
	tail  tail.Tail
}

// Option changes how a file is opened.
type Option func(*sqlstore.Options)

// WrappedBy gives a key store its master keys.
func WrappedBy(master eventstore.MasterKeys) Option {
	return func(o *sqlstore.Options) { o.Master = master }
}

// ReadOnly opens a file that exists, and makes every write fail.
func ReadOnly() Option { return func(o *sqlstore.Options) { o.ReadOnly = true } }

func open(ctx context.Context, path string, kind sqldb.Kind, opts []Option) (*sqldb.DB, error) {
	if sqlstore.OptionsOf(opts).ReadOnly {
		return sqldb.ReadSQLite(ctx, path, kind)
	}
	return sqldb.OpenSQLite(ctx, path, kind)
}

// OpenLog opens the log at path, creating it if need be.
func OpenLog(ctx context.Context, path string, opts ...Option) (*Log, error) {
	db, err := open(ctx, path, sqldb.Log, opts)
	if err != nil {
		return nil, err
	}
	l := &Log{db: db}
	l.group = groupcommit.Start(l.commit)
	return l, nil
}

// Close waits for the commit under way, and closes the file.
func (l *Log) Close() error {
	l.group.Close()
	return l.db.Close()
}

// Append implements eventstore.Store. The appends share one commit, with each other and with other callers'.
func (l *Log) Append(ctx context.Context, appends ...eventstore.Append) error {
	return sqlstore.Append(ctx, l.group, appends)
}

var commitQueries = []string{
	sqlstore.SelectLastRow,
	"SELECT coalesce((SELECT version FROM events WHERE stream = ? ORDER BY version DESC LIMIT 1), 0)",
	"INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
}

func (l *Log) commit(lists []*sqlstore.List) error {
	ctx := context.Background() // a commit serves many callers, and belongs to none
	var w writer
	err := l.db.WriteWith(ctx, commitQueries, func(statements []*sql.Stmt) error {
		w.version, w.insert, w.versions = statements[1], statements[2], map[domain.Stream]int64{}
		if err := statements[0].QueryRowContext(ctx).Scan(&w.last); err != nil {
			return err
		}
		for _, list := range lists {
			if err := w.write(ctx, list); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(w.written) > 0 {
		l.tail.Add(w.last-int64(len(w.written))+1, w.written)
	}
	return err
}

// writer is one commit in the making.
type writer struct {
	version, insert *sql.Stmt
	last            int64
	written         []eventstore.Record
	// versions holds those of the streams that this commit has written to.
	versions map[domain.Stream]int64
}

// write stops at a list's first conflict, and keeps the appends before it.
func (w *writer) write(ctx context.Context, list *sqlstore.List) error {
	for _, a := range list.Appends {
		version, known := w.versions[a.Stream]
		if !known {
			if err := w.version.QueryRowContext(ctx, string(a.Stream)).Scan(&version); err != nil {
				return err
			}
		}
		if version != a.Expected {
			list.Err = &eventstore.ConflictError{Stream: a.Stream, Expected: a.Expected}
			return nil
		}
		w.versions[a.Stream] = version + int64(len(a.Records))
		for _, r := range a.Records {
			w.last++
			if _, err := w.insert.ExecContext(ctx, w.last, r.ID, string(r.Stream), r.Version, r.Type, r.Schema, r.Time.UnixMicro(),
				r.Actor, string(r.Workflow), r.Cause, r.Clear, r.Sealed, r.Prev[:], r.Hash[:]); err != nil {
				return err
			}
			w.written = append(w.written, sqlstore.Stored(r, w.last))
		}
	}
	return nil
}

// ReadStream implements eventstore.Store.
func (l *Log) ReadStream(ctx context.Context, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	return sqlstore.ReadStream(ctx, l.db, stream, after)
}

// ReadAll implements eventstore.Store.
func (l *Log) ReadAll(ctx context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	return sqlstore.ReadAll(ctx, l.db, after, limit)
}

// Follow implements eventstore.Store.
func (l *Log) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Record) error) error {
	return l.tail.Follow(ctx, l, after, handle)
}

// Head implements eventstore.Store.
func (l *Log) Head(ctx context.Context) (eventstore.Position, error) {
	return sqlstore.Head(ctx, l.db)
}
