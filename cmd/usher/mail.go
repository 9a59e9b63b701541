package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/internal/config"
)

func mailCommand() *cobra.Command {
	return group("mail", "Preview the mails that clients get", previewCommand())
}

func previewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview [TEMPLATE]",
		Short: "Print a mail as a sample client would get it",
		Long: "Print a mail as a sample client would get it, with every configured topic. It sends nothing. The template is welcome " +
			"(the default), information-request, invitation, cancellation, withdrawal, host-invitation, host-cancellation or event.",
		Example: "  usher mail preview\n  usher mail preview --language de --format eml > welcome.eml",
	}
	language := cmd.Flags().String("language", "", "a language that the templates have a folder for, such as de")
	templates := cmd.Flags().String("templates", "", "the folder of templates, in place of communications.templates")
	format := cmd.Flags().String("format", "text", "text, html, or eml for the whole mail")
	formats := []string{"text", "html", "eml"}
	offer(cmd, "format", formats...)
	asJSON := jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	cmd.Args = cobra.MatchAll(atMostOne("the template's name"), func(*cobra.Command, []string) error {
		if !slices.Contains(formats, *format) {
			return errors.New("--format is text, html or eml")
		}
		return nil
	})
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
		if *templates != "" {
			cfg.Communications.Templates = *templates
		}
		sample, err := communications.Preview(cfg.Communications, append(args, "welcome")[0], *language)
		switch out := cmd.OutOrStdout(); {
		case err != nil:
		case *asJSON:
			printJSON(out, sample)
		case *format == "eml":
			_, err = out.Write(sample.Message)
		case *format == "html":
			fmt.Fprint(out, sample.HTML)
		default:
			fmt.Fprintln(out, "Subject:", sample.Subject)
			if len(sample.Attachments) > 0 {
				fmt.Fprintln(out, "Attached:", strings.Join(sample.Attachments, ", "))
			}
			fmt.Fprint(out, "\n", sample.Text)
		}
		return err
	})
	return cmd
}
