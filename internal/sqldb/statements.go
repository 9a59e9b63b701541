package sqldb

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
)

// Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
}

// WriteIf runs guard and, if that changes a row, the other statements in the same transaction, with that row locked.
// The number of round trips does not depend on the number of statements.
func (db *DB) WriteIf(ctx context.Context, guard Statement, statements []Statement) (written bool, err error) {
	if db.postgres != nil {
		err = db.WithConn(ctx, func(conn *pgx.Conn) error {
			return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
				tag, err := tx.Exec(ctx, guard.SQL, guard.Args...)
				if written = tag.RowsAffected() > 0; err != nil || !written {
					return err
				}
				return pipeline(ctx, tx, statements)
			})
		})
		return written && err == nil, err
	}
	return db.execEach(ctx, append([]Statement{guard}, statements...), true)
}

// WriteAll runs statements in one transaction.
func (db *DB) WriteAll(ctx context.Context, statements []Statement) error {
	if db.postgres == nil {
		_, err := db.execEach(ctx, statements, false)
		return err
	}
	return db.WithConn(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return pipeline(ctx, tx, statements) })
	})
}

func pipeline(ctx context.Context, tx pgx.Tx, statements []Statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.SQL, s.Args...)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// execEach runs statements in one transaction on SQLite. If guarded, it stops when the first changes no row.
func (db *DB) execEach(ctx context.Context, statements []Statement, guarded bool) (written bool, err error) {
	var queries []string
	index := map[string]int{}
	for _, s := range statements {
		if _, seen := index[s.SQL]; !seen {
			index[s.SQL], queries = len(queries), append(queries, s.SQL)
		}
	}
	// The transaction already ends with the context, and watching it again costs a goroutine a statement.
	unwatched := context.WithoutCancel(ctx)
	err = db.WriteWith(ctx, queries, func(prepared []*sql.Stmt) error {
		for i, s := range statements {
			result, err := prepared[index[s.SQL]].ExecContext(unwatched, s.Args...)
			if err != nil {
				return err
			}
			if guarded && i == 0 {
				if n, err := result.RowsAffected(); err != nil || n == 0 {
					return err
				}
			}
		}
		written = true
		return nil
	})
	return written && err == nil, err
}
