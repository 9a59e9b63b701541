package storetest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
)

func testReadStream(t *testing.T, r *rig) {
	const long = 1200 // more than a back end is likely to fetch at once
	stream := r.stream("a")
	want := r.put(t, r.next(stream, 0, 2))
	r.put(t, r.next(stream+".2", 0, 1), r.next(r.stream("A"), 0, 1))
	want = append(want, r.put(t, r.next(stream, 2, long-2))...)
	for _, after := range []int{0, 1, 2, long - 1, long, long + 1} {
		got, err := r.other.ReadStream(r.ctx, stream, int64(after))
		require.NoError(t, err)
		require.Equal(t, ids(want[min(after, long):]), ids(got), "after version %d", after)
	}
	require.Empty(t, r.read(t, r.stream("absent")))
	require.Empty(t, r.read(t, r.stream("%")), "a name is not a pattern")
}

func testReadAllPages(t *testing.T, r *rig) {
	var want []eventstore.Record
	for i := range 4 {
		want = append(want, r.put(t, r.next(r.stream(i), 0, 3))...)
	}
	for _, limit := range []int{1, 2, 5, 12, 13} {
		var got []eventstore.Record
		for after := r.start; ; {
			page, err := r.other.ReadAll(r.ctx, after, limit)
			require.NoError(t, err)
			require.LessOrEqual(t, len(page), limit)
			requireAscending(t, after, page)
			if got = append(got, r.own(page)...); len(page) < limit {
				break // only the log's end makes a page short
			}
			after = page[len(page)-1].Position
		}
		require.Equal(t, ids(want), ids(got), "in pages of %d", limit)
	}
	none, err := r.store.ReadAll(r.ctx, r.start, 0)
	require.NoError(t, err)
	require.Empty(t, none)
	first, err := r.store.ReadAll(r.ctx, "", 1)
	require.NoError(t, err)
	require.Len(t, first, 1)
	require.LessOrEqual(t, string(first[0].Position), string(r.all(t)[0].Position), "the empty position is the log's start")
}

func testHeadAndPositions(t *testing.T, r *rig) {
	stream := r.stream("a")
	for i := range 6 { // 120 records, which pass 9 to 10 and 99 to 100 in a new log
		require.NoError(t, r.handle(i).Append(r.ctx, r.next(stream, int64(i)*20, 20)))
		head, err := r.handle(i + 1).Head(r.ctx)
		require.NoError(t, err)
		records := r.read(t, stream)
		require.GreaterOrEqual(t, string(head), string(records[len(records)-1].Position))
		atHead, err := r.store.ReadAll(r.ctx, records[len(records)-2].Position, 1000)
		require.NoError(t, err)
		require.Contains(t, positions(atHead), head, "the head is a record's position")
	}
	all := r.all(t)
	require.Len(t, all, 120)
	requireAscending(t, r.start, all)
	require.Equal(t, positions(all), positions(r.read(t, stream)), "a record has one position, however it is read")
}

func positions(records []eventstore.Record) []eventstore.Position {
	list := make([]eventstore.Position, len(records))
	for i, r := range records {
		list[i] = r.Position
	}
	return list
}

func testBadPosition(t *testing.T, r *rig) {
	r.put(t, r.next(r.stream("a"), 0, 2))
	good := r.all(t)[0].Position
	for _, bad := range []eventstore.Position{"nonsense", "-1", "1", "\x00", "\xff", " " + good, good + "'", good + good, good[1:]} {
		_, err := r.store.ReadAll(r.ctx, bad, 10)
		require.ErrorIs(t, err, eventstore.ErrBadPosition, "%q", bad)
		err = r.store.Follow(r.ctx, bad, func([]eventstore.Record) error { return errors.New("records were handed over") })
		require.ErrorIs(t, err, eventstore.ErrBadPosition, "%q", bad)
	}
}

// awkwardContents are what text columns, jsonb and careless encodings would change.
func awkwardContents() [][]byte {
	large := make([]byte, 384<<10) // a record with this part stays below the 1 MiB that EventStoreDB takes by default
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	return [][]byte{
		nil, {}, {0}, []byte("a\x00b\x00"), []byte("\xff\xfe\xc3\x28"), []byte("123"), []byte(`\x00`), []byte("\ufeff\r\n"),
		[]byte(`{"z":1, "a":1.0,"a":1e2,"nul":"\u0000","half":"\ud800","html":"<&>"} `),
		large[:256], large,
	}
}

// The two parts take any bytes. The other fields are text: valid UTF-8 without NUL.
func testAwkwardBytes(t *testing.T, r *rig) {
	texts := []string{"", "007", `'); --"\ %s $1 ?`, "Zoë 李 \U0001F600 e\u0301", " padded\t\n", strings.Repeat("long ", 400)}
	times := []time.Time{{}, time.UnixMicro(-1), time.UnixMicro(1<<53 + 1), time.Date(2026, 3, 1, 23, 59, 59, 999999999, time.FixedZone("", 19800))}
	contents := awkwardContents()
	stream := r.stream(`Zoë's "odd" stream`)
	// This follower is there before the appends, so it may be served from memory.
	following := r.follow(t, r.store, r.start)
	var want []eventstore.Record
	for i, content := range contents {
		a := r.next(stream, int64(i), 1)
		record := &a.Records[0]
		record.Clear, record.Sealed = content, contents[(i+1)%len(contents)]
		record.Actor, record.Cause = texts[i%len(texts)], texts[(i+1)%len(texts)]
		record.Time, record.Schema = times[i%len(times)], int64(i)<<32+1
		if i > 0 {
			record.Prev = want[i-1].Hash
		}
		record.Hash = record.Sum()
		want = append(want, r.put(t, a)...)
	}
	for way, got := range map[string][]eventstore.Record{"ReadStream": r.read(t, stream), "ReadAll": r.all(t), "Follow": following.take(t, len(want))} {
		require.Len(t, got, len(want), way)
		for i, w := range want {
			g := got[i]
			require.True(t, bytes.Equal(w.Clear, g.Clear) && bytes.Equal(w.Sealed, g.Sealed), "%s: the parts of record %d", way, i+1)
			require.NoError(t, g.Verify(), way)
			w.Position, w.Time = g.Position, time.UnixMicro(w.Time.UnixMicro()).UTC()
			w.Clear, w.Sealed, g.Clear, g.Sealed = nil, nil, nil, nil
			require.Equal(t, w, g, way)
		}
	}

	// A record may belong to no workflow. A store keeps hashes, and neither checks nor mends them.
	a := r.next(r.stream("unowned"), 0, 1)
	a.Records[0].Workflow = ""
	r.put(t, a)
	got := r.read(t, a.Stream)
	require.Len(t, got, 1)
	require.Empty(t, got[0].Workflow)
	require.Equal(t, a.Records[0].Hash, got[0].Hash)
}
