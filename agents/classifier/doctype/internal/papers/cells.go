package papers

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

// labelled returns the value beside or under the best label that starts a cell. pick returns the part of a cell that
// is a value of the wanted kind, if any.
func labelled(s *sheet.Sheet, labels sheet.Vocabulary[float64], pick func(sheet.Spot) sheet.Spot) document.Field {
	var best document.Field
	for _, row := range s.Rows {
		for _, label := range labels.Find(row.All()) {
			cell := label.Cell()
			if label.Meaning <= best.Confidence || len(row.Spot(cell.Start, label.Start).Words()) > 1 {
				continue
			}
			near := []sheet.Spot{label.Beside()}
			if len(row.Spot(label.End, cell.End).Words()) == 0 {
				near = append(near, label.Below())
				// In a row of headings, what stands beside one is the next.
				if beside := near[0]; beside.Found() && isHeading(beside) {
					near = near[1:]
				}
			}
			for _, spot := range near {
				if _, n := labels.At(spot.Words()); !spot.Found() || n > 0 && n == len(spot.Words()) {
					continue
				}
				if value := pick(spot); value.Found() {
					best = value.TextField(label.Spot, label.Meaning)
					break
				}
			}
		}
	}
	return best
}

var headings = sheet.Phrases(`period, date, number, account, currency, type, status, address, iban, zeitraum, datum, konto, wahrung, periode, compte,
	devise, periodo, fecha, cuenta, moneda, rekening`)

func isHeading(cell sheet.Spot) bool {
	return len(cell.Words()) <= 3 && headings.In(cell) && len(sheet.Companies(cell)) == 0
}

// pickName takes a short cell that starts with a capital, and is neither a label nor a figure.
func pickName(cell sheet.Spot) sheet.Spot {
	words := cell.Words()
	if len(words) == 0 || len(words) > 10 || !cell.Terse() || strings.Contains(cell.Text(), ":") || strings.Contains(cell.Text(), "****") ||
		!cell.Row.Capital(words[0]) && len(sheet.Companies(cell)) == 0 {
		return sheet.Spot{}
	}
	return cell.Trim(`,"“”`)
}
