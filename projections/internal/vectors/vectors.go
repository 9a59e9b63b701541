// Package vectors keeps the vectors of interactions, and compares one client's with another vector. Every one of
// that client's is compared: an approximate index over all clients would lose results to the filter.
package vectors

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pgvector/pgvector-go"

	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Store is the table of vectors in one kind of database.
type Store interface {
	// Value returns a vector as its column takes it.
	Value(vector []float32) driver.Valuer
	// Similar returns, by digest, the cosine between a vector of length 1 and the nearest passage of each of the
	// client's interactions, where that is at least floor.
	Similar(ctx context.Context, client, model string, vector []float32, floor float64) (map[string]float64, error)
}

// Postgres keeps vectors with pgvector.
type Postgres struct{ db *sqldb.DB }

// ErrNoExtension says that a database cannot have pgvector.
var ErrNoExtension = errors.New("pgvector is not available")

// create runs under a lock, since replicas start together. The first number spells USHR, like Usher's other locks.
const create = `SELECT pg_advisory_xact_lock(x'55534852'::integer, 0);
	CREATE EXTENSION IF NOT EXISTS vector;
	CREATE TABLE IF NOT EXISTS vectors (
		client_id text COLLATE "C" NOT NULL,
		digest    text COLLATE "C" NOT NULL,
		passage   bigint NOT NULL,
		model     text NOT NULL,
		embedding vector NOT NULL,
		PRIMARY KEY (client_id, digest, passage),
		FOREIGN KEY (client_id, digest) REFERENCES interactions ON DELETE CASCADE
	);
	UPDATE interactions SET model = '' WHERE model > '' AND NOT EXISTS (SELECT FROM vectors)`

// OpenPostgres makes the extension and the table if they are missing, or returns ErrNoExtension.
func OpenPostgres(ctx context.Context, db *sqldb.DB) (*Postgres, error) {
	ready, err := sqldb.Read(ctx, db, sqldb.One[bool], "SELECT to_regclass('vectors') IS NOT NULL")
	if err == nil && !ready[0] {
		err = db.WriteLong(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, create)
			return err
		})
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !db.Passing(err) {
		return nil, fmt.Errorf("%w: %s", ErrNoExtension, refusal.Message)
	}
	return &Postgres{db}, err
}

// Value implements Store.
func (*Postgres) Value(vector []float32) driver.Valuer { return pgvector.NewVector(vector) }

// Similar implements Store.
func (p *Postgres) Similar(ctx context.Context, client, model string, vector []float32, floor float64) (map[string]float64, error) {
	return collect(ctx, p.db, floor, func(rows *sql.Rows, s *scored) error { return rows.Scan(&s.digest, &s.cosine) },
		`SELECT digest, 1 - min(embedding <=> $3) FROM vectors WHERE client_id = $1 AND model = $2 AND vector_dims(embedding) = $4
		GROUP BY digest HAVING 1 - min(embedding <=> $3) >= $5`, client, model, p.Value(vector), len(vector), floor)
}

type scored struct {
	digest string
	cosine float64
}

func collect(ctx context.Context, db *sqldb.DB, floor float64, scan func(*sql.Rows, *scored) error, query string, args ...any) (map[string]float64, error) {
	rows, err := sqldb.Read(ctx, db, scan, query, args...)
	best := map[string]float64{}
	for _, row := range rows {
		if row.cosine >= floor {
			best[row.digest] = max(best[row.digest], row.cosine)
		}
	}
	return best, err
}

// SQLite keeps a byte for each dimension, which moves a cosine by less than 0.01.
type SQLite struct{ DB *sqldb.DB }

type packed []float32

func (p packed) Value() (driver.Value, error) {
	var largest float64
	for _, x := range p {
		largest = max(largest, math.Abs(float64(x)))
	}
	bytes := make([]byte, len(p))
	for i, x := range p {
		bytes[i] = byte(int8(math.Round(float64(x) / largest * math.MaxInt8)))
	}
	return bytes, nil
}

// Value implements Store.
func (SQLite) Value(vector []float32) driver.Valuer { return packed(vector) }

// Similar implements Store.
func (s SQLite) Similar(ctx context.Context, client, model string, vector []float32, floor float64) (map[string]float64, error) {
	return collect(ctx, s.DB, floor, func(rows *sql.Rows, row *scored) error {
		var stored sql.RawBytes
		if err := rows.Scan(&row.digest, &stored); err != nil {
			return err
		}
		var dot, squares float32
		for i, b := range stored {
			x := float32(int8(b))
			dot, squares = dot+x*vector[i], squares+x*x
		}
		row.cosine = float64(dot) / math.Sqrt(float64(squares))
		return nil
	}, "SELECT digest, embedding FROM vectors WHERE client_id = $1 AND model = $2 AND length(embedding) = $3", client, model, len(vector))
}
