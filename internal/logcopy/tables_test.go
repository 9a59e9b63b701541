package logcopy

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func sqliteKeys(t *testing.T) *sqldb.DB {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "keys.db"), sqldb.Keys)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func postgresKeys(t *testing.T, url string) *sqldb.DB {
	db, err := sqldb.OpenPostgres(t.Context(), url, sqldb.Keys)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func column(t *testing.T, db *sqldb.DB, query string) []string {
	t.Helper()
	values, err := sqldb.Collect(t.Context(), db.Reader, sqldb.One[string], query)
	require.NoError(t, err)
	return values
}

func insert(t *testing.T, db *sqldb.DB, statement string, material ...string) {
	t.Helper()
	var args []any
	for _, m := range material {
		args = append(args, []byte(m))
	}
	_, err := db.Writer.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

func TestTables(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { testTables(t, sqliteKeys(t), sqliteKeys(t)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		server := testservice.StartPostgres(t)
		testTables(t, sqliteKeys(t), postgresKeys(t, server.NewDatabase(t)))
		testTables(t, postgresKeys(t, server.NewDatabase(t)), sqliteKeys(t))
	})
}

func testTables(t *testing.T, from, to *sqldb.DB) {
	insert(t, from, "INSERT INTO keys VALUES ('secret', $1), ('workflow-a', $2)", "\x00\xff", "a")
	insert(t, from, "INSERT INTO tokens VALUES ($1, 'Zoë', 'agent', 'intake', 1772366400123456)", "\x00\xfe")
	for _, want := range [][2]int{{2, 1}, {0, 0}} {
		keys, err := Keys(t.Context(), from, to)
		require.NoError(t, err)
		tokens, err := Tokens(t.Context(), from, to)
		require.NoError(t, err)
		require.Equal(t, want[0], keys)
		require.Equal(t, want[1], tokens)
	}
	require.Equal(t, []string{"\x00\xff", "a"}, column(t, to, "SELECT material FROM keys ORDER BY id"))
	require.Equal(t, []string{"\x00\xfe"}, column(t, to,
		"SELECT hash FROM tokens WHERE name = 'Zoë' AND role = 'agent' AND agent_role = 'intake' AND created_us = 1772366400123456"))

	insert(t, from, "INSERT INTO keys VALUES ('workflow-b', $1), ('workflow-c', $1)", "ours")
	insert(t, to, "INSERT INTO keys VALUES ('workflow-c', $1)", "theirs")
	_, err := Keys(t.Context(), from, to)
	require.ErrorIs(t, err, ErrForeignTarget)
	require.Equal(t, []string{"\x00\xff", "a", "theirs"}, column(t, to, "SELECT material FROM keys ORDER BY id"))

	insert(t, from, "INSERT INTO tokens VALUES ($1, 'crm', 'admin', '', 1)", "ours")
	insert(t, to, "INSERT INTO tokens VALUES ($1, 'crm', 'admin', '', 1)", "theirs")
	_, err = Tokens(t.Context(), from, to)
	require.ErrorContains(t, err, `"crm"`)

	insert(t, from, "INSERT INTO checkpoints VALUES ('alerts', 'old')")
	insert(t, to, "INSERT INTO checkpoints VALUES ('another', 'old')")
	log := newLog(t, history(3)...)
	head, err := log.Head(t.Context())
	require.NoError(t, err)
	require.NoError(t, Checkpoints(t.Context(), from, to, log))
	require.Equal(t, []string{"alerts " + string(head), "another " + string(head)}, column(t, to, "SELECT reader || ' ' || position FROM checkpoints ORDER BY reader"))
	require.Equal(t, []string{"old"}, column(t, from, "SELECT position FROM checkpoints"))
	require.NoError(t, Checkpoints(t.Context(), from, from, log), "the keys may stay where they are")
	require.Equal(t, []string{string(head)}, column(t, from, "SELECT position FROM checkpoints"))
}

// lossy stores less than it is given.
type lossy struct{ eventstore.Files }

func (l lossy) Put(ctx context.Context, owner, id string, content []byte) error {
	return l.Files.Put(ctx, owner, id, content[1:])
}

func TestFiles(t *testing.T) {
	dir, to := filepath.Join(t.TempDir(), "files"), folder.New(t.TempDir())
	copied, err := Files(t.Context(), dir, to)
	require.NoError(t, err)
	require.Zero(t, copied, "a server that has had no file has no folder")

	names := [][2]string{{"a", "1"}, {"a", "2"}, {"b", "1"}}
	for _, name := range names {
		require.NoError(t, folder.New(dir).Put(t.Context(), name[0], name[1], []byte(name[0]+name[1])))
	}
	for _, stray := range []string{".DS_Store", "a/.put-1", "b/Thumbs.db"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, stray), nil, 0o600))
	}
	_, err = Files(t.Context(), dir, lossy{to})
	require.ErrorContains(t, err, "other bytes")
	for _, want := range []int{3, 0} {
		copied, err := Files(t.Context(), dir, to)
		require.NoError(t, err)
		require.Equal(t, want, copied)
	}
	for _, name := range names {
		content, err := to.Get(t.Context(), name[0], name[1])
		require.NoError(t, err)
		require.Equal(t, name[0]+name[1], string(content))
	}
}

func TestAnErasedKeyStaysErased(t *testing.T) {
	copies := func(t *testing.T, from, to *sqldb.DB) {
		insert(t, from, "INSERT INTO keys VALUES ('before', ''), ('between', $1), ('in-target', $2), ('kept', $3)", "b", "t", "k")
		_, err := Keys(t.Context(), from, to)
		require.NoError(t, err)
		insert(t, from, "UPDATE keys SET material = '' WHERE id = 'between'")
		insert(t, to, "UPDATE keys SET material = '' WHERE id = 'in-target'")
		_, err = Keys(t.Context(), from, to)
		require.NoError(t, err)
		require.Equal(t, []string{"before", "between", "in-target"}, column(t, to, "SELECT id FROM keys WHERE length(material) = 0 ORDER BY id"))
	}
	t.Run("SQLite", func(t *testing.T) { copies(t, sqliteKeys(t), sqliteKeys(t)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		server := testservice.StartPostgres(t)
		copies(t, sqliteKeys(t), postgresKeys(t, server.NewDatabase(t)))
		copies(t, postgresKeys(t, server.NewDatabase(t)), sqliteKeys(t))
	})
}
