package app

import (
	"context"

	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/subscriptions"
)

func (s *Server) openSubscriptions(ctx context.Context, cfg config.Config) (*subscriptions.Service, error) {
	c := cfg.Subscriptions
	addresses, err := guard.Allow(c.Allow)
	if err != nil {
		return nil, err
	}
	service, err := subscriptions.Open(ctx, subscriptions.Config{
		DB: s.engine.Operations, Journal: s.engine.Journal, Views: s.engine.Views, Addresses: addresses,
		Timeout: c.Timeout, FirstRetry: c.FirstRetry, MaxRetry: c.MaxRetry, Sandbox: cfg.Sandbox, Log: s.log,
	})
	if err == nil {
		s.engine.Duties = append(s.engine.Duties, service.Run)
	}

	return service, err
}
