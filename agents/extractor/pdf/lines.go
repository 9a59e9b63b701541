package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode"

	"github.com/usher-onboarding/usher/agents/internal/layout"
)

// line is words that were drawn one after another at the same height.
type line struct{ words []layout.Word }

func (l line) text() string { return layout.Phrase(l.words) }

// box returns the bounds of the line.
func (l line) box() layout.Word {
	box := l.words[0]
	for _, w := range l.words[1:] {
		box = union(box, w)
	}
	return box
}

func union(a, b layout.Word) layout.Word {
	return layout.Word{Left: min(a.Left, b.Left), Top: min(a.Top, b.Top), Right: max(a.Right, b.Right), Bottom: max(a.Bottom, b.Bottom)}
}

func intoLines(glyphs []glyph) []line {
	var lines []line
	start, main := 0, 0
	for i := 1; i <= len(glyphs); i++ {
		if i < len(glyphs) && (level(glyphs[main], glyphs[i]) || level(glyphs[i-1], glyphs[i])) {
			if isMark(glyphs[main].char) || glyphs[i].size >= glyphs[main].size && !isMark(glyphs[i].char) {
				main = i
			}
			continue
		}
		if words := intoWords(glyphs[start:i]); len(words) > 0 {
			lines = append(lines, line{words})
		}
		start, main = i, i
	}
	return lines
}

// level reports whether b goes on with a's line, perhaps raised or lowered.
func level(a, b glyph) bool {
	step := math.Abs(a.baseline - b.baseline)
	if isMark(a.char) || isMark(b.char) {
		return step <= 0.75*b.size
	}
	return step <= 0.4*min(a.size, b.size) || step <= 0.6*max(a.size, b.size) && b.left > a.left-b.size
}

func intoWords(glyphs []glyph) []layout.Word {
	mirrored := slices.ContainsFunc(glyphs, func(g glyph) bool { return layout.RightToLeft(g.char) })
	glyphs = settleMarks(glyphs)
	if a := glyphs[0].angle; mirrored || a != 0 && a%90 == 0 || glyphs[0].left > glyphs[len(glyphs)-1].right {
		glyphs = leftToRight(glyphs)
	}
	closeUpHeadings(glyphs)
	var words []layout.Word
	start := 0
	for i := 1; i <= len(glyphs); i++ {
		if i < len(glyphs) && !parted(glyphs[i-1], glyphs[i]) {
			continue
		}
		if w := word(glyphs[start:i], mirrored); w.Text != "" {
			words = append(words, w)
		}
		start = i
	}
	if mirrored {
		moveFullStop(words)
	}
	return words
}

// parted reports whether a word ends between two glyphs. pdfium sees a new line after any raised figure.
func parted(a, b glyph) bool {
	gap, size := b.left-a.right, max(a.size, b.size)
	if b.before == '\n' {
		return gap > 0.15*size || gap < -size
	}
	return b.before == ' ' || gap > size || gap < -4*size
}

func word(glyphs []glyph, mirrored bool) layout.Word {
	main := glyphs[0]
	w := layout.Word{Left: main.left, Right: main.right}
	for _, g := range glyphs {
		if g.size > main.size {
			main = g
		}
		w.Left, w.Right = min(w.Left, g.left), max(w.Right, g.right)
	}
	w.Top, w.Bottom = main.baseline-0.8*main.size, main.baseline+0.2*main.size
	if mirrored {
		glyphs = asSpelled(glyphs)
	}
	w.Text = spell(glyphs)
	return w
}

// leftToRight sorts a line's glyphs by place. pdfium's order cannot be trusted in right-to-left or turned text.
func leftToRight(glyphs []glyph) []glyph {
	type span struct{ start, end int }
	var spans []span
	start := 0
	for _, c := range clusters(glyphs) {
		spans = append(spans, span{start, start + len(c)})
		start += len(c)
	}
	middle := func(s span) float64 { return glyphs[s.start].left + glyphs[s.start].right }
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(middle(a), middle(b)) })
	sorted := make([]glyph, 0, len(glyphs))
	for i, s := range spans {
		g := glyphs[s.start]
		g.before = 0
		if i > 0 {
			last := spans[i-1]
			// Between glyphs that pdfium also has side by side, its own space counts at a narrower gap.
			spaced := last.end == s.start && glyphs[s.start].before == ' ' || s.end == last.start && glyphs[last.start].before == ' '
			if gap := g.left - glyphs[last.start].right; gap > 0.2*g.size || spaced && gap > 0.02*g.size {
				g.before = ' '
			}
		}
		sorted = append(sorted, g)
		for _, rest := range glyphs[s.start+1 : s.end] {
			g.char, g.before = rest.char, 0
			sorted = append(sorted, g)
		}
	}
	return sorted
}

// clusters splits glyphs into what moves as one: a letter with its marks, or the letters of a ligature.
func clusters(glyphs []glyph) [][]glyph {
	var found [][]glyph
	start := 0
	for i := 1; i <= len(glyphs); i++ {
		if i == len(glyphs) || glyphs[i].box != glyphs[start].box {
			found, start = append(found, glyphs[start:i]), i
		}
	}
	return found
}

// closeUpHeadings takes the spaces out of capitals that are set wide, so that "I N V O I C E" is a word.
func closeUpHeadings(glyphs []glyph) {
	const minLetters = 5
	gap := func(i int) float64 { return (glyphs[i].left - glyphs[i-1].right) / glyphs[i].size }
	var end int
	for start := 0; start < len(glyphs); start = max(end, start+1) {
		for end = start; end < len(glyphs) && unicode.IsUpper(glyphs[end].char) && (end == start || math.Abs(gap(end)) < 1); {
			end++
		}
		if end-start < minLetters {
			continue
		}
		gaps := make([]float64, 0, end-start)
		for i := start + 1; i < end; i++ {
			gaps = append(gaps, gap(i))
		}
		slices.Sort(gaps)
		if usual := gaps[len(gaps)/2]; usual > 0.08 {
			for i := start + 1; i < end; i++ {
				if glyphs[i].before = 0; gap(i) > usual+0.15 {
					glyphs[i].before = ' '
				}
			}
		}
	}
}
