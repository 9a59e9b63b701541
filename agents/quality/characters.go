package quality

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/unicode/norm"
)

type script int

const (
	noScript script = iota
	latin
	greek
	cyrillic
	eastAsian
	otherScript
)

func (s script) hasVowels() bool { return s == latin || s == greek || s == cyrillic }

func scriptOf(r rune) script {
	switch {
	case !unicode.IsLetter(r):
		return noScript
	case r < utf8.RuneSelf || unicode.Is(unicode.Latin, r):
		return latin
	case unicode.Is(unicode.Greek, r):
		return greek
	case unicode.Is(unicode.Cyrillic, r):
		return cyrillic
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return eastAsian
	case unicode.Is(unicode.Common, r):
		return noScript
	}
	return otherScript
}

type letter struct {
	script
	vowel bool
}

// alphabets answers at once for the scripts that have vowels, which all lie below U+2000.
var alphabets = sync.OnceValue(func() []letter {
	all := make([]letter, 0x2000)
	for r := range rune(len(all)) {
		base, _ := utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		all[r] = letter{scriptOf(r), strings.ContainsRune("aeiouyæøœıəɛɔαεηιουωаеиоуыэюяієъәөүұ", unicode.ToLower(base))}
	}
	return all
})

func letterOf(r rune) letter {
	if all := alphabets(); int(r) < len(all) {
		return all[r]
	}
	return letter{script: scriptOf(r)}
}

// isCommon reports whether a Han or Hangul character is in everyday use somewhere. Fewer than half of them are.
func isCommon(r rune) bool { return everyday()[r] }

// everyday holds the first levels of GB 2312, Big5 and JIS X 0208, and the Hangul of KS X 1001.
var everyday = sync.OnceValue(func() map[rune]bool {
	all := map[rune]bool{}
	for _, level := range []struct {
		encoding.Encoding
		first, last int
		minTrail    byte
	}{
		{simplifiedchinese.GBK, 0xB0A1, 0xD7F9, 0xA1},
		{traditionalchinese.Big5, 0xA440, 0xC67E, 0x40},
		{japanese.EUCJP, 0xB0A1, 0xCFD3, 0xA1},
		{korean.EUCKR, 0xB0A1, 0xC8FE, 0xA1},
	} {
		decoder := level.NewDecoder()
		for code := level.first; code <= level.last; code++ {
			if decoded, err := decoder.Bytes([]byte{byte(code >> 8), byte(code)}); err == nil && byte(code) >= level.minTrail {
				r, _ := utf8.DecodeRune(decoded)
				all[r] = true
			}
		}
	}
	return all
})
