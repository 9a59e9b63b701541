package ocr

import (
	"image"
	"math"
	"slices"

	"github.com/usher-onboarding/usher/agents/internal/raster"
)

const (
	// A survey scales a picture to between these sizes, at which letters are apart and still whole.
	minSurveyPixels = 600_000
	maxSurveyPixels = 3_000_000
	// minLetters is the fewest letters from which a direction or a size is believed.
	minLetters = 8
	// leastSkewDegrees is the slant that tesseract follows by itself, which is not worth the blur of a rotation.
	leastSkewDegrees = 0.4
)

// survey is what the shapes of the ink say about a page, before any of it is read.
type survey struct {
	inverted bool
	// degrees is the clockwise turn that makes the lines level and, as far as shapes tell, upright.
	degrees float64
	// letterHeight is in the picture's pixels, and zero where nothing looks like print.
	letterHeight float64
	// columns is the width of the print, in letter heights.
	columns float64
}

// pair is a letter and its nearest neighbour of a like size, which is most often the next letter of the word.
type pair struct{ letter, next raster.Mark }

func surveyPage(g *image.Gray) survey {
	pixels := float64(len(g.Pix))
	scale := fit(g, min(3, math.Sqrt(max(minSurveyPixels, min(maxSurveyPixels, pixels))/pixels)), 0)
	small := raster.Blur(raster.Scale(g, scale), 0.7)
	var s survey
	ink := raster.Clean(small, 14, 3)
	letters := pairs(ink)
	if lightOnDark(small) {
		raster.Invert(small, small.Rect)
		other := raster.Clean(small, 14, 3)
		if found := pairs(other); 2*len(found) > len(letters) {
			s.inverted, ink, letters = true, other, found
		}
	}
	if len(letters) < minLetters {
		return s
	}
	if s.degrees = -slant(letters); math.Abs(s.degrees) > 3 {
		if fit(ink, 1, s.degrees) < 1 {
			return survey{inverted: s.inverted} // a ribbon, which would fill a huge canvas if it were turned
		}
		ink = raster.Rotate(ink, s.degrees)
		if letters = pairs(ink); len(letters) < minLetters {
			return survey{inverted: s.inverted}
		}
	}
	if upsideDown(letters) {
		s.degrees += 180
	}
	height := wholeHeight(ink, letters)
	left := func(m raster.Mark) int { return m.Min.X }
	s.letterHeight, s.columns = height/scale, (quantile(letters, 0.98, left)-quantile(letters, 0.02, left))/height
	return s
}

// wholeHeight measures the letters again, under more and more blur. Worn and dotted letters fall into pieces, which
// look like much smaller print until they have run together. The height that accounts for most print wins.
func wholeHeight(ink *image.Gray, letters []pair) float64 {
	height, most := quantile(letters, 0.6, raster.Mark.Dy), area(letters)
	for _, shrink := range []float64{1.6, 2.5} {
		blurred := pairs(raster.Clean(raster.Blur(raster.Scale(ink, 1/shrink), 0.8), 10, 4))
		if found := area(blurred) * shrink * shrink; len(blurred) >= minLetters && found > 1.6*most {
			height, most = (quantile(blurred, 0.6, raster.Mark.Dy)-1)*shrink, found
		}
	}
	return height
}

func area(letters []pair) float64 {
	sum := 0
	for _, p := range letters {
		sum += p.letter.Dx() * p.letter.Dy()
	}
	return float64(sum)
}

// lightOnDark reports whether the pixels that stand out from their surroundings are the light ones.
func lightOnDark(g *image.Gray) bool {
	const shrink = 16
	around := raster.Scale(g, 1.0/shrink)
	skew := 0
	for y := 0; y < g.Rect.Dy(); y += 3 {
		for x := 0; x < g.Rect.Dx(); x += 3 {
			d := int(g.Pix[y*g.Stride+x]) - int(raster.At(around, float64(x)/shrink, float64(y)/shrink))
			skew += d * d * d
		}
	}
	return skew > 0
}

