// Package embedding turns text into vectors: with an OpenAI-compatible API, or from its words and letters alone.
package embedding

import (
	"context"
	"math"
	"strings"
	"unicode/utf8"
)

// Model makes vectors that can be compared with others of the same name.
type Model interface {
	Name() string
	// PassageBytes is the length of text that one vector stands for well.
	PassageBytes() int
	// Embed returns a vector of length 1 for each text, or nil for one of which it can make nothing.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// maxPassages bounds the vectors of one text.
const maxPassages = 32

// Passages cuts the start of a text into pieces of at most size bytes, at the ends of sentences where it can.
func Passages(text string, size int) (passages []string) {
	for text = strings.TrimSpace(text); text != "" && len(passages) < maxPassages; {
		end := len(text)
		if end > size {
			end = breakIn(text, size)
		}
		passages, text = append(passages, strings.TrimSpace(text[:end])), strings.TrimSpace(text[end:])
	}
	return passages
}

func breakIn(text string, size int) int {
	for _, marks := range [][]string{{"\n\n", ". ", "? ", "! ", ".\n", "?\n"}, {" ", "\n"}} {
		last := -1
		for _, mark := range marks {
			last = max(last, strings.LastIndex(text[:size], mark))
		}
		if last > size/3 {
			return last + 1
		}
	}
	end := size
	for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// unit scales a vector to length 1, or returns nil if it has no direction.
func unit(vector []float32) []float32 {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return nil
	}
	length := math.Sqrt(squares)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return vector
}
