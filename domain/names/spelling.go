package names

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"
)

// script says how much of a name's sound survives in Latin letters.
type script uint8

const (
	// alphabetic scripts (Latin, Cyrillic, Greek, Georgian, Armenian) give every vowel.
	alphabetic script = iota
	// consonantal ones leave vowels out or give others, so only the consonants can be compared with Latin.
	consonantal
	// han has a character for each syllable, and one character's difference makes another name.
	han
)

// rareLetters holds what the library's table lacks, or spells in a way that no passport does.
var rareLetters = map[rune]string{'ə': "a", 'ё': "e", 'η': "i", 'ή': "i", 'υ': "y", 'ύ': "y", 'β': "v", 'ة': "a", 'ی': "y", 'ک': "k", 'ہ': "h", 'ے': "y"}

var greekPairs = strings.NewReplacer("ου", "ou", "ού", "ou", "αυ", "av", "αύ", "av", "ευ", "ev", "εύ", "ev")

// latinWords returns a name's words in lower-case ASCII letters and digits.
func latinWords(name string) (words []string, written script) {
	name = greekPairs.Replace(strings.ToLower(norm.NFKC.String(strings.ReplaceAll(name, "™", ""))))
	dotted := strings.ContainsAny(name, "·・") // a foreign name in Chinese, whose words the dots divide
	var b strings.Builder
	for _, r := range name {
		switch {
		case strings.ContainsRune("'’‘`ʼʻʿʾ", r), unicode.Is(unicode.Cf, r):
		case r < unicode.MaxASCII:
			b.WriteRune(r)
		case !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number):
			b.WriteByte(' ')
		default:
			latin, known := rareLetters[r]
			if !known {
				latin = strings.Map(alphanumeric, strings.ToLower(unidecode.Unidecode(string(r))))
			}
			if !dotted && unicode.In(r, unicode.Han, unicode.Hangul) {
				latin = " " + latin + " "
			}
			b.WriteString(latin)
			if !dotted && unicode.Is(unicode.Han, r) {
				written = han
			} else if unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Georgian, unicode.Armenian, unicode.Common) {
				written = max(written, consonantal)
			}
		}
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return alphanumeric(r) < 0 }), written
}

func alphanumeric(r rune) rune {
	if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
		return r
	}
	return -1
}

var (
	// sounds brings together what the languages of Europe write for one sound. "C" is that of "sh" and "ch".
	sounds = strings.NewReplacer(
		"shch", "C", "tsch", "C", "sch", "C", "tch", "C", "sh", "C", "ch", "C", "dzh", "j", "zh", "j", "dj", "j",
		"kh", "h", "ph", "f", "th", "t", "dh", "d", "gh", "g", "ck", "k", "ce", "se", "ci", "si", "c", "k", "q", "k",
		"x", "ks", "w", "v", "tz", "s", "ts", "s", "z", "s",
		"ou", "u", "oo", "u", "ee", "i", "ae", "a", "oe", "u", "ue", "u", "eo", "u", "eu", "u", "o", "u", "y", "i",
	)
	wholeSounds = map[string]string{
		"al": "l", "el": "l", "ul": "l", "bin": "bn", "ibn": "bn", "ben": "bn", "mohd": "muhamad",
		"xi": "Ci", "hsi": "Ci", "si": "Ci", "lee": "li", "rhee": "ri", "gim": "kim", "park": "pak", "bag": "pak",
	}
	servantOf  = regexp.MustCompile(`^abd[aeiou]*l`)
	softJ      = strings.NewReplacer("ej", "ei", "ij", "i", "yj", "i", "aj", "ai", "oj", "oi")
	lookalikes = strings.NewReplacer("0", "o", "1", "i", "3", "e", "4", "a", "5", "s")
)

// soundOf returns a spelling that most transliterations of a word share.
func soundOf(word string) string {
	if sound, ok := wholeSounds[word]; ok {
		return sound
	}
	if digits := countDigits(word); digits > 0 {
		if 3*digits > len(word) {
			return word
		}
		word = lookalikes.Replace(word)
	}
	if strings.HasPrefix(word, "abd") {
		word = servantOf.ReplaceAllString(word, "abdl")
	}
	if end := len(word) - 2; end > 1 {
		word = word[:end] + softJ.Replace(word[end:])
	}
	var sound []byte
	for _, c := range []byte(sounds.Replace(word)) {
		if len(sound) == 0 || sound[len(sound)-1] != c {
			sound = append(sound, c)
		}
	}
	return string(sound)
}

// consonantsOf keeps of a sound what every script keeps: its consonants, voiced or not.
func consonantsOf(sound string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case 'a', 'e', 'i', 'u', 'v':
			return -1
		case 'p', 'f':
			return 'b'
		case 'd':
			return 't'
		case 'g':
			return 'k'
		case 'C', 'j':
			return 's'
		}
		return r
	}, sound)
}

func countDigits(word string) (n int) {
	for i := range len(word) {
		if isDigit(word[i]) {
			n++
		}
	}
	return n
}

// lettersOf returns a bit for each character that occurs. An edit changes at most two of them.
func lettersOf(text string) (set uint32) {
	for i := range len(text) {
		set |= 1 << (text[i] & 31)
	}
	return set
}

// farApart is what edits returns for more than two.
const farApart = 3

// edits counts the insertions, deletions, replacements and swaps of neighbours that turn a into b, up to limit.
func edits(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) < len(b) {
		a, b = b, a
	}
	switch {
	case len(a)-len(b) > limit || limit == 0 && a != "":
		return farApart
	case b == "":
		return len(a)
	}
	best := min(edits(a[1:], b[1:], limit-1), edits(a[1:], b, limit-1), edits(a, b[1:], limit-1))
	if len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		best = min(best, edits(a[2:], b[2:], limit-1))
	}
	return min(best+1, farApart)
}
