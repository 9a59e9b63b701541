package alerts

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/postgres"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

// Two replicas both think that they lead. Neither delivers, so the outbox shows all that either has raised.
func TestTwoLeadersOnPostgresRaiseEachAlertOnce(t *testing.T) {
	ctx, url := t.Context(), testservice.StartPostgres(t).NewDatabase(t)
	log, err := postgres.OpenLog(ctx, url)
	require.NoError(t, err)
	defer log.Close()
	db, err := sqldb.OpenPostgres(ctx, url, sqldb.Keys)
	require.NoError(t, err)
	defer db.Close()
	for version, record := range []eventstore.Record{
		{ID: "breach", Type: domain.SLABreached{}.EventType(), Clear: []byte(`{"stage":"end"}`)},
		{ID: "end", Type: domain.WorkflowEnded{}.EventType(), Clear: []byte(`{"status":"completed"}`)},
	} {
		record.Stream, record.Version, record.Schema, record.Time = "workflow-w1", int64(version+1), 1, time.Now()
		record.Hash = record.Sum()
		require.NoError(t, log.Append(ctx, eventstore.Append{Stream: record.Stream, Expected: int64(version), Records: []eventstore.Record{record}}))
	}
	var (
		mu   sync.Mutex
		sent []string
	)
	sender := func() *Sender {
		return New(Config{Store: log, DB: db, Log: slog.New(slog.DiscardHandler), Sinks: Sinks{Webhook: func(_ context.Context, a Alert) error {
			mu.Lock()
			defer mu.Unlock()
			sent = append(sent, a.Kind+" "+a.Status)
			return nil
		}}, Read: func() metrics.Reading {
			return metrics.Reading{Roles: []metrics.Role{{Name: "intake", Attempts: 9, Errors: 9}}}
		}})
	}
	// Each of the four ends at its first success, or when it finds itself overtaken.
	var wg sync.WaitGroup
	for _, s := range []*Sender{sender(), sender()} {
		for _, work := range []func(context.Context, func()) error{s.follow, s.watch} {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // for one that starts too late to find any work
				defer cancel()
				_ = work(ctx, cancel)
			})
		}
	}
	wg.Wait()

	running, stop := context.WithCancel(ctx)
	last := sender()
	wg.Go(func() { last.Run(running) })
	defer wg.Wait()
	defer stop()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		left, err := sqldb.Collect(ctx, db.Reader, sqldb.One[string], "SELECT body FROM alert_outbox")
		require.NoError(t, err)
		assert.Empty(t, left)
		mu.Lock()
		defer mu.Unlock()
		assert.ElementsMatch(t, []string{"sla_breached firing", "sla_breached resolved", "error_rate firing"}, sent)
	}, time.Minute, 10*time.Millisecond)
	firing, err := last.Firing(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0}, []int{firing[ErrorRate], firing[SLABreached]})
}
