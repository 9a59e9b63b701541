package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klippa-app/go-pdfium/enums"
	failures "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/agents/internal/ocr"
	"github.com/usher-onboarding/usher/domain/document"
)

// A page is rendered at scanDPI, but with at least minSide pixels along a card, and within maxSide and maxPixels.
const (
	scanDPI   = 300
	minSide   = 2000
	maxSide   = 12_000
	maxPixels = 12_000_000
)

type recogniser interface {
	Page(ctx context.Context, picture image.Image) (document.Page, error)
}

// scan is a page that needs OCR.
type scan struct {
	index int
	why   verdict
}

// recognise puts the scans' text into pages. It returns ocr.ErrMissing only if that leaves the file without text.
func (x *extractor) recognise(ctx context.Context, src source, pages []document.Page, scans []scan) error {
	var missing atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores())
	for _, s := range scans {
		group.Go(func() error {
			page := &pages[s.index]
			seen, err := document.Page{}, ocr.ErrMissing
			if !missing.Load() {
				err = contain.Panic(func() (err error) {
					seen, err = x.look(ctx, src, s.index)
					return err
				})
			}
			switch {
			case errors.Is(err, ocr.ErrMissing):
				missing.Store(true)
				page.Unread = ocr.ErrMissing.Error()
			case err != nil:
				return fmt.Errorf("recognise page %d: %w", s.index+1, err)
			case s.why == textless && seen.Text != "", page.Text == "", contradicts(seen, *page):
				*page = seen
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if missing.Load() && !slices.ContainsFunc(pages, func(p document.Page) bool { return p.Text != "" }) {
		return ocr.ErrMissing
	}
	return nil
}

// look renders a page and recognises it. The instance is given back before the wait for OCR.
func (x *extractor) look(ctx context.Context, src source, index int) (document.Page, error) {
	if err := x.pictures.Acquire(ctx, 1); err != nil {
		return document.Page{}, err
	}
	defer x.pictures.Release(1)
	var picture *image.Gray
	err := x.engine.with(ctx, src, func(f *file) (err error) {
		if picture, err = f.render(index); errors.Is(err, failures.ErrPage) {
			return nil
		}
		return err
	})
	switch {
	case err != nil:
		return document.Page{}, err
	case picture == nil:
		return document.Page{Unread: damagedPage}, nil
	case bytes.Count(picture.Pix, picture.Pix[:1]) == len(picture.Pix):
		return document.Page{}, nil // blank
	}
	return x.ocr.Page(ctx, picture)
}

// contradicts reports whether OCR is sure of a page of which the page's own text holds less than half.
func contradicts(seen, own document.Page) bool {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ToLower(own.Text)) {
		known[word] = true
	}
	words, shared := strings.Fields(strings.ToLower(seen.Text)), 0
	for _, word := range words {
		if known[word] {
			shared++
		}
	}
	return len(seen.MRZ) > 0 || seen.OCR != nil && seen.OCR.Confidence >= 0.6 && shared*2 < len(words)
}

func (f *file) render(index int) (*image.Gray, error) {
	size, err := f.pdfium.GetPageSize(&requests.GetPageSize{Page: f.page(index)})
	if err != nil {
		return nil, err
	}
	width, height := max(size.Width, 1), max(size.Height, 1)
	side := max(width, height)
	scale := min(max(scanDPI/72.0, minSide/side), maxSide/side, math.Sqrt(maxPixels/(width*height)))
	rendered, err := f.pdfium.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: f.page(index), Width: int(math.Ceil(width * scale)), Height: int(math.Ceil(height * scale)),
		RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: true, ImageFormat: requests.RenderImageFormatGrayscale,
	})
	if err != nil {
		return nil, err
	}
	defer rendered.Cleanup()
	inside, ok := rendered.Result.RenderedImage.(*image.Gray)
	if !ok || inside.Rect.Empty() {
		return nil, fmt.Errorf("page %d gave no picture", index+1)
	}
	picture := image.NewGray(inside.Rect)
	for y := range inside.Rect.Dy() {
		copy(picture.Pix[y*picture.Stride:][:picture.Stride], inside.Pix[y*inside.Stride:])
	}
	return picture, nil
}
