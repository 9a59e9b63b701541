package app

import (
	"context"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/subscriptions"
)

func (s *Server) joinSubscriptions(ctx context.Context, cfg config.Config, served *api.Config) error {
	c := cfg.Subscriptions
	addresses, err := guard.Allow(c.Allow)
	if err != nil {
		return err
	}
	service, err := subscriptions.Open(ctx, subscriptions.Config{
		DB: s.engine.Operations, Journal: s.engine.Journal, Views: s.engine.Views, Addresses: addresses,
		Timeout: c.Timeout, FirstRetry: c.FirstRetry, MaxRetry: c.MaxRetry, Sandbox: cfg.Sandbox, Log: s.log,
	})
	if err == nil {
		served.Subscriptions, s.engine.Duties = service, append(s.engine.Duties, service.Run)
	}
	return err
}
