package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
)

// CopySQLite writes a database, as it is at one moment, to a new file. It holds up no writer, and takes any version
// of the schema.
func CopySQLite(ctx context.Context, path, to string) error {
	if _, err := os.Stat(path); err != nil {
		return err // connecting would create it
	}
	to, err := filepath.Abs(to) // a name that starts with "file:" would be read as a URL
	if err != nil {
		return err
	}
	db, err := connect(path, 1)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM INTO $1", to)
	return errors.Join(err, db.Close())
}

// Scrub leaves nothing that has been deleted in a SQLite database's files. Deleting is not enough, even with
// secure_delete, since a page that has been split keeps copies of the rows that left it. It holds up writers for as
// long as a copy of the database takes. PostgreSQL is left to its own vacuum.
func (db *DB) Scrub(ctx context.Context) error {
	if db.postgres != nil {
		return nil
	}
	if _, err := db.Writer.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy, frames, moved int
	err := db.Writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved)
	if err == nil && busy != 0 {
		err = errors.New("a long read keeps the write-ahead log from being emptied")
	}
	return err
}

// AskSQLite runs one statement on a database file of any version, and returns the number in its first row, or 0.
func AskSQLite(ctx context.Context, path, statement string, args ...any) (n int64, err error) {
	if _, err := os.Stat(path); err != nil {
		return 0, err // connecting would create it
	}
	db, err := connect(path, 1)
	if err != nil {
		return 0, err
	}
	if err = db.QueryRowContext(ctx, statement, args...).Scan(&n); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return n, errors.Join(err, db.Close())
}
