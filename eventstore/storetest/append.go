package storetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
)

// together runs n calls at the same moment, and returns their errors.
func together(n int, call func(i int) error) []error {
	var wg sync.WaitGroup
	errs, start := make([]error, n), make(chan struct{})
	for i := range n {
		wg.Go(func() {
			<-start
			errs[i] = call(i)
		})
	}
	close(start)
	wg.Wait()
	return errs
}

func testExpectedVersion(t *testing.T, r *rig) {
	stream, absent := r.stream("a"), r.stream("absent")
	want := r.put(t, r.next(stream, 0, 3))
	for _, wrong := range []eventstore.Append{
		r.next(stream, 0, 1), // as if new
		r.next(stream, 2, 1), // too low
		r.next(stream, 2, 3), // too low, though its later versions are free
		r.next(stream, 4, 1), // too high, which a unique index alone lets through
		r.next(absent, 1, 1),
	} {
		requireConflict(t, r.store.Append(r.ctx, wrong), wrong)
		requireConflict(t, r.other.Append(r.ctx, wrong), wrong)
	}
	right := r.next(stream, 3, 1)
	require.NoError(t, r.other.Append(r.ctx, right))
	stale := r.next(stream, 3, 1)
	requireConflict(t, r.store.Append(r.ctx, stale), stale)
	want = slices.Concat(want, right.Records, r.put(t, r.next(stream, 4, 1)))
	require.Equal(t, ids(want), ids(r.all(t)))
}

func testMalformedAppend(t *testing.T, r *rig) {
	for name, spoil := range map[string]func(*eventstore.Append){
		"no records":       func(a *eventstore.Append) { a.Records = nil },
		"no stream":        func(a *eventstore.Append) { *a = r.next("", 0, 1) },
		"negative version": func(a *eventstore.Append) { *a = r.next(a.Stream, -1, 1) },
		"a gap":            func(a *eventstore.Append) { a.Records[1].Version++ },
		"another stream":   func(a *eventstore.Append) { a.Records[1].Stream = r.stream("b") },
	} {
		a := r.next(r.stream("a"), 0, 2)
		spoil(&a)
		err := r.store.Append(r.ctx, a)
		require.Error(t, err, name)
		require.NotErrorAs(t, err, new(*eventstore.ConflictError), "%s: reading again would not help", name)
	}
	require.NoError(t, r.store.Append(r.ctx), "an empty list")
	require.Empty(t, r.all(t))
}

// A back end may know its own records again and report success, as EventStoreDB does. It may not store them twice.
func testRepeatedAppend(t *testing.T, r *rig) {
	a := r.next(r.stream("a"), 0, 2)
	r.put(t, a)
	if err := r.other.Append(r.ctx, a); err != nil {
		requireConflict(t, err, a)
	}
	require.Equal(t, ids(a.Records), ids(r.all(t)))
}

func testRaceHasOneWinner(t *testing.T, r *rig) {
	const rounds, racers = 6, 12
	stream := r.stream("a")
	var want []eventstore.Record
	for range rounds {
		appends := make([]eventstore.Append, racers)
		for i := range appends {
			appends[i] = r.next(stream, int64(len(want)), 1+i%3)
		}
		winners := 0
		for i, err := range together(racers, func(i int) error { return r.handle(i).Append(r.ctx, appends[i]) }) {
			if err != nil {
				requireConflict(t, err, appends[i])
				continue
			}
			winners++
			want = append(want, appends[i].Records...)
		}
		require.Equal(t, 1, winners)
		require.Equal(t, ids(want), ids(r.read(t, stream)), "the winner's records, and none of a loser's")
	}
}

// Callers may share a commit, but not each other's failures.
func testConflictSparesOtherCallers(t *testing.T, r *rig) {
	r.put(t, r.next(r.stream("taken"), 0, 1))
	appends := make([]eventstore.Append, 40)
	for i := range appends {
		if appends[i] = r.next(r.stream(i), 0, 1); i%4 == 0 {
			appends[i] = r.next(r.stream("taken"), 0, 1)
		}
	}
	for i, err := range together(len(appends), func(i int) error { return r.store.Append(r.ctx, appends[i]) }) {
		if i%4 == 0 {
			requireConflict(t, err, appends[i])
			continue
		}
		require.NoError(t, err)
		require.Equal(t, ids(appends[i].Records), ids(r.read(t, appends[i].Stream)))
	}
}

