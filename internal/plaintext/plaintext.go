// Package plaintext tidies and compares texts.
package plaintext

import (
	"strings"
	"unicode"
)

// Tidy returns a text with single spaces between its words, and none around them.
func Tidy(text string) string { return strings.Join(strings.Fields(text), " ") }

// Squeeze returns a text without its white space.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// Alphanumeric reports whether a character is a letter or a digit, in any script.
func Alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Edits counts the characters that must be added, dropped or changed to make one text of the other.
func Edits[C byte | rune](a, b []C) int {
	row := make([]int, 0, 16) // on the stack, for a word
	for j := range len(b) + 1 {
		row = append(row, j)
	}
	for i := range a {
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
