package summarizer

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	maxSentences     = 3
	maxSentenceRunes = 400
	// A sentence has at least minSentenceBytes, which asks for fewer characters of the denser scripts.
	minSentenceBytes = 40
	minLetterShare   = 0.65
	// minTermBytes passes over most function words, with no list for each language.
	minTermBytes = 5
	// leadSentences is the place at which a sentence has lost half of the advantage of coming first.
	leadSentences = 6.0
	// maxOverlap is the share of its terms that a sentence may have in common with those already chosen.
	maxOverlap = 0.6
	// What a sentence's score is multiplied by.
	unfinishedFactor = 0.3
	titleFactor      = 1.5
	fieldFactor      = 3
)

type sentence struct {
	text     string
	finished bool
	place    int
	terms    []string
	score    float64
}

// keySentences picks the sentences that come early and use the words that the text keeps returning to, without
// saying the same thing twice.
func keySentences(text string, doc subject) []string {
	all := candidates(text)
	spread := map[string]float64{}
	for _, s := range all {
		for _, term := range s.terms {
			spread[term]++
		}
	}
	title := termsOf(clip(doc.Title, maxSentenceRunes))
	for i := range all {
		all[i].score = all[i].centrality(spread, title) * (1 + 2/(1+float64(i)/leadSentences))
		if !all[i].finished {
			all[i].score *= unfinishedFactor
		}
	}
	favourFields(all, doc.Fields)
	slices.SortStableFunc(all, func(a, b sentence) int { return cmp.Compare(b.score, a.score) })
	var chosen []sentence
	var said []string
	for _, s := range all {
		if len(chosen) < maxSentences && shared(s.terms, said) <= maxOverlap {
			chosen, said = append(chosen, s), append(said, s.terms...)
		}
	}
	slices.SortFunc(chosen, func(a, b sentence) int { return a.place - b.place })
	texts := make([]string, len(chosen))
	for i, s := range chosen {
		texts[i] = s.text
	}
	return texts
}

func candidates(text string) []sentence {
	var all []sentence
	for _, paragraph := range paragraphs(text) {
		for _, s := range splitSentences(paragraph) {
			if len(s) < minSentenceBytes || letterShare(s) < minLetterShare || unicode.IsLower(firstRune(s)) && !unicode.Is(unicode.Georgian, firstRune(s)) {
				continue
			}
			short := clip(s, maxSentenceRunes)
			if terms := termsOf(short); len(terms) > 0 {
				all = append(all, sentence{text: short, finished: isFinished(s), place: len(all), terms: terms})
			}
		}
	}
	return all
}

func (s sentence) centrality(spread map[string]float64, title []string) float64 {
	var sum float64
	for _, term := range s.terms {
		sum += math.Log(1 + spread[term])
	}
	// The divisor favours neither a fragment nor a sentence that is merely long.
	return sum / float64(len(s.terms)+4) * (1 + (titleFactor-1)*shared(title, s.terms))
}

// favourFields lifts the first sentence that names a contract's party, and the one that gives its governing law.
func favourFields(all []sentence, fields document.Fields) {
	wanted := []string{plaintext.Tidy(fields[document.FieldGoverningLaw].Source)}
	if parties := fields[document.FieldParties].Value.List; len(parties) > 0 {
		wanted = append(wanted, parties[0])
	}
	for _, passage := range wanted {
		if i := slices.IndexFunc(all, func(s sentence) bool { return s.finished && strings.Contains(s.text, passage) }); passage != "" && i >= 0 {
			all[i].score *= fieldFactor
		}
	}
}

// termsOf returns a text's longer words, or its pairs of characters where words are not spaced, once each.
func termsOf(text string) []string {
	var terms []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }) {
		if isUnspaced(firstRune(word)) {
			runes := []rune(word)
			for i := range len(runes) - 1 {
				terms = append(terms, string(runes[i:i+2]))
			}
		} else if len(word) >= minTermBytes {
			terms = append(terms, word)
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// shared returns the part of terms that others has too.
func shared(terms, others []string) float64 {
	n := 0
	for _, term := range terms {
		if slices.Contains(others, term) {
			n++
		}
	}
	return float64(n) / float64(max(len(terms), 1))
}

func letterShare(text string) float64 {
	n := 0
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			n++
		}
	}
	return float64(n) / float64(utf8.RuneCountInString(text))
}
