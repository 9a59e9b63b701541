package ocr

import (
	"context"
	"image"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/agents/internal/scantest"
)

var receipt = []string{"Sample Hardware Limited", "Thank you for the order", "Total payable 118.40"}

func TestPoorPicturesReadLikeCleanOnes(t *testing.T) {
	engine := New(scantest.Tesseract(t))
	for name, spoil := range map[string]func(*image.Gray) *image.Gray{
		"sideways and slanted": func(g *image.Gray) *image.Gray { return raster.Rotate(g, 276) },
		"upside down":          func(g *image.Gray) *image.Gray { return raster.Turn(g, 2) },
		"small and inverted":   func(g *image.Gray) *image.Gray { raster.Invert(g, g.Rect); return raster.Scale(g, 0.5) },
		"on a banner":          func(g *image.Gray) *image.Gray { raster.Invert(g, image.Rect(15, 110, 340, 152)); return g },
		"faint and in shadow": func(g *image.Gray) *image.Gray {
			for i, shade := range g.Pix {
				g.Pix[i] = uint8((200 + int(shade)/5) * (2*g.Stride - i%g.Stride) / (2 * g.Stride))
			}
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			page, err := engine.Page(t.Context(), spoil(scantest.Page(t, 30, receipt...)))
			require.NoError(t, err)
			want := strings.Fields(strings.Join(receipt, " "))
			assert.Equal(t, want, strings.Fields(page.Text))
			assert.Equal(t, want, strings.Fields(page.Layout))
			assert.Greater(t, page.OCR.Confidence, 0.85)
		})
	}
}

func TestZoneStandsInTheTextOnce(t *testing.T) {
	zone := []string{"I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "D231458907UTO7408122F1204159<<<<<<<6"}
	card := raster.Stretch(scantest.Typed(t, 30, "Specimen card", zone[0], zone[1]), 1.2, 1)
	page, err := New(scantest.Tesseract(t)).Page(t.Context(), card)
	require.NoError(t, err)
	assert.Equal(t, zone, page.MRZ)
	assert.Equal(t, "Specimen card\n\n"+strings.Join(zone, "\n"), page.Text)
}

func TestBlankPicturesOfAnyShapeHaveNoText(t *testing.T) {
	engine := New(scantest.Tesseract(t))
	for _, size := range []image.Point{{0, 0}, {1, 1}, {1, 5000}, {5000, 1}, {60, 40}} {
		page, err := engine.Page(t.Context(), image.NewRGBA(image.Rectangle{Max: size}))
		require.NoError(t, err, size)
		assert.Empty(t, page.Text+page.Unread, size)
	}
}

func script(t *testing.T, body string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for tesseract is a shell script")
	}
	path := filepath.Join(t.TempDir(), "tesseract")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\nPATH=$PATH:/usr/bin:/bin\n"+body+"\n"), 0o700))
	return path
}

func TestMissingProgramOrModelSaysWhatToInstall(t *testing.T) {
	for _, program := range []string{filepath.Join(t.TempDir(), "absent"), script(t, `echo "Failed loading language 'eng'" >&2; exit 1`)} {
		_, err := New(program).Page(t.Context(), scantest.Page(t, 30, "Sample"))
		assert.ErrorIs(t, err, ErrMissing)
	}
}

func TestContextEndsTesseract(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	engine, page := New(script(t, "touch '"+started+"'; exec sleep 600")), scantest.Page(t, 30, "Sample")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { _, err := engine.Page(ctx, page); ended <- err }()
	require.Eventually(t, func() bool { _, err := os.Stat(started); return err == nil }, time.Minute, 10*time.Millisecond)
	cancel()
	assert.ErrorIs(t, <-ended, context.Canceled)
}

func TestOnlyATIFFIsPassedOnUnseen(t *testing.T) {
	_, err := New(script(t, `printf 'level\n1\t1\n'`)).TIFFPage(t.Context(), []byte("sample.png\n"), 0)
	assert.ErrorIs(t, err, ErrUndecoded)
}

func at(text string, column, row int, confidence float64) word {
	return word{text, image.Rect(column*20, row*40, (column+len(text))*20, row*40+letterPixels), confidence}
}

func TestPassesVoteOnEachPlace(t *testing.T) {
	first := reading{
		{words: phrase{at("Sample", 0, 0, 0.95)}},
		{words: phrase{at("Tolel", 0, 1, 0.5), at("18.00", 10, 1, 0.7), at("xqz", 20, 1, 0.2)}},
		{words: phrase{at("Goodbye", 0, 3, 0.95)}},
	}
	later := []reading{
		{{words: phrase{at("Total", 0, 1, 0.8), at("13.00", 10, 1, 0.75)}}, {words: phrase{at("Cash", 0, 2, 0.9)}}},
		{{words: phrase{at("Total", 0, 1, 0.7), at("18.00", 10, 1, 0.7)}}, {words: phrase{at("Cash", 0, 2, 0.9)}}},
	}
	lines, rejected := vote(first, later)
	assert.Equal(t, "Sample\nTotal 18.00\nCash\nGoodbye", lines.page().Text)
	assert.Equal(t, "xqz", rejected.text())
}

func TestOnlyDoubtfulWordsAreMended(t *testing.T) {
	doubtful := phrase{at("|", 0, 0, 0.5), at("Tota]:", 2, 0, 0.5), at("Hotel", 9, 0, 0.5), at("_18.", 15, 0, 0.5), at("40", 19, 0, 0.5)}
	assert.Equal(t, "Total: Hotel 18.40", doubtful.mended().text())
	assert.Equal(t, "Tetal", phrase{at("Tetal", 0, 0, 0.9)}.mended().text())
}

func TestRulesAndDashesAreErasedAndLettersStay(t *testing.T) {
	clean := scantest.Page(t, 30, "Total payable - 118.40", "")
	ruled := raster.Crop(clean, clean.Rect)
	raster.Invert(ruled, image.Rect(10, 64, 300, 66))
	for x := 10; x < 300; x += 16 {
		raster.Invert(ruled, image.Rect(x, 80, x+9, 83))
	}
	eraseRules(ruled)
	eraseDashes(ruled)
	assert.Equal(t, raster.Marks(clean, inkShade), raster.Marks(ruled, inkShade))
}
