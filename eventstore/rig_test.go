package eventstore_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
)

const workflow, otherWorkflow domain.WorkflowID = "w1", "w2"

var (
	noon   = time.Date(2026, 3, 1, 12, 0, 0, 123456000, time.UTC)
	origin = eventstore.Origin{Time: noon, Actor: "tester", Workflow: workflow, Cause: "earlier"}
)

// rig is a journal over real files, with a key for each of the two workflows.
type rig struct {
	*eventstore.Journal
	t   *testing.T
	dir string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.restart()
	require.NoError(t, r.NewKey(t.Context(), workflow))
	require.NoError(t, r.NewKey(t.Context(), otherWorkflow))
	return r
}

func (r *rig) open(keysFile string) (*eventstore.Journal, error) {
	log, err := sqlite.OpenLog(r.t.Context(), filepath.Join(r.dir, "log.db"))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, log.Close()) })
	keys, err := sqlite.OpenKeys(r.t.Context(), filepath.Join(r.dir, keysFile))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, keys.Close()) })
	return eventstore.NewJournal(r.t.Context(), log, keys, folder.New(filepath.Join(r.dir, "files")))
}

// restart takes a new journal, which has nothing cached.
func (r *rig) restart() {
	var err error
	r.Journal, err = r.open("keys.db")
	require.NoError(r.t, err)
}

// damage changes a database behind the journal's back.
func (r *rig) damage(file, statement string) {
	db, err := sql.Open("sqlite", filepath.Join(r.dir, file))
	require.NoError(r.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	require.NoError(r.t, err)
}

// notes writes a sealed text to the workflow's stream for each one given, and returns the records.
func (r *rig) notes(texts ...string) []eventstore.Record {
	var events []domain.Event
	for _, text := range texts {
		events = append(events, domain.CancellationRequested{By: "manager", Sealed: domain.Sealed{Text: text}})
	}
	require.NoError(r.t, r.Write(r.t.Context(), workflow.Stream(), domain.Head{}, origin, events...))
	records, err := r.ReadStream(r.t.Context(), workflow.Stream(), 0)
	require.NoError(r.t, err)
	return records
}

// disk returns the bytes of every file.
func (r *rig) disk() string {
	var all []byte
	require.NoError(r.t, filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, content...)
		return err
	}))
	return string(all)
}

func requireCorrupt(t *testing.T, err error, code string, version int64) {
	t.Helper()
	var corrupt *eventstore.CorruptError
	require.ErrorAs(t, err, &corrupt)
	require.ErrorIs(t, err, domain.ErrCorrupt)
	require.Equal(t, code, corrupt.Code)
	require.Equal(t, version, corrupt.Version)
}
