package pdf

import (
	"math"
	"slices"
	"unicode"
)

func isMark(r rune) bool { return r >= 0x300 && unicode.Is(unicode.Mn, r) }

// settleMarks puts each vowel sign or accent of a line right after the letter that it stands on. pdfium may give it
// some letters later, and then misjudges the space that follows.
func settleMarks(glyphs []glyph) []glyph {
	const reach = 12
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return isMark(g.char) }) {
		return glyphs
	}
	marks := map[int][]glyph{}
	base := 0
	for i, g := range glyphs {
		if !isMark(g.char) || i == 0 {
			base = i
			continue
		}
		middle := (g.left + g.right) / 2
		distance := func(j int) float64 { return max(glyphs[j].left-middle, middle-glyphs[j].right, 0) }
		best, astray := base, distance(base) > max(0.05*g.size, 0.35*(g.right-g.left))
		for j := max(i-reach, 0); astray && j < min(i+reach, len(glyphs)); j++ {
			if !isMark(glyphs[j].char) && distance(j) < distance(best) {
				best = j
			}
		}
		marks[best] = append(marks[best], g)
	}
	settled := make([]glyph, 0, len(glyphs))
	for i, g := range glyphs {
		if i > 0 && isMark(g.char) {
			continue
		}
		if i > 0 && (isMark(glyphs[i-1].char) || meaningless(glyphs[i-1].char)) {
			last := settled[len(settled)-1]
			if len(settled) > 1 && meaningless(last.char) {
				last.right = max(last.right, settled[len(settled)-2].right)
			}
			if g.before = 0; max(g.left-last.right, last.left-g.right) > 0.15*g.size {
				g.before = ' '
			}
		}
		settled = append(settled, g)
		for _, mark := range marks[i] {
			g.char, g.before = mark.char, 0
			settled = append(settled, g)
		}
	}
	return settled
}

// closeUpHeadings takes the spaces out of capitals that are set wide, so that "I N V O I C E" is a word.
func closeUpHeadings(glyphs []glyph) {
	const minLetters = 5
	gap := func(i int) float64 { return (glyphs[i].left - glyphs[i-1].right) / glyphs[i].size }
	for start, end := 0, 0; start < len(glyphs); start = max(end, start+1) {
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
