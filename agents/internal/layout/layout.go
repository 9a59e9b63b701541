// Package layout sets words out as plain text that looks like their page.
package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/internal/plaintext"
)

// maxColumn is the furthest column at which a gap can end, so that padding is bounded whatever the coordinates.
const maxColumn = 240

// Word is a word and its box, in any one unit. Y grows downwards.
type Word struct {
	Text                     string
	Left, Top, Right, Bottom float64
}

func (w Word) height() float64 { return w.Bottom - w.Top }
func (w Word) middle() float64 { return (w.Top + w.Bottom) / 2 }
func (w Word) length() float64 { return float64(utf8.RuneCountInString(w.Text)) }

// Rows returns a line for each visual row, and an empty line where rows stand well apart. Text that starts at the
// same place starts in the same column, and two or more spaces appear only at a gap wider than a space.
// The words may come in any order.
func Rows(words []Word) string {
	words = usable(words)
	if len(words) == 0 {
		return ""
	}
	rows := intoRows(words)
	lines := make([][]Word, len(rows))
	for i, r := range rows {
		lines[i] = cells(r.words)
	}
	margin, unit := words[0].Left, columnWidth(words, lines)
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
			if above := rows[i-1]; rows[i].level-above.level > 2*max(above.height, rows[i].height) {
				out.WriteByte('\n')
			}
		}
		at := 0
		for j, cell := range line {
			pad := int(math.Round((cell.Left-margin)/unit)) - at
			if j > 0 {
				pad = max(pad, 2)
			}
			out.WriteString(strings.Repeat(" ", pad))
			out.WriteString(cell.Text)
			at += pad + int(cell.length())
		}
	}
	return out.String()
}

// usable returns the words that have text and a real box, from left to right.
func usable(words []Word) []Word {
	kept := make([]Word, 0, len(words))
	for _, w := range words {
		w.Text = plaintext.Tidy(w.Text)
		if size := math.Abs(w.Left) + math.Abs(w.Top) + math.Abs(w.Right) + math.Abs(w.Bottom); w.Text != "" && size < 1e12 {
			kept = append(kept, Word{w.Text, min(w.Left, w.Right), min(w.Top, w.Bottom), max(w.Left, w.Right), max(w.Top, w.Bottom)})
		}
	}
	slices.SortStableFunc(kept, func(a, b Word) int { return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Top, b.Top)) })
	return kept
}

// cells joins the words of a row into phrases, which end at real gaps.
func cells(words []Word) []Word {
	var found []Word
	start := 0
	for i := 1; i <= len(words); i++ {
		if i < len(words) && !apart(words[i-1], words[i]) {
			continue
		}
		found = append(found, Word{Text: Phrase(words[start:i]), Left: words[start].Left})
		start = i
	}
	return found
}

// apart tells a gap from a space, which is a whole character wide in a fixed font and half of one in others.
func apart(a, b Word) bool {
	character := (a.Right - a.Left + b.Right - b.Left) / (a.length() + b.length())
	return b.Left-a.Right > max(1.75*character, 0.7*min(a.height(), b.height()))
}

// Phrase joins words that are given from left to right, in the order in which they are read.
func Phrase(words []Word) string {
	words = inReadingOrder(words)
	var out strings.Builder
	for i, w := range words {
		if i > 0 && !unspaced(words[i-1], w) {
			out.WriteByte(' ')
		}
		out.WriteString(w.Text)
	}
	return out.String()
}

// unspaced reports whether two words are neighbours in a script that writes no spaces.
func unspaced(a, b Word) bool {
	last, _ := utf8.DecodeLastRuneInString(a.Text)
	first, _ := utf8.DecodeRuneInString(b.Text)
	return Ideographic(last) && Ideographic(first) && b.Left-a.Right < 0.3*a.height()
}

// Ideographic reports whether a character is Chinese or Japanese.
func Ideographic(r rune) bool {
	return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// columnWidth is the width of a usual character, narrowed so that phrases in small print end before the next begins.
func columnWidth(words []Word, lines [][]Word) float64 {
	usual := median(words, func(w Word) float64 { return (w.Right - w.Left) / w.length() })
	unit := usual
	for _, line := range lines {
		for i := 1; i < len(line); i++ {
			unit = min(unit, (line[i].Left-line[i-1].Left)/(line[i-1].length()+2))
		}
	}
	return max(unit, 0.7*usual, (words[len(words)-1].Left-words[0].Left)/maxColumn, 1e-9)
}

func median(words []Word, of func(Word) float64) float64 {
	values := make([]float64, len(words))
	for i, w := range words {
		values[i] = of(w)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
