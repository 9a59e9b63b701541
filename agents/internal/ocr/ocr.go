// Package ocr reads the text of a scanned or photographed page, with tesseract.
//
// A page is surveyed, and then made level, upright, dark on light and of the size that tesseract reads best. Its
// machine-readable zone, if it has one, is read apart. Lines that are doubtful after a first reading are read again
// under other treatments, and the readings vote.
package ocr

import (
	"cmp"
	"context"
	"image"
	"math"
	"os/exec"

	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/domain/document"
)

// MaxPixels is the most detail that a page is read at. A larger picture is shrunk first.
const MaxPixels = 16_000_000

const (
	// letterPixels is the height to which a page's letters are scaled.
	letterPixels = 24
	// No page is enlarged beyond these: that would add cost, and no detail.
	maxEnlargement    = 4
	maxEnlargedPixels = 6_000_000
	// Every page is brought within these.
	maxWorkingPixels = 10_000_000
	maxSide          = 16_000
	// maxNarrowColumns is the width, in letter heights, up to which a page is one block, like a receipt or a card.
	maxNarrowColumns = 55
)

// Engine reads pages. It is safe for concurrent use.
type Engine struct{ program string }

// New returns an engine that runs the program, or the tesseract on the PATH if that is empty.
func New(program string) *Engine { return &Engine{program: cmp.Or(program, "tesseract")} }

// Page reads one page. It waits for its turn at a core, and returns ErrMissing if tesseract is not installed.
func (e *Engine) Page(ctx context.Context, picture image.Image) (document.Page, error) {
	if _, err := exec.LookPath(e.program); err != nil {
		return document.Page{}, ErrMissing
	}
	if err := cores.Acquire(ctx, 1); err != nil {
		return document.Page{}, err
	}
	defer cores.Release(1)
	g, narrow := straighten(raster.Gray(picture, MaxPixels))
	s, err := e.begin(ctx, g, narrow)
	if err == nil {
		s, err = e.upright(ctx, s)
	}
	if err != nil {
		return document.Page{}, err
	}
	return e.finish(ctx, s)
}

// straighten returns a copy that is level, dark on light and scaled to letterPixels, and says if it is one block.
func straighten(g *image.Gray) (_ *image.Gray, narrow bool) {
	s := surveyPage(g)
	g = raster.Scale(g, fit(g, letterPixels/cmp.Or(s.letterHeight, letterPixels), s.degrees))
	if s.inverted {
		raster.Invert(g, g.Rect)
	}
	return raster.Rotate(g, s.degrees), s.columns < maxNarrowColumns
}

// fit lowers a scale factor until the picture, scaled and rotated, is within the limits.
func fit(g *image.Gray, factor, degrees float64) float64 {
	width, height := raster.RotatedSize(g, degrees)
	enlargement := max(1, min(maxEnlargement, math.Sqrt(maxEnlargedPixels/(width*height))))
	return min(factor, enlargement, math.Sqrt(maxWorkingPixels/(width*height)), maxSide/max(width, height))
}
