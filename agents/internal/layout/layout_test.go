package layout_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/agents/internal/layout"
)

// at is a word in a fixed font, 6 wide and 10 high.
func at(left, top float64, text string) layout.Word {
	return layout.Word{Text: text, Left: left, Top: top, Right: left + 6*float64(utf8.RuneCountInString(text)), Bottom: top + 10}
}

func TestRows(t *testing.T) {
	for name, c := range map[string]struct {
		words []layout.Word
		want  string
	}{
		"nothing": {nil, ""},
		"a table, in any order": {
			[]layout.Word{at(120, 12, "4.50"), at(0, 0, "Item"), at(36, 12, "tea"), at(120, 0, "Price"), at(0, 12, "Green"), at(0, 60, "Thanks")},
			"Item                Price\nGreen tea           4.50\n\nThanks",
		},
		"sloping rows": {
			[]layout.Word{at(0, 0, "one"), at(24, 3, "two"), at(48, 6, "six"), at(72, 9, "ten"), at(0, 12, "red"), at(24, 15, "tan")},
			"one two six ten\nred tan",
		},
		"a tiny full stop": {
			[]layout.Word{at(0, 0, "12"), {Text: ".", Left: 14, Top: 8, Right: 16, Bottom: 10}, at(18, 0, "50")},
			"12 . 50",
		},
		"a tall word beside two rows": {
			[]layout.Word{{Text: "ACME", Right: 24, Bottom: 24}, at(60, 1, "Date"), at(60, 14, "Total")},
			"ACME      Date\n          Total",
		},
		"right to left": {
			[]layout.Word{at(0, 0, "עולם"), at(30, 0, "Acme"), at(60, 0, "Ltd"), at(84, 0, "שלום")},
			"שלום Acme Ltd עולם",
		},
		"no spaces in Chinese":     {[]layout.Word{at(0, 0, "发"), at(6, 0, "票")}, "发票"},
		"words that stand nowhere": {[]layout.Word{at(math.NaN(), 0, "a"), at(math.Inf(1), 0, "b"), at(0, 0, " "), {Text: "c"}}, "c"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, layout.Rows(c.words)) })
	}
}

func TestEveryWordIsKeptAndPaddingIsBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]layout.Word, 5000)
	for i := range words {
		words[i] = at(random.Float64()*1e9, random.Float64()*1e5, "word")
	}
	rows := layout.Rows(words)
	assert.Len(t, strings.Fields(rows), len(words))
	for line := range strings.Lines(rows) {
		assert.LessOrEqual(t, strings.Count(line, " "), 240+2*len(strings.Fields(line)))
	}
}
