package names

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// legalForms maps each spelling of a legal form, without spaces, to its usual abbreviation.
var legalForms = map[string]string{
	"ltd": "ltd", "limited": "ltd", "cyf": "ltd", "cyfyngedig": "ltd",
	"plc": "plc", "publiclimitedcompany": "plc", "publicltdco": "plc",
	"llp": "llp", "limitedliabilitypartnership": "llp",
	"lp": "lp", "limitedpartnership": "lp",
	"cic": "cic", "communityinterestcompany": "cic",
	"llc": "llc", "limitedliabilitycompany": "llc",
	"inc": "inc", "incorporated": "inc",
	"gmbh": "gmbh",
}

// maxFormWords is the most words that a legal form takes, as in "G.m.b.H.".
const maxFormWords = 4

var (
	abbreviations = map[string]string{"co": "company", "corp": "corporation"}
	// spellings covers the letters that have no accent to take off, and signs that stand for words.
	spellings = strings.NewReplacer("&", " and ", "+", " and ", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i")
)

// SameCompany reports whether a and b are ways of writing one company name. It overlooks case, accents,
// punctuation, spacing, "the", "&" for "and", and a legal form that is abbreviated or left out. Any other
// difference counts, be it one digit, one letter, or Ltd for PLC.
func SameCompany(a, b string) bool {
	coreA, formA := split(a)
	coreB, formB := split(b)
	return coreA != "" && coreA == coreB && (formA == formB || formA == "" || formB == "")
}

func split(name string) (core, form string) {
	words := wordsOf(name)
	// Registries put the article at either end.
	if len(words) > 1 && words[0] == "the" {
		words = words[1:]
	}
	if last := len(words) - 1; last > 0 && words[last] == "the" {
		words = words[:last]
	}
	for n := min(maxFormWords, len(words)-1); n > 0; n-- {
		if form = legalForms[strings.Join(words[len(words)-n:], "")]; form != "" {
			words = words[:len(words)-n]
			break
		}
	}
	var joined strings.Builder
	for i, word := range words {
		if i > 0 && isDigit(word[0]) && isDigit(words[i-1][len(words[i-1])-1]) {
			joined.WriteByte(' ') // "1 23" is not "12 3"
		}
		if full, ok := abbreviations[word]; ok && i == len(words)-1 {
			word = full
		}
		joined.WriteString(word)
	}
	return joined.String(), form
}

func wordsOf(name string) []string {
	plain := strings.Map(func(r rune) rune {
		// Only Latin accents go: in other scripts a mark is part of the spelling.
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(strings.ReplaceAll(name, "™", ""))))
	return strings.FieldsFunc(spellings.Replace(plain), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number)
	})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
