// Package scantest draws pages for the tests of those who read pictures.
package scantest

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/internal/testservice"
)

// Tesseract returns the program's path, or skips the test.
func Tesseract(t testing.TB) string {
	t.Helper()
	return testservice.Find(t, "tesseract", "run: sudo apt-get install tesseract-ocr")
}

// Page draws lines in black on white, at a type size in pixels.
func Page(t testing.TB, size int, lines ...string) *image.Gray {
	t.Helper()
	return draw(t, goregular.TTF, size, lines)
}

// Typed is Page in a face of fixed pitch.
func Typed(t testing.TB, size int, lines ...string) *image.Gray {
	t.Helper()
	return draw(t, gomono.TTF, size, lines)
}

func draw(t testing.TB, file []byte, size int, lines []string) *image.Gray {
	t.Helper()
	parsed, err := opentype.Parse(file)
	require.NoError(t, err)
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(size), DPI: 72})
	require.NoError(t, err)
	width, leading := 0, size*3/2
	for _, line := range lines {
		width = max(width, font.MeasureString(face, line).Ceil())
	}
	page := raster.New(width+2*size, leading*len(lines)+size)
	raster.Erase(page, page.Rect)
	for i, line := range lines {
		(&font.Drawer{Dst: page, Src: image.Black, Face: face, Dot: fixed.P(size, leading*(i+1))}).DrawString(line)
	}
	return page
}
