package model

import (
	"sort"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/usher-onboarding/usher/domain/mask"
)

const (
	// A call is not worth making with less text than minTextBytes, or less room to answer than minOutputTokens.
	minTextBytes    = 600
	minOutputTokens = 200
	// bytesPerToken is a cautious guess, used for the window alone. A wrong guess costs a refusal and no money.
	bytesPerToken = 2
	// wordBytes is how far a cut may move to keep a word or a number whole.
	wordBytes = 40
	omission  = "\n[...]\n"
)

// windowBytes is how much text the model's window holds beside the instructions and the answer.
func windowBytes(s Settings, instructions string) int {
	return max((s.ContextTokens-s.MaxOutputTokens-templateTokens)*bytesPerToken-len(instructions), minTextBytes)
}

// prepare returns the text as it may be sent, and whether the window kept part of it out. Masking comes last,
// since normalising can turn other signs into digits.
func prepare(text string, window int) (prepared string, clipped bool) {
	prepared, _ = mask.Text(norm.NFKC.String(strings.ToValidUTF8(shorten(text, window), "")))
	return prepared, len(text) > window
}

// fit returns the largest request whose worst case can be paid for. The text gives way first, then the answer.
func fit(s Settings, leftMicros int64, instructions, text string, window int) (request, bool) {
	instructions = norm.NFKC.String(instructions)
	bare := request{instructions: instructions}.worst().input
	tooDear := func(textBytes, output int) bool {
		return s.Price.micros(usage{input: bare + textBytes, output: output}) > leftMicros
	}
	least := min(len(text), minTextBytes)
	output := largest(s.MaxOutputTokens, func(n int) bool { return tooDear(least, n) })
	if output < min(minOutputTokens, s.MaxOutputTokens) {
		return request{}, false
	}
	room := largest(min(len(text), window), func(n int) bool { return tooDear(n, output) })
	return request{instructions: instructions, text: shorten(text, room), maxTokens: output}, true
}

// largest returns the greatest number up to limit that is not too much, or -1.
func largest(limit int, tooMuch func(int) bool) int { return sort.Search(limit+1, tooMuch) - 1 }

// shorten keeps a text's beginning and, because totals and closing clauses stand there, its end.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	room := limit - len(omission)
	head, tail := text[:room*3/4], text[len(text)-room/4:]
	if i := strings.LastIndexFunc(head, unicode.IsSpace); i >= 0 && len(head)-i < wordBytes {
		head = head[:i]
	}
	if i := strings.IndexFunc(tail, unicode.IsSpace); i >= 0 && i < wordBytes {
		tail = tail[i:]
	}
	return strings.ToValidUTF8(head, "") + omission + strings.ToValidUTF8(tail, "")
}
