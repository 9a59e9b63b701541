package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// docsAhead is how many files may be under way or waiting to be printed, and docBytes how much they may hold.
	docsAhead = 200
	docBytes  = 2 * document.MaxBytes
)

// readFile is a line of usher doc.
type readFile struct {
	File string `json:"file"`
	projections.Document
}

func docCommand() *cobra.Command {
	var password string
	cmd := &cobra.Command{
		Use:     "doc FILE...",
		Short:   "Read PDFs, web pages and images, with no server",
		Long:    "Read PDFs, web pages and images, with no server, and keep nothing. It exits with 1 if any file could not be read.",
		Example: "  usher doc invoice.pdf\n  usher doc scans/*.jpg --json\n  usher doc locked.pdf --password secret",
		Args:    atLeastOne("the files to read"),
	}
	asJSON := jsonFlag(cmd)
	cmd.Flags().StringVar(&password, "password", "", "opens locked PDFs")
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, paths []string) (err error) {
		reader, err := app.NewReader(cmd.Context(), cfg, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, reader.Close()) }()
		bar, unread := newProgress(cmd, "files", int64(len(paths))), 0
		defer bar.clear()
		for pending := range readAll(cmd.Context(), reader, paths, password, bar) {
			line := <-pending
			if cmd.Context().Err() != nil {
				continue // until every reading has stopped
			}
			if bar.clear(); *asJSON {
				printJSON(cmd.OutOrStdout(), line)
			} else {
				printDocument(cmd.OutOrStdout(), line)
			}
			if line.Error != "" {
				unread++
			}
		}
		if unread > 0 {
			return fmt.Errorf("%d of %d files could not be read", unread, len(paths))
		}
		return cmd.Context().Err()
	})
	return cmd
}

// readAll reads files side by side, and gives their results in the files' order.
func readAll(ctx context.Context, reader *app.Reader, paths []string, password string, bar *progress) <-chan chan readFile {
	results, room := make(chan chan readFile, docsAhead), semaphore.NewWeighted(docBytes)
	go func() {
		defer close(results)
		for _, path := range paths {
			size := int64(0)
			if info, err := os.Stat(path); err == nil {
				size = min(info.Size(), document.MaxBytes)
			}
			if room.Acquire(ctx, size) != nil {
				return
			}
			result := make(chan readFile, 1)
			results <- result
			go func() {
				defer room.Release(size)
				d, err := readOne(ctx, reader, path, password)
				if err != nil {
					d.Status, d.Error = domain.GivenUp, err.Error()
				}
				bar.add(1)
				result <- readFile{File: path, Document: d}
			}()
		}
	}()
	return results
}

func readOne(ctx context.Context, reader *app.Reader, path, password string) (d projections.Document, err error) {
	f, err := os.Open(path)
	if err != nil {
		return d, err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MB: split it, or save it at a lower resolution", document.MaxBytes>>20)
	if info, err := f.Stat(); err == nil && info.Size() > document.MaxBytes {
		return d, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(f, document.MaxBytes+1))
	if err != nil {
		return d, err
	} else if len(content) > document.MaxBytes {
		return d, tooLarge
	}
	return reader.Read(ctx, commands.Upload{Name: path, Content: content, Password: password})
}

func printDocument(w io.Writer, d readFile) {
	if d.Error != "" {
		fmt.Fprintf(w, "%s: %s: %s\n", printable(d.File), d.Status, printable(d.Error))
		return
	}
	fmt.Fprintf(w, "%s: %s, %s, quality %.2f, %s", printable(d.File), d.Type, d.Language, d.Quality, d.Status)
	if len(d.Reasons) > 0 {
		fmt.Fprintf(w, " (%s)", strings.Join(d.Reasons, ", "))
	}
	fmt.Fprintln(w)
	for _, name := range slices.Sorted(maps.Keys(d.Fields)) {
		v := d.Fields[name]
		fmt.Fprintf(w, "  %-20s %s\n", name, printable(v.Text+string(v.Number)+strings.Join(v.List, "; ")))
	}
	fmt.Fprintf(w, "  %-20s %s\n", "summary", printable(d.Summary))
	for _, p := range d.Problems {
		fmt.Fprintf(w, "  %-20s %s\n", "problem", printable(p.Message))
	}
}
