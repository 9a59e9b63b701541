package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys is an eventstore.Keys in one table.
type Keys struct {
	db    *sqldb.DB
	group *groupcommit.Group[*sqlstore.Key]
}

// OpenKeys opens the key store in the database at a postgres:// URL, creating its table if need be.
func OpenKeys(ctx context.Context, url string, opts ...Option) (*Keys, error) {
	db, err := open(ctx, url, sqldb.Keys, opts)
	if err != nil {
		return nil, err
	}
	k := &Keys{db: db}
	k.group = groupcommit.Start(k.commit)
	return k, nil
}

// Close waits for the commit under way, and closes the connections.
func (k *Keys) Close() error {
	k.group.Close()
	return k.db.Close()
}

// Create implements eventstore.Keys.
func (k *Keys) Create(ctx context.Context, id string) ([]byte, error) {
	return sqlstore.CreateKey(ctx, k.group, id)
}

// Get implements eventstore.Keys.
func (k *Keys) Get(ctx context.Context, id string) ([]byte, error) {
	return sqlstore.GetKey(ctx, k.db, id)
}

// insertKeys goes in the order of the ids, so that two processes cannot deadlock.
const insertKeys = "INSERT INTO keys SELECT * FROM unnest($1::text[], $2::bytea[]) ORDER BY 1 ON CONFLICT DO NOTHING"

func (k *Keys) commit(keys []*sqlstore.Key) error {
	ctx := context.Background() // a commit serves many callers, and belongs to none
	ids, materials := make([]string, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		ids[i], materials[i] = key.ID, key.Material
	}
	var inserted int64
	err := k.db.Retry(ctx, func() error {
		return k.db.WithConn(ctx, func(conn *pgx.Conn) error {
			tag, err := conn.Exec(ctx, insertKeys, ids, materials)
			inserted = tag.RowsAffected()
			return err
		})
	})
	if inserted < int64(len(keys)) {
		for i := 0; err == nil && i < len(keys); i++ {
			keys[i].Material, err = k.Get(ctx, keys[i].ID)
		}
	}
	return err
}
