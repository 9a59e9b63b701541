package sqlite

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/internal/groupcommit"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

func first(stream domain.Stream) eventstore.Append {
	return eventstore.Append{Stream: stream, Records: []eventstore.Record{{ID: eventstore.NewID(), Stream: stream, Version: 1, Schema: 1}}}
}

func count(t *testing.T, log *Log) int {
	t.Helper()
	records, err := log.ReadAll(t.Context(), "", 1000)
	require.NoError(t, err)
	return len(records)
}

func pragma(t *testing.T, db *sql.DB, name string) (value string) {
	t.Helper()
	require.NoError(t, db.QueryRow("PRAGMA "+name).Scan(&value))
	return value
}

func TestCommitsAreSynced(t *testing.T) {
	dir := t.TempDir()
	keys, err := open(t.Context(), filepath.Join(dir, "keys.db"), sqldb.Keys, nil)
	require.NoError(t, err)
	defer keys.Close()
	for _, db := range []*sqldb.DB{openLog(t, filepath.Join(dir, "log.db")).db, keys} {
		db.Writer.SetMaxIdleConns(0) // every new connection must have the settings, and not only the first
		require.Equal(t, "wal", pragma(t, db.Writer, "journal_mode"))
		require.Equal(t, "2", pragma(t, db.Writer, "synchronous"), "FULL")
	}
	require.Equal(t, "1", pragma(t, keys.Writer, "secure_delete"))
}

func TestConcurrentAppendsShareACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := openLog(t, filepath.Join(t.TempDir(), "log.db"))
		var sizes []int
		log.group.Close()
		log.group = groupcommit.Start(func(lists []*sqlstore.List) error {
			sizes = append(sizes, len(lists))
			return log.commit(lists)
		})
		// While the one writing connection is taken, a first commit waits for it and the others gather.
		busy, err := log.db.Writer.Conn(t.Context())
		require.NoError(t, err)
		var wg sync.WaitGroup
		for i := range 20 {
			wg.Go(func() { assert.NoError(t, log.Append(t.Context(), first(domain.Stream(fmt.Sprint("s-", i))))) })
			synctest.Wait()
		}
		require.NoError(t, busy.Close())
		wg.Wait()
		require.Equal(t, []int{1, 19}, sizes)
		require.Equal(t, 20, count(t, log))
	})
}

func TestAFullDiskFailsTheAppendAndLosesNothing(t *testing.T) {
	log := openLog(t, filepath.Join(t.TempDir(), "log.db"))
	require.NoError(t, log.Append(t.Context(), first("s-1")))
	pragma(t, log.db.Writer, "max_page_count = 1") // no more than it has now
	large := first("s-3")
	large.Records[0].Sealed = make([]byte, 1<<20)
	require.ErrorContains(t, log.Append(t.Context(), first("s-2"), large), "full")
	require.Equal(t, 1, count(t, log))

	pragma(t, log.db.Writer, "max_page_count = 100000")
	require.NoError(t, log.Append(t.Context(), large))
	var heard []domain.Stream
	require.ErrorIs(t, log.Follow(t.Context(), "", func(records []eventstore.Record) error {
		for _, r := range records {
			heard = append(heard, r.Stream)
		}
		return assert.AnError
	}), assert.AnError)
	require.Equal(t, []domain.Stream{"s-1", "s-3"}, heard, "no follower hears of a commit that failed")
}

func TestReadOnly(t *testing.T) {
	dir := t.TempDir()
	path, keysPath := filepath.Join(dir, "log.db"), filepath.Join(dir, "keys.db")
	_, err := OpenLog(t.Context(), path, ReadOnly())
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoFileExists(t, path)

	writer := openLog(t, path)
	reader := openLog(t, path, ReadOnly())
	require.NoError(t, writer.Append(t.Context(), first("s-1")))
	require.ErrorContains(t, reader.Append(t.Context(), first("s-2")), "readonly")
	require.Equal(t, 1, count(t, reader))

	key, err := openKeys(t, keysPath).Create(t.Context(), "a")
	require.NoError(t, err)
	keys := openKeys(t, keysPath, ReadOnly())
	stored, err := keys.Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, key, stored)
	_, err = keys.Create(t.Context(), "b")
	require.ErrorContains(t, err, "readonly")
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.db")
	_, err := openLog(t, path).db.Writer.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)")
	require.NoError(t, err)
	for _, opts := range [][]Option{nil, {ReadOnly()}} {
		_, err := OpenLog(t.Context(), path, opts...)
		require.ErrorContains(t, err, "its format is version 999")
		require.ErrorContains(t, err, "upgrade Usher")
	}
}

func TestWhatIsNotADatabaseIsNamedAndLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "log.db"), strings.Repeat("somebody's notes\n", 100)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := OpenLog(t.Context(), path)
	require.ErrorContains(t, err, path)
	require.ErrorContains(t, err, "not a database")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, text, string(after))

	_, err = OpenLog(t.Context(), filepath.Join(t.TempDir(), "no such folder", "log.db"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestOddCharactersInThePath(t *testing.T) {
	names := []string{"with space", "100%25 #1 & a=b", "Zoë's données"}
	if runtime.GOOS != "windows" {
		names = append(names, "what?mode=memory", `file:\`)
	}
	for _, name := range names {
		t.Chdir(t.TempDir())
		require.NoError(t, os.Mkdir(name, 0o700))
		path := filepath.Join(name, "log.db")
		require.NoError(t, openLog(t, path).Append(t.Context(), first("s-1")))
		require.Equal(t, 1, count(t, openLog(t, path, ReadOnly())))
		for _, suffix := range []string{"", "-wal", "-shm"} {
			info, err := os.Stat(path + suffix)
			require.NoError(t, err)
			require.True(t, runtime.GOOS == "windows" || info.Mode() == 0o600, "%s is private", info.Name())
		}
	}
}

func TestAClosedLogRefusesAppends(t *testing.T) {
	log := openLog(t, filepath.Join(t.TempDir(), "log.db")) // and closes it a second time
	require.NoError(t, log.Close())
	require.ErrorIs(t, log.Append(t.Context(), first("s-1")), groupcommit.ErrClosed)
}

// SQLite lets any column hold any type. A record damaged in that way must not hide the rest of the log.
func TestADamagedColumnSpoilsOnlyItsRecord(t *testing.T) {
	for _, change := range []string{
		"time_us = 'noon'", "schema = 0.5", "version = 'one'", "actor = x'ff'", "clear = 7",
		"hash = CAST(hash || x'00' AS BLOB)", "prev_hash = x''",
	} {
		log := openLog(t, filepath.Join(t.TempDir(), "log.db"))
		a, b := first("s-1"), first("s-2")
		a.Records[0].Hash, b.Records[0].Hash = a.Records[0].Sum(), b.Records[0].Sum()
		require.NoError(t, log.Append(t.Context(), a, b))
		_, err := log.db.Writer.Exec("UPDATE events SET " + change + " WHERE position = 1")
		require.NoError(t, err)
		records, err := log.ReadAll(t.Context(), "", 10)
		require.NoError(t, err, change)
		require.ErrorIs(t, records[0].Verify(), domain.ErrCorrupt, change)
		require.NoError(t, records[1].Verify())
	}
}
