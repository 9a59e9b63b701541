package raster

import (
	"image"
	"math"
	"slices"
)

// Transpose swaps rows and columns.
func Transpose(g *image.Gray) *image.Gray {
	const tile = 64 // keeps both pictures in the cache
	width, height := g.Rect.Dx(), g.Rect.Dy()
	out := New(height, width)
	for left := 0; left < width; left += tile {
		for y := range height {
			at := left*height + y
			for _, shade := range Row(g, y)[left:min(width, left+tile)] {
				out.Pix[at] = shade
				at += height
			}
		}
	}
	return out
}

// Mirror swaps left and right.
func Mirror(g *image.Gray) *image.Gray {
	out := Crop(g, g.Rect)
	for y := range out.Rect.Dy() {
		slices.Reverse(Row(out, y))
	}
	return out
}

// Turn turns a picture clockwise by a number of quarter turns. With none, it returns the picture itself.
func Turn(g *image.Gray, quarters int) *image.Gray {
	switch quarters & 3 {
	case 1:
		return Mirror(Transpose(g))
	case 2:
		out := Crop(g, g.Rect)
		slices.Reverse(out.Pix)
		return out
	case 3:
		return Transpose(Mirror(g))
	}
	return g
}

// Rotate turns a picture clockwise, onto a canvas that holds all of it. The corners repeat the nearest edge, since
// any one colour would draw a false border.
func Rotate(g *image.Gray, degrees float64) *image.Gray {
	quarters := math.Round(degrees / 90)
	g = Turn(g, int(quarters))
	if degrees == quarters*90 {
		return g
	}
	sin, cos := math.Sincos((degrees - quarters*90) * math.Pi / 180)
	width, height := float64(g.Rect.Dx()), float64(g.Rect.Dy())
	newWidth, newHeight := RotatedSize(g, degrees-quarters*90)
	out := New(int(newWidth), int(newHeight))
	for y := range out.Rect.Dy() {
		u, v := 0.5-float64(out.Rect.Dx())/2, float64(y)+0.5-float64(out.Rect.Dy())/2
		fromX, fromY := u*cos+v*sin+width/2, v*cos-u*sin+height/2
		row := Row(out, y)
		for x := range row {
			row[x] = At(g, fromX+float64(x)*cos, fromY-float64(x)*sin)
		}
	}
	return out
}

// RotatedSize returns the size of the canvas that Rotate needs.
func RotatedSize(g *image.Gray, degrees float64) (width, height float64) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos, width, height = math.Abs(sin), math.Abs(cos), float64(g.Rect.Dx()), float64(g.Rect.Dy())
	return width*cos + height*sin, height*cos + width*sin
}

// At returns the shade at a point, where the first pixel's centre is (0.5, 0.5). Outside, it gives the nearest edge.
func At(g *image.Gray, x, y float64) uint8 {
	lastX, lastY := g.Rect.Max.X-1, g.Rect.Max.Y-1
	fineX, fineY := max(0, min(lastX<<8, int(x*256)-128)), max(0, min(lastY<<8, int(y*256)-128))
	left, right := fineX>>8, min(lastX, fineX>>8+1)
	above, below := g.Pix[(fineY>>8)*g.Stride:], g.Pix[min(lastY, fineY>>8+1)*g.Stride:]
	across, down := fineX&255, fineY&255
	top := int(above[left])*(256-across) + int(above[right])*across
	bottom := int(below[left])*(256-across) + int(below[right])*across
	return uint8((top*(256-down) + bottom*down + 1<<15) >> 16)
}

// Scale returns a copy that is larger or smaller by a factor.
func Scale(g *image.Gray, factor float64) *image.Gray { return Stretch(g, factor, factor) }

// Stretch returns a copy that is scaled by one factor across and another down.
func Stretch(g *image.Gray, across, down float64) *image.Gray {
	return Transpose(stretchDown(Transpose(stretchDown(g, down)), across))
}

func stretchDown(g *image.Gray, factor float64) *image.Gray {
	height, spread := int(float64(g.Rect.Dy())*factor+0.5), max(1, 1/factor)
	if height == g.Rect.Dy() {
		return g
	}
	return resampleDown(g, height, 2*spread, func(d float64) float64 { return catmullRom(math.Abs(d) / spread) })
}

// Blur returns a copy under a Gaussian blur of sigma pixels.
func Blur(g *image.Gray, sigma float64) *image.Gray {
	if sigma < 0.3 {
		return Crop(g, g.Rect)
	}
	bell := func(d float64) float64 { return math.Exp(-d * d / (2 * sigma * sigma)) }
	for range 2 {
		g = Transpose(resampleDown(g, g.Rect.Dy(), 2.5*sigma, bell))
	}
	return g
}

func catmullRom(d float64) float64 {
	switch {
	case d < 1:
		return (1.5*d-2.5)*d*d + 1
	case d < 2:
		return ((2.5-0.5*d)*d-4)*d + 2
	}
	return 0
}

// resampleDown filters each column with a kernel that is zero beyond its reach.
func resampleDown(g *image.Gray, height int, reach float64, kernel func(float64) float64) *image.Gray {
	const one = 1 << 14
	out, sums := New(g.Stride, height), make([]int32, g.Stride)
	step := float64(g.Rect.Dy()) / float64(out.Rect.Dy())
	for y := range out.Rect.Dy() {
		centre := (float64(y)+0.5)*step - 0.5
		first, last := max(0, int(math.Ceil(centre-reach))), min(g.Rect.Dy()-1, int(centre+reach))
		total := 0.0
		for from := first; from <= last; from++ {
			total += kernel(float64(from) - centre)
		}
		clear(sums)
		for from := first; from <= last; from++ {
			weight := int32(math.Round(one * kernel(float64(from)-centre) / total))
			for x, shade := range Row(g, from)[:len(sums)] {
				sums[x] += weight * int32(shade)
			}
		}
		row := Row(out, y)[:len(sums)]
		for x, sum := range sums {
			row[x] = uint8(max(0, min(White, (sum+one/2)>>14)))
		}
	}
	return out
}
