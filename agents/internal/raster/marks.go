package raster

import (
	"image"
	"iter"
)

// Mark is a connected patch of ink, such as a letter.
type Mark struct {
	image.Rectangle
	Pixels int
}

// Centre returns the middle of the mark's box.
func (m Mark) Centre() (x, y float64) {
	return float64(m.Min.X+m.Max.X) / 2, float64(m.Min.Y+m.Max.Y) / 2
}

// Size returns the longer side of the mark's box.
func (m Mark) Size() int { return max(m.Dx(), m.Dy()) }

// run is an unbroken stretch of ink in one row. Runs of the same mark lead through their parents to the same root.
type run struct{ y, from, to, parent int32 }

type runs []run

func (r runs) root(i int32) int32 {
	for r[i].parent != i {
		r[i].parent = r[r[i].parent].parent
		i = r[i].parent
	}
	return i
}

// maxRuns is several times what a page of small print has. It bounds the memory that noise or a halftone can take.
const maxRuns = 1 << 21

// Marks returns the patches of pixels no lighter than the threshold, from the top down.
func Marks(g *image.Gray, threshold uint8) []Mark {
	all := connect(g, threshold)
	var marks []Mark
	index := make([]int32, len(all))
	for i, r := range all {
		box := image.Rect(int(r.from), int(r.y), int(r.to), int(r.y)+1)
		root := all.root(int32(i))
		if int(root) == i {
			index[i] = int32(len(marks))
			marks = append(marks, Mark{Rectangle: box})
		}
		mark := &marks[index[root]]
		mark.Rectangle, mark.Pixels = mark.Union(box), mark.Pixels+box.Dx()
	}
	return marks
}

// connect joins runs that touch, even at a corner. A mark's root is its first run.
func connect(g *image.Gray, threshold uint8) runs {
	var all runs
	above := 0
	for y := 0; y < g.Rect.Dy() && len(all) < maxRuns; y++ {
		row, start := Row(g, y), len(all)
		for x := 0; x < len(row); x++ {
			if row[x] > threshold {
				continue
			}
			from, id := int32(x), int32(len(all))
			for x < len(row) && row[x] <= threshold {
				x++
			}
			all = append(all, run{int32(y), from, int32(x), id})
			for above < start && all[above].to < from {
				above++
			}
			for i := above; i < start && all[i].from <= int32(x); i++ {
				a, b := all.root(int32(i)), all.root(id)
				all[max(a, b)].parent = min(a, b)
			}
		}
		above = start
	}
	return all
}

// Index finds marks by where their centres are.
type Index struct {
	cells map[image.Point][]int
}

const indexCell = 32

// NewIndex indexes the marks.
func NewIndex(marks []Mark) Index {
	index := Index{map[image.Point][]int{}}
	for i, m := range marks {
		cell := m.Min.Add(m.Max).Div(2 * indexCell)
		index.cells[cell] = append(index.cells[cell], i)
	}
	return index
}

// Near yields the position of each mark whose centre is in the box, and of some that are close to it.
func (x Index) Near(box image.Rectangle) iter.Seq[int] {
	return func(yield func(int) bool) {
		for row := box.Min.Y / indexCell; row <= box.Max.Y/indexCell; row++ {
			for column := box.Min.X / indexCell; column <= box.Max.X/indexCell; column++ {
				for _, i := range x.cells[image.Pt(column, row)] {
					if !yield(i) {
						return
					}
				}
			}
		}
	}
}
