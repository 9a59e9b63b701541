package embedding

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
)

const (
	// dimensions is the most that keeps a vector inside its row on PostgreSQL.
	dimensions = 384
	// spread is how many dimensions a feature has. With one, two features that met would count as the same.
	spread         = 4
	featurePassage = 300

	subjectWeight, wordWeight, lettersWeight = 2, 0.4, 1
)

// Features is the model that needs no server. It hashes a text's subjects, words and runs of three letters.
type Features struct {
	glossary *lexicon.Glossary
	name     string
}

// NewFeatures returns the model for a glossary. Its name changes with the glossary, as its vectors do.
func NewFeatures(glossary *lexicon.Glossary) *Features {
	sum := sha256.Sum256([]byte(glossary.String()))
	return &Features{glossary: glossary, name: fmt.Sprintf("usher-features-1-%x", sum[:6])}
}

// Name implements Model.
func (f *Features) Name() string { return f.name }

// PassageBytes implements Model.
func (*Features) PassageBytes() int { return featurePassage }

// Embed implements Model.
func (f *Features) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vector := make([]float32, dimensions)
		subjects, words := f.glossary.Read(text)
		for _, subject := range distinct(subjects) {
			add(vector, "="+subject, subjectWeight)
		}
		for _, word := range distinct(words) {
			add(vector, " "+word, wordWeight)
			letters := []rune("<" + word + ">")
			runs := len(letters) - 2
			for at := range runs {
				add(vector, string(letters[at:at+3]), lettersWeight/float32(math.Sqrt(float64(runs))))
			}
		}
		vectors[i] = unit(vector)
	}
	return vectors, nil
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

func add(vector []float32, feature string, weight float32) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(feature))
	bits := hash.Sum64()
	for range spread {
		bits = (bits ^ bits>>29) * 0xbf58476d1ce4e5b9 // an odd multiplier carries every bit into the high ones
		sign := float32(bits>>63)*2 - 1
		vector[(bits>>32&0x7fffffff)%dimensions] += sign * weight
	}
}
