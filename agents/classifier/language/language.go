// Package language is the agent that tells which language a document is written in.
package language

import (
	"context"
	"math"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
)

// New returns the language classifier's role.
func New() agents.Role {
	return agents.Role{Name: document.RoleLanguage, Skills: map[string]agents.Skill{document.CanLanguage: classify}}
}

// classify reports full confidence in its work whatever it finds: an unknown language is no reason for a review.
func classify(ctx context.Context, task agents.Task) (agents.Result, error) {
	_, read, err := content.Load(ctx, task)
	if err != nil {
		return agents.Result{}, err
	}
	found := detect(read)
	found.Confidence = math.Round(found.Confidence*100) / 100
	return agents.Done(document.State{Language: &found})
}

var undetermined = document.Language{Code: document.Undetermined}

// detect finds the main script, which settles many languages. Where several share it, common words and letters
// decide, and letter trigrams speak for the languages that have no list of those.
func detect(read document.Content) document.Language {
	words := wordsOf(sample(read.Text()))
	main := mainScript(words)
	if main.letters < minLetters {
		return undetermined
	}
	if main.language != "" {
		return document.Language{Code: main.language, Confidence: main.share * min(1, main.letters/sureLetters)}
	}
	words = withoutRepeats(main.keep(words))
	found := byWords(words, main.name, primaryTag(read.DeclaredLanguage))
	if !found.settled() {
		found.Language = found.against(byTrigrams(words))
	}
	if found.Code == document.Undetermined {
		return undetermined
	}
	found.Confidence *= main.share
	return found.Language
}

// primaryTag returns "pt" for "pt-BR" or "PT_br".
func primaryTag(tag string) string {
	tag, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(strings.ReplaceAll(tag, "_", "-"))), "-")
	if tag == "no" {
		return "nb"
	}
	return tag
}
