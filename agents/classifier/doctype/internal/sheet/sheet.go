// Package sheet lays a document out as rows, cells and words, so that a value can be matched with the label beside or
// above it, and traced back to its page.
package sheet

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/document"
)

// What a document is, and its fields, stand near its ends. These ceilings bound the cost of a long one.
const (
	firstPages, lastPages = 5, 3
	// A page that is longer than both together loses its middle.
	firstBytes, lastBytes = 24 << 10, 8 << 10
	// maxRowBytes is where a paragraph that is one long line is broken.
	maxRowBytes = 600
)

// labelledMargin is how much surer a value that has the right shape and label is than the average of its scanned page.
const labelledMargin = 0.1

// Sheet is the rows of a document's first and last pages that hold any text.
type Sheet struct {
	Rows []*Row
	// Scanned is set where the first page with text was recognised from a picture.
	Scanned bool
	// Web is set where the text has no geometry, as that of a web page has none.
	Web bool
	// habit is worked out when it is first needed.
	habit func() habit
}

// Row is one line of a page.
type Row struct {
	// Page counts from 1, and Index is the row's place in Sheet.Rows.
	Page, Index int
	Text        string
	Words       []Word
	// Cells are the stretches between wide gaps.
	Cells []Spot
	// Previous and Next are nil at the edges of a page.
	Previous, Next *Row
	page           string
	offset         int
	// trust is the highest confidence that the page's recognition allows.
	trust float64
}

// New lays out the content's first and last pages.
func New(read document.Content) *Sheet {
	var filled []int
	for i, page := range read.Pages {
		if strings.TrimSpace(page.Rows()) != "" {
			filled = append(filled, i)
		}
	}
	if len(filled) > firstPages+lastPages {
		filled = append(filled[:firstPages], filled[len(filled)-lastPages:]...)
	}
	s := &Sheet{}
	s.habit = sync.OnceValue(s.findHabit)

	if len(filled) > 0 {
		s.Scanned = read.Pages[filled[0]].OCR != nil
		s.Web = !s.Scanned && read.Pages[filled[0]].Layout == ""
	}
	for _, i := range filled {
		text, ocr := read.Pages[i].Rows(), read.Pages[i].OCR
		if len(text) <= firstBytes+lastBytes {
			s.add(i+1, text, ocr)
			continue
		}
		s.add(i+1, text[:Boundary(text, firstBytes)], ocr)
		s.add(i+1, text[Boundary(text, len(text)-lastBytes):], ocr)
	}
	return s
}

// Boundary returns a place to cut a text at or shortly before an offset: between words if it can, and never within a
// character.
func Boundary(text string, at int) int {
	if at >= len(text) || at <= 0 {
		return max(0, min(at, len(text)))
	}
	from := max(0, at-40)
	if space := strings.LastIndexAny(text[from:at], " \n"); space >= 0 {
		return from + space + 1
	}
	for at > from && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

func (s *Sheet) add(number int, page string, ocr *document.OCR) {
	var previous *Row
	for offset := 0; offset < len(page); {
		line := page[offset:Boundary(page, offset+maxRowBytes)]
		if end := strings.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		}
		if text := strings.TrimRight(line, " \t\r\n\f"); text != "" {
			row := &Row{Page: number, Index: len(s.Rows), Text: text, Words: Words(text), Previous: previous, page: page, offset: offset, trust: 1}
			row.split()
			if ocr != nil {
				row.trust = ocr.Confidence + labelledMargin
				repair(row.Words)
			}
			if previous != nil {
				previous.Next = row
			}
			s.Rows, previous = append(s.Rows, row), row
		}
		offset += len(line)
	}
}

func (r *Row) split() {
	start, end := -1, 0
	for i := range len(r.Text) {
		switch c := r.Text[i]; {
		case c != ' ' && c != '\t' && c != '|':
			if end = i + 1; start < 0 {
				start = i
			}
		case start >= 0 && (c != ' ' || i > end):
			r.Cells, start = append(r.Cells, r.Spot(start, end)), -1
		}
	}
	if start >= 0 {
		r.Cells = append(r.Cells, r.Spot(start, end))
	}
}

// Spot returns a stretch of the row.
func (r *Row) Spot(start, end int) Spot { return Spot{Row: r, Start: start, End: end} }

// All returns the whole row.
func (r *Row) All() Spot { return r.Spot(0, len(r.Text)) }

// Head returns the first rows.
func (s *Sheet) Head(rows int) []*Row { return s.Rows[:min(rows, len(s.Rows))] }
