package language

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	windows     = 12
	windowBytes = 800
)

// sample returns passages from all over a long text, so that a cover or an abstract in another language does not
// speak for the whole.
func sample(text string) string {
	if len(text) <= windows*windowBytes {
		return text
	}
	var out strings.Builder
	for i := range windows {
		from := i * (len(text) / windows)
		out.WriteString(strings.ToValidUTF8(text[from:from+windowBytes], ""))
		out.WriteByte(' ')
	}
	return out.String()
}

// wordsOf returns the runs of letters in lower case, without addresses and codes, which belong to no language.
func wordsOf(text string) []string {
	var words []string
	for token := range strings.FieldsSeq(norm.NFKC.String(text)) {
		if isCode(token) {
			continue
		}
		words = append(words, strings.FieldsFunc(strings.ToLower(token), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsMark(r)
		})...)
	}
	return words
}

func isCode(token string) bool {
	ascii := utf8.RuneCountInString(token) == len(token)
	return ascii && (strings.ContainsAny(token, "0123456789@<=\\") || strings.Contains(token, "://") || strings.HasPrefix(token, "www."))
}

// withoutRepeats drops each word that has followed the same word before, so that a table's rows and a page's running
// head count once.
func withoutRepeats(words []string) []string {
	seen := make(map[[2]string]bool, len(words))
	var kept []string
	last := ""
	for _, word := range words {
		if pair := [2]string{last, word}; !seen[pair] {
			seen[pair], kept = true, append(kept, word)
		}
		last = word
	}
	return kept
}
