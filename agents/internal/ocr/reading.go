package ocr

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/agents/internal/layout"
	"github.com/usher-onboarding/usher/domain/document"
)

// word is a word that was recognised.
type word struct {
	text       string
	box        image.Rectangle
	confidence float64
	// paragraph and line differ from those of the word before where a new one starts.
	paragraph, line int
}

// reading is a page's words in reading order.
type reading []word

// confidence is the mean over the characters.
func (r reading) confidence() float64 {
	var sum, count float64
	for _, w := range r {
		length := float64(utf8.RuneCountInString(w.text))
		sum, count = sum+w.confidence*length, count+length
	}
	return sum / max(1, count)
}

func (r reading) page() document.Page {
	var text strings.Builder
	placed := make([]layout.Word, len(r))
	for i, w := range r {
		switch {
		case i == 0:
		case w.paragraph != r[i-1].paragraph:
			text.WriteString("\n\n")
		case w.line != r[i-1].line:
			text.WriteByte('\n')
		default:
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
		placed[i] = layout.Word{
			Text: w.text, Left: float64(w.box.Min.X), Top: float64(w.box.Min.Y), Right: float64(w.box.Max.X), Bottom: float64(w.box.Max.Y),
		}
	}
	return document.Page{Text: text.String(), Layout: layout.Rows(placed), OCR: &document.OCR{Confidence: r.confidence()}}
}
