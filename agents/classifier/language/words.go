package language

import (
	"cmp"
	_ "embed"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/document"
)

// What each sign of a language is worth, where a function word is worth 1.
const (
	letterWeight    = 0.5
	otherWordWeight = 0.6
	// A word of one or two letters is as often an initial, a unit or a variable.
	oneLetterWeight = 0.3
	twoLetterWeight = 0.7
	// hintWeight and hintFactor let a declared language settle a near tie, or a text with no other sign.
	hintWeight = 0.5
	hintFactor = 1.1
	// minScore is the least that names a language.
	minScore      = 0.5
	tieConfidence = 0.1
	// damping makes many different words count for more than one word many times.
	damping = 0.6
)

//go:embed words.txt
var wordLists string

type sign struct {
	code   string
	weight float64
}

type lexicon struct {
	words   map[string][]sign
	letters map[rune][]sign
	// codes holds the listed languages in the file's order, and written each with its script, as in "sr Latin".
	codes, written []string
}

var known = sync.OnceValue(func() lexicon {
	l := lexicon{words: map[string][]sign{}, letters: map[rune][]sign{}}
	for line := range strings.Lines(wordLists) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "|")
		code, _, _ := strings.Cut(columns[0], " ")
		l.written = append(l.written, strings.TrimSpace(columns[0]))
		if !slices.Contains(l.codes, code) {
			l.codes = append(l.codes, code)
		}
		for _, r := range strings.TrimSpace(columns[1]) {
			l.letters[r] = append(l.letters[r], sign{code, letterWeight})
		}
		for i, weight := range []float64{1, otherWordWeight} {
			for word := range strings.FieldsSeq(columns[2+i]) {
				l.words[word] = append(l.words[word], sign{code, weight * lengthWeight(word)})
			}
		}
	}
	return l
})

func lengthWeight(word string) float64 {
	switch utf8.RuneCountInString(word) {
	case 1:
		return oneLetterWeight
	case 2:
		return twoLetterWeight
	}
	return 1
}

// tally is the language that a text's words and letters speak for.
type tally struct {
	document.Language
	// distinct is how many of that language's listed words the text has.
	distinct int
}

func byWords(words []string, script, hint string) tally {
	lexicon := known()
	wordCounts, letterCounts := map[string]int{}, map[rune]int{}
	for _, word := range words {
		if lexicon.words[word] != nil {
			wordCounts[word]++
		}
		for _, r := range word {
			if r >= utf8.RuneSelf {
				letterCounts[r]++
			}
		}
	}
	scores, distinct := map[string]float64{}, map[string]int{}
	// Sorting keeps the sums, and so the result, the same on every run.
	for _, word := range slices.Sorted(maps.Keys(wordCounts)) {
		for _, s := range lexicon.words[word] {
			scores[s.code] += s.weight * math.Pow(float64(wordCounts[word]), damping)
			distinct[s.code]++
		}
	}
	for _, r := range slices.Sorted(maps.Keys(letterCounts)) {
		for _, s := range lexicon.letters[r] {
			scores[s.code] += s.weight * math.Log2(1+float64(letterCounts[r]))
		}
	}
	if slices.Contains(lexicon.written, hint+" "+script) {
		scores[hint] = scores[hint]*hintFactor + hintWeight
	}
	ranked := slices.SortedStableFunc(slices.Values(lexicon.codes), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	best, second := scores[ranked[0]], scores[ranked[1]]
	if best < minScore {
		return tally{Language: undetermined}
	}
	// Confidence grows with the lead over the runner-up, both as an amount and as a share.
	confidence := max(tieConfidence, (1-math.Exp(-(best-second)/2))*min(1, 0.5+(best-second)/best))
	return tally{document.Language{Code: ranked[0], Confidence: confidence}, distinct[ranked[0]]}
}
