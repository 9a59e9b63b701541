package app

import (
	"context"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
)

func (s *Server) joinDesk(_ context.Context, cfg config.Config, served *api.Config) (err error) {
	served.SignIn, err = served.Tokens.(authenticator).signIn(cfg)
	return err
}
