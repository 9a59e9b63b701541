package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/storetest"
)

func openLog(t *testing.T, path string, opts ...Option) *Log {
	t.Helper()
	log, err := OpenLog(t.Context(), path, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

func openKeys(t *testing.T, path string, opts ...Option) *Keys {
	t.Helper()
	keys, err := OpenKeys(t.Context(), path, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, keys.Close()) })
	return keys
}

// The subtests share a file, so the first meets an empty log and the others a reopened one.
func TestLogConformance(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.db")
	storetest.Store(t, func(t *testing.T) (store, other eventstore.Store) { return openLog(t, path), openLog(t, path) })
}

func TestKeysConformance(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys.db")
	storetest.Keys(t, func(t *testing.T) eventstore.Keys { return openKeys(t, path) })
}
