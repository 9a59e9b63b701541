package storetest

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
)

// follower is a call of Follow that stands still in its handler until take asks for records.
type follower struct {
	batches chan []eventstore.Record
	err     error // set before batches is closed
}

func (r *rig) follow(t *testing.T, store eventstore.Store, after eventstore.Position) *follower {
	ctx, cancel := context.WithCancel(r.ctx)
	f := &follower{batches: make(chan []eventstore.Record)}
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(f.batches)
		f.err = store.Follow(ctx, after, func(records []eventstore.Record) error {
			if len(records) == 0 {
				return errors.New("an empty batch was handed over")
			}
			select {
			case f.batches <- r.own(records):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	t.Cleanup(func() {
		cancel()
		wg.Wait()
	})
	return f
}

// take returns the next batches, once they hold at least n records.
func (f *follower) take(t *testing.T, n int) (records []eventstore.Record) {
	t.Helper()
	for len(records) < n {
		batch, open := <-f.batches
		if !open {
			require.FailNow(t, "Follow ended", "after %d of %d records: %v", len(records), n, f.err)
		}
		records = append(records, batch...)
	}
	return records
}

// A position handed out before its commit is visible would let a reader at the head step over a record for good.
func testReadersMissNothing(t *testing.T, r *rig) {
	const writers, appends, total = 8, 25, 8 * 25 * 2
	errEnough := errors.New("enough")
	var seen [4][]eventstore.Record
	errs := together(len(seen)+writers, func(i int) (err error) {
		store := r.handle(i)
		switch {
		case i < 2:
			err = store.Follow(r.ctx, r.start, func(records []eventstore.Record) error {
				if seen[i] = append(seen[i], r.own(records)...); len(seen[i]) >= total {
					return errEnough
				}
				return nil
			})
		case i < len(seen):
			for after := r.start; err == nil && len(seen[i]) < total; {
				var page []eventstore.Record
				if page, err = store.ReadAll(r.ctx, after, 50); len(page) > 0 {
					seen[i], after = append(seen[i], r.own(page)...), page[len(page)-1].Position
				}
			}
		default:
			for n := int64(0); err == nil && n < appends; n++ {
				err = store.Append(r.ctx, r.next(r.stream(i), 2*n, 2))
			}
		}
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	})
	require.NoError(t, errors.Join(errs...), "of %d records, readers saw %d, %d, %d and %d", total, len(seen[0]), len(seen[1]), len(seen[2]), len(seen[3]))
	want := r.all(t)
	require.Len(t, want, total)
	requireAscending(t, r.start, want)
	for _, got := range seen {
		require.Equal(t, ids(want), ids(got))
		require.Equal(t, positions(want), positions(got))
	}
}

func testFollowFromAPosition(t *testing.T, r *rig) {
	stream := r.stream("a")
	r.put(t, r.next(stream, 0, 4))
	stored := r.all(t)
	for i := range 2 {
		f := r.follow(t, r.handle(i), stored[1].Position) // in the middle of an append
		require.Equal(t, ids(stored[2:]), ids(f.take(t, 2)))
	}
	atHead := r.follow(t, r.store, stored[3].Position)
	later := r.put(t, r.next(stream, 4, 1))
	require.Equal(t, ids(later), ids(atHead.take(t, 1)))
}

func testFollowHearsTheOtherHandle(t *testing.T, r *rig) {
	f := r.follow(t, r.store, r.start)
	for i := range 4 {
		a := r.next(r.stream("a"), int64(i), 1)
		require.NoError(t, r.handle(i).Append(r.ctx, a))
		require.Equal(t, ids(a.Records), ids(f.take(t, 1)))
	}
}

// backlog appends more records than a back end is likely to keep in memory.
func (r *rig) backlog(t *testing.T) (records []eventstore.Record) {
	for i := range 10 {
		records = append(records, r.put(t, r.next(r.stream(i), 0, 500))...)
	}
	return records
}

func testFollowFromFarBehind(t *testing.T, r *rig) {
	want := r.backlog(t)
	f := r.follow(t, r.store, r.start)
	got := f.take(t, 1)
	want = append(want, r.put(t, r.next(r.stream("while catching up"), 0, 1))...)
	got = append(got, f.take(t, len(want)-len(got))...)
	want = append(want, r.put(t, r.next(r.stream("live"), 0, 1))...)
	require.Equal(t, ids(want), ids(append(got, f.take(t, 1)...)))
}

func testSlowFollowerHoldsUpNobody(t *testing.T, r *rig) {
	// More stand still than a pool is likely to have connections.
	slow := make([]*follower, 12)
	for i := range slow {
		slow[i] = r.follow(t, r.store, r.start)
	}
	quick := r.follow(t, r.store, r.start)
	want := append(r.put(t, r.next(r.stream("first"), 0, 1)), r.backlog(t)...)
	require.Equal(t, ids(want), ids(quick.take(t, len(want))))
	require.Equal(t, ids(want), ids(slow[0].take(t, len(want))), "and it has lost nothing")
}

func testFollowEnds(t *testing.T, r *rig) {
	r.put(t, r.next(r.stream("a"), 0, 1))
	errHandler, calls := errors.New("the handler failed"), 0
	err := r.store.Follow(r.ctx, r.start, func([]eventstore.Record) error {
		calls++
		return errors.Join(errHandler, r.store.Append(r.ctx, r.next(r.stream("from the handler"), 0, 1)))
	})
	require.ErrorIs(t, err, errHandler)
	require.Equal(t, 1, calls)
	require.Len(t, r.all(t), 2, "a handler may append")

	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	cancelling := func([]eventstore.Record) error {
		cancel()
		return nil
	}
	require.ErrorIs(t, r.store.Follow(ctx, r.start, cancelling), context.Canceled)
	require.ErrorIs(t, r.store.Follow(ctx, r.start, cancelling), context.Canceled, "cancelled from the start")
}
