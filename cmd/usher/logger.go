package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/logging"
)

// logger returns the log of a command that a person watches.
func logger(cmd *cobra.Command) *slog.Logger {
	return logging.New(cmd.ErrOrStderr(), false, slog.LevelInfo)
}

// processLogger returns the log of a server or an agent, and makes it that of every library in the process.
func processLogger(cmd *cobra.Command, cfg config.Log) *slog.Logger {
	log := logging.New(cmd.ErrOrStderr(), cfg.JSON(), cfg.Threshold())
	slog.SetDefault(log)
	return log
}
