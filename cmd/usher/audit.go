package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/evidence"
	"github.com/usher-onboarding/usher/internal/proof"
)

func auditCommand() *cobra.Command {
	return group("audit", "Prove the log, or one onboarding, to someone else", auditVerifyCommand(), auditExportCommand(), auditCheckpointCommand(), auditKeyCommand())
}

// withNotary lends the log's signer to a command.
func withNotary(cmd *cobra.Command, cfg config.Config, access app.Access, work func(proof.Notary) error) error {
	stores, err := app.OpenSigned(cmd.Context(), cfg, access)
	if err != nil {
		return err
	}
	return errors.Join(work(stores.Notary()), stores.Close())
}

func auditKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "key",
		Short:   "Print the public key of checkpoints and evidence files",
		Example: "  usher audit key > usher.pub",
		Args:    noArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
		return withNotary(cmd, cfg, app.Read, func(notary proof.Notary) error {
			key, err := notary.Key(cmd.Context())
			if err == nil && *asJSON {
				printJSON(cmd.OutOrStdout(), map[string]string{"key": key.String()})
			} else if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), key)
			}
			return err
		})
	})
	storageFlags(cmd)
	return cmd
}

func auditCheckpointCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checkpoint",
		Short: "Sign the log as it is now, and print the checkpoint",
		Long: "Sign the log as it is now, and print the checkpoint. Keep it where those who run Usher cannot change it: with it, " +
			"usher audit verify shows a log that has since been cut or rewritten.",
		Example: "  usher audit checkpoint > monday.checkpoint",
		Args:    noArgs,
	}
	asJSON := jsonFlag(cmd)
	startOver := cmd.Flags().Bool("start-over", false, "sign a log that does not match its last checkpoint, as after a restore; every later check says so")
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
		return withNotary(cmd, cfg, app.Change, func(notary proof.Notary) error {
			sign := notary.Sign
			if *startOver {
				sign = notary.StartOver
			}
			signed, err := sign(cmd.Context())
			if err != nil {
				return err
			}
			if *asJSON {
				printJSON(cmd.OutOrStdout(), struct {
					proof.Checkpoint
					Note string `json:"note"`
				}{signed.Checkpoint, string(signed.Note)})
			} else if _, err := cmd.OutOrStdout().Write(signed.Note); err != nil {
				return err
			}
			if cfg.Audit.CheckpointFolder == "" {
				return nil
			}
			return proof.SaveCopy(cfg.Audit.CheckpointFolder, signed.Checkpoint)
		})
	})
	storageFlags(cmd)
	return cmd
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export ID",
		Short: "Write an onboarding's evidence file",
		Long: "Write an onboarding's evidence file: a ZIP archive of its events with their proofs, its rules, documents and registry replies, " +
			"and a printable report. The export is audited. The server may be running or stopped.",
		Example: "  usher audit export ID\n  usher audit export ID --output evidence.zip",
		Args:    one("the onboarding's id"),
	}
	asJSON := jsonFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "the file or the folder to write to (default evidence-ID.zip)")
	cmd.RunE = changeStorage(func(cmd *cobra.Command, storage *app.Storage, args []string) error {
		id := typedID(args[0])

		if !id.Valid() {
			return noOnboarding(args[0])
		}
		name := "evidence-" + string(id.Root()) + ".zip"
		path := cmp.Or(*output, name)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, name)
		}
		exporter, err := storage.Exporter(cmd.Context())
		if err == nil {
			err = exportTo(cmd, exporter, id, path)
		}
		if errors.Is(err, domain.ErrNotFound) {
			return noOnboarding(args[0])
		} else if err != nil {
			return err
		}
		key, err := exporter.Notary.Key(cmd.Context())
		if err == nil && *asJSON {
			printJSON(cmd.OutOrStdout(), map[string]string{"id": string(id.Root()), "file": path, "key": key.String()})
		} else if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Open report.html in it to read it, and check it anywhere with:\n  usher audit verify %[1]s --key %s\n", path, key)
		}
		return err
	})
	storageFlags(cmd)
	return cmd
}

// exportTo makes the file appear whole or not at all, and replaces nothing but an earlier evidence file.
func exportTo(cmd *cobra.Command, exporter evidence.Exporter, id domain.WorkflowID, path string) error {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !evidence.Is(path)) {
		return fmt.Errorf("%s exists, and is not an evidence file: name another with --output", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".usher-evidence-*")
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("cannot write to the folder %s: %w", filepath.Dir(path), cause.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	by := "operator"
	if account, err := user.Current(); err == nil {
		by += ":" + strings.ToValidUTF8(account.Username, "?")
	}
	if err := errors.Join(exporter.Export(cmd.Context(), id, by, f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
