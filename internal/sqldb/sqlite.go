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

	_ "modernc.org/sqlite"
)

// the driver

// pragmas holds what differs between the databases. Views can be rebuilt, so only they go without an fsync.
var pragmas = map[Kind][]string{
	Log:   {"synchronous(FULL)", "wal_autocheckpoint(4000)"},
	Keys:  {"synchronous(FULL)", "secure_delete(ON)"},
	Views: {"synchronous(NORMAL)", "wal_autocheckpoint(4000)"},
}

// writerCache is 4 MB, for which the driver takes twice that. Ids follow time, so writes touch few pages.
const writerCache = "cache_size(-4096)"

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
