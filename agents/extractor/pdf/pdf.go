// Package pdf is the agent that reads PDF files. It runs pdfium as WebAssembly, with no file system and no network.
package pdf

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/agents/internal/ocr"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

const (
	// A file with more pages than shortPages, or more than shortScans that need OCR, is long.
	shortPages = 50
	shortScans = 3
	// longAtOnce is how many long files are read at a time. Others come back after longWait.
	longAtOnce = 2
	longWait   = time.Second
)

// Config holds the extractor's settings. The zero value works.
type Config struct {
	// Tesseract is the OCR program. The default is the tesseract on the PATH.
	Tesseract string
	// CacheDir keeps pdfium's machine code, which saves some seconds at each start. The default is usher/pdfium in
	// the user's cache folder. Only Usher's own user may be able to write there, since the code is run.
	CacheDir string
}

// New returns the PDF extractor, and the function that frees it once its skills have returned. pdfium starts with
// the first file.
func New(cfg Config) (role agents.Role, release func() error) {
	x := newExtractor(cfg)
	return x.role(), x.engine.close
}

type extractor struct {
	engine *engine
	ocr    recogniser
	// pictures bounds the rendered pages that are held in memory for OCR.
	pictures *semaphore.Weighted
	long     *semaphore.Weighted
}

func newExtractor(cfg Config) *extractor {
	return &extractor{
		engine:   newEngine(cfg.CacheDir),
		ocr:      ocr.New(cfg.Tesseract),
		pictures: semaphore.NewWeighted(int64(cores()) + 1),
		long:     semaphore.NewWeighted(longAtOnce),
	}
}

func (x *extractor) role() agents.Role {
	return agents.Role{Name: document.RolePDF, Skills: map[string]agents.Skill{
		document.CanExtract:  x.skill(anyLength),
		document.CanPDF:      x.skill(shortOnly),
		document.CanPDFByOCR: x.skill(allByOCR),
		document.CanLongPDF:  content.Lane(x.long, longWait, x.skill(anyLength)),
	}}
}

func (x *extractor) skill(how mode) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		file, data, err := content.Original(ctx, task)
		if err != nil {
			return agents.Result{}, err
		}
		read, err := x.read(ctx, data, string(file.Password), how)
		switch {
		case errors.Is(err, errLong):
			return content.Long()
		case errors.Is(err, ocr.ErrMissing):
			return agents.Result{Manual: &message.Instruction{Text: "This PDF has no text that can be read without OCR, and " + ocr.ErrMissing.Error() + "."}}, nil
		case err != nil:
			return agents.Result{}, err
		}
		return content.Store(ctx, task, read)
	}
}
