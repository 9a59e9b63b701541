// Package sqldb opens and migrates databases.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/usher-onboarding/usher/migrations"
)

// Kind is one of Usher's databases.
type Kind string

// The databases. In SQLite each is a file of its own, so that each has its own writer and its own backup rules.
const (
	Log   Kind = "log"
	Keys  Kind = "keys"
	Views Kind = "views"
)

const readers = 4

// DB is an open database. Writes and reads have connections of their own, so that neither queues behind the other.
type DB struct {
	Writer, Reader *sql.DB
	// postgres is nil for SQLite.
	postgres      *postgres
	reads, writes prepared
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string, writable bool, opts ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations.FS, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, append(opts, goose.WithDisableGlobalRegistry(true))...)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored > known:
		return fmt.Errorf("its format is version %d, and this release knows %d: upgrade Usher", stored, known)
	case stored < known && !writable:
		return fmt.Errorf("its format is version %d, and this release needs %d: run usher serve once to migrate it", stored, known)
	case stored < known:
		_, err = provider.Up(ctx)
	}
	return err
}

// Write runs a function in one transaction, and commits it unless the function fails.
func (db *DB) Write(ctx context.Context, write func(*sql.Tx) error) error {
	return transact(ctx, db.Writer, write)
}

func transact(ctx context.Context, db *sql.DB, write func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := write(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back already, and the first error is the one that matters
		return err
	}
	return tx.Commit()
}

// Close closes all connections.
func (db *DB) Close() error { return errors.Join(db.Reader.Close(), db.Writer.Close()) }

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Collect runs a query and scans each row into a new element.
func Collect[T any](ctx context.Context, db Querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

// One scans a row of one column.
func One[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }
