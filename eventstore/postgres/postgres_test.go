package postgres

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/internal/sqlstore"
	"github.com/usher-onboarding/usher/eventstore/storetest"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testservice.StartPostgres(t)
	for name, test := range map[string]func(t *testing.T, database string){
		"LogConformance": func(t *testing.T, database string) {
			storetest.Store(t, func(t *testing.T) (store, other eventstore.Store) { return openLog(t, database), openLog(t, database) })
		},
		"KeysConformance": func(t *testing.T, database string) {
			storetest.Keys(t, func(t *testing.T) eventstore.Keys { return openKeys(t, database) })
		},
		"ReadOnly":             testReadOnly,
		"WhatIsNotText":        testWhatIsNotText,
		"GroupIsOneCommit":     testGroupIsOneCommit,
		"LargeGroupIsCut":      testLargeGroupIsCut,
		"OthersCommitsAreTold": testOthersCommitsAreTold,
		"LostReplyIsResolved":  testLostReplyIsResolved,
		"DumpAndRestore":       func(t *testing.T, database string) { testDumpAndRestore(t, server, database) },
	} {
		t.Run(name, func(t *testing.T) { test(t, server.NewDatabase(t)) })
	}
}

func openLog(t testing.TB, database string, opts ...Option) *Log {
	t.Helper()
	log, err := OpenLog(t.Context(), database, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func openKeys(t *testing.T, database string, opts ...Option) *Keys {
	t.Helper()
	keys, err := OpenKeys(t.Context(), database, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = keys.Close() })
	return keys
}

// sample makes an append of two records.
func sample(stream domain.Stream, expected int64) eventstore.Append {
	a := eventstore.Append{Stream: stream, Expected: expected}
	for version := expected + 1; version <= expected+2; version++ {
		r := eventstore.Record{
			ID: eventstore.NewID(), Stream: stream, Version: version, Type: "sample", Schema: 1, Time: time.Now(),
			Actor: "Zoë\t\\N\n", Clear: []byte(`{"b":1, "a":2}`), Sealed: []byte("\x00\xff\\\n"),
		}
		r.Hash = r.Sum()
		a.Records = append(a.Records, r)
	}
	return a
}

func listOf(appends ...eventstore.Append) *sqlstore.List { return &sqlstore.List{Appends: appends} }

func readAll(t *testing.T, log *Log) []eventstore.Record {
	t.Helper()
	records, err := log.ReadAll(t.Context(), "", 1<<30)
	require.NoError(t, err)
	return records
}

func testReadOnly(t *testing.T, database string) {
	require.NoError(t, openLog(t, database).Append(t.Context(), sample("a", 0)))
	key, err := openKeys(t, database).Create(t.Context(), "a")
	require.NoError(t, err)

	log, keys := openLog(t, database, ReadOnly()), openKeys(t, database, ReadOnly())
	require.ErrorContains(t, log.Append(t.Context(), sample("a", 2)), "read-only")
	require.Len(t, readAll(t, log), 2)
	_, err = keys.Create(t.Context(), "b")
	require.ErrorContains(t, err, "read-only")
	stored, err := keys.Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, key, stored)
}

func testWhatIsNotText(t *testing.T, database string) {
	log, keys := openLog(t, database), openKeys(t, database)
	for _, name := range []string{"a\x00", "a\xff", strings.Repeat("a", 10_000)} {
		records, err := log.ReadStream(t.Context(), domain.Stream(name), 0)
		require.NoError(t, err)
		require.Empty(t, records)
		_, err = keys.Get(t.Context(), name)
		require.ErrorIs(t, err, domain.ErrNotFound)
		// The database's own refusal would fail a whole group.
		err = log.Append(t.Context(), sample(domain.Stream(name), 0))
		require.Error(t, err)
		require.NotContains(t, err.Error(), "SQLSTATE")
		_, err = keys.Create(t.Context(), name)
		require.ErrorContains(t, err, "cannot name a key")
	}
}

func commits(t *testing.T, log *Log) int {
	t.Helper()
	n, err := sqldb.Read(t.Context(), log.db, sqldb.One[int], "SELECT count(DISTINCT xmin::text) FROM events")
	require.NoError(t, err)
	return n[0]
}

func testGroupIsOneCommit(t *testing.T, database string) {
	log := openLog(t, database)
	group := []*sqlstore.List{
		listOf(sample("a", 0)),
		listOf(sample("b", 0), sample("a", 0), sample("c", 0)),
		listOf(sample("d", 5)),
		listOf(sample("a", 2)),
	}
	require.NoError(t, log.commit(group))
	require.NoError(t, group[0].Err)
	require.Equal(t, &eventstore.ConflictError{Stream: "a", Expected: 0}, group[1].Err)
	require.Equal(t, &eventstore.ConflictError{Stream: "d", Expected: 5}, group[2].Err)
	require.NoError(t, group[3].Err)
	require.Equal(t, 1, commits(t, log))
	stored := readAll(t, log)
	require.Len(t, stored, 6)

	// With the table emptied, only memory can serve the follower.
	_, err := log.db.Writer.ExecContext(t.Context(), "DELETE FROM events")
	require.NoError(t, err)
	require.Equal(t, stored, follow(t, log).take(t, 6))
}

