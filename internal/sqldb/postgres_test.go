package sqldb

import (
	"context"
	"database/sql"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestPostgres(t *testing.T) {
	server := testservice.StartPostgres(t)
	for name, test := range map[string]func(t *testing.T, database string){
		"ReplicasStartTogether":       testReplicasStartTogether,
		"NewerFormatIsRefused":        testNewerPostgresFormatIsRefused,
		"ReadingChangesNothing":       testReadingPostgresChangesNothing,
		"WrongPasswordIsNotShown":     testWrongPasswordIsNotShown,
		"PausedTransactionLosesLocks": testPausedTransactionLosesLocks,
		"PausedPipelineLosesLocks":    testPausedPipelineLosesLocks,
		"DeadConnectionIsGivenUp":     testDeadConnectionIsGivenUp,
		"SnapshotStandsStill":         testSnapshotStandsStill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.NewDatabase(t))
		})
	}
}

func mustOpenPostgres(t *testing.T, database string, kind Kind) *DB {
	t.Helper()
	db, err := OpenPostgres(t.Context(), database, kind)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func mustRead[T any](t *testing.T, db Querier, query string) []T {
	t.Helper()
	rows, err := Collect(t.Context(), db, One[T], query)
	require.NoError(t, err)
	return rows
}

func testReplicasStartTogether(t *testing.T, database string) {
	var group errgroup.Group
	for _, kind := range []Kind{Log, Log, Keys, Keys, Views, Views, Views} {
		group.Go(func() error {
			db, err := OpenPostgres(t.Context(), database, kind)
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	require.NoError(t, group.Wait())
	db := mustOpenPostgres(t, database, Views)
	require.Len(t, mustRead[string](t, db.Reader, "SELECT position FROM view_checkpoint"), 1)
	for _, kind := range []string{"log", "keys", "views"} {
		require.Equal(t, []int{1}, mustRead[int](t, db.Reader, "SELECT count(*) FROM usher_"+kind+"_version WHERE version_id = 1"))
	}
	require.Empty(t, mustRead[string](t, db.Reader, `SELECT i.indexrelid::regclass::text FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
		WHERE c.relnamespace = 'public'::regnamespace AND '"default"'::regcollation::oid = ANY (i.indcollation)`), "every text key sorts by its bytes")
}

func testNewerPostgresFormatIsRefused(t *testing.T, database string) {
	_, err := mustOpenPostgres(t, database, Log).Writer.ExecContext(t.Context(), "INSERT INTO usher_log_version (version_id, is_applied) VALUES (999, true)")
	require.NoError(t, err)
	for _, open := range []func(context.Context, string, Kind) (*DB, error){OpenPostgres, ReadPostgres} {
		_, err = open(t.Context(), database, Log)
		require.ErrorContains(t, err, "upgrade Usher")
	}
	mustOpenPostgres(t, database, Keys)
}

func testReadingPostgresChangesNothing(t *testing.T, database string) {
	writable := mustOpenPostgres(t, database, Keys)
	_, err := ReadPostgres(t.Context(), database, Log)
	require.ErrorContains(t, err, "holds no such Usher data")
	require.Empty(t, mustRead[string](t, writable.Reader, "SELECT tablename FROM pg_tables WHERE tablename IN ('events', 'usher_log_version')"))

	db, err := ReadPostgres(t.Context(), database, Keys)
	require.NoError(t, err)
	defer db.Close()
	require.Empty(t, mustRead[string](t, db.Reader, "SELECT id FROM keys"))
	for _, handle := range []*sql.DB{db.Writer, db.Reader, writable.Reader} {
		_, err = handle.ExecContext(t.Context(), "DELETE FROM keys")
		require.ErrorContains(t, err, "read-only")
	}
}

func testWrongPasswordIsNotShown(t *testing.T, database string) {
	u, err := url.Parse(database)
	require.NoError(t, err)
	u.User = url.UserPassword(u.User.Username(), "hunter2@/")
	_, err = OpenPostgres(t.Context(), u.String(), Log)
	require.ErrorContains(t, err, "password authentication failed")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestMalformedPostgresURLIsNotShown(t *testing.T) {
	for _, bad := range []string{
		"", "host=127.0.0.1 password=hunter2", "mysql://u:hunter2@127.0.0.1/db", "postgres://u:a@hunter2/b@127.0.0.1/db",
		"postgres://u:12/hunter2@127.0.0.1/db", "postgres://u:hunter2%zz@127.0.0.1/db", "postgres://u:hunter2@127.0.0.1:port/db",
		"postgres://127.0.0.1/db?password=hunter2&sslmode=perhaps",
	} {
		_, err := parseURL(bad)
		require.ErrorContains(t, err, "must have the form", bad)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := parseURL("postgres://u:hunter2@127.0.0.1/db?sslmode=verify-full&sslrootcert=absent.pem")
	require.ErrorContains(t, err, "absent.pem")
	require.NotContains(t, err.Error(), "hunter2")
}

var moveCheckpoint = Statement{SQL: "UPDATE view_checkpoint SET version = version + 1"}

// requireOtherGetsThrough fails by statement_timeout if the checkpoint's lock is never freed.
func requireOtherGetsThrough(t *testing.T, other *DB) {
	t.Helper()
	written, err := other.WriteIf(t.Context(), moveCheckpoint, nil)
	require.NoError(t, err)
	require.True(t, written)
	require.Equal(t, []int{1}, mustRead[int](t, other.Reader, "SELECT version FROM view_checkpoint"))
}

func testPausedTransactionLosesLocks(t *testing.T, database string) {
	paused, other := mustOpenPostgres(t, database, Views), mustOpenPostgres(t, database, Views)
	require.Error(t, paused.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(t.Context(), moveCheckpoint.SQL)
		require.NoError(t, err)
		requireOtherGetsThrough(t, other)
		return nil
	}))
}

func testPausedPipelineLosesLocks(t *testing.T, database string) {
	link := testservice.NewLink(t, database)
	paused, other := mustOpenPostgres(t, link.URL, Views), mustOpenPostgres(t, database, Views)
	require.NoError(t, paused.Writer.PingContext(t.Context()))
	link.StallAfter(10_000)
	var group errgroup.Group
	group.Go(func() error {
		_, err := paused.WriteIf(t.Context(), moveCheckpoint, []Statement{{"UPDATE view_checkpoint SET record = $1", []any{strings.Repeat("x", 20_000)}}})
		return err
	})
	require.Eventually(t, func() bool {
		rows, _ := Collect(t.Context(), other.Reader, One[int], "SELECT pid FROM pg_locks WHERE relation = 'view_checkpoint'::regclass AND mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())")
		return len(rows) > 0
	}, time.Minute, 5*time.Millisecond)
	requireOtherGetsThrough(t, other)
	require.Error(t, group.Wait())
}

func testDeadConnectionIsGivenUp(t *testing.T, database string) {
	link := testservice.NewLink(t, database)
	db := mustOpenPostgres(t, link.URL, Keys)
	mustRead[int](t, db.Reader, "SELECT 1")
	link.StallAfter(0)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	rows, err := Read(ctx, db, One[int], "SELECT 1")
	require.NoError(t, err)
	require.Equal(t, []int{1}, rows)
}

func testSnapshotStandsStill(t *testing.T, database string) {
	db := mustOpenPostgres(t, database, Views)
	_, err := db.WriteIf(t.Context(), moveCheckpoint, nil)
	require.NoError(t, err)
	tx, err := db.Snapshot(t.Context())
	require.NoError(t, err)
	defer func() { _ = tx.Rollback() }()
	require.Equal(t, []int{1}, mustRead[int](t, tx, "SELECT version FROM view_checkpoint"))
	_, err = db.WriteIf(t.Context(), moveCheckpoint, nil)
	require.NoError(t, err)
	require.Equal(t, []int{1}, mustRead[int](t, tx, "SELECT version FROM view_checkpoint"))
}
