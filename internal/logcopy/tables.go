package logcopy

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys copies the keys that the target lacks, and returns how many. If it has one with other material, none is
// copied. A key that either side has destroyed stays destroyed in the target. Do not open a Journal on the target
// first, since that makes a secret of its own.
func Keys(ctx context.Context, from, to *sqldb.DB) (int, error) {
	return copyRows(ctx, from, to, "keys", "SELECT id, material FROM keys", func(rows *sql.Rows, tx *sql.Tx) (bool, error) {
		var (
			id               string
			material, stored []byte
		)
		if err := rows.Scan(&id, &material); err != nil {
			return false, err
		}
		if len(material) == 0 {
			return changed(tx.ExecContext(ctx, "INSERT INTO keys VALUES ($1, '') ON CONFLICT (id) DO UPDATE SET material = '' WHERE length(keys.material) > 0", id))
		}
		added, err := changed(tx.ExecContext(ctx, "INSERT INTO keys (id, material) VALUES ($1, $2) ON CONFLICT DO NOTHING", id, material))
		if err != nil || added {
			return added, err
		}
		err = tx.QueryRowContext(ctx, "SELECT material FROM keys WHERE id = $1", id).Scan(&stored)
		if err == nil && len(stored) > 0 && !bytes.Equal(stored, material) {
			err = fmt.Errorf("%w (it has another key named %s; if the master key was rotated since an earlier run, copy to an empty target)", ErrForeignTarget, id)
		}
		return false, err
	})
}

// Tokens copies the bearer tokens that the target lacks, and returns how many. If it has one under another name or
// role, or another under the same name, none is copied.
func Tokens(ctx context.Context, from, to *sqldb.DB) (int, error) {
	const columns = "hash, name, role, agent_role, created_us"
	return copyRows(ctx, from, to, "tokens", "SELECT "+columns+" FROM tokens", func(rows *sql.Rows, tx *sql.Tx) (bool, error) {
		var (
			hash                  []byte
			name, role, agentRole string
			created, same         int64
		)
		if err := rows.Scan(&hash, &name, &role, &agentRole, &created); err != nil {
			return false, err
		}
		added, err := changed(tx.ExecContext(ctx, "INSERT INTO tokens ("+columns+") VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
			hash, name, role, agentRole, created))
		if err != nil || added {
			return added, err
		}
		err = tx.QueryRowContext(ctx, "SELECT count(*) FROM tokens WHERE hash = $1 AND name = $2 AND role = $3 AND agent_role = $4",
			hash, name, role, agentRole).Scan(&same)
		if err == nil && same == 0 {
			err = fmt.Errorf("the target has a token that clashes with the one named %q: revoke one of them", name)
		}
		return false, err
	})
}

// Alerts copies the alerts that are open, so that the target resolves them.
func Alerts(ctx context.Context, from, to *sqldb.DB) error {
	_, err := copyRows(ctx, from, to, "alerts", "SELECT name, id, kind, status, body FROM alerts", func(rows *sql.Rows, tx *sql.Tx) (bool, error) {
		var name, id, kind, status, body string
		if err := rows.Scan(&name, &id, &kind, &status, &body); err != nil {
			return false, err
		}
		return changed(tx.ExecContext(ctx, "INSERT INTO alerts VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", name, id, kind, status, body))
	})
	return err
}

// Checkpoints puts every reader that either database knows at the end of the target log, since a position means
// nothing in another log. Old alerts are then not sent again, and neither is one that had yet to go out. The two
// databases may be the same.
func Checkpoints(ctx context.Context, from, to *sqldb.DB, target eventstore.Store) error {
	head, err := target.Head(ctx)
	if err != nil {
		return fmt.Errorf("read the target: %w", err)
	}
	readers, err := sqldb.Collect(ctx, from.Reader, sqldb.One[string], "SELECT reader FROM checkpoints")
	if err != nil {
		return fmt.Errorf("read the checkpoints: %w", err)
	}
	err = to.Write(ctx, func(tx *sql.Tx) error {
		for _, reader := range readers {
			if _, err := tx.ExecContext(ctx, "INSERT INTO checkpoints (reader, position) VALUES ($1, '') ON CONFLICT DO NOTHING", reader); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, "UPDATE checkpoints SET position = $1", string(head))
		return err
	})
	if err != nil {
		return fmt.Errorf("set the checkpoints: %w", err)
	}
	return nil
}

// copyRows streams a table into one transaction, and counts the rows that copyRow says it added.
func copyRows(ctx context.Context, from, to *sqldb.DB, table, query string, copyRow func(*sql.Rows, *sql.Tx) (bool, error)) (copied int, err error) {
	err = to.WriteLong(ctx, func(tx *sql.Tx) error {
		rows, err := from.Reader.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer rows.Close()
		for copied = 0; rows.Next(); {
			if added, err := copyRow(rows, tx); err != nil {
				return err
			} else if added {
				copied++
			}
		}
		return rows.Err()
	})
	if err != nil {
		return 0, fmt.Errorf("copy the %s: %w", table, err)
	}
	return copied, nil
}

func changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
