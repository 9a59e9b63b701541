package main

import (
	"log/slog"

	"github.com/spf13/cobra"
)

func logger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}
