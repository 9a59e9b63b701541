package backup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/backup"
)

func openJournal(t *testing.T, dir string, opts ...sqlite.Option) *eventstore.Journal {
	t.Helper()
	log, err := sqlite.OpenLog(t.Context(), filepath.Join(dir, "log.db"), opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	keys, err := sqlite.OpenKeys(t.Context(), filepath.Join(dir, "keys.db"), opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, keys.Close()) })
	journal, err := eventstore.NewJournal(t.Context(), log, keys, folder.New(filepath.Join(dir, "files")))
	require.NoError(t, err)
	return journal
}

// startWorkflow writes as a server does: a key, a file, and then two records that cite both.
func startWorkflow(ctx context.Context, journal *eventstore.Journal) error {
	id := domain.WorkflowID(eventstore.NewID())
	if err := journal.NewKey(ctx, id); err != nil {
		return err
	}
	file, err := journal.PutFile(ctx, id, []byte(id))
	if err != nil {
		return err
	}
	a := eventstore.Append{Stream: id.Stream()}
	for version := range int64(2) {
		r := eventstore.Record{ID: eventstore.NewID(), Stream: a.Stream, Version: version + 1, Type: "sample", Time: time.UnixMicro(1), Workflow: id, Clear: []byte(file)}
		r.Hash = r.Sum()
		a.Records = append(a.Records, r)
	}
	return journal.Append(ctx, a)
}

func records(t *testing.T, journal *eventstore.Journal) []eventstore.Record {
	t.Helper()
	all, err := journal.ReadAll(t.Context(), "", 1<<30)
	require.NoError(t, err)
	return all
}

func put(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func names(t *testing.T, dir string) (list []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

// sample returns an open data folder, and an archive of it.
func sample(t *testing.T) (dir, archive string) {
	dir, archive = filepath.Join(t.TempDir(), "Zoë's data #1?"), filepath.Join(t.TempDir(), "usher.tar.gz")
	for _, name := range []string{"admin.token", "sandbox/accounts.jsonl", "views.db", "lock", "files/owner/.put-1"} {
		put(t, filepath.Join(dir, name), name)
	}
	require.NoError(t, startWorkflow(t.Context(), openJournal(t, dir)))
	require.NoError(t, backup.Write(t.Context(), dir, archive))
	return dir, archive
}

func TestRoundTrip(t *testing.T) {
	dir, archive := sample(t)
	restored := filepath.Join(t.TempDir(), "new", "data") + string(filepath.Separator)
	require.NoError(t, backup.Restore(t.Context(), archive, restored))

	require.Equal(t, []string{"usher.tar.gz"}, names(t, filepath.Dir(archive)))
	require.Equal(t, []string{"admin.token", "files", "keys.db", "log.db", "sandbox"}, names(t, restored))
	require.NoDirExists(t, filepath.Join(restored, "files", "owner"))
	for _, name := range []string{"admin.token", "sandbox/accounts.jsonl"} {
		require.Equal(t, name, string(read(t, filepath.Join(restored, name))))
	}
	for _, path := range []string{archive, restored, filepath.Join(restored, "keys.db"), filepath.Join(restored, "admin.token")} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.True(t, info.Mode().Perm()&0o077 == 0 || runtime.GOOS == "windows", "%s is private", path)
	}
	journal := openJournal(t, restored)
	require.Equal(t, records(t, openJournal(t, dir)), records(t, journal), "positions too")
	require.NoError(t, startWorkflow(t.Context(), journal))
}

func TestBackupsUnderWritersAreWhole(t *testing.T) {
	dir, archives := t.TempDir(), t.TempDir()
	journal := openJournal(t, dir)
	var (
		writers errgroup.Group
		stop    atomic.Bool
		acked   atomic.Int64
	)
	wrote := make(chan struct{})
	for range 4 {
		writers.Go(func() (err error) {
			for err == nil && !stop.Load() {
				if err = startWorkflow(t.Context(), journal); err == nil {
					acked.Add(1)
				}
				select {
				case wrote <- struct{}{}:
				default:
				}
			}
			return err
		})
	}
	var (
		before [4]int64
		err    error
	)
	for i := range before {
		<-wrote
		before[i] = acked.Load()
		err = errors.Join(err, backup.Write(t.Context(), dir, filepath.Join(archives, fmt.Sprint(i))))
	}
	stop.Store(true)
	require.NoError(t, errors.Join(err, writers.Wait()))

	final := records(t, journal)
	for i := range before {
		restored := t.TempDir()
		require.NoError(t, backup.Restore(t.Context(), filepath.Join(archives, fmt.Sprint(i)), restored))
		journal := openJournal(t, restored, sqlite.ReadOnly())
		kept := records(t, journal)
		require.GreaterOrEqual(t, int64(len(kept)), 2*before[i], "all that was acknowledged before it began")
		require.Zero(t, len(kept)%2, "no append is torn")
		require.Equal(t, final[:len(kept)], kept)
		for _, r := range kept {
			content, err := journal.File(t.Context(), r.Workflow, string(r.Clear))
			require.NoError(t, err, "each record has its key and its file")
			require.Equal(t, string(r.Workflow), string(content))
		}
	}
}

func TestWriteReplacesOnlyABackup(t *testing.T) {
	dir, archive := sample(t)
	put(t, filepath.Join(dir, "admin.token"), "later")
	require.NoError(t, backup.Write(t.Context(), dir, archive))
	restored := t.TempDir()
	require.NoError(t, backup.Restore(t.Context(), archive, restored))
	require.Equal(t, "later", string(read(t, filepath.Join(restored, "admin.token"))))

	elsewhere := t.TempDir()
	notes := filepath.Join(elsewhere, "notes.txt")
	put(t, notes, "my notes")
	for path, want := range map[string]string{
		notes:                                 "not an Usher backup",
		elsewhere:                             "name a file",
		filepath.Join(elsewhere, "no", "b"):   "its folder does not exist",
		filepath.Join(dir, "log.db"):          "inside the data folder",
		filepath.Join(dir, "files", "backup"): "inside the data folder",
	} {
		require.ErrorContains(t, backup.Write(t.Context(), dir, path), want)
	}
	require.Equal(t, "my notes", string(read(t, notes)))
	require.ErrorContains(t, backup.Write(t.Context(), elsewhere, archive), "holds no embedded log")
}

func TestFailedWriteKeepsTheLastBackup(t *testing.T) {
	dir, archive := sample(t)
	good := read(t, archive)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, backup.Write(cancelled, dir, archive), context.Canceled)
	keyless := t.TempDir()
	require.NoError(t, backup.Restore(t.Context(), archive, keyless))
	require.NoError(t, os.Remove(filepath.Join(keyless, "keys.db")))
	require.ErrorContains(t, backup.Write(t.Context(), keyless, archive), "keys.db")

	require.Equal(t, good, read(t, archive))
	require.Equal(t, []string{"usher.tar.gz"}, names(t, filepath.Dir(archive)))
}
