package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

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

// accents maps the accents that TeX draws by themselves, over a letter, to combining marks.
var accents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307, '¨': 0x308, '˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327,
}

// spell returns a word as it would be typed: without ligatures, shaped forms or loose accents.
func spell(glyphs []glyph) string {
	var text strings.Builder
	for i := 0; i < len(glyphs); i++ {
		switch r := glyphs[i].char; {
		case r >= ' ' && r <= '~' && r != '`':
			text.WriteByte(byte(r))
		case accents[r] != 0 && i+1 < len(glyphs) && over(glyphs[i], glyphs[i+1]):
			i++
			text.WriteString(strings.ReplaceAll(string(glyphs[i].char), "ı", "i") + string(accents[r]))
		case accents[r] != 0 && i > 0 && over(glyphs[i], glyphs[i-1]):
			text.WriteRune(accents[r])
		case r == '\u00ad':
			text.WriteByte('-')
		case r >= 0xfb00 && r <= 0xfdff, r >= 0xfe70 && r <= 0xfefc, r >= 0x2e80 && r <= 0x2fdf:
			text.WriteString(norm.NFKC.String(string(r)))
		case meaningless(r):
			// By itself it is a bullet or an ornament. Inside a word, a letter is missing.
			if i > 0 && i+1 < len(glyphs) && inWord(glyphs[i-1].char) && inWord(glyphs[i+1].char) {
				text.WriteRune(unicode.ReplacementChar)
			}
		case r != '\ufeff' && r != '\u200b' && !unicode.Is(unicode.Bidi_Control, r):
			text.WriteRune(r)
		}
	}
	return norm.NFC.String(text.String())
}

func over(accent, letter glyph) bool {
	middle := (accent.left + accent.right) / 2
	return unicode.IsLetter(letter.char) && letter.left < middle && middle < letter.right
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
