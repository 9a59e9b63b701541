// Package grounding finds a claimed value in a document, however the document writes it. It gives a model's claims
// their evidence, and lets the quality check test everyone's.
package grounding

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Words is a text that can be searched whatever its case, accents, spacing and punctuation.
type Words struct {
	text, key string
	// offsets holds the place in text of each byte of key, and starts whether a word may begin at that byte.
	offsets []int32
	starts  []bool
}

type class int

const (
	gap class = iota
	cased
	digit
	// uncased scripts join words to each other, or to particles, so a word may begin anywhere.
	uncased
)

// Index prepares a text for searching.
func Index(text string) Words {
	w := Words{text: text, offsets: make([]int32, 0, len(text)), starts: make([]bool, 0, len(text)+1)}
	key, last := make([]byte, 0, len(text)), gap
	add := func(r rune, offset int) {
		c := classOf(r)
		if c != gap {
			from := len(key)
			key = utf8.AppendRune(key, unicode.ToLower(unicode.ToUpper(r)))
			for i := from; i < len(key); i++ {
				w.offsets, w.starts = append(w.offsets, int32(offset)), append(w.starts, i == from && (c != last || c == uncased))
			}
		}
		last = c
	}
	for offset, r := range text {
		if r < utf8.RuneSelf {
			add(r, offset)
			continue
		}
		for _, part := range strings.ReplaceAll(norm.NFKD.String(string(r)), "ß", "ss") {
			if !unicode.In(part, unicode.Mn, unicode.Cf) {
				add(part, offset)
			}
		}
	}
	w.key, w.starts = string(key), append(w.starts, true)
	return w
}

func classOf(r rune) class {
	switch {
	case unicode.IsDigit(r):
		return digit
	case unicode.IsLower(r), unicode.IsUpper(r):
		return cased
	case unicode.IsLetter(r), unicode.IsMark(r):
		return uncased
	}
	return gap
}

// Has reports whether the text holds a phrase as whole words: "INV-12" is not in "INV-123".
func (w Words) Has(phrase string) bool {
	_, found := w.find(phrase, true)
	return found
}

// HasPrefix reports whether a word of the text begins with the given letters.
func (w Words) HasPrefix(letters string) bool {
	_, found := w.find(letters, false)
	return found
}

// span is a range of bytes.
type span struct{ from, to int }

func (w Words) find(phrase string, whole bool) (span, bool) {
	key := Index(phrase).key
	if key == "" {
		return span{}, false
	}
	for at := 0; ; at++ {
		i := strings.Index(w.key[at:], key)
		if i < 0 {
			return span{}, false
		}
		at += i
		if end := at + len(key); w.starts[at] && (!whole || w.starts[end]) {
			last := int(w.offsets[end-1])
			_, size := utf8.DecodeRuneInString(w.text[last:])
			return span{int(w.offsets[at]), last + size}, true
		}
	}
}
