package app

import (
	"context"

	"github.com/usher-onboarding/usher/internal/rescreen"
)

// rescreen is the duty of screening existing clients against new lists, if any lists are configured.
func (e *Engine) rescreen(ctx context.Context) {
	cfg := e.cfg.Verification.Sanctions
	if e.cfg.Sandbox || cfg.OFAC == "" && cfg.OpenSanctions == "" {
		return
	}
	rescreen.Run(ctx, rescreen.Config{Lists: cfg, Journal: e.Journal, Commands: e.Commands, Views: e.Views, Progress: progress{&e.Stores}, Log: e.log})
}
