package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/evidence"
	"github.com/usher-onboarding/usher/internal/proof"
)

func auditVerifyCommand() *cobra.Command {
	var (
		keyText string
		copies  []string
	)
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check the log against its signed checkpoints, or check an evidence file",
		Long: "Check the whole log against its signed checkpoints, whether its server is running or stopped. With a FILE, check and replay that " +
			"evidence file instead, which needs only the public key. It writes nothing, and exits with 1 on any finding.",
		Example: "  usher audit verify\n  usher audit verify --key usher.pub --checkpoint monday.checkpoint\n  usher audit verify evidence-ID.zip --key usher.pub",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return errors.New("give one evidence file, or none to check the log")
			case keyText == "" && (len(args) == 1 || cmd.Flags().Changed("key")):
				return errors.New("give the log's public key with --key: its owner prints it with usher audit key")
			case len(args) == 1 && len(copies) > 0:
				return errors.New("--checkpoint is for the log: an evidence file holds its own")
			}
			return nil
		},
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = runAlone(func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 { // a file needs no settings
			return verifyEvidence(cmd, args[0], keyText, *asJSON)
		}
		cfg, err := settings(cmd)
		if err != nil {
			return err
		}
		return verifyLog(cmd, cfg, keyText, copies, *asJSON)
	})
	storageFlags(cmd)
	cmd.Flags().StringVar(&keyText, "key", "", "the public key, or a file that holds it (default for the log: the one in its key store)")
	cmd.Flags().StringArrayVar(&copies, "checkpoint", nil, "a checkpoint that was kept elsewhere, or a folder of them; may be repeated")
	return cmd
}

func verifyLog(cmd *cobra.Command, cfg config.Config, keyText string, paths []string, asJSON bool) (err error) {
	var opts proof.Verification
	open := app.OpenSigned
	if keyText != "" {
		key, err := proof.ReadKey(keyText)
		if err != nil {
			return err
		}
		opts.Key, open = &key, app.OpenStores // which needs no master key
	}
	if opts.Copies, err = proof.ReadCopies(paths...); err != nil {
		return err
	}
	if folder := cfg.Audit.CheckpointFolder; folder != "" && len(paths) == 0 {
		if opts.Copies, err = proof.ReadCopies(folder); errors.Is(err, fs.ErrNotExist) || errors.Is(err, proof.ErrNoCopies) {
			fmt.Fprintf(cmd.ErrOrStderr(), "audit.checkpoint_folder is %s, and there is no checkpoint there\n", folder)
		} else if err != nil {
			return err
		}
	}
	stores, err := open(cmd.Context(), cfg, app.Read)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stores.Close()) }()
	if opts.Table, err = stores.LogTable(cmd.Context(), cfg); err != nil {
		return err
	}
	bar, shown := &progress{}, int64(0)
	opts.Progress = func(done, signed int64) {
		if shown == 0 {
			bar = newProgress(cmd, "events", signed)
		}
		if done = min(done, signed); done > shown {
			bar.add(int(done - shown))
			shown = done
		}
	}
	v, err := stores.Notary().Verify(cmd.Context(), opts)
	if bar.clear(); err != nil {
		return err
	}
	if asJSON {
		printJSON(cmd.OutOrStdout(), v)
	} else {
		printLogVerdict(cmd.OutOrStdout(), v)
	}
	return failed("the log", v.Findings)
}

func printLogVerdict(w io.Writer, v proof.Verdict) {
	printFindings(w, v.Findings)
	if c := v.StartedOver; c != nil {
		fmt.Fprintf(w, "Signing was started over at %s, on a log that did not match its checkpoints. Those before number %d no longer count.\n", c.Time.Format(time.RFC3339), c.Number)
	}
	if !v.OK {
		return
	}
	fmt.Fprintf(w, "The log is intact: %s, %s, the last signed at %s.\nKey: %s\n", count(v.Events, "event"), count(v.Checkpoints, "checkpoint"), v.SignedAt.Format(time.RFC3339), v.Key)
	if unsigned := v.Events - v.Signed; unsigned > 0 {
		fmt.Fprintf(w, "Not yet signed: the last %s. Their hashes and chains hold, but nothing would show if some had been cut off or made up.\n", count(unsigned, "event"))
	}
	if v.Copies > 0 {
		fmt.Fprintf(w, "It also agrees with %s kept elsewhere.\n", count(v.Copies, "checkpoint"))
	} else {
		fmt.Fprintln(w, "To rule out a log that was cut or rewritten together with its checkpoints, add --checkpoint with one that was kept elsewhere.")
	}
}

func verifyEvidence(cmd *cobra.Command, path, keyText string, asJSON bool) error {
	key, err := proof.ReadKey(keyText)
	if err != nil {
		return err
	}
	v, err := evidence.Verify(cmd.Context(), path, key)
	if err != nil {
		return err
	}
	if asJSON {
		printJSON(cmd.OutOrStdout(), v)
	} else {
		printEvidenceVerdict(cmd.OutOrStdout(), v)
	}
	return failed("the evidence", v.Findings)
}

func printEvidenceVerdict(w io.Writer, v evidence.Verdict) {
	if printFindings(w, v.Findings); !v.OK {
		return
	}
	fmt.Fprintf(w, "The evidence holds. Onboarding %s: %s.\nExported by %s at %s.\n", v.Onboarding, quoteOdd(string(v.Status)), quoteOdd(v.ExportedBy), v.ExportedAt.Format(time.RFC3339))
	fmt.Fprintf(w, "Proved to be in the signed log: %s of %s. Replayed: %s and %s. Files: %d.\n",
		count(v.Events, "event"), count(v.Workflows, "workflow"), count(v.Decisions, "decision"), count(v.Checksums, "checksum"), v.Files)
	for _, path := range v.Ignored {
		fmt.Fprintf(w, "Not signed, and passed over as a file manager's own: %.200q\n", path)
	}
	if v.Sandbox {
		fmt.Fprintln(w, "It comes from a sandbox, and says nothing of a real client.")
	}
	if v.Erased {
		fmt.Fprintln(w, "The client has been erased. Who decided what is proved, and the personal data is gone.")
	}
	if len(v.NotChecked) > 0 {
		fmt.Fprintf(w, "These checks cannot run: %s.\n", strings.Join(v.NotChecked, ", "))
	}
}

func printFindings(w io.Writer, findings proof.Findings) {
	for _, f := range findings.List {
		fmt.Fprintf(w, "%s: %s\n", f.Code, quoteOdd(f.Message))
	}
	if more := findings.Count - len(findings.List); more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
}

func failed(what string, findings proof.Findings) error {
	if findings.Count == 0 {
		return nil
	}
	return fmt.Errorf("%s fails its check, with %s", what, count(findings.Count, "finding"))
}
