package app

import (
	"context"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
)

func (s *Server) joinConsole(context.Context, config.Config, *api.Config) error { return nil }
