package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func logCommand() *cobra.Command {
	var to config.Config
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy the log, with its keys, files and tokens, to other back ends",
		Long: "Copy the log, with its keys, files and tokens, to other back ends, with every hash intact. The settings name the source, " +
			"which is only read. A second run adds what is new: run it once while the server works, and once more after stopping it.",
		Example: "  usher log copy --data usher-data --to-database postgres://usher@db.example/usher --to-files s3://bucket/files\n" +
			"  usher log copy --database postgres://usher@db.example/usher --to-eventstore esdb://esdb.example:2113",
		Args: noArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if to.Data+to.Database+to.EventStore == "" {
				return errors.New("say where to copy to, with --to-data, --to-database or --to-eventstore")
			}
			return nil
		},
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, from config.Config, _ []string) error {
		to.AWS = from.AWS
		if to.Data == "" { // what the flags do not move stays where it is
			to.Data, to.Files = from.Data, cmp.Or(to.Files, from.Files)
			if to.Database == "" {
				to.Database, to.KeysDatabase = from.Database, cmp.Or(to.KeysDatabase, from.KeysDatabase)
			}
		}
		copied, err := app.CopyLog(cmd.Context(), from, to, countEvents(cmd))
		switch {
		case err != nil:
			return err
		case *asJSON:
			printJSON(cmd.OutOrStdout(), copied)
		default:
			fmt.Fprintf(cmd.OutOrStdout(), "Copied %s (%d were there already), %s, %s and %s. Every hash agrees.\n",
				count(copied.Records, "event"), copied.Present, count(copied.Keys, "key"), count(copied.Files, "file"), count(copied.Tokens, "token"))
			if cmd.Flags().Changed("to-files") {
				fmt.Fprintf(cmd.OutOrStdout(), "Set files to %s before the first server starts on the copy.\n", to.Files)
			}
		}
		if copied.SourceGrew {
			return errors.New("the source has grown meanwhile: stop its servers, and run this again to copy the rest")
		}
		return nil
	})
	storageFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&to.Data, "to-data", "", "a new data folder, for SQLite")
	flags.StringVar(&to.Database, "to-database", "", "a postgres:// URL")
	flags.StringVar(&to.KeysDatabase, "to-keys-database", "", "a postgres:// URL, to keep the keys apart")
	flags.StringVar(&to.EventStore, "to-eventstore", "", "an esdb:// URL")
	flags.StringVar(&to.Files, "to-files", "", "a folder or s3://bucket/prefix (default: the files stay where they are)")
	return group("log", "Copy the log to other back ends", cmd)
}
