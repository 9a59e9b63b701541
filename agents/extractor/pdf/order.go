package pdf

import (
	"cmp"
	"slices"

	"github.com/usher-onboarding/usher/agents/internal/layout"
)

// These bound the work on a page. Past them, the order of drawing stands.
const (
	maxBlocks  = 500
	maxColumns = 6
	// maxMatching is the most steps spent on finding the labels of entries.
	maxMatching = 5_000_000
)

// inReadingOrder keeps the order of drawing, which is nearly always the author's, except where the page shows it to
// be wrong: columns of prose drawn row by row, and blocks drawn before those above or beside them.
func inReadingOrder(lines []line) []line {
	blocks := intoBlocks(untangled(lines, maxColumns))
	if len(blocks) > maxBlocks {
		return lines
	}
	backwards := rightToLeft(lines)
	ordered := make([]line, 0, len(lines))
	seen := make([]bool, len(blocks))
	foot := footer(blocks)
	if foot >= 0 {
		seen[foot] = true
	}
	var visit func(int)
	visit = func(i int) {
		seen[i] = true
		for j := range blocks {
			if !seen[j] && precedes(blocks[j].box, blocks[i].box, backwards) {
				visit(j)
			}
		}
		ordered = append(ordered, blocks[i].lines...)
	}
	for i := range blocks {
		if !seen[i] {
			visit(i)
		}
	}
	if foot >= 0 {
		ordered = append(ordered, blocks[foot].lines...)
	}
	return ordered
}

// footer returns the index of a short block that stands well below all others, or -1. It belongs to no column.
func footer(blocks []block) int {
	const maxLines = 2
	lowest := -1
	for i, b := range blocks {
		if lowest < 0 || b.box.Top > blocks[lowest].box.Top {
			lowest = i
		}
	}
	for i, b := range blocks {
		if foot := blocks[lowest]; len(foot.lines) > maxLines || i != lowest && !wellBelow(foot.lines[0].box(), b.box) {
			return -1
		}
	}
	return lowest
}

// wellBelow reports whether more than an empty line parts a line from what is above it.
func wellBelow(l, above layout.Word) bool { return l.Top-above.Bottom > 2*(l.Bottom-l.Top) }

func rightToLeft(lines []line) bool {
	balance := 0
	for _, l := range lines {
		for _, w := range l.words {
			balance += w.Direction()
		}
	}
	return balance < 0
}

// block is lines that were drawn one under another.
type block struct {
	lines []line
	box   layout.Word
}

func intoBlocks(lines []line) []block {
	var blocks []block
	var last layout.Word
	for i, l := range lines {
		box := l.box()
		height := box.Bottom - box.Top
		if n := len(blocks) - 1; i > 0 && box.Bottom > last.Top && box.Top-last.Bottom < 1.5*height &&
			box.Left < blocks[n].box.Right+height && box.Right > blocks[n].box.Left-height && box.Top > blocks[n].box.Top-height/2 {
			blocks[n] = block{append(blocks[n].lines, l), union(blocks[n].box, box)}
		} else {
			blocks = append(blocks, block{[]line{l}, box})
		}
		last = box
	}
	return blocks
}

// precedes reports whether a stands over b, or beside it on the side where reading starts.
func precedes(a, b layout.Word, backwards bool) bool {
	if a.Left < b.Right && b.Left < a.Right {
		return a.Bottom <= b.Top
	}
	shared := min(a.Bottom, b.Bottom) - max(a.Top, b.Top)
	return shared > min(a.Bottom-a.Top, b.Bottom-b.Top)/2 && a.Left < b.Left != backwards
}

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

// withEntries puts each entry into the line of its label, or else into a line of its own.
func withEntries(lines []line, entries []entry, turned angle) []line {
	boxes := make([]layout.Word, len(lines))
	for i, l := range lines {
		boxes[i] = l.box()
	}
	steps := 0
	for _, e := range entries {
		for _, value := range e.words(turned) {
			if steps += len(boxes); steps > maxMatching {
				boxes = nil
			}
			middle, nearest := (value.Top+value.Bottom)/2, -1
			distance := func(i int) float64 { return max(boxes[i].Left-value.Right, value.Left-boxes[i].Right) }
			for i, box := range boxes {
				if box.Top-2 < middle && middle < box.Bottom+2 && (nearest < 0 || distance(i) < distance(nearest)) {
					nearest = i
				}
			}
			if nearest < 0 {
				lines = append(lines, line{[]layout.Word{value}})
				continue
			}
			l := &lines[nearest]
			value.Top, value.Bottom = l.words[0].Top, l.words[0].Bottom
			l.words = append(l.words, value)
			steps += len(l.words)
			slices.SortStableFunc(l.words, func(a, b layout.Word) int { return cmp.Compare(a.Left, b.Left) })
		}
	}
	return lines
}
