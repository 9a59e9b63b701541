package bill

import (
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
)

// sum is an amount of money on the page.
type sum struct {
	sheet.Spot
	decimal string
	cents   int64
	// exact is set where the figure has cents or a currency, so that it can hardly be a count.
	exact bool
	role  role
	label sheet.Spot
	// currency is the one that is written right beside it.
	currency *figures.Currency
}

// maxSums bounds the work on a bill that is all figures. Those at its start and at its end are kept.
const maxSums = 1200

func findSums(s *sheet.Sheet, dates []sheet.Date) []sum {
	var sums []sum
	for _, row := range s.Rows {
		n := 0
		for n < len(dates) && dates[n].Row == row {
			n++
		}
		sums, dates = append(sums, sumsIn(row, dates[:n], s.Scanned)...), dates[n:]
	}
	if len(sums) > maxSums {
		sums = append(sums[:maxSums/2], sums[len(sums)-maxSums/2:]...)
	}
	for i := range sums {
		from := 0
		if i > 0 && sums[i-1].Row == sums[i].Row {
			from = sums[i-1].End
		}
		alone := from == 0 && (i+1 == len(sums) || sums[i+1].Row != sums[i].Row)
		sums[i].findLabel(from, alone, i > 0 && sums[i-1].Row == sums[i].Row.Previous)
		// In a row of totals, the last column is the gross one.
		if from > 0 && sums[i].role == unknown && sums[i-1].role == total && len(sums[i].Row.Spot(from, sums[i].Start).Words()) == 0 {
			sums[i].role, sums[i].label, sums[i-1].role = total, sums[i-1].label, unknown
		}
	}
	return sums
}

func sumsIn(row *sheet.Row, dates []sheet.Date, scanned bool) []sum {
	var sums []sum
	amounts := figures.Amounts(row.Text)
	if len(amounts) == 0 {
		return nil
	}
	currencies := figures.Currencies(row.Text)
	for _, a := range amounts {
		if len(sums) > 0 && a.Start < sums[len(sums)-1].End {
			continue
		}
		if end := a.End + len(" 00"); scanned && a.Pointless != "" && row.Spot(a.Start, end).Cell().End == end {
			a.End, a.Readings, a.Cents = end, []string{a.Pointless}, true
		}
		found := sum{Spot: row.Spot(a.Start, a.End), decimal: a.Readings[0], cents: cents(a.Readings[0])}
		for i, c := range currencies {
			if c.End <= a.Start && strings.Trim(row.Text[c.End:a.Start], " .:)") == "" || c.Start >= a.Start && c.Start <= a.End+3 && len(row.Spot(a.End, max(a.End, c.Start)).Words()) == 0 {
				found.currency = &currencies[i]
			}
		}
		found.exact = a.Cents || found.currency != nil
		after := strings.TrimLeft(found.After().Text(), " ")
		dated := slices.ContainsFunc(dates, func(d sheet.Date) bool { return d.Start < a.End && a.Start < d.End })
		if !dated && !strings.HasPrefix(after, "%") && (found.exact || after == "" && found.Cell() == found.Spot && len(found.decimal) < 8) {
			sums = append(sums, found)
		}
	}
	return sums
}

// findLabel reads the words between the sum before it and this one or, where there are none, the heading over it.
func (s *sum) findLabel(from int, alone, underSums bool) {
	beside := s.Row.Spot(from, s.Start)
	// The nearest cell with a known word is the label. Those further left belong to another column.
	for _, cell := range slices.Backward(s.Row.Cells) {
		if cell.Start >= s.Start || cell.End <= from {
			continue
		}
		label := s.Row.Spot(max(cell.Start, from), s.Start)
		if found := roleOf(label); found != unknown && (s.role == unknown || s.label.Start-cell.End <= 4) {
			s.role, s.label = found, label
		} else if s.role != unknown {
			return
		}
	}
	if s.role != unknown || wordy(beside) && !strings.ContainsAny(beside.Text(), "%") && !alone {
		return
	}
	over := s.Above()
	if previous := s.Row.Previous; alone && !wordy(beside) && !underSums && previous != nil && roleOf(over) == unknown && len(previous.Cells) == 1 {
		over = previous.All()
	}
	// A heading labels only the last figure of its column, and only in rows without words: items have "Total" over them too.
	if under := s.Below(); wordy(beside) || under.Found() && under.Row == s.Row.Next && hasCents(under) && !wordy(under.Before()) {
		return
	}
	for n := 0; n < maxTaxRates && over.Found() && hasCents(over) && !wordy(over.Before()); n++ {
		over = over.Above()
	}
	if over.Found() && !hasCents(over) {
		s.role, s.label = roleOf(over), over
	}
}

// maxTaxRates bounds the rows of a table of sums, which has one for each rate.
const maxTaxRates = 4

func hasCents(spot sheet.Spot) bool {
	return slices.ContainsFunc(figures.Amounts(spot.Text()), func(a figures.Amount) bool { return a.Cents })
}

// wordy reports whether a stretch holds a word that is longer than a currency's code.
func wordy(spot sheet.Spot) bool {
	return slices.ContainsFunc(spot.Words(), func(w sheet.Word) bool { return len(w.Text) > 3 && unicode.IsLetter(rune(w.Text[0])) })
}
