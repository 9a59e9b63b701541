package app

import (
	"context"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/importer"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

func (s *Server) joinConsole(_ context.Context, cfg config.Config, served *api.Config) error {
	rules, err := rulebook.Load(cfg.Playbook, cfg.Policy)
	served.Console = api.Console{Rules: rules, ReadFile: importer.ReadUpload}
	return err
}
