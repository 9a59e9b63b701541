package glyph

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStoredWeightsFitTheNetwork(t *testing.T) {
	assert.Len(t, weights, len(NewNetwork().Encode()))
	blank := Classify(Sample(func(_, _ float64) uint8 { return 200 }))
	assert.Greater(t, blank[Other], slices.Max(blank[:Other]), "blank paper is no character")
}
