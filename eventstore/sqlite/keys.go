package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys is an eventstore.Keys in one file.
type Keys struct {
	db    *sqldb.DB
	group *groupcommit.Group[*newKey]
}

type newKey struct {
	id       string
	material []byte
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
	key := &newKey{id: id, material: make([]byte, 32)}
	_, _ = rand.Read(key.material) // it never fails
	if err := k.group.Write(ctx, key); err != nil {
		return nil, err
	}
	return key.material, nil
}

func (k *Keys) commit(keys []*newKey) error {
	ctx := context.Background()
	return k.db.Write(ctx, func(tx *sql.Tx) error {
		// The update changes nothing, and is there so that a key that exists is returned.
		insert, err := tx.PrepareContext(ctx, "INSERT INTO keys VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET material = material RETURNING material")
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, key := range keys {
			if err := insert.QueryRowContext(ctx, key.id, key.material).Scan(&key.material); err != nil {
				return err
			}
		}
		return nil
	})
}

// Get implements eventstore.Keys.
func (k *Keys) Get(ctx context.Context, id string) ([]byte, error) {
	var material []byte
	err := k.db.Reader.QueryRowContext(ctx, "SELECT material FROM keys WHERE id = ?", id).Scan(&material)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, domain.ErrNotFound
	}
	return material, err
}
