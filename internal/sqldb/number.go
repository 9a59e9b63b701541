package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"os"
)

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
