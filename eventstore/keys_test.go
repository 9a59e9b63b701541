package eventstore_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func TestAMissingKeyIsCorruptionAndLeavesTheClearPart(t *testing.T) {
	r := newRig(t)
	records := r.notes("one")
	file, err := r.PutFile(t.Context(), workflow, []byte("content"))
	require.NoError(t, err)
	r.damage("keys.db", "DELETE FROM keys WHERE id = 'workflow-w1'")
	r.restart()

	_, err = r.Read(t.Context(), workflow.Stream(), domain.Head{})
	requireCorrupt(t, err, "missing_key", 1)
	event, err := records[0].Event()
	require.NoError(t, err)
	require.Equal(t, domain.CancellationRequested{By: "manager"}, event)

	err = r.Write(t.Context(), workflow.Stream(), records[0].Head(), origin, domain.CancellationRequested{Sealed: domain.Sealed{Text: "two"}})
	requireCorrupt(t, err, "missing_key", 2)

	_, err = r.File(t.Context(), workflow, file)
	require.ErrorIs(t, err, domain.ErrCorrupt)
	require.NotErrorIs(t, err, domain.ErrNotFound, "the file is there")
}

func TestAShreddedWorkflowKeepsItsClearParts(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.notes("private")
	file, err := r.PutFile(ctx, workflow, []byte("passport"))
	require.NoError(t, err)
	other, err := r.PutFile(ctx, otherWorkflow, []byte("passport"))
	require.NoError(t, err)
	require.NoError(t, r.Shred(ctx, workflow.Child("f1")))

	for range 2 {
		events, err := r.Read(ctx, workflow.Stream(), domain.Head{})
		require.NoError(t, err)
		require.True(t, events[0].Erased)
		require.Equal(t, domain.CancellationRequested{By: "manager"}, events[0].Event)
		_, err = r.File(ctx, workflow, file)
		require.ErrorIs(t, err, domain.ErrErased)
		require.NoDirExists(t, filepath.Join(r.dir, "files", string(workflow)))
		_, err = r.PutFile(ctx, workflow, []byte("late"))
		require.ErrorIs(t, err, domain.ErrErased)
		require.ErrorIs(t, r.NewKey(ctx, workflow), domain.ErrErased)
		_, err = r.File(ctx, otherWorkflow, other)
		require.NoError(t, err)
		r.restart()
	}
}

func TestKeyedHashes(t *testing.T) {
	r := newRig(t)
	mac := r.MAC("lease", "a", "bc")
	r.restart()
	require.Equal(t, mac, r.MAC("lease", "a", "bc"))
	require.NotContains(t, []domain.Hash{r.MAC("key", "a", "bc"), r.MAC("lease", "ab", "c"), newRig(t).MAC("lease", "a", "bc")}, mac)
}

// Idempotency keys, slots and leases depend on these values, which were worked out apart from the code.
func TestKeyedHashesNeverChange(t *testing.T) {
	j, err := eventstore.NewJournal(t.Context(), newRig(t).Store, countingKeys{}, nil)
	require.NoError(t, err)
	for range 2 { // the second time with a hash that has been used
		require.Equal(t, "df367da05620702b1637652b26472758be9de8648c1fef39e17d4f2ec150ea9c", j.MAC("lease", "a", "bc").String())
		require.Equal(t, "4fc57c48efe781924d4f5e4ae47432a90c94ac166cef63b2d941a72f1950b56b", j.MAC("request", strings.Repeat("x", 300), "").String())
	}
}

// countingKeys gives the bytes from 0 to 31 as every key.
type countingKeys struct{ eventstore.Keys }

func (countingKeys) Get(context.Context, string) (key []byte, _ error) {
	for b := range byte(eventstore.KeyBytes) {
		key = append(key, b)
	}
	return key, nil
}
