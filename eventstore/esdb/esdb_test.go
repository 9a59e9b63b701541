package esdb_test

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/esdb"
	"github.com/usher-onboarding/usher/eventstore/storetest"
	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
)

func TestConformance(t *testing.T) {
	url := os.Getenv("USHER_TEST_ESDB_URL")
	if url == "" {
		t.Log("running against the test server: set USHER_TEST_ESDB_URL to use a real one")
		url = esdbtest.Start(t).URL()
	}
	storetest.Store(t, func(t *testing.T) (store, other eventstore.Store) {
		fresh := esdb.Namespace("usher_test_" + strings.ToLower(rand.Text()))
		return open(t, url, fresh), open(t, url, fresh)
	})
}

func open(t *testing.T, url string, opts ...esdb.Option) *esdb.Log {
	t.Helper()
	log, err := esdb.Open(t.Context(), url, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

func start(t *testing.T) (*esdbtest.Server, *esdb.Log) {
	server := esdbtest.Start(t)
	return server, open(t, server.URL())
}

func next(stream domain.Stream, expected int64, n int) eventstore.Append {
	a := eventstore.Append{Stream: stream, Expected: expected, Records: make([]eventstore.Record, n)}
	for i := range a.Records {
		r := &a.Records[i]
		*r = eventstore.Record{ID: eventstore.NewID(), Stream: stream, Version: expected + int64(i) + 1, Type: "sample", Time: time.UnixMicro(1), Clear: []byte("{}")}
		r.Hash = r.Sum()
	}
	return a
}

func ids(records []eventstore.Record) []string {
	list := []string{}
	for _, r := range records {
		list = append(list, r.ID)
	}
	return list
}

func all(t *testing.T, log *esdb.Log) []eventstore.Record {
	t.Helper()
	records, err := log.ReadAll(t.Context(), "", 100_000)
	require.NoError(t, err)
	return records
}

func head(t *testing.T, log *esdb.Log) eventstore.Position {
	t.Helper()
	position, err := log.Head(t.Context())
	require.NoError(t, err)
	return position
}

func TestOtherEventsAreLeftOut(t *testing.T) {
	server, log := start(t)
	neighbour := open(t, server.URL(), esdb.Namespace("usher_2"))
	require.NoError(t, neighbour.Append(t.Context(), next("task-a", 0, 1)))
	server.AddForeign(2500)
	require.Empty(t, head(t, log))
	require.Empty(t, all(t, log))

	var want []eventstore.Record
	for i := range int64(3) {
		a := next("task-a", i, 1)
		require.NoError(t, log.Append(t.Context(), a))
		want = append(want, a.Records...)
		server.AddForeign(1500)
	}
	page, err := log.ReadAll(t.Context(), "", 3)
	require.NoError(t, err)
	require.Equal(t, ids(want), ids(page), "a page is full however much lies between its records")
	require.Equal(t, page[2].Position, head(t, log))
	server.AddForeign(20)
	require.Equal(t, page[2].Position, head(t, log))
	require.Len(t, all(t, neighbour), 1)
}

func TestPositionThatTheLogLacks(t *testing.T) {
	_, log := start(t)
	require.NoError(t, log.Append(t.Context(), next("task-a", 0, 2)))
	for _, bad := range []eventstore.Position{"00000000000000010000000000000001", "00000fffffffffff00000fffffffffff", "ffffffffffffffffffffffffffffffff"} {
		_, err := log.ReadAll(t.Context(), bad, 1)
		require.ErrorIs(t, err, eventstore.ErrBadPosition)
		require.ErrorIs(t, log.Follow(t.Context(), bad, nil), eventstore.ErrBadPosition)
	}
}

func TestIntruderInOurStreamFailsItsHash(t *testing.T) {
	server, log := start(t)
	config, err := client.ParseConnectionString(server.URL())
	require.NoError(t, err)
	config.Logger = nil
	c, err := client.NewClient(config)
	require.NoError(t, err)
	defer c.Close()
	_, err = c.AppendToStream(t.Context(), "usher.task-a", client.AppendToStreamOptions{}, client.EventData{EventType: "Note", Metadata: []byte("not JSON")})
	require.NoError(t, err)
	require.NoError(t, log.Append(t.Context(), next("task-b", 0, 1)))

	records := all(t, log)
	require.Len(t, records, 2)
	require.ErrorIs(t, records[0].Verify(), domain.ErrCorrupt)
	require.NoError(t, records[1].Verify())
}

func TestReadOnly(t *testing.T) {
	server, log := start(t)
	require.NoError(t, log.Append(t.Context(), next("task-a", 0, 1)))
	reader := open(t, server.URL(), esdb.ReadOnly())
	require.ErrorContains(t, reader.Append(t.Context(), next("task-a", 1, 1)), "only for reading")
	require.Len(t, all(t, reader), 1)
}

func TestRecordsThatWouldChangeAreRefused(t *testing.T) {
	_, log := start(t)
	for _, spoil := range []func(*eventstore.Record){
		func(r *eventstore.Record) { r.Actor = "\xff" },
		func(r *eventstore.Record) { r.Type = "$>" },
		func(r *eventstore.Record) { r.Type = "" },
	} {
		a := next("task-a", 0, 1)
		spoil(&a.Records[0])
		require.Error(t, log.Append(t.Context(), a))
	}
	require.Empty(t, all(t, log))
}

func TestAppendPastTheServersLimit(t *testing.T) {
	server, log := start(t)
	for i, records := range []int{1, 40} { // the second is refused while the client is still sending
		a := next(domain.NewStream("task", string(rune('a'+i))), 0, records)
		for i := range a.Records {
			a.Records[i].Clear = make([]byte, max(1<<20/records, 200<<10))
		}
		server.SetMaxAppendSize(1 << 20)
		before := len(all(t, log))
		require.ErrorContains(t, log.Append(t.Context(), a, next("task-later", 0, 1)), "raise its MaxAppendSize")
		require.Len(t, all(t, log), before)
		server.SetMaxAppendSize(16 << 20)
		require.NoError(t, log.Append(t.Context(), a))
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	const password = "s3cret"
	down, old, locked, denied := esdbtest.Start(t), esdbtest.Start(t), esdbtest.Start(t), esdbtest.Start(t)
	down.Down()
	old.SetVersion("21.10.11")
	locked.Refuse(codes.Unauthenticated)
	denied.Refuse(codes.PermissionDenied)
	rest := func(s *esdbtest.Server) string { return strings.TrimPrefix(s.URL(), "esdb://") }
	for url, want := range map[string]string{
		"esdb://admin:s3cret@" + rest(old):                                "upgrade it",
		"esdb://admin:s3cret@" + rest(locked):                             "check the user and password",
		"esdb://admin:s3cret@" + rest(denied):                             "allowed to read $all",
		"https://admin:s3cret@" + rest(down):                              "must start with esdb://",
		"admin:s3cret@" + rest(down):                                      "must start with esdb://",
		"esdb://admin:s3cret":                                             "must have the form",
		"esdb://admin:s3cret@":                                            "must have the form",
		"esdb://admin:s3cret@127.0.0.1:port":                              "must have the form",
		"esdb://admin:12/s3cret@" + rest(down):                            "%2F",
		"esdb://admin:12#s3cret@" + rest(down):                            "%23",
		"esdb://admin:s3cret%@" + rest(down):                              "%25",
		"esdb://admin:s3cret@" + rest(down) + "&tlsVerifyCert=maybe":      "true or false",
		"esdb://admin:s3cret@" + rest(down) + "&nodePreference=follower":  "leave out nodePreference",
		"esdb://admin:s3cret@" + rest(down) + "&tlsCaFile=no-such-ca.pem": "no-such-ca.pem",
	} {
		_, err := esdb.Open(t.Context(), url)
		require.ErrorContains(t, err, want, url)
		require.NotContains(t, err.Error(), password, url)
	}

	_, err := esdb.Open(t.Context(), down.URL(), esdb.Namespace("a.b"))
	require.ErrorContains(t, err, "namespace")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = esdb.Open(ctx, down.URL())
	require.ErrorIs(t, err, context.Canceled)
}

func TestOpenGivesUpOnAServerThatIsDown(t *testing.T) {
	t.Parallel() // it waits out the retries
	server := esdbtest.Start(t)
	server.Down()
	_, err := esdb.Open(t.Context(), strings.Replace(server.URL(), "://", "://admin:s3cret@", 1))
	require.ErrorContains(t, err, "does not answer")
	require.NotContains(t, err.Error(), "s3cret")
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	rest := strings.TrimPrefix(esdbtest.Start(t).URL(), "esdb://")
	for _, url := range []string{" esdb://" + rest + "\n", "kurrentdb://" + rest, "esdb://admin:p@ss,w%2Frd@" + rest, "esdb://" + strings.Replace(rest, "?", "/?", 1)} {
		require.Empty(t, head(t, open(t, url)))
	}
}
