package language

import (
	"slices"
	"strings"

	"github.com/RadhiFadlillah/whatlanggo"

	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// A language without a list meets a few of another's words by chance, but not settledWords of them.
	settledWords = 16
	// Trigrams say little about fewer than minTrigramWords, and no more about more than maxTrigramWords.
	minTrigramWords = 12
	maxTrigramWords = 400
	// fewWords is how many listed words may be chance even in a short text.
	fewWords       = 2
	weakConfidence = 0.3
)

func (t tally) settled() bool { return t.distinct >= settledWords }

func byTrigrams(words []string) document.Language {
	info := whatlanggo.Detect(strings.Join(words[:min(len(words), maxTrigramWords)], " ") + " ")
	code := info.Lang.Iso6391()
	if code == "" || len(words) < minTrigramWords || !info.IsReliable() {
		return undetermined
	}
	return document.Language{Code: code, Confidence: info.Confidence}
}

// against weighs the words' verdict against the trigrams'. Trigrams misjudge tables and lists of names, so they
// prevail only where the words say next to nothing, or where they name a language that has no list.
func (t tally) against(trigrams document.Language) document.Language {
	switch {
	case trigrams.Code == document.Undetermined:
		return t.Language
	case trigrams.Code == t.Code:
		return document.Language{Code: t.Code, Confidence: max(t.Confidence, trigrams.Confidence)}
	case t.distinct <= fewWords && t.Confidence < weakConfidence, !slices.Contains(known().codes, trigrams.Code):
		return trigrams
	}
	return t.Language
}
