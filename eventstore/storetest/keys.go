package storetest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Keys tests a key store. Each subtest calls open, which returns a handle and closes it with t.Cleanup.
func Keys(t *testing.T, open func(t *testing.T) eventstore.Keys) {
	t.Run("Missing", func(t *testing.T) {
		keys, id := open(t), eventstore.NewID()
		for range 2 { // asking makes none
			_, err := keys.Get(t.Context(), id)
			require.ErrorIs(t, err, domain.ErrNotFound)
		}
	})
	t.Run("EachIDHasItsOwnKeyForGood", func(t *testing.T) {
		keys, id := open(t), eventstore.NewID()
		seen := map[string]bool{}
		for _, id := range []string{id, id + "a", id + "A", id + `'"% é`} {
			key, err := keys.Create(t.Context(), id)
			require.NoError(t, err)
			require.Len(t, key, 32)
			require.NotContains(t, seen, string(key))
			seen[string(key)] = true
			again, err := keys.Create(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, key, again)
			stored, err := keys.Get(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, key, stored)
		}
	})
	t.Run("ADestroyedKeyNeverComesBack", func(t *testing.T) {
		keys, made, neverMade, other := open(t), eventstore.NewID(), eventstore.NewID(), eventstore.NewID()
		_, err := keys.Create(t.Context(), made)
		require.NoError(t, err)
		kept, err := keys.Create(t.Context(), other)
		require.NoError(t, err)
		for _, id := range []string{made, made, neverMade} {
			require.NoError(t, keys.Destroy(t.Context(), id))
			_, err = keys.Create(t.Context(), id)
			require.ErrorIs(t, err, domain.ErrErased)
			_, err = keys.Get(t.Context(), id)
			require.ErrorIs(t, err, domain.ErrErased)
		}
		stored, err := keys.Get(t.Context(), other)
		require.NoError(t, err)
		require.Equal(t, kept, stored)
	})
	t.Run("RacingCreatorsAgree", func(t *testing.T) {
		keys, names := open(t), []string{eventstore.NewID(), eventstore.NewID(), eventstore.NewID()}
		got := make([][]byte, 30)
		require.NoError(t, errors.Join(together(len(got), func(i int) (err error) {
			got[i], err = keys.Create(t.Context(), names[i%len(names)])
			return err
		})...))
		for i, key := range got {
			stored, err := keys.Get(t.Context(), names[i%len(names)])
			require.NoError(t, err)
			require.Equal(t, stored, key)
		}
	})
}
