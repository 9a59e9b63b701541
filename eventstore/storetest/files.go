package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Files tests a file store. Each subtest calls open, which returns a handle and closes it with t.Cleanup.
func Files(t *testing.T, open func(t *testing.T) eventstore.Files) {
	t.Run("Missing", func(t *testing.T) {
		files, owner := open(t), eventstore.NewID()
		require.NoError(t, files.Put(t.Context(), owner, "a-b", []byte("content")))
		for _, name := range [][2]string{{owner, "a"}, {eventstore.NewID(), "a-b"}, {owner + "-a", "b"}} {
			_, err := files.Get(t.Context(), name[0], name[1])
			require.ErrorIs(t, err, domain.ErrNotFound, name)
		}
	})
	t.Run("DeleteTakesOneOwnersFiles", func(t *testing.T) {
		files, owner := open(t), eventstore.NewID()
		require.NoError(t, files.Delete(t.Context(), owner))
		for _, name := range [][2]string{{owner, "a"}, {owner, "a"}, {owner, "b"}, {owner + "-a", "a"}} {
			require.NoError(t, files.Put(t.Context(), name[0], name[1], []byte("content")))
		}
		require.NoError(t, files.Delete(t.Context(), owner))
		for _, id := range []string{"a", "b"} {
			_, err := files.Get(t.Context(), owner, id)
			require.ErrorIs(t, err, domain.ErrNotFound)
		}
		for _, bad := range []string{"", ".", ".."} {
			require.Error(t, files.Delete(t.Context(), bad))
		}
		_, err := files.Get(t.Context(), owner+"-a", "a")
		require.NoError(t, err)
	})
	t.Run("AwkwardBytes", func(t *testing.T) {
		files, owner := open(t), eventstore.NewID()
		contents := append(awkwardContents(), bytes.Repeat([]byte{0, 1, 254}, 2<<20))
		for i, content := range contents {
			require.NoError(t, files.Put(t.Context(), owner, fmt.Sprint(i), content))
		}
		for i, content := range contents {
			got, err := files.Get(t.Context(), owner, fmt.Sprint(i))
			require.NoError(t, err)
			require.True(t, bytes.Equal(content, got), "file %d", i)
		}
	})
	t.Run("BadNames", func(t *testing.T) {
		files := open(t)
		for _, bad := range []string{"", ".", "..", "a/b", `a\b`, "A", "a\n", "a\x00"} {
			for _, name := range [][2]string{{bad, "a"}, {eventstore.NewID(), bad}} {
				require.Error(t, files.Put(t.Context(), name[0], name[1], []byte("content")), "%q", name)
				_, err := files.Get(t.Context(), name[0], name[1])
				require.Error(t, err, "%q", name)
			}
		}
	})
	// The same file is sealed afresh each time that it is put, so one id does get different contents.
	t.Run("RacingPutsAreWhole", func(t *testing.T) {
		const size = 256 << 10
		files, owner := open(t), eventstore.NewID()
		require.NoError(t, errors.Join(together(12, func(i int) error {
			if err := files.Put(t.Context(), owner, "a", bytes.Repeat([]byte{byte(i)}, size)); err != nil {
				return err
			}
			got, err := files.Get(t.Context(), owner, "a")
			if err == nil && (len(got) != size || bytes.Count(got, got[:1]) != size) {
				return fmt.Errorf("read %d bytes that are not those of any one Put", len(got))
			}
			return err
		})...))
	})
}
