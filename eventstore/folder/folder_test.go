package folder_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Files(t, func(t *testing.T) eventstore.Files { return folder.New(filepath.Join(t.TempDir(), "files")) })
}

func TestOnlyPrivateWholeFilesAreLeft(t *testing.T) {
	dir := t.TempDir()
	files := folder.New(dir)
	require.NoError(t, files.Put(t.Context(), "owner", "a", []byte("content")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "owner", "blocked"), 0o700))
	require.Error(t, files.Put(t.Context(), "owner", "blocked", []byte("content")))

	entries, err := os.ReadDir(filepath.Join(dir, "owner"))
	require.NoError(t, err)
	require.Len(t, entries, 2, "a failed Put removes its temporary file")
	info, err := entries[0].Info()
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		require.Equal(t, fs.FileMode(0o600), info.Mode())
	}
}
