package names

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// invent returns names whose words recur, as those of a real list do.
func invent(random *rand.Rand, kind Kind, count int) (all []string) {
	syllables := strings.Fields("al ba bek cha dor el fa gu ha ib ja kha li mo nur ov pa qa ri sha ti um vich wa xi yu zh an on er mad ko")
	vocabulary := strings.Fields("bin al de Abdul A J Group Trading International II 2004 of")
	for len(vocabulary) < 12+count {
		word := ""
		for range 1 + random.IntN(4) {
			word += syllables[random.IntN(len(syllables))]
		}
		vocabulary = append(vocabulary, word)
	}
	for range count {
		var words []string
		for range 1 + random.IntN(4) {
			words = append(words, vocabulary[random.IntN(1+random.IntN(len(vocabulary)))])
		}
		if kind == Company {
			words = append(words, []string{"", "Ltd", "S.A.", "GmbH"}[random.IntN(4)])
		}
		all = append(all, strings.TrimSpace(strings.Join(words, " ")))
	}
	return all
}

// garble changes a name in one of the ways that people do.
func garble(random *rand.Rand, text string) string {
	words := strings.Fields(text)
	if len(words) == 0 {
		return text
	}
	i := random.IntN(len(words))
	w := words[i]
	at, letter := random.IntN(len(w)), string(rune('a'+random.IntN(26)))
	switch random.IntN(10) {
	case 0:
		words[i] = w[:at] + letter + w[at:]
	case 1:
		words[i] = w[:at] + w[at+1:]
	case 2:
		words[i] = w[:at] + letter + w[at+1:]
	case 3:
		words[i] = w[:at] + " " + w[at:]
	case 4:
		words[i] = w[:1]
	case 5:
		words[i] = ""
	case 6:
		words[0], words[i] = w, words[0]
	case 7:
		return strings.Replace(text, " ", "", 1)
	case 8:
		words[i] = strings.NewReplacer("o", "u", "kh", "h", "y", "i", "q", "k", "e", "a").Replace(strings.ToLower(w))
	case 9:
		words = slices.Insert(words, i, "Maria")
	}
	return strings.Join(words, " ")
}

// exhaustive compares a name with every one in the index.
func (x *Index) exhaustive(text string) (positions []int) {
	queries := readings(x.kind, text)
	for position := range len(x.first) - 1 {
		if explain(x.kind, queries, x.readingsAt(int32(position))).Match {
			positions = append(positions, position)
		}
	}
	return positions
}

func positionsOf(found []Found) (positions []int) {
	for _, f := range found {
		positions = append(positions, f.Position)
	}
	return positions
}

func TestIndexFindsWhatComparingWithEveryNameFinds(t *testing.T) {
	for seed, kind := range []Kind{Person, Company} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		all := invent(random, kind, 150)
		index, matches := NewIndex(kind, all), 0
		for _, text := range all {
			query := garble(random, garble(random, text))
			found := index.Search(query)
			require.Equal(t, index.exhaustive(query), positionsOf(found), "seed %d: %q from %q", seed, query, text)
			for _, f := range found {
				require.Equal(t, Compare(kind, query, all[f.Position]), f.Match)
			}
			matches += len(found)
		}
		require.Greater(t, matches, 25, "too few to prove anything")
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, kind := range []Kind{Person, Company} {
		for _, size := range []int{10_000, 200_000} {
			random := rand.New(rand.NewPCG(1, 1))
			all := invent(random, kind, size)
			index := NewIndex(kind, all)
			b.Run(fmt.Sprintf("%s/%d/indexed", kind, size), func(b *testing.B) {
				for b.Loop() {
					index.Search(garble(random, all[random.IntN(size)]))
				}
			})
			b.Run(fmt.Sprintf("%s/%d/exhaustive", kind, size), func(b *testing.B) {
				for b.Loop() {
					index.exhaustive(garble(random, all[random.IntN(size)]))
				}
			})
		}
	}
}
