package backup_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/backup"
	"github.com/usher-onboarding/usher/internal/proof"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

func openNotary(t *testing.T, dir string) proof.Notary {
	keys, err := sqlite.OpenKeys(t.Context(), filepath.Join(dir, "keys.db"))
	require.NoError(t, err)
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(dir, "keys.db"), sqldb.Keys)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = keys.Close(), db.Close() })
	return proof.Notary{Log: openJournal(t, dir), Keys: keys, DB: db}
}

func TestABackupHoldsNoCheckpointBeyondItsLog(t *testing.T) {
	dir, archive := sample(t)
	journal, notary := openJournal(t, dir), openNotary(t, dir)
	_, err := notary.Sign(t.Context())
	require.NoError(t, err)
	// The ballast makes the copy of the log outlast a signing.
	_, err = sqldb.AskSQLite(t.Context(), filepath.Join(dir, "log.db"), "CREATE TABLE ballast AS SELECT zeroblob(16 << 20)")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var server errgroup.Group
	defer func() { stop(); require.NoError(t, server.Wait()) }()
	server.Go(func() (err error) {
		for ctx.Err() == nil && err == nil {
			if err = startWorkflow(context.WithoutCancel(ctx), journal); err == nil {
				_, err = notary.Sign(context.WithoutCancel(ctx))
			}
		}
		return err
	})
	for range 2 {
		restored := t.TempDir()
		require.NoError(t, backup.Write(t.Context(), dir, archive))
		require.NoError(t, backup.Restore(t.Context(), archive, restored))
		_, err := openNotary(t, restored).Sign(t.Context())
		require.NoError(t, err)
	}
}
