package ocr

import (
	"image"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/layout"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// word is a word that was recognised, with a confidence from 0 to 1.
type word struct {
	text       string
	box        image.Rectangle
	confidence float64
}

// length counts the word's letters and digits.
func (w word) length() int {
	n := 0
	for _, r := range w.text {
		if plaintext.Alphanumeric(r) {
			n++
		}
	}
	return n
}

func (w word) middle() int { return (w.box.Min.Y + w.box.Max.Y) / 2 }

// phrase is some words in their order.
type phrase []word

func (p phrase) text() string {
	texts := make([]string, len(p))
	for i, w := range p {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

func (p phrase) box() image.Rectangle {
	var box image.Rectangle
	for _, w := range p {
		box = box.Union(w.box)
	}
	return box
}

// confidence is the mean over the characters.
func (p phrase) confidence() float64 {
	var sum, count float64
	for _, w := range p {
		length := float64(max(1, w.length()))
		sum, count = sum+w.confidence*length, count+length
	}
	return sum / max(1, count)
}

// letters counts the letters and digits of the words that have at least the given confidence.
func (p phrase) letters(confidence float64) int {
	n := 0
	for _, w := range p {
		if w.confidence >= confidence {
			n += w.length()
		}
	}
	return n
}

type line struct {
	words          phrase
	opensParagraph bool
}

// reading is a page's lines in reading order.
type reading []line

func (r reading) words() phrase {
	var all phrase
	for _, l := range r {
		all = append(all, l.words...)
	}
	return all
}

// with adds a word to the line that is level with it, or else on a new line after the nearest one above.
func (r reading) with(w word) reading {
	level, above := -1, -1
	levelGap, aboveGap := 1<<30, 1<<30
	for i, l := range r {
		for _, other := range l.words {
			across, down := max(0, other.box.Min.X-w.box.Max.X, w.box.Min.X-other.box.Max.X), w.middle()-other.middle()
			if max(down, -down) <= letterPixels/2 && across < levelGap {
				level, levelGap = i, across
			}
			if gap := down + across/20; down > 0 && gap < aboveGap {
				above, aboveGap = i, gap
			}
		}
	}
	if level < 0 {
		return slices.Insert(r, above+1, line{words: phrase{w}})
	}
	words := r[level].words
	at := len(words)
	for at > 0 && words[at-1].box.Min.X > w.box.Min.X {
		at--
	}
	r[level].words = slices.Insert(words, at, w)
	return r
}

func (r reading) page() document.Page {
	var text strings.Builder
	var placed []layout.Word
	for _, l := range r {
		if l.opensParagraph {
			text.WriteByte('\n')
		}
		if len(l.words) > 0 {
			text.WriteString(l.words.text() + "\n")
		}
		for _, w := range l.words {
			placed = append(placed, layout.Word{
				Text: w.text, Left: float64(w.box.Min.X), Top: float64(w.box.Min.Y), Right: float64(w.box.Max.X), Bottom: float64(w.box.Max.Y),
			})
		}
	}
	return document.Page{
		Text: strings.TrimSpace(text.String()), Layout: layout.Rows(placed), OCR: &document.OCR{Confidence: r.words().confidence()},
	}
}
