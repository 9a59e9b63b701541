package app

import (
	"context"
	"log/slog"

	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/tracing"
)

func tracingConfig(t config.Tracing) tracing.Config {
	return tracing.Config{Endpoint: t.Endpoint, Headers: t.Headers, SampleRatio: float64(t.SampleRatio)}
}

// openTracer returns nil unless tracing is on.
func openTracer(ctx context.Context, cfg config.Config, service string, log *slog.Logger) (*tracing.Tracer, error) {
	if cfg.Tracing.Endpoint == "" {
		return nil, nil
	}
	return tracing.New(ctx, tracingConfig(cfg.Tracing), service, log)
}

func openEngineTracer(ctx context.Context, cfg config.Config, storage *Storage, log *slog.Logger) (*tracing.Tracer, error) {
	if cfg.Tracing.Endpoint != "" {
		if err := tracing.Begin(ctx, storage.Journal, storage.Operations); err != nil {
			return nil, err
		}
	}
	return openTracer(ctx, cfg, "usher", log)
}
