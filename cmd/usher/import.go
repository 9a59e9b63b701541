package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/importer"
	"github.com/usher-onboarding/usher/internal/importer/columns"
	"github.com/usher-onboarding/usher/internal/sheet"
)

func importCommand() *cobra.Command {
	var (
		options            importer.Options
		mappings           []string
		dryRun, recordOnly bool
	)
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Take applications from CSV, XLSX, JSON, JSON Lines or .eml files",
		Long: "Take applications from CSV, XLSX, JSON, JSON Lines or .eml files. Importing twice creates nothing twice.\n" +
			"It exits with 1 if any file or row cannot be imported.",
		Example: "  usher import leads.csv --dry-run\n" +
			"  usher import deals.xlsx --source contract_signed --map \"Billing entity=company.name\"\n" +
			"  usher import clients.csv --record-only",
		Args: atLeastOne("the files to import"),
	}
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "show what would be imported, with no server")
	flags.BoolVar(&recordOnly, "record-only", false, "load existing clients as records, with no onboarding")
	flags.StringArrayVar(&mappings, "map", nil, "HEADER=FIELD says what a column holds, and HEADER=ignore leaves it out; may be repeated")
	flags.StringVar((*string)(&options.Source), "source", "", "contract_signed, trial_conversion or inbound_enquiry, for every application but a mail")
	flags.StringVar(&options.Sheet, "sheet", "", "a workbook's sheet (default: the one with the best header)")
	flags.StringVar(&options.Encoding, "encoding", "", "a text's encoding, such as windows-1250 (default: found from its bytes)")
	flags.String("server", config.Default().Server, "the server to import into")
	offer(cmd, "source", string(onboarding.ContractSigned), string(onboarding.TrialConversion), string(onboarding.InboundEnquiry))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, text := range mappings {
			m, err := columns.ParseMapping(text)
			if err != nil {
				return fmt.Errorf("--map %q: %w", text, err)
			}
			options.Mappings = append(options.Mappings, m)
		}
		if _, err := sheet.Encoding(cmp.Or(options.Encoding, "utf-8")); err != nil {
			return fmt.Errorf("--encoding: %w", err)
		}
		if !slices.Contains([]onboarding.Source{"", onboarding.ContractSigned, onboarding.TrialConversion, onboarding.InboundEnquiry}, options.Source) {
			return errors.New("--source is contract_signed, trial_conversion or inbound_enquiry")
		}
		return nil
	}
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, paths []string) error {
		report := &importReport{cmd: cmd, asJSON: *asJSON, dryRun: dryRun, bar: &progress{}}
		var sender *importer.Sender
		if !dryRun {
			token := cmp.Or(cfg.Token, cfg.AdminToken)
			if token == "" {
				return errors.New("set USHER_TOKEN to a token from usher token create, or give --dry-run")
			}
			sender = importer.NewSender(cfg.Server, token, recordOnly)
			sender.Waiting = report.waiting
			defer sender.Close()
		}
		return report.finish(importFiles(cmd.Context(), paths, options, sender, report))
	})
	return cmd
}

// importFiles goes on after a bad file or row, and stops only when the server cannot be used. A dry run has no sender.
func importFiles(ctx context.Context, paths []string, options importer.Options, sender *importer.Sender, report *importReport) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for _, path := range paths {
		f := &importingFile{importReport: report, ctx: ctx, stop: stop, path: path, sender: sender}
		err := importer.Read(ctx, path, options, f)
		if f.settle(0); ctx.Err() != nil {
			return fmt.Errorf("stopped in %s, and it is safe to import it again: %w", printable(path), context.Cause(ctx))
		}
		if err != nil {
			report.badFile(path, err)
		}
	}
	return nil
}

// importingFile sends a file's entries side by side, and reports them in the file's order.
type importingFile struct {
	*importReport
	ctx     context.Context
	stop    context.CancelCauseFunc
	path    string
	sender  *importer.Sender
	ignored []string
	// pending holds the entries under way, oldest first. One that was cut short closes its channel.
	pending []chan importedLine
}

func (f *importingFile) Note(text string) { f.note(f.path, text) }

func (f *importingFile) Start(total int, layout []columns.Column) {
	f.ignored = f.start(f.path, total, layout)
}

func (f *importingFile) Take(e importer.Entry) error {
	line := importedLine{File: f.path, Entry: e}
	if f.sender == nil {
		line.Ignored = f.ignored
		f.print(line)
		return nil
	}
	f.settle(importer.Senders - 1)
	done := make(chan importedLine, 1)
	f.pending = append(f.pending, done)
	go func() {
		defer close(done)
		var err error
		if line.Receipt, err = f.sender.Send(f.ctx, e); err != nil {
			f.stop(err)
			return
		}
		line.Error = line.Why
		done <- line
	}()
	return f.ctx.Err()
}

// settle waits until no more than so many entries are under way.
func (f *importingFile) settle(left int) {
	for ; len(f.pending) > left; f.pending = f.pending[1:] {
		if line, answered := <-f.pending[0]; answered {
			f.print(line)
		}
	}
}
