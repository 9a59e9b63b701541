package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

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
			path := cmp.Or(cmd.Flag("config").Value.String(), os.Getenv("USHER_CONFIG"), config.DefaultFile)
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
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, then run usher check, usher doctor and usher serve.\n", path)
			return nil
		}),
	}
}
