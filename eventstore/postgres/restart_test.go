package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestRestartsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	server := testservice.StartPostgres(t)
	database := server.NewDatabase(t)
	logs := []*Log{openLog(t, database), openLog(t, database)}
	followers := []follower{follow(t, logs[0]), follow(t, logs[1])}

	// Each writer has its stream to itself, so any conflict would be with its own append.
	var (
		writers  errgroup.Group
		appended atomic.Int64
	)
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	for i := range 6 {
		writers.Go(func() error {
			log, stream := logs[i%2], domain.Stream(fmt.Sprint("task-", i))
			for version := int64(0); writing.Err() == nil; {
				a := sample(stream, version)
				err := log.Append(t.Context(), a)
				if _, conflict := errors.AsType[*eventstore.ConflictError](err); conflict {
					return err
				}
				for stored := a.Records; ; {
					if err == nil {
						version += int64(len(stored))
						appended.Add(int64(len(stored)))
						break
					}
					if t.Context().Err() != nil {
						return err
					}
					stored, err = log.ReadStream(t.Context(), stream, version) // the restart outlasted the append's patience
				}
			}
			return nil
		})
	}
	progress := func() {
		goal := appended.Load() + 200
		require.Eventually(t, func() bool { return appended.Load() >= goal }, time.Minute, time.Millisecond)
	}
	progress()
	for _, how := range []testservice.Shutdown{testservice.Fast, testservice.Immediate} {
		server.Restart(how)
		progress()
	}
	stop()
	require.NoError(t, writers.Wait())

	stored := readAll(t, logs[0])
	require.Len(t, stored, int(appended.Load()))
	for _, f := range followers {
		require.Equal(t, stored, f.take(t, len(stored)))
	}
}

func TestFollowerOutlastsAnOutageThatFailsAnAppend(t *testing.T) {
	t.Parallel()
	server := testservice.StartPostgres(t)
	database := server.NewDatabase(t)
	log, other := openLog(t, database), openLog(t, database)
	server.Stop(testservice.Fast)
	following := follow(t, log)
	for range 2 { // longer than one read tries
		err := other.Append(t.Context(), sample("a", 0))
		require.ErrorContains(t, err, "append to a: ")
		require.NotErrorAs(t, err, new(*eventstore.ConflictError))
	}
	server.Start()
	require.NoError(t, other.Append(t.Context(), sample("a", 0)))
	require.Equal(t, readAll(t, other), following.take(t, 2))
}
