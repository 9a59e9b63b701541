// Package ocr reads the text of a scanned or photographed page, with tesseract.
package ocr

import (
	"cmp"
	"context"
	"image"
	"image/draw"
	"strings"

	"github.com/usher-onboarding/usher/domain/document"
)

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
	gray := image.NewGray(image.Rectangle{Max: picture.Bounds().Size()})
	draw.Draw(gray, gray.Rect, picture, picture.Bounds().Min, draw.Src)
	words, err := e.recognise(ctx, gray, "3")
	if err != nil {
		return document.Page{}, err
	}
	var text strings.Builder
	var sum, count float64
	for i, w := range words {
		if i > 0 && w.line != words[i-1].line {
			text.WriteByte('\n')
		} else if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
		sum, count = sum+w.confidence*float64(len(w.text)), count+float64(len(w.text))
	}
	return document.Page{Text: text.String(), OCR: &document.OCR{Confidence: sum / max(1, count)}}, nil
}
