package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Key is a row of the table of keys, and one caller's share of a commit. The commit replaces Wrapped if the id has a
// row already. A tombstone's Wrapped is empty.
type Key struct {
	ID      string
	Wrapped []byte
}

// Keys implements eventstore.Keys over a back end's commit.
type Keys struct {
	db     *sqldb.DB
	master eventstore.MasterKeys
	group  *groupcommit.Group[*Key]
}

// linger cuts the commits of keys to a third under load, for this much more time to start a workflow.
const linger = 4 * time.Millisecond

// NewKeys takes over the database.
func NewKeys(db *sqldb.DB, master eventstore.MasterKeys, commit func(*sqldb.DB, []*Key) error) *Keys {
	return &Keys{db: db, master: master, group: groupcommit.StartLingering(linger, func(keys []*Key) error { return commit(db, keys) })}
}

// Close waits for the commit under way, and closes the database.
func (k *Keys) Close() error {
	k.group.Close()
	return k.db.Close()
}

func checkKeyID(id string) error {
	if !isText(id) || len(id) > maxStreamBytes {
		return fmt.Errorf("%.40q cannot name a key", id)
	}
	return nil
}

// Create implements eventstore.Keys.
func (k *Keys) Create(ctx context.Context, id string) ([]byte, error) {
	if err := checkKeyID(id); err != nil {
		return nil, err
	}
	material := make([]byte, eventstore.KeyBytes)
	_, _ = rand.Read(material) // it never fails
	key := &Key{ID: id, Wrapped: k.master.Wrap(id, material)}
	if err := k.group.Write(ctx, key); err != nil {
		return nil, err
	}
	return k.unwrap(*key)
}

// Get implements eventstore.Keys.
func (k *Keys) Get(ctx context.Context, id string) ([]byte, error) {
	if !isText(id) {
		return nil, domain.ErrNotFound
	}
	wrapped, err := Wrapped(ctx, k.db, id)
	if err != nil {
		return nil, err
	}
	return k.unwrap(Key{ID: id, Wrapped: wrapped})
}

// Wrapped returns a key as it is stored, or domain.ErrNotFound.
func Wrapped(ctx context.Context, db *sqldb.DB, id string) ([]byte, error) {
	found, err := sqldb.Read(ctx, db, sqldb.One[[]byte], "SELECT material FROM keys WHERE id = $1", id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, domain.ErrNotFound
	}
	return found[0], nil
}

func (k *Keys) unwrap(key Key) ([]byte, error) {
	if len(key.Wrapped) == 0 {
		return nil, domain.ErrErased
	}
	return k.master.Unwrap(key.ID, key.Wrapped)
}

// Destroy implements eventstore.Keys.
func (k *Keys) Destroy(ctx context.Context, id string) error {
	if err := checkKeyID(id); err != nil {
		return err
	}
	return k.db.Retry(ctx, func() error {
		_, err := k.db.Writer.ExecContext(ctx, "INSERT INTO keys VALUES ($1, '') ON CONFLICT (id) DO UPDATE SET material = ''", id)
		return err
	})
}

// Rewrap wraps every key with the first master key, and returns how many had another. Servers may be running. It goes
// from the last id to the first, which puts the journal's secret after every workflow's key: so until it has finished,
// nothing starts without the old master key.
func (k *Keys) Rewrap(ctx context.Context) (rewrapped int, err error) {
	const page = 1000
	scan := func(rows *sql.Rows, key *Key) error { return rows.Scan(&key.ID, &key.Wrapped) }
	for before := string(rune(0x10FFFF)); ; {
		keys, err := sqldb.Read(ctx, k.db, scan, "SELECT id, material FROM keys WHERE id < $1 ORDER BY id DESC LIMIT $2", before, page)
		if err != nil || len(keys) == 0 {
			return rewrapped, err
		}
		var updates []sqldb.Statement
		for _, key := range keys {
			if before = key.ID; len(key.Wrapped) == 0 || k.master.Current(key.Wrapped) {
				continue
			}
			material, err := k.unwrap(key)
			if err != nil {
				return rewrapped, err
			}
			// The condition keeps a key that has been destroyed meanwhile from coming back.
			updates = append(updates, sqldb.Statement{
				SQL: "UPDATE keys SET material = $1 WHERE id = $2 AND material = $3", Args: []any{k.master.Wrap(key.ID, material), key.ID, key.Wrapped},
			})
		}
		if err := k.db.WriteAll(ctx, updates); err != nil {
			return rewrapped, err
		}
		rewrapped += len(updates)
	}
}
