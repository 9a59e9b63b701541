package pdf

import (
	"context"
	"image"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/ocr"
	"github.com/usher-onboarding/usher/agents/internal/scantest"
	"github.com/usher-onboarding/usher/domain/document"
)

// printed returns a picture of a line of text.
func printed(t *testing.T, text string) (picture *image.Gray) {
	s := newSample()
	s.page(at(20, 50, text), "", "/MediaBox[0 0 300 100]")
	require.NoError(t, shared.with(t.Context(), source{data: s.bytes()}, func(f *file) (err error) {
		picture, err = f.render(0)
		return err
	}))
	return picture
}

func TestTesseractReadsAScannedPage(t *testing.T) {
	x := rig()
	x.ocr = ocr.New(scantest.Tesseract(t))
	s := newSample()
	s.scan(printed(t, "Sample invoice number 4711"), "")
	assert.Contains(t, x.extract(t, document.CanPDF, s.bytes(), "").Text(), "invoice number 4711")
}

func TestOnlyPagesThatNeedItAreRecognised(t *testing.T) {
	picture := printed(t, "anything")
	s := newSample()
	s.page(at(60, 700, "Own text"), "", "")
	s.page("1 g 0 0 595 842 re f", "", "")
	s.scan(picture, at(20, 50, recognised+" and a layer"))
	s.scan(picture, "")
	s.scan(picture, at(20, 10, "Scanned by a phone"))
	s.page(at(60, 700, "ABCABC"), s.mapped("\ue000\ue001\ue002"), "")
	s.page(at(60, 700, strings.Repeat("WKLV VKQW ", 5)), "", "")
	var texts []string
	for _, page := range rig().extract(t, document.CanExtract, s.bytes(), "").Pages {
		texts = append(texts, page.Text)
	}
	assert.Equal(t, []string{"Own text", "", recognised + " and a layer", recognised, recognised, recognised, recognised}, texts)
}

func TestTheFallbackRecognisesEveryPage(t *testing.T) {
	assert.Equal(t, recognised, rig().extract(t, document.CanPDFByOCR, of(at(60, 700, "Own text")), "").Text())
}

func TestWithoutTesseract(t *testing.T) {
	x := rig()
	x.ocr = ocr.New(filepath.Join(t.TempDir(), "missing"))
	result, err := x.run(t, document.CanPDF, of(shape), "")
	require.NoError(t, err)
	require.NotNil(t, result.Manual)
	assert.Contains(t, result.Manual.Text, "tesseract")

	read := x.extract(t, document.CanPDF, of(at(60, 700, "Cover"), shape), "")
	assert.Equal(t, "Cover", read.Text())
	assert.Contains(t, read.Pages[1].Unread, "tesseract")
}

func TestAHugePageIsRenderedSmallAndNoInstanceWaitsForOCR(t *testing.T) {
	x := rig()
	x.ocr = ocrFunc(func(_ context.Context, picture image.Image) (document.Page, error) {
		assert.InEpsilon(t, maxPixels, picture.Bounds().Dx()*picture.Bounds().Dy(), 0.01)
		if assert.True(t, shared.turns.TryAcquire(int64(cores()))) {
			shared.turns.Release(int64(cores()))
		}
		return document.Page{Text: recognised}, nil
	})
	s := newSample()
	s.page("0 0 50000 50000 re f", "", "/MediaBox[0 0 200000 200000]")
	assert.Equal(t, recognised, x.extract(t, document.CanPDF, s.bytes(), "").Text())
}

func TestAPanicInOCRFailsOnlyItsFile(t *testing.T) {
	x := rig()
	x.ocr = ocrFunc(func(context.Context, image.Image) (document.Page, error) { panic("a bug") })
	_, err := x.run(t, document.CanPDF, of(shape), "")
	assert.ErrorContains(t, err, "page 1: a bug")
}
