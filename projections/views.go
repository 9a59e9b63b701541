// Package projections is the read side: views that can be dropped and rebuilt from the log, and the history and
// replay of single workflows.
package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/domain"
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
	owners owners
	starts *observe.Starts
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
	return &Views{journal: journal, models: m, starts: new(observe.Starts), hurry: make(chan struct{}, 1), moved: make(chan struct{})}, err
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

// tables leaves out the vectors, which go with their interactions.
var tables = []string{
	"workflows", "reviews", "clients", "client_keys", "interactions", "agents", "audit", "audit_words", "audit_clock", "dead_letters", "parked",
	"erasures", "kpi_tasks", "kpi_workflows",
}

func (v *Views) empty(ctx context.Context) error {
	return v.db.WriteLong(ctx, func(tx *sql.Tx) error {
		// The checkpoint goes first, because its lock keeps other processes' batches out.
		_, err := tx.ExecContext(ctx, "UPDATE view_checkpoint SET position = '', stream = '', version = 0, record = ''")
		for i := 0; err == nil && i < len(tables); i++ {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+tables[i])
		}
		return err
	})
}

// Rebuild empties the views and builds them again, telling progress how many records each page held. A server may
// be running meanwhile, and its lists are incomplete until the rebuild ends.
func (v *Views) Rebuild(ctx context.Context, progress func(records int)) error {
	if err := v.empty(ctx); err != nil {
		return fmt.Errorf("empty the views: %w", err)
	}
	if err := v.sprint(ctx, progress); err != nil {
		return err
	}
	return v.CatchUp(ctx, progress)
}

// CatchUp brings the views to the log's end. progress may be nil.
func (v *Views) CatchUp(ctx context.Context, progress func(records int)) error {
	for {
		after, err := checkpoint(ctx, v.db.Reader)
		if err != nil {
			return err
		}
		records, err := v.journal.ReadAll(ctx, after, pageSize)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := v.apply(ctx, after, records); errors.Is(err, errRewound) {
			continue
		} else if err != nil {
			return err
		}
		if progress != nil {
			progress(len(records))
		}
		if len(records) < pageSize {
			return nil
		}
	}
}

// Run keeps the views up to date until the context ends.
func (v *Views) Run(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		if err := v.follow(ctx); !errors.Is(err, errRewound) && ctx.Err() == nil {
			log.Error("the views cannot be updated, and will try again", "error", err)
			v.rest(ctx, errorPause, nil)
		}
	}
}

func (v *Views) follow(ctx context.Context) error {
	after, err := checkpoint(ctx, v.db.Reader)
	if err != nil {
		return err
	}
	v.reach(after)
	return v.journal.Follow(ctx, after, func(records []eventstore.Record) error {
		if err := v.apply(ctx, after, records); err != nil {
			return err
		}
		if after = records[len(records)-1].Position; len(records) < pageSize {
			v.rest(ctx, pace, v.hurry)
		}
		return nil
	})
}

func (v *Views) rest(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
}

// errRewound says that another process has emptied the views.
var errRewound = errors.New("the views' checkpoint has moved back")

// apply takes the records that follow after, skipping those that another process has applied already.
func (v *Views) apply(ctx context.Context, after eventstore.Position, records []eventstore.Record) error {
	last := &records[len(records)-1]
	for applied := false; !applied; {
		stored, err := checkpoint(ctx, v.db.Reader)
		if err != nil {
			return err
		}
		if stored >= last.Position {
			break
		}
		if stored < after {
			return errRewound
		}
		u := newUpdate(v)
		for i := range records {
			if records[i].Position > stored {
				if err := u.record(ctx, &records[i]); err != nil {
					return err
				}
			}
		}
		if applied, err = v.db.WriteIf(ctx, moveCheckpoint(stored, last), u.finish()); err != nil {
			return err
		}
	}
	v.reach(last.Position)
	return nil
}

func checkpoint(ctx context.Context, db sqldb.Querier) (eventstore.Position, error) {
	rows, err := sqldb.Collect(ctx, db, sqldb.One[eventstore.Position], "SELECT position FROM view_checkpoint")
	if err != nil || len(rows) != 1 {
		return "", errors.Join(errors.New("read the views' checkpoint"), err)
	}
	return rows[0], nil
}

func (v *Views) reach(position eventstore.Position) {
	v.mu.Lock()
	defer v.mu.Unlock()
	close(v.moved)
	v.position, v.moved = position, make(chan struct{})
}

// Wait returns when Run has applied everything that the log held at the call.
func (v *Views) Wait(ctx context.Context) error {
	head, err := v.journal.Head(ctx)
	if err != nil {
		return err
	}
	return v.await(ctx, head)
}

func (v *Views) await(ctx context.Context, head eventstore.Position) error {
	for {
		v.mu.Lock()
		position, moved := v.position, v.moved
		v.mu.Unlock()
		if position >= head {
			return nil
		}
		select {
		case v.hurry <- struct{}{}:
		default:
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// current is Wait for an answer that must be whole. It also waits out a rebuild by another process, of which Run
// hears only with the next record.
func (v *Views) current(ctx context.Context) error {
	head, err := v.journal.Head(ctx)
	if err == nil {
		err = v.await(ctx, head)
	}
	for err == nil {
		var stored eventstore.Position
		if stored, err = checkpoint(ctx, v.db.Reader); stored >= head {
			break
		}
		v.rest(ctx, pace/4, nil)
	}
	return err
}

// settle lets a list show its caller's own commands, unless the views are far behind.
func (v *Views) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxLag)
	defer cancel()
	_ = v.Wait(ctx) // lists may lag
}

// Open returns the workflows that had not ended and the agents that were alive, at the views' position.
func (v *Views) Open(ctx context.Context) (workflows []domain.WorkflowID, agents []domain.AgentID, at eventstore.Position, err error) {
	tx, err := v.db.Snapshot(ctx)
	if err != nil {
		return nil, nil, "", err
	}
	defer func() { _ = tx.Rollback() }()
	if at, err = checkpoint(ctx, tx); err != nil {
		return nil, nil, "", err
	}
	workflows, err = sqldb.Collect(ctx, tx, sqldb.One[domain.WorkflowID], "SELECT id FROM workflows WHERE status IN ($1, $2, $3)",
		domain.Running, domain.NeedsReview, domain.WaitingForClient)
	if err != nil {
		return nil, nil, "", err
	}
	agents, err = sqldb.Collect(ctx, tx, sqldb.One[domain.AgentID], "SELECT agent_id FROM agents WHERE status <> $1 ORDER BY agent_id", domain.Terminated)
	return workflows, agents, at, err
}
