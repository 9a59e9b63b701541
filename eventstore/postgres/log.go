// Package postgres keeps the log and the keys in PostgreSQL. Any number of processes may have them open, and all
// carry on by themselves after the database restarts.
package postgres

import (
	"context"
	"crypto/rand"
	"sync/atomic"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/eventstore/internal/tail"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Log is an eventstore.Store in one table.
type Log struct {
	db    *sqldb.DB
	group *groupcommit.Group[*sqlstore.List]
	tail  tail.Tail
	// writer tells this handle's notifications from others'.
	writer        string
	stopListening func()
	// shared is set once another handle has been heard of.
	shared atomic.Bool
	// columns belongs to the commit under way.
	columns columns
}

// Option changes how a database is opened.
type Option func(*sqlstore.Options)

// WrappedBy gives a key store its master keys.
func WrappedBy(master eventstore.MasterKeys) Option {
	return func(o *sqlstore.Options) { o.Master = master }
}

// ReadOnly opens tables that exist, and makes every write fail.
func ReadOnly() Option { return func(o *sqlstore.Options) { o.ReadOnly = true } }

func open(ctx context.Context, url string, kind sqldb.Kind, opts []Option) (*sqldb.DB, error) {
	if sqlstore.OptionsOf(opts).ReadOnly {
		return sqldb.ReadPostgres(ctx, url, kind)
	}
	return sqldb.OpenPostgres(ctx, url, kind)
}

// OpenLog opens the log in the database at a postgres:// URL, creating its table if need be.
func OpenLog(ctx context.Context, url string, opts ...Option) (*Log, error) {
	db, err := open(ctx, url, sqldb.Log, opts)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	l := &Log{db: db, writer: rand.Text(), stopListening: func() { cancel(); <-done }}
	l.group = groupcommit.Start(l.commit)
	go func() {
		defer close(done)
		l.listen(ctx)
	}()
	return l, nil
}

// Close waits for the commit under way, and closes the connections.
func (l *Log) Close() error {
	l.group.Close()
	l.stopListening()
	return l.db.Close()
}

// Append implements eventstore.Store. The appends share one commit, with each other and with other callers'.
// If the connection breaks, Append finds out whether they were stored. If the database stays away, its error is
// not a conflict, and they may have been.
func (l *Log) Append(ctx context.Context, appends ...eventstore.Append) error {
	return sqlstore.Append(ctx, l.group, appends)
}

// ReadStream implements eventstore.Store.
func (l *Log) ReadStream(ctx context.Context, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	return sqlstore.ReadStream(ctx, l.db, stream, after)
}

// ReadAll implements eventstore.Store.
func (l *Log) ReadAll(ctx context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	return sqlstore.ReadAll(ctx, l.db, after, limit)
}

// Follow implements eventstore.Store. While the database is away, it waits.
func (l *Log) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Record) error) error {
	return l.tail.Follow(ctx, patient{l}, after, handle)
}

// patient is a log whose ReadAll outlasts any outage.
type patient struct{ *Log }

func (p patient) ReadAll(ctx context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	for {
		// Each call pauses between its own tries.
		records, err := p.Log.ReadAll(ctx, after, limit)
		if !p.db.Passing(err) || ctx.Err() != nil {
			return records, err
		}
	}
}

// Head implements eventstore.Store.
func (l *Log) Head(ctx context.Context) (eventstore.Position, error) { return sqlstore.Head(ctx, l.db) }
