package eventstore_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
)

func (r *rig) keysUnder(secrets ...string) *sqlite.Keys {
	keys, err := sqlite.OpenKeys(r.t.Context(), filepath.Join(r.dir, "wrapped.db"), sqlite.WrappedBy(eventstore.NewMasterKeys(secrets...)))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, keys.Close()) })
	return keys
}

func TestRotationKeepsEveryKeyAndEveryTombstone(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	old, made := r.keysUnder("old"), make([][]byte, 1100) // more than a page
	var wg sync.WaitGroup
	for i := range made {
		wg.Go(func() {
			var err error
			made[i], err = old.Create(ctx, fmt.Sprint(i))
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	require.NoError(t, old.Destroy(ctx, "0"))
	require.NotContains(t, r.disk(), string(made[1]))

	fresh := r.keysUnder("new")
	_, err := fresh.Get(ctx, "1")
	require.ErrorIs(t, err, eventstore.ErrMasterKey)
	require.NotErrorIs(t, err, domain.ErrErased)
	require.NotErrorIs(t, err, domain.ErrNotFound)
	_, err = fresh.Rewrap(ctx)
	require.ErrorIs(t, err, eventstore.ErrMasterKey)

	for _, want := range []int{len(made) - 1, 0} {
		n, err := r.keysUnder("new", "old").Rewrap(ctx)
		require.NoError(t, err)
		require.Equal(t, want, n)
	}
	for i := 1; i < len(made); i++ {
		key, err := fresh.Get(ctx, fmt.Sprint(i))
		require.NoError(t, err)
		require.Equal(t, made[i], key)
	}
	_, err = fresh.Get(ctx, "0")
	require.ErrorIs(t, err, domain.ErrErased)
	_, err = old.Get(ctx, "1")
	require.ErrorIs(t, err, eventstore.ErrMasterKey)

	r.damage("wrapped.db", "UPDATE keys SET material = (SELECT material FROM keys WHERE id = '1') WHERE id = '2'")
	_, err = fresh.Get(ctx, "2")
	require.ErrorIs(t, err, domain.ErrCorrupt, "a wrapped key opens under its own id alone")
}