func pairs(ink *image.Gray) []pair {
	marks := slices.DeleteFunc(raster.Marks(ink, 140), func(m raster.Mark) bool {
		return m.Size() < 7 || m.Size() > 200 || m.Pixels < 14 || m.Size() > 5*min(m.Dx(), m.Dy())
	})
	index := raster.NewIndex(marks)
	var found []pair
	for i, m := range marks {
		x, y := m.Centre()
		nearest, distance := -1, 1.6*float64(m.Size())
		for j := range index.Near(m.Inset(-2 * m.Size())) {
			other := marks[j]
			otherX, otherY := other.Centre()
			alike := 3*min(m.Size(), other.Size()) >= 2*max(m.Size(), other.Size())
			if d := math.Hypot(otherX-x, otherY-y); j != i && alike && d < distance {
				nearest, distance = j, d
			}
		}
		if nearest >= 0 {
			found = append(found, pair{m, marks[nearest]})
		}
	}
	return found
}

// slant returns the direction of the lines, in degrees clockwise from level. Neighbours give it roughly, and the
// direction in which the letters line up best refines it.
func slant(letters []pair) float64 {
	const reach = 12
	var votes [180]float64
	for _, p := range letters {
		x, y := p.letter.Centre()
		nextX, nextY := p.next.Centre()
		degrees := int(math.Round(math.Atan2(nextY-y, nextX-x) * 180 / math.Pi))
		for d := -reach; d <= reach; d++ {
			votes[(degrees+d+360)%180] += float64(min(30, p.letter.Size()) * (reach*reach - d*d))
		}
	}
	rough := float64(slices.Index(votes[:], slices.Max(votes[:])))
	band := quantile(letters, 0.5, raster.Mark.Size) / 3
	best, sharpest := rough, 0
	for step := range 161 {
		// Steps go outwards, so that a tie keeps the rough direction.
		degrees := rough + float64((step+1)/2*(1-step%2*2))/10
		if sharp := alignment(letters, degrees, band); sharp > sharpest {
			best, sharpest = degrees, sharp
		}
	}
	if square := 90 * math.Round(best/90); math.Abs(best-square) < leastSkewDegrees {
		best = square
	}
	return math.Remainder(best, 180)
}

// alignment grows as more letters share the same bands in a direction.
func alignment(letters []pair, degrees, band float64) int {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	var bands [1 << 13]int32
	sum := 0
	for _, p := range letters {
		x, y := p.letter.Centre()
		at := int(math.Floor(2 * (y*cos - x*sin) / band))
		for _, i := range [...]int{at, at + 1} {
			count := &bands[i&(len(bands)-1)]
			sum += int(*count)
			*count++
		}
	}
	return sum
}

// upsideDown relies on Latin print having more ascenders and capitals than descenders.
func upsideDown(letters []pair) bool {
	onBaseline, hanging := 0, 0
	for _, p := range letters {
		height := float64(max(p.letter.Dy(), p.next.Dy()))
		tops := math.Abs(float64(p.letter.Min.Y-p.next.Min.Y)) / height
		bottoms := math.Abs(float64(p.letter.Max.Y-p.next.Max.Y)) / height
		switch {
		case bottoms < 0.1 && tops > 0.18:
			onBaseline++
		case tops < 0.1 && bottoms > 0.18:
			hanging++
		}
	}
	return hanging > 2*onBaseline+minLetters
}

// quantile weighs each letter by its size, so that specks and fragments count for little.
func quantile(letters []pair, share float64, measure func(raster.Mark) int) float64 {
	sorted, total := slices.Clone(letters), 0
	slices.SortFunc(sorted, func(a, b pair) int { return measure(a.letter) - measure(b.letter) })
	for _, p := range sorted {
		total += p.letter.Size()
	}
	at := 0
	for seen := sorted[0].letter.Size(); float64(seen) < share*float64(total); seen += sorted[at].letter.Size() {
		at++
	}
	return float64(measure(sorted[at].letter))
}
