package raster

import (
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func picture(rows ...string) *image.Gray {
	g := New(len(rows[0]), len(rows))
	for y, row := range rows {
		for x := range row {
			if row[x] == '.' {
				g.Pix[y*g.Stride+x] = White
			}
		}
	}
	return g
}

func TestTurnsGoClockwise(t *testing.T) {
	g := picture("##.", "...")
	assert.Equal(t, picture(".#", ".#", ".."), Turn(g, 1))
	assert.Equal(t, picture("...", ".##"), Turn(g, 2))
	assert.Equal(t, picture("..", "#.", "#."), Rotate(g, -90))
	assert.Equal(t, picture("##.", "..."), g)
}

func TestMarksJoinAtCornersAndFromBelow(t *testing.T) {
	assert.Equal(t,
		[]Mark{{image.Rect(0, 0, 3, 2), 5}, {image.Rect(4, 0, 6, 3), 3}},
		Marks(picture("#.#..#", "###.#.", ".....#"), 128))
}

func TestGrayLaysAPictureOnWhiteAndShrinksIt(t *testing.T) {
	clearBlack := image.NewNRGBA(image.Rect(5, 5, 9, 7))
	for _, p := range []image.Point{{5, 5}, {6, 5}, {5, 6}, {6, 6}} {
		clearBlack.Set(p.X, p.Y, color.Black)
	}
	assert.Equal(t, picture("##..", "##.."), Gray(clearBlack, 8))
	assert.Equal(t, picture("#."), Gray(clearBlack, 2))
}

func TestRunningMaximumAgreesWithThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		g, radius := New(1+random.IntN(20), 1+random.IntN(20)), 1+random.IntN(6)
		for i := range g.Pix {
			g.Pix[i] = uint8(random.IntN(256))
		}
		got := lightest(g, radius)
		for i := range g.Pix {
			around := image.Rect(0, 0, 1, 1).Add(image.Pt(i%g.Stride, i/g.Stride)).Inset(-radius)
			if !assert.Equal(t, slices.Max(Crop(g, around).Pix), got.Pix[i]) {
				return
			}
		}
	}
}

func TestCleanKeepsFaintPrintAndDropsShadowAndTexture(t *testing.T) {
	g, random := New(600, 120), rand.New(rand.NewPCG(1, 2))
	strokes := []image.Rectangle{image.Rect(40, 50, 44, 70), image.Rect(300, 50, 304, 70)}
	for i := range g.Pix {
		p := image.Pt(i%g.Stride, i/g.Stride)
		shade := 240 - p.X/3
		if p.X > 392 {
			shade = 90 + int(12*random.NormFloat64())
		} else if p.In(strokes[0]) || p.In(strokes[1]) {
			shade = shade * 8 / 10
		}
		g.Pix[i] = uint8(shade)
	}
	ink := Clean(g, 8, 3)
	assert.Equal(t, []Mark{{strokes[0], 80}, {strokes[1], 80}}, Marks(Crop(ink, image.Rect(0, 0, 380, 120)), 128))
	assert.Less(t, len(Marks(Crop(ink, image.Rect(480, 0, 600, 120)), 128)), 5, "a few specks at most")
}
