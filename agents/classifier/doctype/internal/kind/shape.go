package kind

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
)

// shape is what a document looks like, whatever its words.
type shape struct {
	// text counts the bytes in cells, and prose those in sentences. The opening ones count the first page alone.
	text, prose, openingText, openingProse int
	// sums counts the rows with an amount of money, and zoneRows those with the fillers of a machine-readable zone.
	sums, zoneRows int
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
		for _, cell := range row.Cells {
			if form.text += cell.End - cell.Start; !cell.Terse() {
				form.prose += cell.End - cell.Start
			}
		}
		if row.Page == s.Rows[0].Page {
			form.openingText, form.openingProse = form.text, form.prose
		}
		if len(row.Text)-strings.Count(row.Text, " ") > tillColumns || len(row.Text) > 2*tillColumns {
			wide++
		}
		if twoDigitsAfter(row, ".,") || strings.ContainsAny(row.Text, "€$£") {
			form.sums++
		}
		if strings.Contains(row.Text, "<<") && len(row.Text) >= 20 && strings.Count(row.Text, "<") >= 4 && !strings.Contains(row.Text, ">") {
			form.zoneRows++
		}
		form.clock = form.clock || twoDigitsAfter(row, ":")
	}
	form.narrow = wide*15 <= len(s.Rows)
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

// essay reports whether the document opens with far more running text than any form has.
func (f shape) essay() bool { return f.openingProse > 1500 && f.openingProse*10 > f.openingText*7 }

// prosePoints is what running text says for an article. A web page's main content needs less of it than a file,
// which may as well be a report or a manual.
func (f shape) prosePoints(web bool) float64 {
	switch {
	case web && f.prose > 1000:
		return 5
	case web && f.prose > 200, f.prose > 1500 && f.prose*10 > f.text*6:
		return enough
	case f.prose > 600:
		return 2
	}
	return 0
}
