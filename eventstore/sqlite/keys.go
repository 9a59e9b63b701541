package sqlite

import (
	"context"
	"database/sql"

	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Keys is an eventstore.Keys in one file.
type Keys struct{ *sqlstore.Keys }

// OpenKeys opens the key store at path, creating it if need be.
func OpenKeys(ctx context.Context, path string, opts ...Option) (*Keys, error) {
	db, err := open(ctx, path, sqldb.Keys, opts)
	if err != nil {
		return nil, err
	}
	return &Keys{sqlstore.NewKeys(db, sqlstore.OptionsOf(opts).Master, commitKeys)}, nil
}

// The update changes nothing, and is there so that a key that exists is returned.
const insertKey = "INSERT INTO keys VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET material = material RETURNING material"

func commitKeys(db *sqldb.DB, keys []*sqlstore.Key) error {
	ctx := context.Background()
	return db.WriteWith(ctx, []string{insertKey}, func(statements []*sql.Stmt) error {
		for _, key := range keys {
			if err := statements[0].QueryRowContext(ctx, key.ID, key.Wrapped).Scan(&key.Wrapped); err != nil {
				return err
			}
		}
		return nil
	})
}
