package layout

import (
	"slices"
	"unicode"
)

// RightToLeft reports whether a character is a letter of a script that is written from right to left.
func RightToLeft(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// Direction is -1 for a right-to-left word, 1 for a left-to-right one, and 0 for one without letters.
func (w Word) Direction() int {
	for _, r := range w.Text {
		if RightToLeft(r) {
			return -1
		}
		if unicode.IsLetter(r) {
			return 1
		}
	}
	return 0
}

// inReadingOrder takes words from left to right. The phrase runs the way most of its words do, and each run of
// words in the other direction keeps its own order.
func inReadingOrder(words []Word) []Word {
	if !slices.ContainsFunc(words, func(w Word) bool { return w.Direction() < 0 }) {
		return words
	}
	words = slices.Clone(words)
	balance, against := 0, -1
	for _, w := range words {
		balance += w.Direction()
	}
	if balance <= 0 {
		slices.Reverse(words)
		against = 1
	}
	for start := 0; start < len(words); start++ {
		if words[start].Direction() != against {
			continue
		}
		end := start
		for i := start; i < len(words) && words[i].Direction() != -against; i++ {
			if words[i].Direction() == against {
				end = i
			}
		}
		slices.Reverse(words[start : end+1])
		start = end
	}
	return words
}
