package ocr

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/mrzscan"
	"github.com/usher-onboarding/usher/agents/internal/scantest"
)

// BenchmarkPage shows what share of a full page's time goes on the steps before tesseract.
func BenchmarkPage(b *testing.B) {
	const sentence = "The supplier shall deliver the goods to the customer within thirty days of each order, at its own cost."
	page, engine := scantest.Page(b, 44, slices.Repeat([]string{sentence}, 45)...), New(scantest.Tesseract(b))
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			_, err := engine.Page(b.Context(), page)
			require.NoError(b, err)
		}
	})
	b.Run("straighten", func(b *testing.B) {
		for b.Loop() {
			straighten(page)
		}
	})
	b.Run("look for a zone", func(b *testing.B) {
		for b.Loop() {
			mrzscan.Find(page)
		}
	})
	b.Run("treat once", func(b *testing.B) {
		for b.Loop() {
			treatments[0].ink(page)
		}
	})
}
