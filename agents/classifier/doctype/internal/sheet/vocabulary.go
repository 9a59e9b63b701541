package sheet

import (
	"slices"
	"strings"
)

// Vocabulary finds phrases, each of which has a meaning of type T. Case, accents and punctuation do not count.
type Vocabulary[T comparable] struct{ index func() index[T] }

// index holds phrases under their first word, longest first.
type index[T comparable] map[string][]phrase[T]

type phrase[T comparable] struct {
	words   []string
	meaning T
}

// Match is a phrase that was found.
type Match[T comparable] struct {
	Spot
	Meaning T
}

// NewVocabulary takes the phrases for each meaning, with commas between them. A word may list alternatives, as in
// "invoice no|number". It panics on a phrase with two meanings, since chance would decide between them.
func NewVocabulary[T comparable](meanings map[T]string) Vocabulary[T] {
	return Vocabulary[T]{lazily(func() index[T] {
		x := index[T]{}
		for meaning, list := range meanings {
			for pattern := range strings.SplitSeq(list, ",") {
				for _, text := range expand(strings.Fields(pattern)) {
					x.add(text, meaning)
				}
			}
		}
		for _, phrases := range x {
			slices.SortFunc(phrases, func(a, b phrase[T]) int { return len(b.words) - len(a.words) })
		}
		return x
	})}
}

// Phrases returns a vocabulary with a single meaning.
func Phrases(list string) Vocabulary[bool] { return NewVocabulary(map[bool]string{true: list}) }

func expand(pattern []string) []string {
	if len(pattern) == 0 {
		return []string{""}
	}
	var texts []string
	for _, rest := range expand(pattern[1:]) {
		for word := range strings.SplitSeq(pattern[0], "|") {
			texts = append(texts, word+" "+rest)
		}
	}
	return texts
}

func (x index[T]) add(text string, meaning T) {
	var words []string
	for _, word := range Words(text) {
		words = append(words, word.Text)
	}
	for _, other := range x[words[0]] {
		if other.meaning != meaning && slices.Equal(other.words, words) {
			panic("sheet: two meanings for " + text)
		}
	}
	x[words[0]] = append(x[words[0]], phrase[T]{words, meaning})
}

// At returns the meaning and the length of the longest phrase that the words start with. The length is 0 if none.
func (v Vocabulary[T]) At(words []Word) (meaning T, length int) {
	if len(words) == 0 {
		return meaning, 0
	}
next:
	for _, p := range v.index()[words[0].Text] {
		if len(p.words) > len(words) {
			continue
		}
		for i := 1; i < len(p.words); i++ {
			// A phrase does not run on into another column.
			if words[i].Text != p.words[i] || words[i].Start-words[i-1].End > 4 {
				continue next
			}
		}
		return p.meaning, len(p.words)
	}
	return meaning, 0
}

// Find returns the phrases in a stretch, in order. A longer phrase hides those within it.
func (v Vocabulary[T]) Find(in Spot) []Match[T] {
	var matches []Match[T]
	for words := in.Words(); len(words) > 0; {
		meaning, n := v.At(words)
		if n > 0 {
			matches = append(matches, Match[T]{in.Row.Spot(words[0].Start, words[n-1].End), meaning})
		}
		words = words[max(n, 1):]
	}
	return matches
}

// In reports whether a stretch holds any of the phrases.
func (v Vocabulary[T]) In(spot Spot) bool { return len(v.Find(spot)) > 0 }

// Line returns a text as a spot that is on no page.
func Line(text string) Spot { return (&Row{Text: text, Words: Words(text)}).All() }

// Label returns the phrase that labels a value: the last before it in its row, with at most a few words and no
// figure between them, or else one over it.
func (v Vocabulary[T]) Label(value Spot) Match[T] {
	if before := v.Find(value.Before()); len(before) > 0 {
		last := before[len(before)-1]
		if between := value.Row.Spot(last.End, value.Start).Words(); len(between) <= 2 && !slices.ContainsFunc(between, Word.Numeric) {
			return last
		}
	}
	over := value.Above()
	if !over.Found() || slices.ContainsFunc(over.Words(), Word.Numeric) {
		return Match[T]{}
	}
	matches := v.Find(over)
	spots := make([]Spot, len(matches))
	for i, match := range matches {
		spots[i] = match.Spot
	}
	switch i := slices.Index(spots, value.Nearest(spots)); {
	case i >= 0:
		return matches[i]
	case len(matches) == 1 && len(over.Words()) <= 5:
		return matches[0]
	}
	return Match[T]{}
}
