// Package lexicon reads text as words, and knows from a glossary which words mean the same.
package lexicon

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// spellings covers the letters that have no accent to take off, and the apostrophes inside words. "Okta's" then reads as
// a plural.
var spellings = strings.NewReplacer("æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "'", "", "’", "")

// Words returns a text's words without case or Latin accents. In scripts that use no spaces, each character is one.
func Words(text string) (words []string) {
	plain := spellings.Replace(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(strings.ReplaceAll(text, "™", "")))))
	for run := range strings.FieldsFuncSeq(plain, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) }) {
		start, alone := 0, false
		for i, r := range run {
			if unicode.IsMark(r) {
				continue
			}
			next := unspaced(r)
			if i > 0 && (alone || next) {
				words, start = append(words, run[start:i]), i
			}
			alone = next
		}
		words = append(words, run[start:])
	}
	return words
}

// Unspaced reports whether a word is one character of a script that uses no spaces.
func Unspaced(word string) bool { return strings.ContainsFunc(word, unspaced) }

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}

// stem takes English endings off. Short words are often abbreviations, and lose only a plural's s, as in "SLAs".
func stem(word string) string {
	const short, long = 4, 40
	switch {
	case word == "billing" || word == "billed" || word == "bills":
		return "billing" // Bill is a name
	case len(word) < short || len(word) > long:
		return word
	case len(word) == short && word[short-1] == 's' && word[short-2] != 's':
		return word[:short-1]
	}
	return english.Stem(word, true)
}

func stems(text string) []string {
	words := Words(text)
	for i, word := range words {
		words[i] = stem(word)
	}
	return words
}

// Marks stand among the terms as words do.
const (
	sentenceEnd = "."
	quotesBegin = "|"
)

// Terms is a text as the index keeps it: its stems with spaces between them, a mark after each sentence, and
// its signature and whatever it quotes from other mail at the end. It does not depend on the glossary.
type Terms string

// TermsOf reads a text.
func TermsOf(text string) Terms {
	var own, quoted strings.Builder
	quoting := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		quoting = quoting || beginsQuote(bare)
		if quoting || strings.HasPrefix(bare, ">") {
			quoted.WriteString(line)
		} else {
			own.WriteString(line)
		}
	}
	terms := sentences(nil, own.String())
	if quoted.Len() > 0 {
		terms = sentences(append(terms, quotesBegin), quoted.String())
	}
	return Terms(strings.Join(terms, " "))
}

// beginsQuote knows the line above a signature, and those that Outlook puts above the mail that is being answered.
func beginsQuote(line string) bool {
	const ruleLength = 20
	return line == "--" || strings.EqualFold(strings.Trim(line, "- "), "Original Message") || len(line) >= ruleLength && strings.Trim(line, "_") == ""
}

// sentenceEnds leaves single line ends alone, since mail is wrapped in mid-sentence.
var sentenceEnds = strings.NewReplacer(". ", "\x00", ".\n", "\x00", ".\r", "\x00", "?", "\x00", "!", "\x00", "。", "\x00", "\n\n", "\x00", "\n\r\n", "\x00")

func sentences(terms []string, text string) []string {
	for sentence := range strings.SplitSeq(sentenceEnds.Replace(text), "\x00") {
		if words := stems(sentence); len(words) > 0 {
			terms = append(append(terms, words...), sentenceEnd)
		}
	}
	return terms
}

// idle holds the stems that say nothing of a subject: grammar, and the words with which people ask about history.
var idle = func() map[string]bool {
	words := map[string]bool{}
	for _, word := range stems(`a about after again all already also am an and any anyone anything are as ask at be been before being
		but by can client could customer did discuss do does earlier ever for from had has have he her here hi him his how i if in
		into is it its just like may me mention might my need no not of on or our please previously question raise regarding said say
		she should so some something talk tell than thanks that the their them then there these they this those to told us want was we
		were what when where whether which who why will with would yet you your`) {
		words[word] = true
	}
	return words
}()
