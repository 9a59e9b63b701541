package pdf

import (
	"github.com/usher-onboarding/usher/agents/internal/layout"
)

// These bound the work on a page. Past them, the order of drawing stands.
const (
	maxBlocks  = 500
	maxColumns = 6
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
