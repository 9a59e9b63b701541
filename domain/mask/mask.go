// Package mask hides card and account numbers in text and in JSON.
//
// A mask reads "[card ****1111]", "[iban ****4321]", "[account ****5678]" or "[code ****]". Masking is idempotent, and
// takes time in proportion to its input.
package mask

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPasses bounds the search for a fixed point. One mask can expose its neighbour, so the text is read again.
const maxPasses = 6

// Text returns s with every card and account number masked, and whether it found any.
func Text(s string) (string, bool) { return labelled(s, nil, maxPasses) }

// labelled is Text for a value that follows a label, such as a JSON member's name.
func labelled(s string, label []byte, passes int) (string, bool) {
	for pass := range passes {
		text, offsets := fold([]byte(s))
		spans := find(text, label)
		if len(spans) == 0 {
			return s, pass > 0
		}
		var out strings.Builder
		done := 0
		for _, sp := range spans {
			from, to := sp.from, sp.to
			if offsets != nil {
				from, to = offsets[from], offsets[to-1]
				_, size := utf8.DecodeRuneInString(s[to:])
				to += size
			}
			out.WriteString(s[done:from])
			out.WriteString("[" + sp.kind + " ****" + strings.TrimRight(string(sp.tail[:]), "\x00") + "]")
			done = to
		}
		out.WriteString(s[done:])
		s = out.String()
	}
	// Only contrived text gets here. Hiding all of its digits keeps both promises.
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '*'
		}
		return r
	}, s), true
}

// fold maps each visible character to one ASCII byte, so that the finders need to know no Unicode. The offsets
// give each byte's place in s. They are nil when s is ASCII already.
func fold(s []byte) (text []byte, offsets []int) {
	ascii := 0
	for ascii < len(s) && s[ascii] < utf8.RuneSelf {
		ascii++
	}
	if ascii == len(s) {
		return s, nil
	}
	text, offsets = make([]byte, 0, len(s)), make([]int, 0, len(s))
	for i, r := range string(s) {
		if r < utf8.RuneSelf || !unicode.Is(unicode.Cf, r) {
			text, offsets = append(text, foldRune(r)), append(offsets, i)
		}
	}
	return text, offsets
}

func foldRune(r rune) byte {
	switch {
	case r < utf8.RuneSelf:
		return byte(r)
	case '！' <= r && r <= '～':
		return byte(r - '！' + '!')
	case unicode.IsDigit(r):
		// Unicode keeps each script's digits together, from zero to nine.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + byte((r-zero)%10)
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Dash, r), r == 'ー':
		return '-'
	case r == '·', r == '・', r == '•':
		return '.'
	}
	return '?'
}
