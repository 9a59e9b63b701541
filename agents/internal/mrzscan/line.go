package mrzscan

import (
	"image"
	"math"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/agents/internal/mrzscan/glyph"
	"github.com/usher-onboarding/usher/agents/internal/raster"
)

const (
	// maxWidth is the most characters in a line of any layout.
	maxWidth = 44
	// stops is how many places are tried in the width of one character.
	stops = 8
	// maxCost is the most that one unreadable character counts against its line.
	maxCost = 5
)

var fillerClass = strings.IndexByte(mrz.Alphabet, '<')

// view is a track on its picture.
type view struct {
	track
	picture *image.Gray
}

// look classifies the window at x, moved down by some of its own pixels, and zoomed out vertically.
func (v view) look(x, down, zoom float64) [glyph.Classes]float32 {
	y := v.level(x)
	slope := (v.level(x+v.pitch) - y) / v.pitch
	stepX, stepY := v.pitch/glyph.Pitch, zoom*v.height/glyph.Height
	return glyph.Classify(glyph.Sample(func(dx, dy float64) uint8 {
		dx, dy = dx*stepX, (dy+down)*stepY
		return raster.At(v.picture, x+dx-slope*dy, y+dy+slope*dx)
	}))
}

// fillers counts the clear fillers among a spread of the track's marks.
func (v view) fillers() int {
	count := 0
	for i := len(v.centres) - 1; i >= 0; i -= 1 + len(v.centres)/24 {
		if v.look(v.centres[i].x, 0, 1)[fillerClass] > 0.8 {
			count++
		}
	}
	return count
}

func cost(chances [glyph.Classes]float32) float64 {
	return min(maxCost, -math.Log(float64(slices.Max(chances[:glyph.Other]))))
}

// focused corrects the track's height, which its marks give only roughly, to that at which they are read best.
func (v view) focused() view {
	best, least := 1.0, math.Inf(1)
	for _, zoom := range []float64{1, 0.88, 1.14, 1.3} {
		sum := 0.0
		for _, c := range v.centres[:min(len(v.centres), maxWidth)] {
			sum += cost(v.look(c.x, 0, zoom))
		}
		if sum < 0.8*least {
			best, least = zoom, sum
		}
	}
	v.height *= best
	return v
}

// line is a track cut into a number of characters.
type line struct {
	view
	places []float64
	// cost is the mean over the characters. It is near zero for a clear line.
	cost float64
}

// cut returns the best line of each width up to maxWidth, by its width. The steps may vary a little, as they do in
// a photo that was taken at an angle.
func (v view) cut() map[int]line {
	step := v.pitch / stops
	spare := max(2*v.pitch, (maxWidth+1)*v.pitch-(v.right()-v.left()))
	from, to := max(0, v.left()-spare), min(float64(v.picture.Rect.Dx()), v.right()+spare, v.left()+2*maxWidth*v.pitch)
	costs := make([]float64, int((to-from)/step)+1)
	for i := range costs {
		costs[i] = cost(v.look(from+float64(i)*step, 0, 1))
	}
	// totals[i] is the least cost of so many characters, of which the last is at stop i.
	totals, steps, lines := costs, [][]int{nil}, map[int]line{}
	for width := 2; width <= maxWidth; width++ {
		longer, taken := make([]float64, len(costs)), make([]int, len(costs))
		for i := range longer {
			longer[i] = math.Inf(1)
			for stride := stops - 2; stride <= min(i, stops+2); stride++ {
				strain := float64(stride - stops)
				if total := totals[i-stride] + costs[i] + 0.05*math.Pow(strain, 4); total < longer[i] {
					longer[i], taken[i] = total, stride
				}
			}
		}
		totals, steps = longer, append(steps, taken)
		least := slices.Min(totals)
		if math.IsInf(least, 1) {
			break
		}
		places, at := make([]float64, width), slices.Index(totals, least)
		for n := width - 1; n > 0; n-- {
			places[n], at = from+float64(at)*step, at-steps[n][at]
		}
		places[0] = from + float64(at)*step
		lines[width] = line{v, places, least / float64(width)}
	}
	return lines
}

// cells reads each character several times, slightly moved, and pools the answers.
func (l line) cells() []mrz.Cell {
	counted := make([]point, len(l.places))
	for i, x := range l.places {
		counted[i] = point{float64(i), x}
	}
	nudges := [][3]float64{{0, 0, 1}, {-0.7, 0, 1}, {0.7, 0, 1}, {0, -0.7, 1}, {0, 0.7, 1}, {0, 0, 0.93}, {0, 0, 1.07}}
	cells := make([]mrz.Cell, len(l.places))
	for i := range cells {
		x := smooth(counted, float64(i), 2)
		for _, nudge := range nudges {
			chances := l.look(x+nudge[0]*l.pitch/glyph.Pitch, nudge[1], nudge[2])
			for class := range cells[i] {
				cells[i][class] -= float32(math.Log(float64(chances[class])+1e-6)) / float32(len(nudges))
			}
		}
	}
	return cells
}

// boxes returns the box of each character.
func (l line) boxes() []image.Rectangle {
	boxes := make([]image.Rectangle, len(l.places))
	for i, x := range l.places {
		y := l.level(x)
		boxes[i] = image.Rect(int(x-0.7*l.pitch), int(y-0.7*l.height), int(x+0.7*l.pitch), int(y+0.7*l.height))
	}
	return boxes
}

// above reports whether the other line is the next one of the same zone.
func (l line) above(other line) bool {
	for _, i := range []int{0, len(l.places) - 1} {
		x := l.places[i]
		drop, slope := other.level(x)-l.level(x), (l.level(x+l.pitch)-l.level(x))/l.pitch
		if drop < l.height || drop > 4*l.height || math.Abs(other.places[i]+slope*drop-x) > 0.8*l.pitch {
			return false
		}
	}
	return true
}
