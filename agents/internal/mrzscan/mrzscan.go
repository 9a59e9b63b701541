// Package mrzscan finds and reads the machine-readable zone in a picture of a passport, identity card or visa.
package mrzscan

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/agents/internal/raster"
)

const (
	// maxTracks and maxLines bound the work on a page that is all in a typewriter's face.
	maxTracks = 300
	maxLines  = 12
	// maxLineCost is the cost above which a line is not believed to be part of a zone.
	maxLineCost = 1.2
)

// Zone is a zone that was found. Its check digits need not agree.
type Zone struct {
	Lines []string
	// UpsideDown says that the picture must be given half a turn. The boxes are those after that turn.
	UpsideDown bool
	// Boxes holds the box of each character, line by line.
	Boxes [][]image.Rectangle
	// Confidence runs from 0 to 1.
	Confidence float64
}

// Find returns the clearest zone in a picture of dark print whose lines are roughly level, either way up, and whose
// ordinary letters are about 24 pixels tall.
func Find(g *image.Gray) (Zone, bool) {
	var all []track
	for _, factor := range []float64{0.7, 0.35} {
		ink := raster.Clean(raster.Scale(g, factor), 8, 3)
		for _, shade := range []uint8{80, 140} {
			all = append(all, tracks(raster.Marks(ink, shade), factor)...)
		}
	}
	slices.SortStableFunc(all, func(a, b track) int { return cmp.Compare(len(b.centres), len(a.centres)) })
	all = all[:min(len(all), maxTracks)]
	if len(all) < 2 {
		return Zone{}, false
	}
	if zone, ok := read(g, all); ok {
		return zone, true
	}
	for i, t := range all {
		all[i] = t.turned(g.Rect.Size())
	}
	zone, ok := read(raster.Turn(g, 2), all)
	zone.UpsideDown = ok
	return zone, ok
}

// read cuts the tracks that lie near one with fillers, and looks among them for the lines of a layout.
func read(g *image.Gray, all []track) (Zone, bool) {
	var distinct, seeds []track
	for _, t := range all {
		// A line is found at several scales and shades. The two longest tracks along it are enough.
		if count(distinct, func(other track) bool { return other.distance(t) < 0.5 }) >= 2 {
			continue
		}
		if distinct = append(distinct, t); (view{t, g}).fillers() >= 2 {
			seeds = append(seeds, t)
		}
	}
	var cuts []map[int]line
	for _, t := range distinct {
		if len(cuts) < maxLines && count(seeds, func(seed track) bool { return seed.distance(t) < 5 }) > 0 {
			cuts = append(cuts, view{t, g}.focused().cut())
		}
	}
	var best []line
	for _, shape := range []struct{ lines, width int }{{2, 44}, {2, 36}, {3, 30}} {
		var lines []line
		for _, byWidth := range cuts {
			if l, ok := byWidth[shape.width]; ok && l.cost < maxLineCost {
				lines = append(lines, l)
			}
		}
		if found := stack(nil, lines, shape.lines); worth(found) > worth(best) {
			best = found
		}
	}
	return spell(best)
}

func count(all []track, matches func(track) bool) int {
	n := 0
	for _, t := range all {
		if matches(t) {
			n++
		}
	}
	return n
}

// worth grows with each clear character, and falls with each place that holds none.
func worth(lines []line) float64 {
	sum := 0.0
	for _, l := range lines {
		sum += float64(len(l.places)) * (maxCost/2.0 - l.cost)
	}
	return sum
}

// stack returns the best way to continue downwards until there are so many lines, or nil.
func stack(begun, lines []line, height int) []line {
	if len(begun) == height {
		return begun
	}
	var best []line
	for _, l := range lines {
		if len(begun) > 0 && !begun[len(begun)-1].above(l) {
			continue
		}
		if found := stack(append(slices.Clip(begun), l), lines, height); worth(found) > worth(best) {
			best = found
		}
	}
	return best
}

func spell(lines []line) (Zone, bool) {
	var zone Zone
	var cells [][]mrz.Cell
	for _, l := range lines {
		cells, zone.Boxes = append(cells, l.cells()), append(zone.Boxes, l.boxes())
		zone.Confidence += max(0, 1-l.cost) / float64(len(lines))
	}
	var err error
	if zone.Lines, err = mrz.Repair(cells); err != nil || !plausible(zone.Lines) {
		return Zone{}, false
	}
	return zone, true
}

// plausible tells a zone, even a forged or misread one, from other typed lines that have the shape of one.
func plausible(lines []string) bool {
	zone, err := mrz.Parse(lines)
	if err != nil || zone.DocumentNumber == "" || zone.Surname == "" {
		return false
	}
	const documentCodes = "ACIPV"
	return len(zone.Failed) == 0 || strings.IndexByte(documentCodes, lines[0][0]) >= 0
}
