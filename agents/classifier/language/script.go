package language

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// minLetters is the least that is judged at all, and sureLetters what a script needs for full confidence.
	minLetters  = 4
	sureLetters = 20
	// latinDiscount reflects that Latin names and terms stand in texts of every script, and seldom the reverse.
	latinDiscount = 0.5
	// kanaShare is the part of a text's Han and kana that makes it Japanese.
	kanaShare = 0.05
)

type script struct {
	name string
	// language is empty where several share the script.
	language string
	// weight is how many letters of an alphabet one character stands for.
	weight float64
	table  *unicode.RangeTable
}

var scripts = func() []script {
	all := []script{
		{name: "Latin", weight: 1}, {name: "Han", language: "zh", weight: 3},
		{name: "Hiragana", language: "ja", weight: 2}, {name: "Katakana", language: "ja", weight: 2},
		{name: "Hangul", language: "ko", weight: 2.5},
	}
	for _, pair := range [][2]string{
		{"Cyrillic", ""}, {"Arabic", ""}, {"Devanagari", ""}, {"Hebrew", ""}, {"Ethiopic", ""}, {"Greek", "el"},
		{"Thai", "th"}, {"Armenian", "hy"}, {"Georgian", "ka"}, {"Bengali", "bn"}, {"Gurmukhi", "pa"},
		{"Gujarati", "gu"}, {"Oriya", "or"}, {"Tamil", "ta"}, {"Telugu", "te"}, {"Kannada", "kn"},
		{"Malayalam", "ml"}, {"Sinhala", "si"}, {"Lao", "lo"}, {"Tibetan", "bo"}, {"Myanmar", "my"},
		{"Khmer", "km"}, {"Thaana", "dv"}, {"Canadian_Aboriginal", "iu"}, {"Yi", "ii"},
	} {
		all = append(all, script{name: pair[0], language: pair[1], weight: 1})
	}
	for i := range all {
		all[i].table = unicode.Scripts[all[i].name]
	}
	return all
}()

// These are places in scripts.
const (
	latin = iota
	han
	hiragana
	katakana
	hangul
)

// writing is a script with how much of a text is in it.
type writing struct {
	script
	letters, share float64
}

func mainScript(words []string) writing {
	letters := make([]float64, len(scripts))
	for _, word := range words {
		if r, size := utf8.DecodeRuneInString(word); size == len(word) && unicode.In(r, unicode.Latin, unicode.Greek) {
			continue // a formula's variable
		}
		for _, r := range word {
			if i := slices.IndexFunc(scripts, func(s script) bool { return unicode.Is(s.table, r) }); i >= 0 {
				letters[i] += scripts[i].weight
			}
		}
	}
	// Japanese and Korean write some of their words in Han.
	kana := letters[hiragana] + letters[katakana]
	letters[hiragana], letters[katakana] = kana, 0
	if kana > letters[hangul] && kana > kanaShare*(kana+letters[han]) {
		letters[hiragana], letters[han] = kana+letters[han], 0
	} else if letters[hangul] > letters[han]/2 {
		letters[hangul], letters[han] = letters[hangul]+letters[han], 0
	}
	best := 1 + slices.Index(letters[1:], slices.Max(letters[1:]))
	if letters[latin]*latinDiscount > letters[best] {
		best = latin
	}
	var total float64
	for _, n := range letters {
		total += n
	}
	return writing{script: scripts[best], letters: letters[best], share: letters[best] / max(total, 1)}
}

// keep returns the words that begin in the script.
func (s script) keep(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool {
		r, _ := utf8.DecodeRuneInString(word)
		return !unicode.Is(s.table, r)
	})
}
