package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// retryFor carries a call over a quick restart. After it, the caller hears that the database is down.
	retryFor   = 5 * time.Second
	retryPause = 100 * time.Millisecond
)

// passingCodes begin the SQLSTATEs of a broken connection, a server that is stopping or starting, a time-out, and
// too many connections.
var passingCodes = []string{"08", "57P01", "57P02", "57P03", "57P05", "57014", "25P03", "25P04", "53300"}

// Passing reports whether an error came from the way to PostgreSQL, and not from what was asked of it. A write that
// fails so may have been committed.
func (db *DB) Passing(err error) bool {
	if db.postgres == nil {
		return false
	}
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(passingCodes, func(code string) bool { return strings.HasPrefix(said.Code, code) })
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

// Retry calls a function, which must be safe to repeat, and calls it again after a Passing error: for a few seconds
// from the first such error, and at least once.
func (db *DB) Retry(ctx context.Context, try func() error) error {
	err := try()
	for since := time.Now(); db.Passing(err) && time.Since(since) < retryFor; err = try() {
		if !sleep.For(ctx, retryPause) {
			return ctx.Err()
		}
	}
	return err
}

// Read is Collect on the readers' connections, with Retry.
func Read[T any](ctx context.Context, db *DB, scan func(*sql.Rows, *T) error, query string, args ...any) (list []T, err error) {
	if db.postgres == nil {
		return Collect(ctx, keptReader{db}, scan, query, args...)
	}
	err = db.Retry(ctx, func() (err error) {
		list, err = Collect(ctx, db.Reader, scan, query, args...)
		return err
	})
	return list, err
}
