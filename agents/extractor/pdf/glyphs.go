package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/usher-onboarding/usher/agents/internal/layout"
)

const maxPageCharacters = 500_000

// glyph is a character other than white space. Its place is given with the page turned so that its text runs from
// left to right, and y grows downwards.
type glyph struct {
	char        rune
	left, right float64
	setting
	// box is its place on the page as it is stored.
	box structs.FPDF_FS_RECTF
	// before is the white space that pdfium puts before it: 0, a space or a new line.
	before rune
	// unmapped says that the font does not tell what the glyph means, so that char is only its code.
	unmapped bool
}

// setting is what neighbouring glyphs share.
type setting struct {
	baseline, size float64
	angle          angle
}

// angle is the direction of text, in degrees against the clock, rounded so that a slight slope does not count.
type angle int

func angleOf(m structs.FPDF_FS_MATRIX) angle {
	const step = 15
	return angle((int(math.Round(math.Atan2(float64(m.B), float64(m.A))*180/math.Pi/step))*step + 360) % 360)
}

// turn returns how far a point of the page is along text at this angle, and how far below it.
func (a angle) turn(x, y float64) (along, below float64) {
	if a == 0 {
		return x, -y
	}
	sin, cos := math.Sincos(float64(a) * math.Pi / 180)
	return x*cos + y*sin, x*sin - y*cos
}

func (a angle) turnBox(box structs.FPDF_FS_RECTF) (left, top, right, bottom float64) {
	x1, y1 := a.turn(float64(box.Left), float64(box.Top))
	x2, y2 := a.turn(float64(box.Right), float64(box.Bottom))
	return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
}

// glyphs returns a page's glyphs in the order in which pdfium gives them, which is mostly that of drawing.
func (f *file) glyphs(index int) ([]glyph, error) {
	loaded, err := f.pdfium.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: f.page(index)})
	if err != nil {
		return nil, err
	}
	text := loaded.TextPage
	defer func() { _, _ = f.pdfium.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}) }()
	count, err := f.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil {
		return nil, err
	}
	if count.Count > maxPageCharacters {
		return nil, errTooMuchText
	}
	glyphs := make([]glyph, 0, max(count.Count, 0))
	var last glyph
	var before rune
	ask := &requests.FPDFText_GetUnicode{TextPage: text}
	for ask.Index = 0; ask.Index < count.Count; ask.Index++ {
		answer, err := f.pdfium.FPDFText_GetUnicode(ask)
		if err != nil {
			return nil, err
		}
		char := rune(answer.Unicode)
		switch {
		case char == '\r' || char == '\n':
			before = cmp.Or(before, '\n')
		case unicode.IsSpace(char):
			before = ' '
		case utf16.IsSurrogate(char) && utf16.IsSurrogate(last.char):
			last.char = utf16.DecodeRune(last.char, char)
			glyphs[len(glyphs)-1] = last
		default:
			if last, err = f.place(text, ask.Index, last); err != nil {
				return nil, err
			}
			last.char, last.before, before = char, before, 0
			if char == 2 && f.isHyphen(text, ask.Index) {
				last.char = '-'
			}
			mapping, err := f.pdfium.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: ask.Index})
			last.unmapped = err == nil && mapping.HasUnicodeMapError
			glyphs = append(glyphs, last)
		}
	}
	turnVerticalWriting(glyphs)
	return glyphs, nil
}

// isHyphen tells the code by which pdfium marks a hyphen at the end of a line from the same code in a broken font.
func (f *file) isHyphen(text references.FPDF_TEXTPAGE, index int) bool {
	answer, err := f.pdfium.FPDFText_IsHyphen(&requests.FPDFText_IsHyphen{TextPage: text, Index: index})
	return err == nil && answer.IsHyphen
}

// place finds where a glyph stands. Its setting takes three more calls, which are saved while it is level with the last.
func (f *file) place(text references.FPDF_TEXTPAGE, index int, last glyph) (glyph, error) {
	loose, err := f.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: index})
	if err != nil {
		return glyph{}, err
	}
	g := glyph{box: loose.Rect, setting: last.setting}
	level := g.box.Top == last.box.Top && g.box.Bottom == last.box.Bottom
	if last.angle%180 != 0 {
		level = g.box.Left == last.box.Left && g.box.Right == last.box.Right
	}
	if !level || last.size == 0 {
		if g.setting, err = f.setting(text, index, g.box); err != nil {
			return glyph{}, err
		}
	}
	g.left, _, g.right, _ = g.angle.turnBox(g.box)
	return g, nil
}

func (f *file) setting(text references.FPDF_TEXTPAGE, index int, box structs.FPDF_FS_RECTF) (setting, error) {
	matrix, err := f.pdfium.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: index})
	if err != nil {
		return setting{}, err
	}
	font, err := f.pdfium.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: index})
	if err != nil {
		return setting{}, err
	}
	origin, err := f.pdfium.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: text, Index: index})
	if err != nil {
		return setting{}, err
	}
	m := matrix.Matrix
	if font.FontSize < 0 {
		m.A, m.B = -m.A, -m.B
	}
	s := setting{angle: angleOf(m), size: math.Abs(font.FontSize) * math.Hypot(float64(m.C), float64(m.D))}
	_, s.baseline = s.angle.turn(origin.X, origin.Y)
	// A Type 3 font has a scale of its own, so that its stated size can mean nothing.
	if _, top, _, bottom := s.angle.turnBox(box); s.size < (bottom-top)/4 {
		s.size = bottom - top
	}
	return s, nil
}

// turnVerticalWriting treats East Asian text that is written downwards as lines that are turned on their side.
func turnVerticalWriting(glyphs []glyph) {
	down := 0
	for i := 1; i < len(glyphs); i++ {
		a, b := glyphs[i-1], glyphs[i]
		step := b.baseline - a.baseline
		if layout.Ideographic(b.char) && b.angle == 0 && math.Abs(b.left-a.left) < b.size/4 && step > b.size/2 && step < 1.5*b.size {
			down++
		}
	}
	if down*2 <= len(glyphs) {
		return
	}
	for i := range glyphs {
		if g := &glyphs[i]; g.angle == 0 {
			g.angle = 270
			g.left, _, g.right, g.baseline = g.angle.turnBox(g.box)
		}
	}
}

// run is the glyphs of a page that have one angle.
type run struct {
	angle  angle
	glyphs []glyph
}

// byAngle returns at least one run, the largest first.
func byAngle(glyphs []glyph) []run {
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return g.angle != 0 }) {
		return []run{{0, glyphs}}
	}
	var runs []run
	for _, g := range glyphs {
		at := slices.IndexFunc(runs, func(r run) bool { return r.angle == g.angle })
		if at < 0 {
			at, runs = len(runs), append(runs, run{angle: g.angle})
		}
		runs[at].glyphs = append(runs[at].glyphs, g)
	}
	slices.SortStableFunc(runs, func(a, b run) int { return len(b.glyphs) - len(a.glyphs) })
	return runs
}
