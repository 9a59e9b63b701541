package ocr

import (
	"image"
	"slices"

	"github.com/usher-onboarding/usher/agents/internal/raster"
)

// inkShade is the lightest shade of a cleaned picture that counts as ink.
const inkShade = 150

// maxBoxes bounds the dashed lines and the banners that are dealt with on one page.
const maxBoxes = 100

// eraseRules removes the lines of tables, underlining and the paper's edges, in place. Tesseract would read them as
// letters, or lose the letters that touch them.
func eraseRules(ink *image.Gray) {
	across, down := longRuns(ink, 5*letterPixels), longRuns(raster.Transpose(ink), 4*letterPixels)
	for _, r := range across {
		raster.Erase(ink, r.Inset(-1))
	}
	for _, r := range down {
		raster.Erase(ink, image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X).Inset(-1))
	}
}

// eraseDashes removes dashed and dotted lines, in place.
func eraseDashes(ink *image.Gray) {
	const thickness, gap = letterPixels / 3, letterPixels / 3
	joined := raster.New(ink.Rect.Dx(), ink.Rect.Dy())
	var dashes, letters []image.Rectangle
	for _, m := range raster.Marks(ink, inkShade) {
		if m.Dy() <= thickness {
			dashes = append(dashes, m.Rectangle)
			raster.Erase(joined, image.Rect(m.Min.X-gap, m.Min.Y, m.Max.X+gap, m.Max.Y))
		} else if m.Size() <= 3*letterPixels {
			letters = append(letters, m.Rectangle)
		}
	}
	// The pieces of worn letters are thin too, but there are whole letters between them.
	raster.Invert(joined, joined.Rect)
	without(joined, letters)
	var lines []image.Rectangle
	for _, m := range raster.Marks(joined, inkShade) {
		if m.Dx() >= 5*letterPixels && m.Dy() <= thickness+2+m.Dx()/40 && len(lines) < maxBoxes {
			lines = append(lines, m.Rectangle)
		}
	}
	for _, dash := range dashes {
		if slices.ContainsFunc(lines, dash.Overlaps) {
			raster.Erase(ink, dash.Inset(-2))
		}
	}
}

// longRuns returns the level runs of ink that are thin for most of their length, unlike letters that run together.
func longRuns(ink *image.Gray, least int) []image.Rectangle {
	const thickness = letterPixels / 4
	var found []image.Rectangle
	for y := range ink.Rect.Dy() {
		row := raster.Row(ink, y)
		above, below := raster.Row(ink, max(0, y-thickness)), raster.Row(ink, min(ink.Rect.Dy()-1, y+thickness))
		for x := 0; x < len(row); x++ {
			from, touched := x, 0
			for ; x < len(row) && row[x] <= inkShade; x++ {
				if above[x] <= inkShade || below[x] <= inkShade {
					touched++
				}
			}
			if x-from >= least && 3*touched < x-from {
				found = append(found, image.Rect(from, y, x, y+1))
			}
		}
	}
	return found
}

// printedAreas returns the surroundings of everything that could be a letter. What lies outside them is specks,
// dotted lines and pictures.
func printedAreas(ink *image.Gray) []image.Rectangle {
	var areas []image.Rectangle
	for _, m := range raster.Marks(ink, inkShade) {
		if m.Dy() >= letterPixels*3/8 && m.Dy() <= 8*letterPixels && m.Dy() < 12*m.Dx() && m.Pixels >= letterPixels {
			margin := image.Pt(letterPixels*3/2, letterPixels/3)
			areas = append(areas, image.Rectangle{Min: m.Min.Sub(margin), Max: m.Max.Add(margin)})
		}
	}
	return areas
}

// only returns a picture that is white outside the areas.
func only(g *image.Gray, areas []image.Rectangle) *image.Gray {
	out := raster.New(g.Rect.Dx(), g.Rect.Dy())
	raster.Erase(out, out.Rect)
	for _, area := range areas {
		area = area.Intersect(g.Rect)
		for y := area.Min.Y; y < area.Max.Y; y++ {
			copy(raster.Row(out, y)[area.Min.X:area.Max.X], raster.Row(g, y)[area.Min.X:])
		}
	}
	return out
}

// invertBanners makes light print on a dark box dark on light, in place.
func invertBanners(g *image.Gray) {
	threshold, examined := raster.Threshold(g), 0
	for _, m := range raster.Marks(g, threshold) {
		if m.Dy() < letterPixels || m.Dx() < 3*letterPixels || 5*m.Pixels < 3*m.Dx()*m.Dy() {
			continue
		}
		if examined++; examined > maxBoxes {
			return
		}
		inside := raster.Crop(g, m.Rectangle)
		raster.Invert(inside, inside.Rect)
		letters, others := 0, 0
		core := raster.Crop(inside, inside.Rect.Inset(letterPixels/6))
		for _, light := range raster.Marks(inside, raster.Threshold(core)) {
			if light.In(inside.Rect.Inset(1)) && light.Dy() <= 5*letterPixels {
				letters += light.Pixels
			} else {
				others += light.Pixels
			}
		}
		if letters > others && letters > letterPixels*letterPixels/2 {
			raster.Invert(g, m.Rectangle)
		}
	}
}

// without erases the boxes, in place.
func without(g *image.Gray, boxes []image.Rectangle) *image.Gray {
	for _, box := range boxes {
		raster.Erase(g, box)
	}
	return g
}
