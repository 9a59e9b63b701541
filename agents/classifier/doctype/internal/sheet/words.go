package sheet

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Word is a run of letters, a run of digits, or one of # and %. Its Text is in lower case and has no accents.
type Word struct {
	Start, End int
	Text       string
}

// Numeric reports whether the word is a run of digits.
func (w Word) Numeric() bool { return w.Text[0] >= '0' && w.Text[0] <= '9' }

// Words splits a text. Initials, as in T.V.A., and spaced capitals, as in I N V O I C E, make one word.
func Words(text string) []Word {
	words := make([]Word, 0, min(len(text)/5+1, 16))
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		start, digits := i, r >= '0' && r <= '9'
		i += size
		switch {
		case r == '#' || r == '%' || r == '№':
		case digits:
			for i < len(text) && text[i] >= '0' && text[i] <= '9' {
				i++
			}
		case unicode.IsLetter(r):
			i += letters(text[i:])
		default:
			continue
		}
		if folded := fold(text[start:i]); folded != "" {
			words = append(words, Word{Start: start, End: i, Text: folded})
		}
	}
	return joinLetters(text, words)
}

func letters(text string) int {
	for i, r := range text {
		if !unicode.IsLetter(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)) {
			return i
		}
	}
	return len(text)
}

func fold(word string) string {
	if len(word) == utf8.RuneCountInString(word) {
		return strings.ToLower(word)
	}
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word)), "ß", "ss")
}

func joinLetters(text string, words []Word) []Word {
	single := func(w Word) bool { return len(w.Text) == 1 && w.Text[0] >= 'a' }
	joined := words[:0]
	for i := 0; i < len(words); {
		word, n, gap := words[i], 1, ""
		for ; i+n < len(words) && single(word) && single(words[i+n]); n++ {
			next := text[words[i+n-1].End:words[i+n].Start]
			if next != "." && next != " " || n > 1 && next != gap {
				break
			}
			gap = next
		}
		if gap == " " && n < 4 {
			n = 1
		}
		for _, letter := range words[i+1 : i+n] {
			word.Text, word.End = word.Text+letter.Text, letter.End
		}
		joined, i = append(joined, word), i+n
	}
	return joined
}
