// Package match decides whether two names or numbers are the same. It is strict where screening is wide: there a
// doubtful match opens a review, and here it would spare one.
package match

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var (
	// spelledOut holds the letters that passports and registers may write as two.
	spelledOut = strings.NewReplacer("ä", "ae", "ö", "oe", "ø", "oe", "ü", "ue", "å", "aa")
	// plain holds the letters that have no accent to take off, and the marks that vanish from a name.
	plain = strings.NewReplacer("æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "ħ", "h",
		"'", "", "’", "", "ʼ", "", "`", "")
)

// spellings returns a name in lower case, once as it is and once with its umlauts spelled out.
func spellings(name string) [2]string {
	name = norm.NFC.String(cases.Fold().String(name))
	return [2]string{name, spelledOut.Replace(name)}
}

// words splits one of a name's spellings, and takes off its Latin accents.
func words(spelling string) []string {
	bare := strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFKD.String(spelling))
	return strings.FieldsFunc(plain.Replace(bare), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) })
}
