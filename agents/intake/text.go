package intake

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// visible drops the invisible marks that come with pasted text, and composes accents. The two joiners stay,
// since Persian and Indic spelling needs them.
func visible(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
			return -1
		}
		return r
	}, s))
}

// line leaves one space between words and none around them.
func line(s string) string { return strings.Join(strings.Fields(visible(s)), " ") }

// lines tidies each line, and drops the empty ones.
func lines(s string) string {
	all := strings.Split(lineBreaks.Replace(s), "\n")
	for i := range all {
		all[i] = line(all[i])
	}
	return strings.Join(slices.DeleteFunc(all, func(l string) bool { return l == "" }), "\n")
}

// paragraphs keeps the writer's layout.
func paragraphs(s string) string { return strings.TrimSpace(lineBreaks.Replace(visible(s))) }

// compact writes an identifier in capitals, without the marks that group its characters.
func compact(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" ./:,()", r) || unicode.Is(unicode.Dash, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, norm.NFKC.String(s))
}
