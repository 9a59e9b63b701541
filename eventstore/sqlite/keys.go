package sqlite

import (
	"context"
	"database/sql"

	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys is an eventstore.Keys in one file.
type Keys struct {
	db    *sqldb.DB
	group *groupcommit.Group[*sqlstore.Key]
}

// OpenKeys opens the key store at path, creating it if need be.
func OpenKeys(ctx context.Context, path string, opts ...Option) (*Keys, error) {
	db, err := open(ctx, path, sqldb.Keys, opts)
	if err != nil {
		return nil, err
	}
	k := &Keys{db: db}
	k.group = groupcommit.Start(k.commit)
	return k, nil
}

// Close waits for the commit under way, and closes the file.
func (k *Keys) Close() error {
	k.group.Close()
	return k.db.Close()
}

// Create implements eventstore.Keys.
func (k *Keys) Create(ctx context.Context, id string) ([]byte, error) {
	return sqlstore.CreateKey(ctx, k.group, id)
}

func (k *Keys) commit(keys []*sqlstore.Key) error {
	ctx := context.Background()
	return k.db.Write(ctx, func(tx *sql.Tx) error {
		// The update changes nothing, and is there so that a key that exists is returned.
		insert, err := tx.PrepareContext(ctx, "INSERT INTO keys VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET material = material RETURNING material")
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, key := range keys {
			if err := insert.QueryRowContext(ctx, key.ID, key.Material).Scan(&key.Material); err != nil {
				return err
			}
		}
		return nil
	})
}

// Get implements eventstore.Keys.
func (k *Keys) Get(ctx context.Context, id string) ([]byte, error) {
	return sqlstore.GetKey(ctx, k.db, id)
}
