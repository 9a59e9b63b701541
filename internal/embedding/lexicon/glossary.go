package lexicon

import (
	_ "embed" // the built-in glossary
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed glossary.txt
var builtIn string

// Glossary groups the phrases that stand for one subject.
type Glossary struct {
	// subjects holds each subject's phrases, and phrases all of them by their first stem, the longest first.
	subjects map[string][][]string
	phrases  map[string][]phrase
}

type phrase struct {
	stems   []string
	subject string
}

// NewGlossary returns the built-in glossary with a team's subjects. A subject's name is one of its phrases, and
// phrases for a subject that is there already are added to it.
func NewGlossary(extra map[string][]string) (*Glossary, error) {
	g := &Glossary{subjects: map[string][][]string{}, phrases: map[string][]phrase{}}
	for entry := range strings.SplitSeq(builtIn, "\n\n") {
		if name, phrases, _ := strings.Cut(entry, ":"); !strings.HasPrefix(name, "#") {
			g.add(name, strings.Split(phrases, ","))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		for _, text := range append([]string{name}, extra[name]...) {
			if len(Words(text)) == 0 {
				return nil, fmt.Errorf("%q has an entry without letters or digits", name)
			}
		}
		g.add(name, extra[name])
	}
	for _, list := range g.phrases {
		slices.SortStableFunc(list, func(a, b phrase) int { return len(b.stems) - len(a.stems) })
	}
	return g, nil
}

func (g *Glossary) add(name string, texts []string) {
	subject := strings.Join(stems(name), " ")
	for _, known := range g.phrases[stems(name)[0]] {
		if strings.Join(known.stems, " ") == subject {
			subject = known.subject
			break
		}
	}
	for _, text := range append([]string{name}, texts...) {
		words := stems(text)
		if !slices.ContainsFunc(g.subjects[subject], func(known []string) bool { return slices.Equal(known, words) }) {
			g.subjects[subject] = append(g.subjects[subject], words)
			g.phrases[words[0]] = append(g.phrases[words[0]], phrase{words, subject})
		}
	}
}

// String lists the whole glossary, in the same way for the same content.
func (g *Glossary) String() string { return fmt.Sprint(g.subjects) }

// at returns the subjects of the longest phrase that the stems begin with, and its length.
func (g *Glossary) at(stems []string) (subjects []string, length int) {
	for _, p := range g.phrases[stems[0]] {
		if len(p.stems) >= length && begins(stems, p.stems) {
			subjects, length = append(subjects, p.subject), len(p.stems)
		}
	}
	return subjects, length
}

func begins(stems, prefix []string) bool {
	return len(prefix) <= len(stems) && slices.Equal(stems[:len(prefix)], prefix)
}

// Read returns the subjects that a text names, and those of its stems that carry meaning.
func (g *Glossary) Read(text string) (subjects, words []string) {
	all := stems(text)
	for i, word := range all {
		named, _ := g.at(all[i:])
		if subjects = append(subjects, named...); !idle[word] {
			words = append(words, word)
		}
	}
	return subjects, words
}