func testListKeepsItsOrder(t *testing.T, r *rig) {
	a, b := r.stream("a"), r.stream("b")
	want := r.put(t, r.next(b, 0, 1), r.next(a, 0, 2), r.next(b, 1, 2), r.next(b, 3, 1), r.next(a, 2, 1))
	require.Equal(t, ids(want), ids(r.all(t)))
	require.Len(t, r.read(t, a), 3)
	require.Len(t, r.read(t, b), 4)
}

// Any prefix may survive a conflict, the empty one too.
func testListStopsAtAConflict(t *testing.T, r *rig) {
	taken := r.stream("taken")
	r.put(t, r.next(taken, 0, 2))
	for i, conflicting := range []eventstore.Append{
		r.next(taken, 1, 3),
		r.next(taken, 3, 1),
		r.next(r.stream(2), 1, 2), // with an earlier append of its own list
	} {
		before := len(r.all(t))
		list := []eventstore.Append{r.next(r.stream(i), 0, 2), r.next(r.stream(i+10), 0, 2), conflicting, r.next(r.stream(i+20), 0, 1)}
		requireConflict(t, r.store.Append(r.ctx, list...), conflicting)
		requirePrefix(t, list[:2], r.all(t)[before:])
	}
}

func testRacingListsLeavePrefixes(t *testing.T, r *rig) {
	lists := make([][]eventstore.Append, 12)
	for i := range lists {
		lists[i] = []eventstore.Append{r.next(r.stream(i), 0, 2), r.next(r.stream("shared"), 0, 2), r.next(r.stream(i), 2, 1)}
	}
	errs := together(len(lists), func(i int) error { return r.handle(i).Append(r.ctx, lists[i]...) })
	winners := 0
	for i, list := range lists {
		own := ids(slices.Concat(list[0].Records, list[1].Records, list[2].Records))
		stored := slices.DeleteFunc(r.all(t), func(record eventstore.Record) bool { return !slices.Contains(own, record.ID) })
		if errs[i] == nil {
			winners++
			require.Equal(t, own, ids(stored))
			continue
		}
		requireConflict(t, errs[i], list[1])
		requirePrefix(t, list[:1], stored)
	}
	require.Equal(t, 1, winners)
}

// requirePrefix requires that stored holds the first few appends, each of them whole, and nothing else.
func requirePrefix(t *testing.T, appends []eventstore.Append, stored []eventstore.Record) {
	t.Helper()
	var want []eventstore.Record
	for _, a := range appends {
		if len(want) < len(stored) {
			want = append(want, a.Records...)
		}
	}
	require.Equal(t, ids(want), ids(stored))
}

func testCancelledCalls(t *testing.T, r *rig) {
	ctx, cancel := context.WithCancel(r.ctx)
	cancel()
	require.ErrorIs(t, r.store.Append(ctx, r.next(r.stream("a"), 0, 1)), context.Canceled)
	_, err := r.store.ReadStream(ctx, r.stream("a"), 0)
	require.ErrorIs(t, err, context.Canceled)
	_, err = r.store.ReadAll(ctx, r.start, 1)
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, r.all(t))

	// One caller's cancellation in mid-flight fails no other caller, and tears no append.
	ctx, cancel = context.WithCancel(r.ctx)
	defer cancel()
	errs := together(30, func(i int) error {
		if i%2 == 0 {
			defer cancel()
			return r.store.Append(r.ctx, r.next(r.stream(i), 0, 3))
		}
		return r.store.Append(ctx, r.next(r.stream(i), 0, 3))
	})
	for i, err := range errs {
		if stored := len(r.read(t, r.stream(i))); i%2 == 1 && errors.Is(err, context.Canceled) {
			require.Contains(t, []int{0, 3}, stored)
		} else {
			require.NoError(t, err)
			require.Equal(t, 3, stored)
		}
	}
}
