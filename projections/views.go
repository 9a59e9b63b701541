// Package projections is the read side: views that can be dropped and rebuilt from the log, and the history and
// replay of single workflows.
package projections

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/projections/internal/vectors"
)

const (
	pageSize = 1000
	// pace is how long the views let records gather, unless a reader is waiting. Larger batches cost less.
	pace       = 100 * time.Millisecond
	errorPause = time.Second
	// maxLag is the longest that a list waits for the views to reach the log's end.
	maxLag = time.Second
)

// Views holds the SQL views of one log. They share a checkpoint, which moves in the transaction that changes them.
type Views struct {
	db      *sqldb.DB
	journal *eventstore.Journal
	hurry   chan struct{}
	dialect
	starts observe.Starts
	models
	// vectors is nil in a database that cannot hold them, and noVectors says why.
	vectors   vectors.Store
	noVectors error

	mu       sync.Mutex
	position eventstore.Position
	moved    chan struct{}
}

// OpenSQLite opens the views in a file, creating it if need be. Views that were built from another log, or from a
// later state of this one, are emptied.
func OpenSQLite(ctx context.Context, path string, journal *eventstore.Journal, opts ...Option) (*Views, error) {
	v, err := newViews(journal, opts)
	if err != nil {
		return nil, err
	}
	if v.db, err = sqldb.OpenSQLite(ctx, path, sqldb.Views); err != nil {
		return nil, fmt.Errorf("%w (the views can be rebuilt: it is safe to delete this file)", err)
	}
	v.dialect, v.vectors = sqliteDialect, vectors.SQLite{DB: v.db}
	return v.opened(path, v.adopt(ctx))
}

// OpenPostgres is OpenSQLite for the database at a postgres:// URL. Any number of processes may run the same views.
// Where pgvector cannot be had, interactions are searched by full text alone.
func OpenPostgres(ctx context.Context, url string, journal *eventstore.Journal, opts ...Option) (*Views, error) {
	v, err := newViews(journal, opts)
	if err != nil {
		return nil, err
	}
	if v.db, err = sqldb.OpenPostgres(ctx, url, sqldb.Views); err != nil {
		return nil, err
	}
	v.dialect = postgresDialect
	switch store, err := vectors.OpenPostgres(ctx, v.db); {
	case err == nil:
		v.vectors = store
	case errors.Is(err, vectors.ErrNoExtension):
		v.noVectors = err
	default:
		return v.opened("the views", err)
	}
	return v.opened("the views", v.adopt(ctx))
}

func newViews(journal *eventstore.Journal, opts []Option) (*Views, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	m, err := o.memory.models()
	return &Views{journal: journal, models: m, hurry: make(chan struct{}, 1), moved: make(chan struct{})}, err
}

// opened closes the views again if their opening has failed.
func (v *Views) opened(name string, err error) (*Views, error) {
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", name, err), v.db.Close())
	}
	return v, nil
}

// Close closes the database.
func (v *Views) Close() error { return v.db.Close() }

func (v *Views) adopt(ctx context.Context) error {
	var last eventstore.Record
	err := v.db.Reader.QueryRowContext(ctx, "SELECT position, stream, version, record FROM view_checkpoint").Scan(&last.Position, &last.Stream, &last.Version, &last.ID)
	if err != nil || last.Position == "" {
		return err
	}
	records, err := v.journal.ReadStream(ctx, last.Stream, last.Version-1)
	if err != nil {
		return err
	}
	if len(records) == 0 || records[0].ID != last.ID || records[0].Position != last.Position {
		return v.empty(ctx)
	}
	v.reach(last.Position)
	return nil
}
