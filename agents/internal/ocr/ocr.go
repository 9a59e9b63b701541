// Package ocr reads the text of a scanned or photographed page, with tesseract.
package ocr

import (
	"cmp"
	"context"
	"image"
	"math"
	"strconv"

	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/domain/document"
)

// MaxPixels is the most detail that a page is read at. A larger picture is shrunk first.
const MaxPixels = 16_000_000

const maxSide = 16000

// Engine reads pages. It is safe for concurrent use.
type Engine struct{ program string }

// New returns an engine that runs the program, or the tesseract on the PATH if that is empty.
func New(program string) *Engine { return &Engine{program: cmp.Or(program, "tesseract")} }

// Page reads one page. It waits for its turn at a core, and returns ErrMissing if tesseract is not installed.
func (e *Engine) Page(ctx context.Context, picture image.Image) (document.Page, error) {
	if err := cores.Acquire(ctx, 1); err != nil {
		return document.Page{}, err
	}
	defer cores.Release(1)
	g := raster.Gray(picture, MaxPixels)
	s := surveyPage(g)
	g = raster.Scale(g, fit(g, 24/cmp.Or(s.letterHeight, 24)))
	if s.inverted {
		raster.Invert(g, g.Rect)
	}
	g = raster.Clean(raster.Blur(raster.Rotate(g, s.degrees), 1), 14, 2)
	mode := "3"
	if s.columns < 60 {
		mode = "6"
	}
	words, err := e.recognise(ctx, g, mode)
	return words.page(), err
}

// TIFFPage reads a page, counted from 0, of a TIFF whose encoding only tesseract can decode. The page gets none of
// the preparation that Page gives.
func (e *Engine) TIFFPage(ctx context.Context, file []byte, page int) (document.Page, error) {
	if err := cores.Acquire(ctx, 1); err != nil {
		return document.Page{}, err
	}
	defer cores.Release(1)
	words, err := e.recogniseTIFF(ctx, file, strconv.Itoa(page))
	return words.page(), err
}

// fit lowers a scale factor until the scaled picture is within what is read.
func fit(g *image.Gray, factor float64) float64 {
	return min(factor, math.Sqrt(12e6/float64(len(g.Pix))), maxSide/float64(max(g.Rect.Dx(), g.Rect.Dy())))
}
