package layout

import (
	"cmp"
	"math"
	"slices"
)

// row is a visual row. It is followed from left to right, so that it may slope or curl as a photographed one does.
type row struct {
	words []Word
	// middle and height describe the row's right end.
	middle, height float64
	// level is the mean middle of its words.
	level float64
}

// intoRows groups words, which are sorted from left to right, into rows from top to bottom.
func intoRows(words []Word) []*row {
	// Rows are filed in thin bands by height on the page, so that a word looks at a fixed number of them.
	const bandsPerLine, reach = 6, 9
	usual := max(median(words, Word.height), 1e-3)
	band := func(y float64) int64 { return int64(math.Floor(y / usual * bandsPerLine)) }
	bands := map[int64]*row{}
	var rows []*row
	for _, w := range words {
		var best *row
		home := band(w.middle())
		for b := home - reach; b <= home+reach; b++ {
			r := bands[b]
			if r != nil && r.takes(w, usual) && (best == nil || r.distance(w) < best.distance(w)) {
				best = r
			}
		}
		if best == nil {
			best = &row{middle: w.middle(), height: w.height()}
			rows = append(rows, best)
		}
		best.add(w)
		bands[band(best.middle)] = best
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(a.level, b.level) })
	return rows
}

func (r *row) distance(w Word) float64 { return math.Abs(w.middle() - r.middle) }

func (r *row) takes(w Word, usual float64) bool {
	low, high := min(r.height, w.height()), max(r.height, w.height())
	last := r.words[len(r.words)-1]
	if min(last.Right, w.Right)-w.Left > low/2 && r.distance(w) > low/4 {
		return false // one stands above the other
	}
	// A full stop or a dash has a tiny box, which says nothing about the size of its type.
	return r.distance(w) <= 0.55*max(low, min(high, usual), high/2)
}

func (r *row) add(w Word) {
	r.words = append(r.words, w)
	r.level += (w.middle() - r.level) / float64(len(r.words))
	if w.height() >= r.height/2 {
		r.middle += (w.middle() - r.middle) * 0.6
		r.height += (w.height() - r.height) * 0.6
	}
}