func testLargeGroupIsCut(t *testing.T, database string) {
	log := openLog(t, database)
	large := sample("a", 0)
	large.Records[0].Sealed = make([]byte, maxCommitBytes)
	group := []*sqlstore.List{listOf(large, sample("b", 0)), listOf(sample("a", 0)), listOf(sample("a", 2))}
	require.NoError(t, log.commit(group))
	require.ErrorAs(t, group[1].Err, new(*eventstore.ConflictError))
	require.Len(t, readAll(t, log), 6)
	require.Equal(t, 2, commits(t, log))
}

// follower holds what a Follow from the log's start has been handed.
type follower chan eventstore.Record

func follow(t testing.TB, log *Log) follower {
	f, done := make(follower), make(chan error)
	go func() {
		err := log.Follow(t.Context(), "", func(records []eventstore.Record) error {
			for _, r := range records {
				select {
				case f <- r:
				case <-t.Context().Done():
					return t.Context().Err()
				}
			}
			return nil
		})
		close(f)
		done <- err
	}()
	t.Cleanup(func() { require.ErrorIs(t, <-done, context.Canceled) })
	return f
}

func (f follower) take(t testing.TB, n int) (records []eventstore.Record) {
	t.Helper()
	for len(records) < n {
		select {
		case r, open := <-f:
			require.True(t, open, "the follower has ended")
			records = append(records, r)
		case <-time.After(time.Minute):
			require.FailNow(t, "the follower is stuck", "it has %d of %d records", len(records), n)
		}
	}
	return records
}

func testOthersCommitsAreTold(t *testing.T, database string) {
	log := openLog(t, database)
	require.NoError(t, log.Append(t.Context(), sample("alone", 0)))
	require.Empty(t, log.announcement())
	other := openLog(t, database)
	require.Eventually(t, func() bool { return log.shared.Load() && other.shared.Load() }, time.Minute, time.Millisecond)

	const commits = 5 // more than their greetings account for
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	heard := 0
	_ = log.db.Listen(ctx, channel, func(writer string) {
		for i := int64(0); writer == "" && i < commits; i++ {
			require.NoError(t, other.Append(ctx, sample(domain.Stream(fmt.Sprint("a", i)), 0)))
		}
		if writer == other.writer {
			if heard++; heard == commits {
				cancel()
			}
		}
	})
	require.Equal(t, commits, heard)
}

func testLostReplyIsResolved(t *testing.T, database string) {
	link := testservice.NewLink(t, database)
	log, keys, direct := openLog(t, link.URL), openKeys(t, link.URL), openLog(t, database)
	following := follow(t, log)
	for round := range int64(3) {
		// The statement is prepared and its connection is fresh, so the reply that is lost is the commit's own.
		require.NoError(t, log.Append(t.Context(), sample("a", 4*round)))
		link.LoseReplies()
		group := []*sqlstore.List{listOf(sample("a", 4*round+2), sample("b", 2*round)), listOf(sample("a", 4*round+2))}
		require.NoError(t, log.commit(group))
		require.NoError(t, group[0].Err, "an append does not conflict with itself")
		require.ErrorAs(t, group[1].Err, new(*eventstore.ConflictError), "but it does with another")
	}
	stored := readAll(t, direct)
	require.Len(t, stored, 18)
	require.Equal(t, stored, following.take(t, 18))

	_, err := keys.Create(t.Context(), "first")
	require.NoError(t, err)
	link.LoseReplies()
	key, err := keys.Create(t.Context(), "second")
	require.NoError(t, err)
	kept, err := keys.Get(t.Context(), "second")
	require.NoError(t, err)
	require.Equal(t, kept, key)
}

func testDumpAndRestore(t *testing.T, server *testservice.Postgres, database string) {
	log := openLog(t, database)
	require.NoError(t, log.Append(t.Context(), sample("b", 0), sample("a", 0), sample("b", 2)))
	key, err := openKeys(t, database).Create(t.Context(), "a")
	require.NoError(t, err)

	dump, err := exec.CommandContext(t.Context(), server.Program("pg_dump"), "--format=custom", "--dbname", database).Output()
	require.NoError(t, err)
	copied := server.NewDatabase(t)
	restore := exec.CommandContext(t.Context(), server.Program("pg_restore"), "--no-owner", "--single-transaction", "--dbname", copied)
	restore.Stdin = bytes.NewReader(dump)
	out, err := restore.CombinedOutput()
	require.NoError(t, err, "%s", out)

	restored := openLog(t, copied)
	records := readAll(t, restored)
	require.Equal(t, readAll(t, log), records)
	for _, r := range records {
		require.NoError(t, r.Verify())
	}
	require.ErrorAs(t, restored.Append(t.Context(), sample("b", 2)), new(*eventstore.ConflictError))
	require.NoError(t, restored.Append(t.Context(), sample("b", 4)))
	later, err := restored.ReadAll(t.Context(), records[len(records)-1].Position, 10)
	require.NoError(t, err)
	require.Len(t, later, 2)
	kept, err := openKeys(t, copied).Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, key, kept)
}
