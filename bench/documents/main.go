// Command documents measures the document pipeline on the real engine, with files of your own.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

var (
	count     = flag.Int("n", 500, "documents to send")
	scanEvery = flag.Int("scan-every", 0, "make one document in this many a scan (default none)")
	rate      = flag.Float64("rate", 0, "documents a second (default all at once)")
)

const maxPages = 10

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/documents [flags] FOLDER...\n\nIt takes the PDFs of 1 to 10 pages that need no OCR, the web pages and the images.")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() == 0 || *count < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	reader, err := app.NewReader(ctx, config.Default(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	pool, err := gather(ctx, reader, flag.Args())
	if err != nil {
		return err
	}
	formats, took, pages := make([]document.Format, *count), make([]time.Duration, *count), make([]int, *count)
	sent := map[document.Format]int{}
	g, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i := range *count {
		switch formats[i] = document.PDF; {
		case *scanEvery > 0 && i%*scanEvery == *scanEvery-1:
			formats[i] = document.Image
		case sent[document.HTML] < sent[document.PDF]:
			formats[i] = document.HTML
		}
		files := pool[formats[i]]
		if len(files) == 0 {
			return errors.Join(fmt.Errorf("the folders hold no %s file", formats[i]), g.Wait())
		}
		content := files[sent[formats[i]]%len(files)]
		sent[formats[i]]++
		due := start // latency counts from when a document was due, so falling behind cannot hide
		if *rate > 0 {
			due = start.Add(time.Duration(float64(i) / *rate * float64(time.Second)))
			time.Sleep(time.Until(due))
		}
		g.Go(func() error {
			d, err := reader.Read(ctx, commands.Upload{Content: content})
			if took[i], pages[i] = time.Since(due), d.Pages; err == nil && d.Error != "" {
				err = errors.New(d.Error)
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	elapsed := time.Since(start)
	for _, format := range []document.Format{document.PDF, document.HTML, document.Image} {
		var times []time.Duration
		total := 0
		for i := range formats {
			if formats[i] == format {
				times, total = append(times, took[i]), total+pages[i]
			}
		}
		if len(times) > 0 {
			fmt.Printf("%-6s %d documents from %d files, %d pages: %s\n", format, len(times), len(pool[format]), total, ranks(times))
		}
	}
	fmt.Printf("all    %d documents in %.1f s, %.2f a second: %s; peak memory %s\n", *count, elapsed.Seconds(), float64(*count)/elapsed.Seconds(), ranks(took), peakMemory())
	return nil
}

// gather reads each file once, which tells whether it belongs in the mix and also warms the pipeline up.
func gather(ctx context.Context, reader *app.Reader, folders []string) (map[document.Format][][]byte, error) {
	pool := map[document.Format][][]byte{}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			content, err := load(filepath.Join(folder, entry.Name()))
			format, fault := document.Sniff(content)
			if err != nil || fault != nil || format == document.Image && *scanEvery == 0 {
				continue
			}
			d, err := reader.Read(ctx, commands.Upload{Content: content})
			if err != nil {
				return nil, err
			}
			if d.Error == "" && d.Pages <= maxPages && (format == document.Image && d.Pages == 1 || d.OCRPages == 0) {
				pool[format] = append(pool[format], content)
			}
		}
	}
	return pool, nil
}

func load(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return content, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

func ranks(times []time.Duration) string {
	times = slices.Sorted(slices.Values(times))
	at := func(q float64) float64 { return times[int(math.Ceil(q*float64(len(times))))-1].Seconds() }
	return fmt.Sprintf("p50 %.1f s, p99 %.1f s", at(0.5), at(0.99))
}

// peakMemory is this process's, so it leaves out tesseract's.
func peakMemory() string {
	status, _ := os.ReadFile("/proc/self/status") // only Linux tells
	if match := regexp.MustCompile(`VmHWM:\s*(\d+ kB)`).FindSubmatch(status); match != nil {
		return string(match[1])
	}
	return "unknown"
}
