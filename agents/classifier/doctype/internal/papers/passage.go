package papers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// passage is part of a page with its line breaks taken out, for what is written in sentences.
type passage struct {
	page int
	text string
}

// passages returns the sheet's pages, each up to the given length.
func passages(s *sheet.Sheet, maxBytes int) []passage {
	var all []passage
	for _, first := range s.Rows {
		if first.Previous != nil {
			continue
		}
		var text strings.Builder
		for row := first; row != nil && text.Len() < maxBytes; row = row.Next {
			text.WriteString(row.Text + " ")
		}
		all = append(all, passage{first.Page, plaintext.Tidy(text.String())})
	}
	return all
}

// rule finds a value in the last group of its pattern that matched.
type rule struct {
	pattern    func() *regexp.Regexp
	confidence float64
}

// first returns the value of the first rule that matches in any of the passages.
func first(in []passage, rules ...rule) document.Field {
	for _, r := range rules {
		for _, p := range in {
			at := r.pattern().FindStringSubmatchIndex(p.text)
			for i := len(at) - 2; i > 0; i -= 2 {
				if at[i] >= 0 {
					return sheet.Field(document.Value{Text: strings.Trim(p.text[at[i]:at[i+1]], ` ,"“”`)}, p.page, p.text[at[0]:at[1]], r.confidence)
				}
			}
		}
	}
	return document.Field{}
}

// leadIn is how far before a date the words that introduce it may start.
const leadIn = 70

// dateAfter returns the date with the best introduction. The vocabulary gives the confidence that each one lends.
func dateAfter(in []passage, introductions sheet.Vocabulary[float64], s *sheet.Sheet) document.Field {
	var best document.Field
	var most float64
	for _, p := range in {
		dates := figures.Dates(p.text)
		order := figures.OrderOf(dates)
		for _, date := range dates {
			from := sheet.Boundary(p.text, date.Start-leadIn)
			found := introductions.Find(sheet.Line(p.text[from:date.Start]))
			var last sheet.Match[float64]
			for _, match := range found {
				// A year in between belongs to an earlier date.
				if gap := match.After().Words(); len(gap) <= 5 && !slices.ContainsFunc(gap, isYear) && match.Meaning > last.Meaning {
					last = match
				}
			}
			if date.Compact || date.Partial || last.Meaning <= most {
				continue
			}
			iso, certainty := s.Settle(date, order)
			most = last.Meaning
			best = sheet.Field(document.Value{Text: iso}, p.page, p.text[from+last.Start:date.End], min(most, certainty))
		}
	}
	return best
}

func isYear(word sheet.Word) bool { return word.Numeric() && len(word.Text) == 4 }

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

// better returns the field with the most confidence, and the first of equals.
func better(fields ...document.Field) document.Field {
	var best document.Field
	for _, field := range fields {
		if field.Confidence > best.Confidence {
			best = field
		}
	}
	return best
}
