package raster

import "image"

// Clean returns black print on white paper, whatever the light, the paper's tint and the strength of the ink.
// Anything dark that is thicker than twice the radius counts as background. Faint print is strengthened by up to
// gain times more than the page's ordinary print.
func Clean(g *image.Gray, radius, gain int) *image.Gray {
	ink := darkness(g, radius)
	grain := grainOf(ink)
	eachRun(ink, func(run []uint8, x, y float64) {
		level := int(At(grain, x/grainCell, y/grainCell))
		for i, shade := range run {
			run[i] = uint8(max(0, int(shade)-level))
		}
	})
	counts := histogram(ink)
	faintest := max(counts.quantile(counts.otsu()+1, White, 0.7)/gain, 12)
	cell := 2 * radius
	peaks := Blur(lightest(shrinkToLightest(ink, cell), 1), 0.8)
	eachRun(ink, func(run []uint8, x, y float64) {
		peak, level := int(At(peaks, x/float64(cell), y/float64(cell))), int(At(grain, x/grainCell, y/grainCell))
		stretch := White << 8 / max(faintest, 2*level, peak*9/10)
		for i, shade := range run {
			run[i] = uint8(White - min(White, int(shade)*stretch>>8))
		}
	})
	return ink
}

// eachRun visits a few pixels at a time, which can share a look-up in a map that changes slowly.
func eachRun(g *image.Gray, visit func(run []uint8, x, y float64)) {
	const length = 8
	for y := range g.Rect.Dy() {
		row := Row(g, y)
		for x := 0; x < len(row); x += length {
			visit(row[x:min(len(row), x+length)], float64(x+length/2), float64(y))
		}
	}
}

// darkness says how much darker each pixel is than the paper around it.
func darkness(g *image.Gray, radius int) *image.Gray {
	const dim = 24 // keeps the noise of nearly black areas from counting as contrast
	shadow := lightest(g, radius)
	Invert(shadow, shadow.Rect)
	shadow = lightest(shadow, radius)
	for i, shade := range g.Pix {
		paper := uint32(White - shadow.Pix[i])
		shadow.Pix[i] = uint8((paper - uint32(shade)) * White / (paper + dim))
	}
	return shadow
}

// grainCell is wide enough to take in bare paper even in the midst of print.
const grainCell = 56

// grainOf returns, for each cell, the darkness that noise reaches there. It judges by the cell's palest pixels, which
// are clear on paper, and are not on the carpet or the wood that the paper lies on.
func grainOf(ink *image.Gray) *image.Gray {
	grain := New((ink.Stride+grainCell-1)/grainCell, (ink.Rect.Dy()+grainCell-1)/grainCell)
	for i := range grain.Pix {
		cell := image.Rect(0, 0, grainCell, grainCell).Add(image.Pt(i%grain.Stride, i/grain.Stride).Mul(grainCell))
		grain.Pix[i] = uint8(min(White, 1+histogram(Crop(ink, cell)).quantile(0, White, 0.15)*5/2))
	}
	return Blur(grain, 0.6)
}

// shades counts the pixels of each shade.
type shades [256]int

func histogram(g *image.Gray) *shades {
	var counts shades
	for _, shade := range g.Pix {
		counts[shade]++
	}
	return &counts
}

// quantile returns the shade below which lies a share of the pixels from first to last.
func (s *shades) quantile(first, last int, share float64) int {
	total := 0
	for _, count := range s[first : last+1] {
		total += count
	}
	for seen := 0; first < last; first++ {
		if seen += s[first]; float64(seen) >= share*float64(total) {
			break
		}
	}
	return first
}

// otsu returns the last shade of the darker of the two classes that differ most.
func (s *shades) otsu() int {
	var count, sum, countBelow, sumBelow, best float64
	for shade, n := range s {
		count, sum = count+float64(n), sum+float64(n*shade)
	}
	split := 0
	for shade, n := range s {
		countBelow, sumBelow = countBelow+float64(n), sumBelow+float64(n*shade)
		if countBelow == 0 || countBelow == count {
			continue
		}
		gap := sumBelow/countBelow - (sum-sumBelow)/(count-countBelow)
		if between := countBelow * (count - countBelow) * gap * gap; between > best {
			best, split = between, shade
		}
	}
	return split
}

// Threshold returns the shade that best parts a picture's dark pixels, up to and including it, from its light ones.
func Threshold(g *image.Gray) uint8 { return uint8(histogram(g).otsu()) }

// lightest gives each pixel the lightest shade in the square around it.
func lightest(g *image.Gray, radius int) *image.Gray {
	return Transpose(lightestAcross(Transpose(lightestAcross(g, radius)), radius))
}

// lightestAcross is van Herk's running maximum, whose cost does not grow with the radius.
func lightestAcross(g *image.Gray, radius int) *image.Gray {
	out, window := New(g.Stride, g.Rect.Dy()), 2*radius+1
	size := (g.Stride/window + 2) * window
	padded, forward, backward := make([]uint8, size), make([]uint8, size), make([]uint8, size)
	for y := range g.Rect.Dy() {
		copy(padded[radius:], Row(g, y))
		for start := 0; start < size; start += window {
			block, ahead, behind := padded[start:][:window], forward[start:][:window], backward[start:][:window]
			var fromLeft, fromRight int32
			for i, shade := range block {
				fromLeft, fromRight = max(fromLeft, int32(shade)), max(fromRight, int32(block[window-1-i]))
				ahead[i], behind[window-1-i] = uint8(fromLeft), uint8(fromRight)
			}
		}
		row := Row(out, y)
		for x := range row {
			row[x] = uint8(max(int32(backward[x]), int32(forward[x+window-1])))
		}
	}
	return out
}

// shrinkToLightest returns a pixel for each square cell, with the cell's lightest shade.
func shrinkToLightest(g *image.Gray, cell int) *image.Gray {
	out := New((g.Stride+cell-1)/cell, (g.Rect.Dy()+cell-1)/cell)
	for y := range g.Rect.Dy() {
		row, cells := Row(g, y), Row(out, y/cell)
		for i := range cells {
			peak := int32(cells[i])
			for _, shade := range row[i*cell : min(len(row), (i+1)*cell)] {
				peak = max(peak, int32(shade))
			}
			cells[i] = uint8(peak)
		}
	}
	return out
}
