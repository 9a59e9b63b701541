package pdf

import (
	"cmp"
	"slices"
	"sort"
	"unicode"
)

func isMark(r rune) bool { return r >= 0x300 && unicode.Is(unicode.Mn, r) }

// settleMarks puts each vowel sign or accent of a line right after the letter that it stands on. pdfium may give it
// elsewhere in the line, and then misjudges the space that follows.
func settleMarks(glyphs []glyph) []glyph {
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return isMark(g.char) }) {
		return glyphs
	}
	marks := marksByLetter(glyphs)
	if marks == nil {
		return glyphs
	}
	settled := make([]glyph, 0, len(glyphs))
	for i, g := range glyphs {
		if isMark(g.char) {
			continue
		}
		if len(settled) > 0 && (isMark(glyphs[i-1].char) || meaningless(glyphs[i-1].char)) {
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

// marksByLetter returns the marks under the index of their letter, or nil if there is no letter.
func marksByLetter(glyphs []glyph) map[int][]glyph {
	var letters []int
	for i, g := range glyphs {
		if !isMark(g.char) {
			letters = append(letters, i)
		}
	}
	if letters == nil {
		return nil
	}
	previous := letters[0]
	slices.SortStableFunc(letters, func(a, b int) int { return cmp.Compare(glyphs[a].left, glyphs[b].left) })
	marks := map[int][]glyph{}
	for i, g := range glyphs {
		if !isMark(g.char) {
			previous = i
			continue
		}
		middle, best := (g.left+g.right)/2, previous
		distance := func(j int) float64 { return max(glyphs[j].left-middle, middle-glyphs[j].right, 0) }
		if distance(best) > max(0.05*g.size, 0.35*(g.right-g.left)) {
			next := sort.Search(len(letters), func(j int) bool { return glyphs[letters[j]].left > middle })
			for _, j := range letters[max(next-2, 0):min(next+1, len(letters))] {
				if distance(j) <= distance(best) {
					best = j
				}
			}
		}
		marks[best] = append(marks[best], g)
	}
	return marks
}
