package eventstore_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

func TestFilesAreSealed(t *testing.T) {
	r := newRig(t)
	put := func(owner domain.WorkflowID, content string) (id, path string) {
		id, err := r.PutFile(t.Context(), owner, []byte(content))
		require.NoError(t, err)
		return id, filepath.Join(r.dir, "files", string(owner), id)
	}
	id, path := put(workflow, "Dear Ada Okafor")
	again, _ := put(workflow, "Dear Ada Okafor")
	require.Equal(t, id, again)
	theirs, _ := put(otherWorkflow, "Dear Ada Okafor")
	require.NotEqual(t, id, theirs, "an id does not show that two clients sent the same file")
	require.NotContains(t, r.disk(), "Okafor")

	r.restart()
	content, err := r.File(t.Context(), workflow, id)
	require.NoError(t, err)
	require.Equal(t, "Dear Ada Okafor", string(content))
	_, err = r.File(t.Context(), otherWorkflow, id)
	require.ErrorIs(t, err, domain.ErrNotFound)
	_, err = r.File(t.Context(), "no-such-workflow", id)
	require.ErrorIs(t, err, domain.ErrNotFound)

	_, swapped := put(workflow, "another letter")
	require.NoError(t, os.Rename(swapped, path))
	_, err = r.File(t.Context(), workflow, id)
	require.ErrorIs(t, err, domain.ErrCorrupt)
	require.ErrorContains(t, err, id)
}
