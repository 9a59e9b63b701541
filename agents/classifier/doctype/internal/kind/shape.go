package kind

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
)

// shape is what a document looks like, whatever its words.
type shape struct {
	// text counts the bytes in cells, and prose those in sentences.
	text, prose int
	// sums counts the rows with an amount of money, and zoneRows those with the fillers of a machine-readable zone.
	sums, zoneRows int
	// columnRows counts the rows with running text in several columns.
	columnRows int
	// These count the first page alone.
	openingText, openingProse, openingSums, openingRows int
	// narrow is set where the rows are as short as a till roll's.
	narrow bool
	// clock is set where a time of day is printed.
	clock bool
}

// tillColumns is the most characters that a till prints in a row, spaces aside.
const tillColumns = 46

func shapeOf(s *sheet.Sheet) shape {
	var form shape
	wide := 0
	for _, row := range s.Rows {
		columns := 0
		for _, cell := range row.Cells {
			if form.text += cell.End - cell.Start; !cell.Terse() {
				form.prose += cell.End - cell.Start
				columns++
			}
		}
		if columns > 1 {
			form.columnRows++
		}
		if len(row.Text)-strings.Count(row.Text, " ") > tillColumns || len(strings.TrimSpace(row.Text)) > 2*tillColumns {
			wide++
		}
		if twoDigitsAfter(row, ".,") || strings.ContainsAny(row.Text, "€$£") {
			form.sums++
		}
		if strings.Contains(row.Text, "<<") && len(row.Text) >= 20 && strings.Count(row.Text, "<") >= 4 && !strings.Contains(row.Text, ">") {
			form.zoneRows++
		}
		if row.Page == s.Rows[0].Page {
			form.openingText, form.openingProse, form.openingSums, form.openingRows = form.text, form.prose, form.sums, row.Index+1
		}
		form.clock = form.clock || twoDigitsAfter(row, ":")
	}
	form.narrow = wide*8 <= len(s.Rows)
	return form
}

// twoDigitsAfter reports whether a row has digits, one of the marks, and two more digits that end the figure.
func twoDigitsAfter(row *sheet.Row, marks string) bool {
	for i := 1; i < len(row.Words); i++ {
		whole, part := row.Words[i-1], row.Words[i]
		if whole.Numeric() && part.Numeric() && len(part.Text) == 2 && part.Start-whole.End <= 2 && strings.ContainsAny(row.Text[whole.End:part.Start], marks) &&
			!strings.HasPrefix(row.Text[part.End:], ".") {
			return true
		}
	}
	return false
}

// essay reports whether the document has far more running text than a form.
func (f shape) essay(web bool) bool {
	if web {
		return f.prose > 400 && f.prose*10 > f.text*6
	}
	return f.openingProse > 1500 && f.openingProse*10 > f.openingText*7 || f.prose > 6000 && f.prose*2 > f.text
}

// prosePoints is what running text says for an article. A web page's main content needs less of it than a file,
// which may as well be a report or a manual.
func (f shape) prosePoints(web bool) float64 {
	switch {
	case web && f.prose > 1000:
		return 5
	case web && f.prose > 200, f.columnRows >= 10 && f.prose*2 > f.text:
		return enough
	case f.prose > 1500 && f.prose*10 > f.text*6:
		return enough - 1
	case f.prose > 600:
		return 2
	}
	return 0
}
