// Package sheet streams the rows of CSV and XLSX files, as programs export them and people save them.
package sheet

import (
	"iter"
	"slices"
	"strings"
)

// The limits of a sheet. Those on rows and columns are Excel's own.
const (
	MaxRows     = 1 << 20
	MaxColumns  = 1 << 14
	MaxRowBytes = 1 << 20
)

// Row is one row's cells, as text.
type Row struct {
	// Number counts from 1 as a spreadsheet does: empty rows count, and line breaks inside a cell do not.
	Number int
	Cells  []string
}

// Filled counts the cells that hold more than white space.
func (r Row) Filled() (n int) {
	for _, cell := range r.Cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// Table is one way to read a file: a workbook's sheet, or a text split at one of the separators that it may have.
type Table struct {
	// Name is a sheet's name, and empty for a text.
	Name   string
	Hidden bool
	// Rows starts at the top each time, leaves out empty rows, and ends with its first error.
	Rows iter.Seq2[Row, error]
}

// emit hands a row on unless it is empty, and reports whether to go on.
func emit(yield func(Row, error) bool, number int, cells []string) bool {
	row := Row{number, slices.Clone(cells)}
	return row.Filled() == 0 || yield(row, nil)
}
