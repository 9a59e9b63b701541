package esdb_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/esdb"
	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
)

// patience ends a test that would otherwise hang.
const patience = time.Minute

func TestAppendInDoubtIsSettled(t *testing.T) {
	for name, c := range map[string]struct {
		fault esdbtest.Fault
		rival bool
		sends int32
	}{
		"committed, so it is not sent again": {fault: esdbtest.LoseReply, sends: 1},
		"lost, so it is sent again":          {fault: esdbtest.LoseRequest, sends: 2},
		"lost, and a rival took its place":   {fault: esdbtest.LoseRequest, rival: true, sends: 2},
		"refused, and the refusal lost":      {fault: esdbtest.LoseReply, rival: true, sends: 2},
	} {
		t.Run(name, func(t *testing.T) {
			server, log := start(t)
			other := open(t, server.URL())
			a, rival, later := next("task-a", 0, 2), next("task-a", 0, 2), next("task-b", 0, 1)
			var sends atomic.Int32
			server.OnAppend(func(stream string) esdbtest.Fault {
				if stream != "usher.task-a" || sends.Add(1) > 1 {
					return esdbtest.NoFault
				}
				if c.rival {
					assert.NoError(t, other.Append(t.Context(), rival))
				}
				return c.fault
			})
			err := log.Append(t.Context(), a, later)
			require.Equal(t, c.sends, sends.Load())
			if c.rival {
				require.Equal(t, &eventstore.ConflictError{Stream: "task-a"}, err)
				require.Equal(t, ids(rival.Records), ids(all(t, log)))
			} else {
				require.NoError(t, err)
				require.Equal(t, ids(append(a.Records, later.Records...)), ids(all(t, log)))
			}
		})
	}
}

func TestAppendThatCannotBeSettledSaysSo(t *testing.T) {
	t.Parallel() // it waits out the retries
	server, log := start(t)
	server.OnAppend(func(string) esdbtest.Fault {
		server.Down()
		return esdbtest.LoseReply
	})
	a := next("task-a", 0, 1)
	err := log.Append(t.Context(), a, next("task-b", 0, 1))
	require.ErrorContains(t, err, "may or may not have been made")
	require.NotErrorAs(t, err, new(*eventstore.ConflictError))

	server.OnAppend(nil)
	server.Up()
	require.NoError(t, log.Append(t.Context(), a), "the caller's own retry is no conflict either")
	require.Equal(t, ids(a.Records), ids(all(t, log)))
}

func TestSameIDWithOtherContentIsAConflict(t *testing.T) {
	_, log := start(t)
	a := next("task-a", 0, 1)
	require.NoError(t, log.Append(t.Context(), a))
	a.Records[0].Actor = "another"
	a.Records[0].Hash = a.Records[0].Sum()
	require.ErrorAs(t, log.Append(t.Context(), a), new(*eventstore.ConflictError))
}

// follow returns a function that waits for the next records.
func follow(t *testing.T, log *esdb.Log) (take func(n int) []eventstore.Record) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	heard := make(chan eventstore.Record, 10_000)
	var (
		running sync.WaitGroup
		err     error
	)
	running.Go(func() {
		defer close(heard)
		err = log.Follow(ctx, "", func(records []eventstore.Record) error {
			for _, r := range records {
				heard <- r
			}
			return nil
		})
	})
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return func(n int) (records []eventstore.Record) {
		for range n {
			r, open := <-heard
			if !open {
				require.FailNow(t, "Follow ended", "after %d of %d records: %v", len(records), n, err)
			}
			records = append(records, r)
		}
		return records
	}
}

func TestFollowOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	server, log := start(t)
	take := follow(t, log)
	before, after := next("task-a", 0, 2), next("task-a", 2, 1)
	require.NoError(t, log.Append(t.Context(), before))
	require.Equal(t, ids(before.Records), ids(take(2)))

	server.Down()
	_, err := log.Head(t.Context()) // by the time this gives up, every client has closed for good
	require.ErrorContains(t, err, "does not answer")
	server.Up()
	require.NoError(t, log.Append(t.Context(), after))
	require.Equal(t, ids(after.Records), ids(take(1)))
}

