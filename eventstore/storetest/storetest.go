// Package storetest is the conformance suite of the log, the key store and the file store. A back end's own tests
// call [Store], [Keys] or [Files].
//
// The suite uses fresh names and starts at the log's present head, so it can run against a server that holds other
// data. It removes nothing: do not point it at a log that Usher uses.
package storetest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// patience ends a test that would otherwise hang. No test that passes waits for it.
const patience = 2 * time.Minute

// Store tests a log. Each subtest calls open, which returns two handles on the same data, as two processes would
// have, and closes them with t.Cleanup.
func Store(t *testing.T, open func(t *testing.T) (store, other eventstore.Store)) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, *rig)
	}{
		{"ExpectedVersion", testExpectedVersion},
		{"MalformedAppend", testMalformedAppend},
		{"RepeatedAppend", testRepeatedAppend},
		{"RaceHasOneWinner", testRaceHasOneWinner},
		{"ConflictSparesOtherCallers", testConflictSparesOtherCallers},
		{"ListKeepsItsOrder", testListKeepsItsOrder},
		{"ListStopsAtAConflict", testListStopsAtAConflict},
		{"RacingListsLeavePrefixes", testRacingListsLeavePrefixes},
		{"CancelledCalls", testCancelledCalls},
		{"ReadStream", testReadStream},
		{"ReadAllPages", testReadAllPages},
		{"HeadAndPositions", testHeadAndPositions},
		{"BadPosition", testBadPosition},
		{"AwkwardBytes", testAwkwardBytes},
		{"ReadersMissNothing", testReadersMissNothing},
		{"FollowFromAPosition", testFollowFromAPosition},
		{"FollowHearsTheOtherHandle", testFollowHearsTheOtherHandle},
		{"FollowFromFarBehind", testFollowFromFarBehind},
		{"SlowFollowerHoldsUpNobody", testSlowFollowerHoldsUpNobody},
		{"FollowEnds", testFollowEnds},
	} {
		t.Run(test.name, func(t *testing.T) {
			store, other := open(t)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			start, err := store.Head(ctx)
			require.NoError(t, err)
			test.run(t, &rig{ctx: ctx, store: store, other: other, start: start, run: domain.WorkflowID(eventstore.NewID())})
		})
	}
}

// rig is one subtest's part of a log: the records after start whose workflow is run.
type rig struct {
	ctx          context.Context
	store, other eventstore.Store
	start        eventstore.Position
	run          domain.WorkflowID
}

// handle deals the two handles out in turn.
func (r *rig) handle(i int) eventstore.Store { return [...]eventstore.Store{r.store, r.other}[i%2] }

func (r *rig) stream(name any) domain.Stream {
	return domain.TaskID(fmt.Sprintf("%s.%v", r.run, name)).Stream()
}

// next makes an append of n records, each with an id of its own.
func (r *rig) next(stream domain.Stream, expected int64, n int) eventstore.Append {
	a := eventstore.Append{Stream: stream, Expected: expected}
	var prev domain.Hash
	for i := range int64(n) {
		record := eventstore.Record{
			ID: eventstore.NewID(), Stream: stream, Version: expected + i + 1, Type: "storetest.sample", Schema: 1,
			Time: time.Date(2026, 3, 1, 12, 0, 0, 123456000, time.UTC), Actor: "storetest", Workflow: r.run,
			Clear: fmt.Appendf(nil, `{"n":%d}`, i), Prev: prev,
		}
		record.Hash = record.Sum()
		a.Records, prev = append(a.Records, record), record.Hash
	}
	return a
}

// put appends through the first handle, and returns the records in order.
func (r *rig) put(t *testing.T, appends ...eventstore.Append) (records []eventstore.Record) {
	t.Helper()
	require.NoError(t, r.store.Append(r.ctx, appends...))
	for _, a := range appends {
		records = append(records, a.Records...)
	}
	return records
}

// read returns a whole stream, through the second handle.
func (r *rig) read(t *testing.T, stream domain.Stream) []eventstore.Record {
	t.Helper()
	records, err := r.other.ReadStream(r.ctx, stream, 0)
	require.NoError(t, err)
	return records
}

// all returns the subtest's records in the log's order, through the second handle.
func (r *rig) all(t *testing.T) (records []eventstore.Record) {
	t.Helper()
	const limit = 1000
	for after := r.start; ; {
		page, err := r.other.ReadAll(r.ctx, after, limit)
		require.NoError(t, err)
		records = append(records, r.own(page)...)
		if len(page) < limit {
			return records
		}
		after = page[len(page)-1].Position
	}
}

func (r *rig) own(records []eventstore.Record) (own []eventstore.Record) {
	for _, record := range records {
		if record.Workflow == r.run {
			own = append(own, record)
		}
	}
	return own
}

func ids(records []eventstore.Record) []string {
	list := make([]string, len(records))
	for i, r := range records {
		list[i] = r.ID
	}
	return list
}

func requireConflict(t *testing.T, err error, a eventstore.Append) {
	t.Helper()
	var conflict *eventstore.ConflictError
	require.ErrorAs(t, err, &conflict)
	require.Equal(t, &eventstore.ConflictError{Stream: a.Stream, Expected: a.Expected}, conflict)
}

func requireAscending(t *testing.T, after eventstore.Position, records []eventstore.Record) {
	t.Helper()
	for _, r := range records {
		require.Greater(t, string(r.Position), string(after), "positions sort as strings in commit order")
		after = r.Position
	}
}
