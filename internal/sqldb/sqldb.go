// Package sqldb opens and migrates databases.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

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

// pragmas holds what differs between the databases. Views can be rebuilt, so only they go without an fsync.
var pragmas = map[Kind][]string{
	Log:   {"synchronous(FULL)", "wal_autocheckpoint(4000)"},
	Keys:  {"synchronous(FULL)", "secure_delete(ON)"},
	Views: {"synchronous(NORMAL)", "wal_autocheckpoint(4000)"},
}

const readers = 4

// writerCache is 4 MB, for which the driver takes twice that. Ids follow time, so writes touch few pages.
const writerCache = "cache_size(-4096)"

// DB is an open database. Writes and reads have connections of their own, so that neither queues behind the other.
type DB struct {
	Writer, Reader *sql.DB
	// postgres is nil for SQLite.
	postgres      *postgres
	reads, writes prepared
}

// OpenSQLite opens a database file, creating and migrating it as needed.
func OpenSQLite(ctx context.Context, path string, kind Kind) (*DB, error) {
	// SQLite gives its other files the mode of this one. Closing a file drops all of this process's locks on it, so
	// one that exists must not be opened here.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err // SQLite would not say why
	}
	return open(ctx, path, kind, true)
}

// ReadSQLite opens a database file that exists, and can never change it.
func ReadSQLite(ctx context.Context, path string, kind Kind) (*DB, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return open(ctx, path, kind, false)
}

func open(ctx context.Context, path string, kind Kind, writable bool) (*DB, error) {
	reader, err := connect(path, readers, "query_only(ON)")
	if err != nil {
		return nil, err
	}
	db := &DB{Writer: reader, Reader: reader}
	if writable {
		if db.Writer, err = connect(path, 1, append([]string{"journal_mode(WAL)", writerCache}, pragmas[kind]...)...); err != nil {
			return nil, errors.Join(err, reader.Close())
		}
	}
	if err := migrate(ctx, db.Writer, goose.DialectSQLite3, "sqlite/"+string(kind), writable); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...), "_txlock": {"immediate"}}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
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
