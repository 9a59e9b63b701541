package mrzscan

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/usher-onboarding/usher/agents/internal/raster"
)

// minMarks is the fewest characters that show a line, whose remainder is then looked for on either side.
const minMarks = 12

type point struct{ x, y float64 }

// track is a row of evenly spaced marks, which may be a line of a zone.
type track struct {
	centres       []point
	pitch, height float64
}

// tracks returns the tracks among marks that were found in a picture scaled by a factor, at the original's scale.
func tracks(marks []raster.Mark, factor float64) []track {
	marks = slices.DeleteFunc(marks, func(m raster.Mark) bool { return m.Dy() < 7 || m.Dy() > 60 || m.Dx() > 5*m.Dy() })
	next, hasPrevious := link(marks)
	var found []track
	for first := range marks {
		if hasPrevious[first] {
			continue
		}
		var chain []raster.Mark
		for i := first; i >= 0; i = next[i] {
			chain = append(chain, marks[i])
		}
		if t, ok := measure(chain, factor); ok {
			found = append(found, t)
		}
	}
	return found
}

// link joins each mark to the nearest like one on its right, closest pairs first. Where there is none, next is -1.
func link(marks []raster.Mark) (next []int, hasPrevious []bool) {
	type joint struct {
		from, to int
		distance float64
	}
	var joints []joint
	index := raster.NewIndex(marks)
	for i, m := range marks {
		x, y := m.Centre()
		for j := range index.Near(image.Rect(m.Min.X, m.Min.Y, m.Max.X+4*m.Dy(), m.Max.Y)) {
			other := marks[j]
			otherX, otherY := other.Centre()
			tall, short := float64(max(m.Dy(), other.Dy())), float64(min(m.Dy(), other.Dy()))
			gap, rise := float64(other.Min.X-m.Max.X), math.Abs(otherY-y)
			if otherX-x > 0.4*tall && gap < 2.5*tall && rise < 0.4*tall && tall < 1.7*short {
				joints = append(joints, joint{i, j, gap + 2*rise})
			}
		}
	}
	slices.SortStableFunc(joints, func(a, b joint) int { return cmp.Compare(a.distance, b.distance) })
	next, hasPrevious = slices.Repeat([]int{-1}, len(marks)), make([]bool, len(marks))
	for _, j := range joints {
		if next[j.from] < 0 && !hasPrevious[j.to] {
			next[j.from], hasPrevious[j.to] = j.to, true
		}
	}
	return next, hasPrevious
}

// measure accepts a chain whose steps are mostly equal, which those of ordinary print are not.
func measure(chain []raster.Mark, factor float64) (track, bool) {
	if len(chain) < minMarks {
		return track{}, false
	}
	var t track
	var steps, heights []float64
	for i, m := range chain {
		x, y := m.Centre()
		t.centres, heights = append(t.centres, point{x / factor, y / factor}), append(heights, float64(m.Dy())/factor)
		if i > 0 {
			steps = append(steps, t.centres[i].x-t.centres[i-1].x)
		}
	}
	slices.Sort(steps)
	slices.Sort(heights)
	usual := steps[len(steps)/2]
	even := slices.DeleteFunc(steps, func(step float64) bool { return math.Abs(step-usual) > 0.22*usual })
	for _, step := range even {
		t.pitch += step / float64(len(even))
	}
	t.height = heights[len(heights)*17/20]
	return t, 5*len(even) >= 3*len(chain) && t.pitch > 0.55*t.height && t.pitch < 1.7*t.height
}

func (t track) left() float64  { return t.centres[0].x }
func (t track) right() float64 { return t.centres[len(t.centres)-1].x }

// level returns the height of the line's middle at x. It follows a page that is slanted or bent.
func (t track) level(x float64) float64 { return smooth(t.centres, x, 8*t.pitch) }

// smooth fits a straight line to the points, weighted by their nearness to x, and returns its y there.
func smooth(points []point, x, reach float64) float64 {
	around := max(points[0].x, min(points[len(points)-1].x, x))
	var total, sumX, sumY, sumXX, sumXY float64
	for _, p := range points {
		d := (p.x - around) / reach
		weight := math.Exp(-d * d / 2)
		total, sumX, sumY = total+weight, sumX+weight*d, sumY+weight*p.y
		sumXX, sumXY = sumXX+weight*d*d, sumXY+weight*d*p.y
	}
	slope := (total*sumXY - sumX*sumY) / (total*sumXX - sumX*sumX)
	return (sumY-slope*sumX)/total + slope*(x-around)/reach
}

// turned returns the track as it lies once its picture is turned upside down.
func (t track) turned(size image.Point) track {
	centres := make([]point, len(t.centres))
	for i, c := range t.centres {
		centres[len(centres)-1-i] = point{float64(size.X) - c.x, float64(size.Y) - c.y}
	}
	return track{centres, t.pitch, t.height}
}

// distance returns how far another track lies above or below, in pitches, or infinity if it is off to one side.
func (t track) distance(other track) float64 {
	if other.left() > t.right()+maxWidth*t.pitch/2 || other.right() < t.left()-maxWidth*t.pitch/2 {
		return math.Inf(1)
	}
	middle := other.centres[len(other.centres)/2]
	return math.Abs(t.level(middle.x)-other.level(middle.x)) / t.pitch
}
