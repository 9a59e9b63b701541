package raster

import "image"

// Clean returns black print on white paper, whatever the light, the paper's tint and the strength of the ink.
// Anything dark that is thicker than twice the radius counts as background. Faint print is strengthened by up to
// gain times more than the page's ordinary print.
func Clean(g *image.Gray, radius, gain int) *image.Gray {
	ink := darkness(g, radius)
	grain, strength := levels(ink)
	floor := max(strength/gain, 2*grain, 12) + grain
	cell := 2 * radius
	peaks := Blur(lightest(shrinkToLightest(ink, cell), 1), 0.8)
	var gains [256]int
	for peak := range gains {
		gains[peak] = White << 8 / (max(floor, peak*9/10) - grain)
	}
	const run = 4 // pixels that share a look-up, since the peaks change slowly
	for y := range ink.Rect.Dy() {
		row := Row(ink, y)
		for x := 0; x < len(row); x += run {
			stretch := gains[At(peaks, float64(x)/float64(cell), float64(y)/float64(cell))]
			for i := x; i < min(len(row), x+run); i++ {
				row[i] = uint8(White - min(White, max(0, int(row[i])-grain)*stretch>>8))
			}
		}
	}
	return ink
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

// levels returns the darkness of the paper's grain, and that of ordinary print.
func levels(ink *image.Gray) (grain, strength int) {
	counts := histogram(ink)
	split := counts.otsu()
	return counts.quantile(0, split, 0.7), counts.quantile(split+1, White, 0.7)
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
