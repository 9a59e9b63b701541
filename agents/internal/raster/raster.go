// Package raster does the arithmetic on grey pictures that comes before recognition. Every picture that it takes or
// returns starts at the origin and has no padding between rows, as those from New and Gray do.
package raster

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// White is the shade of clean paper.
const White = 255

// New returns a black picture of at least one pixel.
func New(width, height int) *image.Gray {
	return image.NewGray(image.Rect(0, 0, max(1, width), max(1, height)))
}

// Row returns the pixels of one row.
func Row(g *image.Gray, y int) []uint8 { return g.Pix[y*g.Stride : (y+1)*g.Stride] }

// Gray returns a picture as it would look in grey on white paper, shrunk by a whole factor to about maxPixels or
// fewer. It needs no memory beyond the result, which may be the picture itself.
func Gray(picture image.Image, maxPixels int) *image.Gray {
	bounds := picture.Bounds()
	if bounds.Empty() {
		return New(1, 1)
	}
	factor := int(math.Ceil(math.Sqrt(float64(bounds.Dx()) * float64(bounds.Dy()) / float64(maxPixels))))
	if g, ok := picture.(*image.Gray); ok && factor == 1 && bounds.Min == (image.Point{}) && len(g.Pix) == bounds.Dx()*bounds.Dy() {
		return g
	}
	across, down := min(factor, bounds.Dx()), min(factor, bounds.Dy())
	out := New(bounds.Dx()/across, bounds.Dy()/down)
	shades, sums := rowsOf(picture), make([]int, out.Stride)
	for y := range out.Rect.Dy() {
		clear(sums)
		for dy := range down {
			row := shades(bounds.Min.Y + y*down + dy)
			for x := range sums {
				for _, shade := range row[x*across : (x+1)*across] {
					sums[x] += int(shade)
				}
			}
		}
		for x, sum := range sums {
			out.Pix[y*out.Stride+x] = uint8(sum / (across * down))
		}
	}
	return out
}

// rowsOf returns a function that gives the shades of a row, which last until its next call.
func rowsOf(picture image.Image) func(y int) []uint8 {
	left, width := picture.Bounds().Min.X, picture.Bounds().Dx()
	switch p := picture.(type) {
	case *image.Gray:
		return func(y int) []uint8 { return p.Pix[p.PixOffset(left, y):][:width] }
	case *image.YCbCr:
		return func(y int) []uint8 { return p.Y[p.YOffset(left, y):][:width] }
	}
	colours, shades := image.NewRGBA(image.Rect(0, 0, width, 1)), make([]uint8, width)
	return func(y int) []uint8 {
		draw.Draw(colours, colours.Rect, picture, image.Pt(left, y), draw.Src)
		for x := range shades {
			c := colours.Pix[4*x : 4*x+4]
			shade, _, _ := color.RGBToYCbCr(c[0], c[1], c[2])
			shades[x] = uint8(min(White, int(shade)+White-int(c[3])))
		}
		return shades
	}
}

// Crop returns a copy of the part of a picture that lies in the box.
func Crop(g *image.Gray, box image.Rectangle) *image.Gray {
	box = box.Intersect(g.Rect)
	out := New(box.Dx(), box.Dy())
	for y := range box.Dy() {
		copy(Row(out, y), Row(g, box.Min.Y+y)[box.Min.X:])
	}
	return out
}

// Erase paints a box white, in place.
func Erase(g *image.Gray, box image.Rectangle) {
	edit(g, box, func(uint8) uint8 { return White })
}

// Invert swaps light and dark within a box, in place.
func Invert(g *image.Gray, box image.Rectangle) {
	edit(g, box, func(shade uint8) uint8 { return White - shade })
}

func edit(g *image.Gray, box image.Rectangle, change func(uint8) uint8) {
	box = box.Intersect(g.Rect)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		row := Row(g, y)[box.Min.X:box.Max.X]
		for x, shade := range row {
			row[x] = change(shade)
		}
	}
}
