package pdf

import (
	"github.com/usher-onboarding/usher/agents/internal/layout"
)

// gutter is a stretch from left to right in which no word stands.
type gutter struct{ left, right float64 }

// untangled splits lines that run across columns of prose. A table stays in rows, as its cells are short.
func untangled(lines []line, columns int) []line {
	const minRows = 3
	if columns == 1 {
		return lines
	}
	var out []line
	for start := 0; start < len(lines); {
		rows, at := alongGutter(lines[start:])
		var left, right []line
		prose := 0
		for _, l := range lines[start : start+rows] {
			a, b := l.split(at)
			if len(a.words) > 0 {
				left = append(left, a)
			}
			if len(b.words) > 0 {
				right = append(right, b)
			}
			if isProse(a) && isProse(b) {
				prose++
			}
		}
		if prose >= minRows && prose*2 > min(len(left), len(right)) {
			out = append(append(out, left...), untangled(right, columns-1)...)
		} else {
			out = append(out, lines[start:start+rows]...)
		}
		start += rows
	}
	return out
}

// alongGutter returns how many lines, at least one, leave the first wide gap of the first line open.
func alongGutter(lines []line) (int, gutter) {
	first := lines[0].words
	at := wideGap(first)
	if at == len(first) || !isProse(lines[0]) {
		return 1, gutter{}
	}
	open, narrowest := gutter{first[at-1].Right, first[at].Left}, 0.7*(first[0].Bottom-first[0].Top)
	for n, l := range lines {
		rest := open
		for _, w := range l.words {
			if w.Right <= rest.left || w.Left >= rest.right {
				continue
			}
			if w.Left-rest.left < rest.right-w.Right {
				rest.left = w.Right
			} else {
				rest.right = w.Left
			}
		}
		if rest.right-rest.left < narrowest || n > 0 && wellBelow(l.box(), lines[n-1].box()) {
			return max(n, 1), open
		}
		open = rest
	}
	return len(lines), open
}

// wideGap returns the index of the first word after a gap wider than a justified space, or the number of words.
func wideGap(words []layout.Word) int {
	for i := 1; i < len(words); i++ {
		if words[i].Left-words[i-1].Right > words[i].Bottom-words[i].Top {
			return i
		}
	}
	return len(words)
}

// isProse reports whether a line starts with an unbroken run of several words.
func isProse(l line) bool {
	const minWords = 4
	words := 0
	for _, w := range l.words[:wideGap(l.words)] {
		if w.Direction() != 0 {
			words++
		}
	}
	return words >= minWords
}

func (l line) split(at gutter) (left, right line) {
	for _, w := range l.words {
		if w.Left < (at.left+at.right)/2 {
			left.words = append(left.words, w)
		} else {
			right.words = append(right.words, w)
		}
	}
	return left, right
}
