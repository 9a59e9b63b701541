package groupcommit

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rig is a Group whose commits last until the test gives each its outcome.
type rig struct {
	*Group[int]
	commits  chan []int
	outcomes chan error
}

func newRig(t *testing.T) *rig {
	r := &rig{commits: make(chan []int, 10), outcomes: make(chan error)}
	r.Group = Start(func(items []int) error {
		r.commits <- items
		return <-r.outcomes
	})
	t.Cleanup(r.Close)
	return r
}

func (r *rig) write(ctx context.Context, item int) chan error {
	result := make(chan error, 1)
	go func() { result <- r.Write(ctx, item) }()
	synctest.Wait()
	return result
}

func TestWritersWhoWaitShareTheNextCommitAndItsFate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		one, two, three := r.write(t.Context(), 1), r.write(t.Context(), 2), r.write(t.Context(), 3)
		require.Equal(t, []int{1}, <-r.commits, "a lone writer waits for nobody")
		require.Empty(t, one, "nothing is acknowledged before its commit")
		r.outcomes <- nil
		require.NoError(t, <-one)
		require.Equal(t, []int{2, 3}, <-r.commits)
		r.outcomes <- assert.AnError
		require.ErrorIs(t, <-two, assert.AnError)
		require.ErrorIs(t, <-three, assert.AnError)

		four := r.write(t.Context(), 4)
		r.outcomes <- nil
		require.NoError(t, <-four)
	})
}

func TestAGroupHasACeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for i := range 1 + maxGroup + 5 {
			r.write(t.Context(), i)
		}
		for _, size := range []int{1, maxGroup, 5} {
			require.Len(t, <-r.commits, size)
			r.outcomes <- nil
		}
	})
}

func TestACancelledWriterKnowsWhetherItWrote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		ctx, cancel := context.WithCancel(t.Context())
		taken, waiting := r.write(ctx, 1), r.write(ctx, 2)
		cancel()
		require.ErrorIs(t, <-waiting, context.Canceled)
		r.outcomes <- nil
		require.NoError(t, <-taken)
		require.ErrorIs(t, r.Write(ctx, 3), context.Canceled)
		require.Len(t, r.commits, 1)
	})
}

func TestCloseWaitsForTheCommitUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		taken, waiting := r.write(t.Context(), 1), r.write(t.Context(), 2)
		closed := make(chan bool, 1)
		go func() {
			r.Close()
			closed <- true
		}()
		require.ErrorIs(t, <-waiting, ErrClosed)
		synctest.Wait()
		require.Empty(t, closed)
		r.outcomes <- nil
		require.NoError(t, <-taken)
		<-closed
		require.ErrorIs(t, r.Write(t.Context(), 3), ErrClosed)
	})
}

func TestOnlyACrowdLingers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const linger, committing = 4 * time.Millisecond, time.Millisecond
		g := StartLingering(linger, func([]int) error { time.Sleep(committing); return nil })
		defer g.Close()
		took := func(writers int) time.Duration {
			began := time.Now()
			var wg sync.WaitGroup
			for range writers {
				wg.Go(func() { assert.NoError(t, g.Write(t.Context(), 0)) })
				synctest.Wait()
			}
			wg.Wait()
			return time.Since(began)
		}
		require.Equal(t, committing, took(1))
		require.Equal(t, 2*committing, took(1+crowd), "the first went alone, and the rest gathered meanwhile")
		require.Equal(t, linger+committing, took(1+crowd))
		time.Sleep(time.Second)
		require.Equal(t, committing, took(1))
	})
}
