package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/config"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a commented " + config.DefaultFile,
		Long:    "Write a " + config.DefaultFile + " that explains the usual settings, and changes none. A file that exists is left alone.",
		Example: "  usher init\n  usher init --config /etc/usher/usher.yaml",
		Args:    noArgs,
		RunE: runAlone(func(cmd *cobra.Command, _ []string) error {
			path := settingsFile(cmd)
			if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
				return err
			}
			f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600) // secrets may be put in it
			if errors.Is(err, fs.ErrExist) {
				err = fmt.Errorf("%s exists already: move it away, or name another file with --config", path)
			} else if err == nil {
				_, err = f.WriteString(config.Starter)
				err = errors.Join(err, f.Close())
			}
			if err != nil {
				return err
			}
			how := ""
			if cmd.Flags().Changed("config") {
				how = ", each with the same --config"
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, then run usher check, usher doctor and usher serve%s.\n", path, how)
			return nil
		}),
	}
}
