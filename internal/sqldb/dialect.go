package sqldb

import (
	"context"
	"database/sql"
	"strings"
	"unicode/utf8"
)

// Text returns a string with U+FFFD in place of NUL and invalid UTF-8, which PostgreSQL neither stores nor compares.
func Text(s string) string {
	if !utf8.ValidString(s) { // which is far quicker than finding that there is nothing to mend
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	return strings.ReplaceAll(s, "\x00", "\uFFFD")
}

// NowMicros returns an SQL expression for the database's clock, in Unix microseconds.
func (db *DB) NowMicros() string {
	if db.postgres != nil {
		return "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS bigint)"
	}
	return "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"
}

// Snapshot begins a transaction whose reads all see the database at one moment.
func (db *DB) Snapshot(ctx context.Context) (*sql.Tx, error) {
	options := sql.TxOptions{ReadOnly: true}
	if db.postgres != nil {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.Reader.BeginTx(ctx, &options)
}

// WriteLong is Write for statements that may rightly take minutes.
func (db *DB) WriteLong(ctx context.Context, write func(*sql.Tx) error) error {
	if db.postgres == nil {
		return db.Write(ctx, write)
	}
	long := db.postgres.pool(db.postgres.config, 1, longSession)
	defer long.Close()
	return transact(ctx, long, write)
}
