package pdf

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// accents maps the accents that TeX draws by themselves, over a letter, to combining marks.
var accents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307, '¨': 0x308, '˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327,
}

// spell returns a word as it would be typed: without ligatures, shaped forms or loose accents.
func spell(glyphs []glyph) string {
	var text strings.Builder
	for i := 0; i < len(glyphs); i++ {
		switch r := glyphs[i].char; {
		case r >= ' ' && r <= '~' && r != '`':
			text.WriteByte(byte(r))
		case accents[r] != 0 && i+1 < len(glyphs) && over(glyphs[i], glyphs[i+1]):
			i++
			text.WriteString(strings.ReplaceAll(string(glyphs[i].char), "ı", "i") + string(accents[r]))
		case accents[r] != 0 && i > 0 && over(glyphs[i], glyphs[i-1]):
			text.WriteRune(accents[r])
		case r == '\u00ad':
			text.WriteByte('-')
		case r >= 0xfb00 && r <= 0xfdff, r >= 0xfe70 && r <= 0xfefc, r >= 0x2e80 && r <= 0x2fdf:
			text.WriteString(norm.NFKC.String(string(r)))
		case meaningless(r):
			// By itself it is a bullet or an ornament. Inside a word, a letter is missing.
			if i > 0 && i+1 < len(glyphs) && inWord(glyphs[i-1].char) && inWord(glyphs[i+1].char) {
				text.WriteRune(unicode.ReplacementChar)
			}
		case r != '\ufeff' && r != '\u200b' && !unicode.Is(unicode.Bidi_Control, r):
			text.WriteRune(r)
		}
	}
	return norm.NFC.String(text.String())
}

func over(accent, letter glyph) bool {
	middle := (accent.left + accent.right) / 2
	return unicode.IsLetter(letter.char) && letter.left < middle && middle < letter.right
}

// meaningless reports whether a character is what pdfium gives for a glyph that its font does not explain.
func meaningless(r rune) bool {
	return r < ' ' || r > '~' && (r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Co, unicode.Cs))
}
