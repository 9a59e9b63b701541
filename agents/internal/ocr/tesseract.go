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

	"github.com/usher-onboarding/usher/domain/document"
)

// ErrMissing means that tesseract, or its English model, is not installed.
var ErrMissing = errors.New("reading a scan or photo needs tesseract with its English data. Install it with " +
	"`sudo apt-get install tesseract-ocr` on Debian or Ubuntu, `brew install tesseract` on macOS, or " +
	"`winget install UB-Mannheim.TesseractOCR` on Windows, and put it on the PATH")

// cores admits a page for each core, across all engines, in the order of asking.
var cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

// ErrUndecoded means that tesseract could not decode a TIFF's page.
var ErrUndecoded = errors.New("tesseract cannot decode the page")

// recognise returns a picture's words in reading order. Unless the picture is one block, tesseract looks for columns.
func (e *Engine) recognise(ctx context.Context, picture *image.Gray, oneBlock bool) (reading, error) {
	segmentation := "3"
	if oneBlock {
		segmentation = "6"
	}
	header := fmt.Sprintf("P5\n%d %d\n255\n", picture.Rect.Dx(), picture.Rect.Dy())
	pixels := io.MultiReader(strings.NewReader(header), bytes.NewReader(picture.Pix))
	// Light print has been made dark already, so tesseract need not read each doubtful line a second time.
	table, err := e.run(ctx, pixels, "--psm", segmentation, "--dpi", "300", "-c", "tessedit_do_invert=0")
	return parseTable(table), err
}

// TIFFPage reads a page, counted from 0, of a TIFF whose encoding only tesseract can decode. The page gets none of
// the preparation that Page gives.
func (e *Engine) TIFFPage(ctx context.Context, file []byte, page int) (document.Page, error) {
	// Tesseract takes input that is no picture for a list of files and addresses to open.
	if !bytes.HasPrefix(file, []byte("II*\x00")) && !bytes.HasPrefix(file, []byte("MM\x00*")) {
		return document.Page{}, ErrUndecoded
	}
	if err := cores.Acquire(ctx, 1); err != nil {
		return document.Page{}, err
	}
	defer cores.Release(1)
	table, err := e.run(ctx, bytes.NewReader(file), "--psm", "1", "-c", "tessedit_page_number="+strconv.Itoa(page))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() || err == nil && !strings.Contains(table, "\n1\t") {
		return document.Page{}, ErrUndecoded
	}
	return parseTable(table).page(), err
}

// run passes a picture to tesseract through a pipe, so that it never lands on disk, and returns the table of words.
func (e *Engine) run(ctx context.Context, picture io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, e.program, append([]string{"stdin", "stdout", "-c", "tessedit_create_tsv=1"}, args...)...)
	// With its own threads, tesseract is several times slower on a busy machine.
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = picture, &stdout, &stderr, time.Second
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

// parseTable reads tesseract's TSV: level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
func parseTable(table string) reading {
	var lines reading
	opensParagraph, opensLine := false, true
	for row := range strings.Lines(table) {
		cells := strings.SplitN(row, "\t", 12)
		if len(cells) < 12 {
			continue
		}
		number := func(i int) int { n, _ := strconv.Atoi(cells[i]); return n }
		switch text := strings.TrimSpace(cells[11]); {
		case cells[0] == "3":
			opensParagraph = true
		case cells[0] == "4":
			opensLine = true
		case cells[0] == "5" && text != "":
			if opensLine {
				lines = append(lines, line{opensParagraph: opensParagraph})
				opensParagraph, opensLine = false, false
			}
			percent, _ := strconv.ParseFloat(cells[10], 64)
			box := image.Rect(0, 0, number(8), number(9)).Add(image.Pt(number(6), number(7)))
			last := &lines[len(lines)-1]
			last.words = append(last.words, word{text, box, percent / 100})
		}
	}
	return lines
}
