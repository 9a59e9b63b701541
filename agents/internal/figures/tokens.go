// Package figures finds dates, amounts and currencies as English, German, French, Spanish and Dutch documents write
// them. What can be read in several ways comes with all of its readings, likeliest first. Cost is linear in the text.
package figures

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a run of ASCII digits or of letters.
type token struct {
	start, end int
	text       string
	digits     bool
	// gap is what stands between the token before and this one.
	gap string
}

func tokenise(text string) []token {
	tokens := make([]token, 0, len(text)/6+1)
	for i, last := 0, 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		start, digits := i, isDigit(r) || misreadZero(text, i)
		if i += size; !digits && !unicode.IsLetter(r) {
			continue
		}
		for i < len(text) {
			r, size = utf8.DecodeRuneInString(text[i:])
			if digits && !isDigit(r) && !misreadZero(text, i) || !digits && !unicode.IsLetter(r) && !unicode.IsMark(r) {
				break
			}
			i += size
		}
		written := text[start:i]
		if digits {
			written = strings.ReplaceAll(written, "O", "0")
		}
		tokens = append(tokens, token{start: start, end: i, text: written, digits: digits, gap: text[last:start]})
		last = i
	}
	return tokens
}

// misreadZero reports whether a letter O touches a digit and no other letter, as in the "2O18" of a scan.
func misreadZero(text string, at int) bool {
	if text[at] != 'O' {
		return false
	}
	left, right := before(text, at), after(text, at+1)
	return (isDigit(left) || isDigit(right)) && !unicode.IsLetter(left) && !unicode.IsLetter(right)
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDash(r rune) bool { return r == '-' || r == '−' || r >= '‐' && r <= '—' }

// before and after return the rune on either side of an offset, or utf8.RuneError at the text's ends.
func before(text string, at int) rune {
	r, _ := utf8.DecodeLastRuneInString(text[:at])
	return r
}

func after(text string, at int) rune {
	r, _ := utf8.DecodeRuneInString(text[at:])
	return r
}

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// numbered maps each word of the nth group to n, counting from 1.
func numbered(groups ...string) map[string]int {
	all := map[string]int{}
	for i, group := range groups {
		for word := range strings.FieldsSeq(group) {
			all[word] = i + 1
		}
	}
	return all
}

// plain returns a word in lower case, without the accents of the five languages.
func plain(word string) string {
	return strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case r == 'ä' || r == 'à':
			return 'a'
		case r == 'é' || r == 'è':
			return 'e'
		case r == 'í':
			return 'i'
		case r == 'û':
			return 'u'
		case unicode.IsMark(r):
			return -1
		}
		return r
	}, word)
}
