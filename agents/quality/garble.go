package quality

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	// passageBytes is how much text is judged at once, so that a long web page's sound part hides no garbled one.
	passageBytes = 6000
	// The shares above which a sign of garbling counts.
	maxUnmapped = 0.15
	maxRecoded  = 0.01
	maxRare     = 0.3
	maxOddWords = 0.35
	// maxVowelless is reached by no language in the Latin, Greek or Cyrillic script, and by most wrong font maps.
	maxVowelless = 0.77
	// The least that each sign is judged on.
	minCharacters = 12
	minRecoded    = 3
	minWords      = 12
	minLetters    = 120
)

// garbling says what is wrong with a text, or nothing. It knows no language, only what no language looks like.
func garbling(text string) string {
	for text != "" {
		end := len(text)
		if end > 2*passageBytes {
			for end = passageBytes; end < len(text) && !utf8.RuneStart(text[end]); {
				end++
			}
		}
		if why := passageGarbling(text[:end]); why != "" {
			return why
		}
		text = text[end:]
	}
	return ""
}

func passageGarbling(text string) string {
	var unmapped, recoded, rare, odd, consonants share
	for word := range strings.FieldsSeq(text) {
		for i, r := range word {
			unmapped.add(isUnmapped(r))
			recoded.add(isRecoded(r, word[i:]))
			if r >= 0x3400 && unicode.In(r, unicode.Han, unicode.Hangul) {
				rare.add(!isCommon(r))
			}
		}
		unmapped.hits += strings.Count(word, "(cid:") * len("(cid:0)")
		word = strings.TrimFunc(word, unicode.IsPunct)
		if !isJudged(word) {
			continue
		}
		odd.add(isOdd(word))
		if utf8.RuneCountInString(word) < 4 || strings.ContainsFunc(word, unicode.IsDigit) {
			continue
		}
		for _, r := range word {
			if l := letterOf(r); l.hasVowels() {
				consonants.add(!l.vowel)
			}
		}
	}
	switch {
	case unmapped.above(maxUnmapped, minCharacters):
		return "many signs stand for no character"
	case recoded.hits >= minRecoded && recoded.above(maxRecoded, minCharacters):
		return "it was decoded in the wrong character set"
	case rare.above(maxRare, minCharacters):
		return "many of its characters are ones that are hardly ever used"
	case odd.above(maxOddWords, minWords):
		return "many words are jumbles of letters and signs"
	case consonants.above(maxVowelless, minLetters):
		return "its letters form no words"
	}
	return ""
}

type share struct{ hits, of int }

func (s *share) add(hit bool) {
	if s.of++; hit {
		s.hits++
	}
}

func (s share) above(limit float64, least int) bool {
	return s.of >= least && float64(s.hits) > limit*float64(s.of)
}

func isUnmapped(r rune) bool {
	return r < ' ' || r > '~' && (r == utf8.RuneError || !unicode.IsGraphic(r) && !unicode.Is(unicode.Cf, r))
}

// isRecoded reports whether a text starts with the UTF-8 of one character, read as Windows-1252: "Ã©" for "é".
func isRecoded(first rune, text string) bool {
	if first < 0xC2 || first > 0xEF {
		return false
	}
	raw := make([]byte, 0, 3)
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok && r > 0xFF {
			return false
		} else if !ok {
			b = byte(r)
		}
		if raw = append(raw, b); utf8.FullRune(raw) {
			// Only the likely originals count, since a word may well end in "É»" or "ß“".
			r, _ := utf8.DecodeRune(raw)
			return r != utf8.RuneError && (r < 0x180 || 0x370 <= r && r < 0x700 || r >= 0x900)
		}
	}
	return false
}

// isJudged passes over numbers, signs that stand alone, addresses and machine-readable zones.
func isJudged(word string) bool {
	return utf8.RuneCountInString(word) > 1 && strings.ContainsFunc(word, unicode.IsLetter) &&
		!strings.Contains(word, "://") && !strings.Contains(word, "<<")
}

// isOdd reports whether a word mixes scripts, cases, digits or signs as words do not.
func isOdd(word string) bool {
	var letters, accented, vowels, lower, breaks int
	last, lastScript := ' ', noScript
	for _, r := range word {
		l := letterOf(r)
		s := l.script
		switch {
		case s == eastAsian:
			return false // with no spaces, a run of it is no word
		case s != noScript && lastScript != noScript && s != lastScript:
			breaks += 2
		case unicode.IsUpper(r) && unicode.IsLower(last), unicode.IsDigit(r) && unicode.IsLower(last), unicode.IsLower(r) && unicode.IsDigit(last):
			breaks++
		case s == noScript && strings.ContainsRune("|~^`¬¦§¤■□!#$%*;?", r):
			breaks += 2
		}
		if s.hasVowels() {
			letters++
			vowels, lower, accented = vowels+count(l.vowel), lower+count(unicode.IsLower(r)), accented+count(0xC0 <= r && r <= 0xFF)
		}
		last, lastScript = r, s
	}
	// A word of accented letters alone is Cyrillic, Greek or Hebrew that was read as Latin-1.
	return breaks >= 2 || lower >= 4 && vowels == 0 || letters >= 3 && accented == letters
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
