package logcopy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
)

func newLog(t *testing.T, appends ...eventstore.Append) *sqlite.Log {
	t.Helper()
	log, err := sqlite.OpenLog(t.Context(), filepath.Join(t.TempDir(), "log.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	require.NoError(t, log.Append(t.Context(), appends...))
	return log
}

// history returns n chained appends of one to three records, in runs across a few streams.
func history(n int) []eventstore.Append {
	heads := map[domain.Stream]domain.Head{}
	appends := make([]eventstore.Append, n)
	for i := range appends {
		stream := domain.Stream(fmt.Sprint("workflow-", i/2%7))
		a := eventstore.Append{Stream: stream, Expected: heads[stream].Version}
		for range 1 + i%3 {
			r := eventstore.Record{
				ID: eventstore.NewID(), Stream: stream, Version: heads[stream].Version + 1, Type: "sample", Schema: 1,
				Time: time.UnixMicro(int64(i)).UTC(), Actor: "test", Clear: []byte(`{"z":1, "a":2}`), Sealed: []byte{0, 255, byte(i)}, Prev: heads[stream].Hash,
			}
			r.Hash = r.Sum()
			a.Records, heads[stream] = append(a.Records, r), r.Head()
		}
		appends[i] = a
	}
	return appends
}

// contents returns a log's records without their positions.
func contents(t *testing.T, store eventstore.Store) []eventstore.Record {
	t.Helper()
	records, err := store.ReadAll(t.Context(), "", 1<<20)
	require.NoError(t, err)
	for i := range records {
		records[i].Position = ""
	}
	return records
}

// watched is a store whose appends go through a function.
type watched struct {
	eventstore.Store
	write func([]eventstore.Append) error
}

func (w watched) Append(_ context.Context, appends ...eventstore.Append) error {
	return w.write(appends)
}

func TestCopyKeepsRecordsAndAppends(t *testing.T) {
	appends := history(700)
	from, to := newLog(t, appends...), newLog(t)
	var made []eventstore.Append
	told := 0
	summary, err := Copy(t.Context(), from, watched{to, func(list []eventstore.Append) error {
		require.Less(t, len(list), pageSize, "it streams")
		made = append(made, list...)
		return to.Append(t.Context(), list...)
	}}, func(n int) { told += n })
	require.NoError(t, err)
	require.Equal(t, appends, made, "no append is split or joined")
	want := contents(t, from)
	require.Equal(t, want, contents(t, to))
	head, err := to.Head(t.Context())
	require.NoError(t, err)
	require.Equal(t, Summary{Copied: len(want), Head: head}, summary)
	require.Equal(t, len(want), told)

	summary, err = Copy(t.Context(), from, to, nil)
	require.NoError(t, err)
	require.Equal(t, Summary{Present: len(want), Head: head}, summary)
}

func TestCopyOfNothing(t *testing.T) {
	summary, err := Copy(t.Context(), newLog(t), newLog(t), nil)
	require.NoError(t, err)
	require.Zero(t, summary)
}

func TestCopyResumes(t *testing.T) {
	from, to := newLog(t, history(700)...), newLog(t)
	errCut := errors.New("cut off")
	failing := watched{to, func(list []eventstore.Append) error {
		return errors.Join(to.Append(t.Context(), list[:101]...), errCut)
	}}
	_, err := Copy(t.Context(), from, failing, nil)
	require.ErrorIs(t, err, errCut)
	present := len(contents(t, to))

	summary, err := Copy(t.Context(), from, to, nil)
	require.NoError(t, err)
	require.Equal(t, present, summary.Present)
	require.Equal(t, contents(t, from), contents(t, to))
}

func TestCopyRefusesATargetThatHoldsAnythingElse(t *testing.T) {
	appends := history(10)
	for name, held := range map[string][]eventstore.Append{
		"another log":   history(1),
		"a longer log":  appends,
		"another order": {appends[2], appends[0]},
		"a gap":         {appends[0], appends[2]},
	} {
		to := newLog(t, held...)
		before := contents(t, to)
		_, err := Copy(t.Context(), newLog(t, appends[:9]...), to, nil)
		require.ErrorIs(t, err, ErrForeignTarget, name)
		require.Equal(t, before, contents(t, to), name)
	}
}

func TestCopyRefusesACorruptSource(t *testing.T) {
	for code, spoil := range map[string]func(*eventstore.Record){
		"hash_mismatch": func(r *eventstore.Record) { r.Actor = "forger" },
		"broken_chain":  func(r *eventstore.Record) { r.Actor = "forger"; r.Hash = r.Sum() },
	} {
		appends := history(10)
		spoil(&appends[0].Records[0])
		to := newLog(t)
		_, err := Copy(t.Context(), newLog(t, appends...), to, nil)
		var corrupt *eventstore.CorruptError
		require.ErrorAs(t, err, &corrupt)
		require.Equal(t, code, corrupt.Code)
		require.Empty(t, contents(t, to))
	}
}

func TestCopyReadsTheTargetBack(t *testing.T) {
	for want, spoil := range map[string]func([]eventstore.Append) []eventstore.Append{
		"do not match its hash": func(list []eventstore.Append) []eventstore.Append {
			list[1].Records[0].Clear = []byte(`{"a":2,"z":1}`)
			return list
		},
		"4 read back": func(list []eventstore.Append) []eventstore.Append { return []eventstore.Append{list[0], list[2]} },
		"6 read back": func(list []eventstore.Append) []eventstore.Append {
			return []eventstore.Append{list[2], list[0], list[1]}
		},
	} {
		to := newLog(t)
		careless := watched{to, func(list []eventstore.Append) error { return to.Append(t.Context(), spoil(list)...) }}
		_, err := Copy(t.Context(), newLog(t, history(3)...), careless, nil)
		require.ErrorContains(t, err, want)
	}
}

func TestCopySaysThatTheSourceGrew(t *testing.T) {
	appends := history(10)
	from, to := newLog(t, appends[:9]...), newLog(t)
	summary, err := Copy(t.Context(), from, to, func(int) { require.NoError(t, from.Append(t.Context(), appends[9])) })
	require.ErrorIs(t, err, ErrSourceGrew)
	require.Equal(t, 18, summary.Copied)

	summary, err = Copy(t.Context(), from, to, nil)
	require.NoError(t, err)
	require.Equal(t, 1, summary.Copied)
	require.Equal(t, contents(t, from), contents(t, to))
}

func TestChainsOfForgottenStreamsAreStillChecked(t *testing.T) {
	appends := history(2)
	c := chains{store: newLog(t, appends...)}
	require.NoError(t, c.add(t.Context(), &appends[0].Records[0]))
	for i := range 3 * generation {
		require.NoError(t, c.add(t.Context(), &eventstore.Record{Stream: domain.Stream(fmt.Sprint("key-", i)), Version: 1}))
	}
	require.LessOrEqual(t, len(c.young)+len(c.old), 2*generation)
	second := slices.Clone(appends[1].Records)[0]
	require.NoError(t, c.add(t.Context(), &second))

	second.Prev[0]++
	require.ErrorIs(t, (&chains{store: c.store}).add(t.Context(), &second), domain.ErrCorrupt)
	second.Stream = "workflow-absent"
	require.ErrorContains(t, (&chains{store: c.store}).add(t.Context(), &second), "event 1 of workflow-absent: it is missing")
}
