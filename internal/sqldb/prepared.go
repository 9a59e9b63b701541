package sqldb

import (
	"context"
	"database/sql"
	"sync"
)

// maxPrepared bounds the statements that one pool keeps. Any beyond it are parsed at each use.
const maxPrepared = 256

// prepared keeps a SQLite pool's statements, since parsing one costs more than running it. PostgreSQL's driver has
// its own such cache. They are closed with the pool.
type prepared struct {
	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

// get returns nil for a statement that is not kept. It needs a free connection, so it comes before any transaction.
func (p *prepared) get(ctx context.Context, db *sql.DB, query string) (*sql.Stmt, error) {
	p.mu.Lock()
	statement, full := p.statements[query], len(p.statements) >= maxPrepared
	p.mu.Unlock()
	if statement != nil || full {
		return statement, nil
	}
	statement, err := db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if first := p.statements[query]; first != nil {
		return first, statement.Close()
	}
	if p.statements == nil {
		p.statements = map[string]*sql.Stmt{}
	}
	p.statements[query] = statement
	return statement, nil
}

// WriteWith is Write on SQLite, with a statement for each of some queries, in their order.
func (db *DB) WriteWith(ctx context.Context, queries []string, write func([]*sql.Stmt) error) (err error) {
	statements := make([]*sql.Stmt, len(queries))
	for i, query := range queries {
		if statements[i], err = db.writes.get(ctx, db.Writer, query); err != nil {
			return err
		}
	}
	return db.Write(ctx, func(tx *sql.Tx) (err error) {
		for i, kept := range statements { // the transaction closes what it makes
			if kept != nil {
				statements[i] = tx.StmtContext(ctx, kept)
			} else if statements[i], err = tx.PrepareContext(ctx, queries[i]); err != nil {
				return err
			}
		}
		return write(statements)
	})
}

// keptReader is a SQLite database's readers, with their statements kept.
type keptReader struct{ db *DB }

func (r keptReader) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := r.db.reads.get(ctx, r.db.Reader, query)
	if err != nil {
		return nil, err
	}
	if statement == nil {
		return r.db.Reader.QueryContext(ctx, query, args...)
	}
	return statement.QueryContext(ctx, args...)
}
