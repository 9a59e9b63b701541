package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys is an eventstore.Keys in one table.
type Keys struct{ *sqlstore.Keys }

// OpenKeys opens the key store in the database at a postgres:// URL, creating its table if need be.
func OpenKeys(ctx context.Context, url string, opts ...Option) (*Keys, error) {
	db, err := open(ctx, url, sqldb.Keys, opts)
	if err != nil {
		return nil, err
	}
	return &Keys{sqlstore.NewKeys(db, sqlstore.OptionsOf(opts).Master, commitKeys)}, nil
}

// insertKeys goes in the order of the ids, so that two processes cannot deadlock.
const insertKeys = "INSERT INTO keys SELECT * FROM unnest($1::text[], $2::bytea[]) ORDER BY 1 ON CONFLICT DO NOTHING"

func commitKeys(db *sqldb.DB, keys []*sqlstore.Key) error {
	ctx := context.Background() // a commit serves many callers, and belongs to none
	ids, materials := make([]string, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		ids[i], materials[i] = key.ID, key.Wrapped
	}
	var inserted int64
	err := db.Retry(ctx, func() error {
		return db.WithConn(ctx, func(conn *pgx.Conn) error {
			tag, err := conn.Exec(ctx, insertKeys, ids, materials)
			inserted = tag.RowsAffected()
			return err
		})
	})
	if inserted < int64(len(keys)) {
		for i := 0; err == nil && i < len(keys); i++ {
			keys[i].Wrapped, err = sqlstore.Wrapped(ctx, db, keys[i].ID)
		}
	}
	return err
}
