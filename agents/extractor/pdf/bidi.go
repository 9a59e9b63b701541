package pdf

import (
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/agents/internal/layout"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// asSpelled takes the glyphs of a word in a line with right-to-left text, from left to right, and returns them in
// the order of writing. Figures and Latin letters inside it keep their own order.
func asSpelled(glyphs []glyph) []glyph {
	parts := clusters(slices.Clone(glyphs))
	forward := func(i int) bool {
		r := parts[i][0].char
		return unicode.IsDigit(r) || unicode.IsLetter(r) && !layout.RightToLeft(r)
	}
	slices.Reverse(parts)
	for start := 0; start < len(parts); start++ {
		if !forward(start) {
			continue
		}
		end := start
		for i := start; i < len(parts) && !layout.RightToLeft(parts[i][0].char); i++ {
			if forward(i) {
				end = i
			}
		}
		slices.Reverse(parts[start : end+1])
		start = end
	}
	for _, part := range parts {
		mendLigature(part)
	}
	spelled := slices.Concat(parts...)
	faceBrackets(spelled)
	return spelled
}

// ligatures are those that every Arabic font has.
var ligatures = []string{"الله", "لله", "لا", "لأ", "لإ", "لآ"}

// mendLigature turns back the letters of a ligature, which pdfium may have turned round with the rest of the line.
func mendLigature(cluster []glyph) {
	letters := slices.IndexFunc(cluster, func(g glyph) bool { return isMark(g.char) })
	if letters < 0 {
		letters = len(cluster)
	}
	var backwards []rune
	for _, g := range slices.Backward(cluster[:letters]) {
		backwards = append(backwards, g.char)
	}
	if slices.Contains(ligatures, string(backwards)) {
		slices.Reverse(cluster[:letters])
	}
}

// faceBrackets makes a bracket before a word an opening one, and one after it a closing one. Fonts and pdfium each
// may or may not have mirrored it.
func faceBrackets(word []glyph) {
	const opening, closing = "([{", ")]}"
	alphanumeric := func(g glyph) bool { return plaintext.Alphanumeric(g.char) }
	first, last := slices.IndexFunc(word, alphanumeric), len(word)-1
	if first < 0 {
		return
	}
	for !alphanumeric(word[last]) {
		last--
	}
	for i, g := range word {
		if at := strings.IndexRune(closing, g.char); at >= 0 && i < first {
			word[i].char = rune(opening[at])
		} else if at := strings.IndexRune(opening, g.char); at >= 0 && i > last {
			word[i].char = rune(closing[at])
		}
	}
}

// moveFullStop mends a right-to-left line that was set in a left-to-right paragraph, as many programs do. Its
// closing punctuation then stands on the right, before its first word. The words run from left to right.
func moveFullStop(words []layout.Word) {
	if len(words) == 0 {
		return
	}
	first, last := &words[len(words)-1], &words[0]
	if rest := strings.TrimLeft(first.Text, ".,:;!?،"); rest != "" && first.Direction() < 0 {
		stop := first.Text[:len(first.Text)-len(rest)]
		first.Text = rest
		last.Text += stop
	}
}
