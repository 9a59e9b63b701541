package alerts

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/postgres"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestCheckpointOnPostgres(t *testing.T) {
	ctx, url := t.Context(), testservice.StartPostgres(t).NewDatabase(t)
	log, err := postgres.OpenLog(ctx, url)
	require.NoError(t, err)
	defer log.Close()
	db, err := sqldb.OpenPostgres(ctx, url, sqldb.Keys)
	require.NoError(t, err)
	defer db.Close()
	sender := New(log, db, Sinks{}, slog.New(slog.DiscardHandler))

	r := reader{checkpoints: []string{"alerts"}}
	for _, stream := range []domain.Stream{"a", "b"} {
		require.NoError(t, log.Append(ctx, eventstore.Append{Stream: stream, Records: []eventstore.Record{{Stream: stream, Version: 1, Time: time.Now()}}}))
		head, err := log.Head(ctx)
		require.NoError(t, err)
		require.NoError(t, sender.save(ctx, r, head))
		resumed, err := sender.resume(ctx, r)
		require.NoError(t, err)
		require.Equal(t, head, resumed)
	}
}
