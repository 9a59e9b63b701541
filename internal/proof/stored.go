package proof

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/usher-onboarding/usher/internal/sqldb"
)

// row is a stored checkpoint, whose signature has yet to be checked.
type row struct {
	number  int64
	restart bool
	note    []byte
}

func readRows(ctx context.Context, db *sqldb.DB, clauses string, args ...any) ([]row, error) {
	rows, err := sqldb.Read(ctx, db, func(rows *sql.Rows, r *row) error { return rows.Scan(&r.number, &r.restart, &r.note) },
		"SELECT number, restart = 1, note FROM signed_checkpoints "+clauses, args...)
	if err != nil {
		return nil, fmt.Errorf("read the checkpoints: %w", err)
	}
	return rows, nil
}

// lastRow returns the zero row if there is none.
func lastRow(ctx context.Context, db *sqldb.DB) (row, error) { return lastRowWhere(ctx, db, "") }

func lastRowWhere(ctx context.Context, db *sqldb.DB, where string) (row, error) {
	rows, err := readRows(ctx, db, where+" ORDER BY number DESC LIMIT 1")
	if len(rows) == 0 {
		return row{}, err
	}
	return rows[0], nil
}

func rowsAfter(ctx context.Context, db *sqldb.DB, after, through int64) ([]row, error) {
	return readRows(ctx, db, "WHERE number > $1 AND number <= $2 ORDER BY number LIMIT $3", after, through, pageSize)
}

// store reports whether the rows were new.
func store(ctx context.Context, db *sqldb.DB, rows ...row) (added bool, err error) {
	err = db.Write(ctx, func(tx *sql.Tx) error {
		for _, r := range rows {
			restart := 0
			if r.restart {
				restart = 1
			}
			result, err := tx.ExecContext(ctx, "INSERT INTO signed_checkpoints VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", r.number, restart, r.note)
			if err != nil {
				return err
			}
			n, err := result.RowsAffected()
			if added = n > 0; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("store a checkpoint: %w", err)
	}
	return added, nil
}

// CopyCheckpoints gives the target the checkpoints that it lacks. Call it before the log is copied, so that the copy
// holds all that they cover. They name no position, and so hold for the log in any store.
func CopyCheckpoints(ctx context.Context, from, to *sqldb.DB) error {
	last, err := lastRow(ctx, from)
	for after := int64(0); err == nil && after < last.number; {
		var rows []row
		if rows, err = rowsAfter(ctx, from, after, last.number); len(rows) == 0 {
			break
		}
		_, err = store(ctx, to, rows...)
		after = rows[len(rows)-1].number
	}
	return err
}
