package ocr

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/usher-onboarding/usher/agents/internal/mrzscan"
	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// sureConfidence is the confidence of a word that no other reading is likely to better.
	sureConfidence = 0.88
	// fairConfidence is the confidence of a word that is more likely right than wrong.
	fairConfidence = 0.7
	// garbledConfidence is the mean below which a page may be the wrong way up.
	garbledConfidence = 0.55
	// lettersPerSlip marks a page as clean, and not worth another pass, if fewer than one in so many is in doubt.
	lettersPerSlip = 150
	// rereadLetters is how many letters may be read again over all later passes: a few seconds of work.
	rereadLetters = 2500
	// rereadPixels bounds those passes in the same way for a full page.
	rereadPixels = 12_000_000
)

// treatment is one way to show a page to tesseract. Each suits other faults, so their mistakes differ.
type treatment struct {
	// blur joins the pieces of worn and dotted letters.
	blur float64
	// gain strengthens faint print, and dirt with it.
	gain int
	// gamma above 1 thickens the strokes.
	gamma float64
	// across and down stretch the picture.
	across, down float64
}

var treatments = []treatment{
	{blur: 0.6, gain: 2, gamma: 1.5, across: 1, down: 1},
	{blur: 1.5, gain: 3, gamma: 2.2, across: 1, down: 1},
	{blur: 0.8, gain: 1, gamma: 1, across: 1.2, down: 1},
	{blur: 0.9, gain: 3, gamma: 2, across: 0.75, down: 0.75},
}

func (t treatment) ink(g *image.Gray) *image.Gray {
	ink := raster.Clean(raster.Blur(g, t.blur), letterPixels*6/10, t.gain)
	var curve [256]uint8
	for shade := range curve {
		curve[shade] = uint8(raster.White * math.Pow(float64(shade)/raster.White, t.gamma))
	}
	for i, shade := range ink.Pix {
		ink.Pix[i] = curve[shade]
	}
	eraseRules(ink)
	eraseDashes(ink)
	return ink
}

// sheet is a page that has been read once.
type sheet struct {
	picture *image.Gray
	narrow  bool
	zone    mrzscan.Zone
	// printed holds the areas that are left for tesseract.
	printed []image.Rectangle
	first   reading
}

func (e *Engine) begin(ctx context.Context, g *image.Gray, narrow bool) (sheet, error) {
	s := sheet{narrow: narrow}
	if s.zone, _ = mrzscan.Find(g); s.zone.UpsideDown {
		g = raster.Turn(g, 2)
	}
	invertBanners(g)
	zone := slices.Concat(s.zone.Boxes...)
	s.picture = g
	s.printed = printedAreas(without(treatment{blur: 1.5, gain: 3, gamma: 1.8}.ink(g), zone))
	var err error
	s.first, err = e.pass(ctx, s, treatments[0], zone, narrow)
	return s, err
}

// pass reads what is printed outside the boxes that are done.
func (e *Engine) pass(ctx context.Context, s sheet, t treatment, done []image.Rectangle, oneBlock bool) (reading, error) {
	if len(s.printed) == 0 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	ink := without(only(t.ink(s.picture), s.printed), done)
	lines, err := e.recognise(ctx, raster.Stretch(ink, t.across, t.down), oneBlock)
	back := func(p image.Point) image.Point { return image.Pt(int(float64(p.X)/t.across), int(float64(p.Y)/t.down)) }
	for i, l := range lines {
		for j, w := range l.words {
			l.words[j].box = image.Rectangle{Min: back(w.box.Min), Max: back(w.box.Max)}
		}
		lines[i].words = l.words.mended()
	}
	return lines, err
}

// upright tries a sample of a garbled page in the other three directions, and begins again if one is far better.
func (e *Engine) upright(ctx context.Context, s sheet) (sheet, error) {
	if s.zone.Lines != nil || len(s.printed) < minLetters || s.first.words().confidence() >= garbledConfidence {
		return s, nil
	}
	middle := s.printed[len(s.printed)/2].Min
	box := image.Rect(s.picture.Rect.Dx()/2, middle.Y, s.picture.Rect.Dx()/2, middle.Y).Inset(-18 * letterPixels)
	sample := treatments[1].ink(raster.Crop(only(s.picture, s.printed), box))
	legible := func(words phrase) int {
		return slices.DeleteFunc(words, func(w word) bool { return w.length() < 3 }).letters(fairConfidence)
	}
	toBeat := minLetters + 2*legible(slices.DeleteFunc(s.first.words(), func(w word) bool { return !w.box.Overlaps(box) }))
	for _, quarters := range []int{2, 1, 3} {
		lines, err := e.recognise(ctx, raster.Turn(sample, quarters), true)
		if err != nil {
			return s, err
		}
		if legible(lines.words()) > toBeat {
			return e.begin(ctx, raster.Turn(s.picture, quarters), s.narrow)
		}
	}
	return s, nil
}

// finish reads again whatever is doubtful or was passed over, for as long as that is worth its cost.
func (e *Engine) finish(ctx context.Context, s sheet) (document.Page, error) {
	done := slices.Concat(s.zone.Boxes...)
	var doubtful phrase
	for _, l := range s.first {
		if !l.sure() {
			doubtful = append(doubtful, l.words...)
			continue
		}
		for _, w := range l.words {
			done = append(done, w.box.Inset(-3))
		}
	}
	passedOver := uncovered(s.printed, s.first.words())
	passes := min(len(treatments)-1, rereadLetters/(doubtful.letters(0)+passedOver+1))
	if !s.narrow {
		passes = min(passes, rereadPixels/len(s.picture.Pix))
	}
	if trouble := doubtful.letters(0) - doubtful.letters(fairConfidence) + passedOver; lettersPerSlip*trouble <= s.first.words().letters(0) {
		passes = 0
	}
	var later []reading
	for _, t := range treatments[1 : 1+passes] {
		lines, err := e.pass(ctx, s, t, done, true)
		if err != nil {
			return document.Page{}, err
		}
		later = append(later, lines)
	}
	lines, rejected := vote(s.first, later)
	for i, text := range s.zone.Lines {
		boxes := s.zone.Boxes[i]
		lines = append(lines, line{phrase{{text, boxes[0].Union(boxes[len(boxes)-1]), s.zone.Confidence}}, i == 0})
	}
	page := lines.page()
	// What was too garbled to keep still counts, or the worst pages would look the cleanest.
	page.MRZ, page.OCR.Confidence = s.zone.Lines, append(lines.words(), rejected...).confidence()
	if page.Text == "" && len(s.printed) >= minLetters {
		page.Unread = "no text could be recognised in the picture"
	}
	return page, nil
}

func (l line) sure() bool {
	return l.words.letters(0) > 2 && l.words.letters(sureConfidence) == l.words.letters(0)
}

// uncovered counts the printed areas in which no word was read.
func uncovered(printed []image.Rectangle, words phrase) int {
	const cell = letterPixels
	covered := map[image.Point]bool{}
	for _, w := range words {
		for y := w.box.Min.Y / cell; y <= w.box.Max.Y/cell; y++ {
			for x := w.box.Min.X / cell; x <= w.box.Max.X/cell; x++ {
				covered[image.Pt(x, y)] = true
			}
		}
	}
	n := 0
	for _, area := range printed {
		if !covered[area.Min.Add(area.Max).Div(2*cell)] {
			n++
		}
	}
	return n
}