func TestFollowResumesFromACheckpointAndSkipsNothing(t *testing.T) {
	server, log := start(t)
	server.AddForeign(2000)
	subscribed := make(chan uint64, 10_000)
	server.OnSubscribe(func(commit uint64) { subscribed <- commit })
	take := follow(t, log)
	// Nothing tells when the follower has heard the checkpoints, so it is cut off until it shows that it has.
	for <-subscribed == 0 {
		require.Empty(t, head(t, log))
		server.DropConnections()
	}

	// The server's last checkpoint names the position that this record takes, while no subscription is open.
	a := next("task-a", 0, 1)
	require.Empty(t, head(t, log))
	server.OnAppend(func(string) esdbtest.Fault {
		server.DropConnections()
		return esdbtest.NoFault
	})
	require.NoError(t, log.Append(t.Context(), a))
	require.Equal(t, ids(a.Records), ids(take(1)))
}

func TestNothingIsLostOrRepeatedWhileConnectionsBreak(t *testing.T) {
	const writers, appends = 20, 15
	server, log := start(t)
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(4, 2))
	faults := 0
	server.OnAppend(func(string) esdbtest.Fault {
		mu.Lock()
		defer mu.Unlock()
		if faults == 30 || random.IntN(10) > 0 {
			return esdbtest.NoFault
		}
		faults++
		return []esdbtest.Fault{esdbtest.LoseRequest, esdbtest.LoseReply}[faults%2]
	})
	take := follow(t, open(t, server.URL()))
	var g errgroup.Group
	for w := range writers {
		g.Go(func() (err error) {
			for n := int64(0); err == nil && n < appends; n++ {
				err = log.Append(t.Context(), next(domain.Stream(fmt.Sprint("task-", w)), 2*n, 2))
			}
			return err
		})
	}
	require.NoError(t, g.Wait())
	require.NoError(t, log.Append(t.Context(), next("task-last", 0, 1)))
	want := all(t, log)
	require.Len(t, want, writers*appends*2+1)
	require.Equal(t, want, take(len(want)))
}

func TestAFollowerNodeIsLeftForTheLeader(t *testing.T) {
	leader, log := start(t)
	first, second := next("task-a", 0, 1), next("task-a", 1, 1)
	follower := esdbtest.Start(t)
	reader, writer, listener := open(t, follower.URL()), open(t, follower.URL()), open(t, follower.URL())
	follower.FollowLeader(leader)
	require.NoError(t, log.Append(t.Context(), first))

	records, err := reader.ReadStream(t.Context(), "task-a", 0)
	require.NoError(t, err)
	require.Equal(t, ids(first.Records), ids(records), "the follower's NotFound is not a missing stream")
	require.NoError(t, writer.Append(t.Context(), second))
	require.Equal(t, ids(append(first.Records, second.Records...)), ids(follow(t, listener)(2)))
}

func TestFollowEndsWhenRefused(t *testing.T) {
	server, log := start(t)
	require.NoError(t, log.Append(t.Context(), next("task-a", 0, 1)))
	err := log.Follow(t.Context(), "", func([]eventstore.Record) error {
		server.Refuse(codes.Unauthenticated)
		server.DropConnections()
		return nil
	})
	require.ErrorContains(t, err, "check the user and password")
}

func TestCloseEndsCallsAndConnections(t *testing.T) {
	server, log := start(t)
	require.NoError(t, log.Append(t.Context(), next("task-a", 0, 1)))
	server.FailNextAppend(esdbtest.LoseReply)
	require.NoError(t, log.Append(t.Context(), next("task-a", 1, 1)))
	err := log.Follow(t.Context(), "", func([]eventstore.Record) error { return log.Close() })
	require.ErrorContains(t, err, "closed")
	_, err = log.Head(t.Context())
	require.ErrorContains(t, errors.Unwrap(err), "closed")
	require.Eventually(t, func() bool { return server.Connections() == 0 }, patience, time.Millisecond)
}
