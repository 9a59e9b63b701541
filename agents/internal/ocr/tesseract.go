package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrMissing means that tesseract, or its English model, is not installed.
var ErrMissing = errors.New("reading a scan or photo needs tesseract with its English data. Install it with " +
	"`sudo apt-get install tesseract-ocr` on Debian or Ubuntu, `brew install tesseract` on macOS, or " +
	"`winget install UB-Mannheim.TesseractOCR` on Windows, and put it on the PATH")

// cores admits a page for each core, across all engines, in the order of asking.
var cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

// word is a word that tesseract recognised.
type word struct {
	text       string
	box        image.Rectangle
	confidence float64
	// paragraph and line count up through a reading.
	paragraph, line int
}

// run passes a picture to tesseract through a pipe, so that it never lands on disk.
func (e *Engine) run(ctx context.Context, picture *image.Gray, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, e.program, append([]string{"stdin", "stdout", "--dpi", "300"}, args...)...)
	// With its own threads, tesseract is several times slower on a busy machine.
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	header := fmt.Sprintf("P5\n%d %d\n255\n", picture.Rect.Dx(), picture.Rect.Dy())
	cmd.Stdin = io.MultiReader(strings.NewReader(header), bytes.NewReader(picture.Pix))
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), strings.Contains(stderr.String(), "Failed loading language"):
		return "", ErrMissing
	}
	return "", fmt.Errorf("tesseract: %w: %.300s", err, strings.TrimSpace(stderr.String()))
}

// recognise returns a picture's words in tesseract's reading order.
func (e *Engine) recognise(ctx context.Context, picture *image.Gray, segmentation string) ([]word, error) {
	table, err := e.run(ctx, picture, "--psm", segmentation, "-c", "tessedit_create_tsv=1")
	return parseTable(table), err
}

// parseTable reads tesseract's TSV: level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
func parseTable(table string) []word {
	var words []word
	paragraph, line := 0, 0
	for row := range strings.Lines(table) {
		cells := strings.SplitN(row, "\t", 12)
		if len(cells) < 12 {
			continue
		}
		number := func(i int) int { n, _ := strconv.Atoi(cells[i]); return n }
		switch text := strings.TrimSpace(cells[11]); {
		case cells[0] == "3":
			paragraph++
		case cells[0] == "4":
			line++
		case cells[0] == "5" && text != "":
			percent, _ := strconv.ParseFloat(cells[10], 64)
			box := image.Rect(0, 0, number(8), number(9)).Add(image.Pt(number(6), number(7)))
			words = append(words, word{text, box, percent / 100, paragraph, line})
		}
	}
	return words
}
