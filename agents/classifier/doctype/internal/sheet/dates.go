package sheet

import (
	"regexp"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
)

// Date is a date on the sheet, read in the document's own order of day and month.
type Date struct {
	Spot
	ISO string
	// Certainty is the highest confidence that the reading allows.
	Certainty float64
}

// The certainty of a date such as 03/04/2024 whose order only the document's country suggests, or nothing does.
const (
	byCountry = 0.88
	byChance  = 0.6
)

var (
	zipCode = regexp.MustCompile(`\b(A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]),? \d{5}(-\d{4})?\b`)
	habits  = NewVocabulary(map[figures.Order]string{
		figures.MonthFirst: "usa, united states, sales tax, ein, fdic, zip, routing number, checking, llc",
		figures.DayFirst: `vat, gst, sst, gstin, abn, iban, sort code, ltd, plc, pty, bhd, united kingdom, ireland, australia, new zealand,
			india, malaysia, singapore, eur, gbp, rm, myr, inr, rs, companies house, datum, rechnung, mwst, ust, gmbh, und, facture, tva, ttc,
			siret, siren, compte, societe, fecha, factura, iva, cuenta, factuur, btw, kvk, totaal, van`,
	})
)

// Habit returns the order of day and month in the country that the document seems to come from.
func (s *Sheet) Habit() figures.Order {
	seen := map[string]bool{}
	balance := 0
	for _, row := range s.Rows {
		for _, match := range habits.Find(row.All()) {
			if first := match.Words()[0].Text; !seen[first] {
				seen[first] = true
				balance += map[figures.Order]int{figures.DayFirst: 1, figures.MonthFirst: -1}[match.Meaning]
			}
		}
		for _, mark := range figures.Currencies(row.Text) {
			if code := mark.Readings[0]; !seen[code] && (code == "EUR" || code == "GBP") {
				seen[code] = true
				balance++
			}
		}
		if !seen["ZIP"] && row.hasZipCode() {
			seen["ZIP"] = true
			balance -= 2
		}
	}
	switch {
	case balance > 0:
		return figures.DayFirst
	case balance < 0:
		return figures.MonthFirst
	}
	return figures.UnknownOrder
}

func (r *Row) hasZipCode() bool {
	for i := 1; i < len(r.Words); i++ {
		if len(r.Words[i].Text) == 5 && r.Words[i].Numeric() && len(r.Words[i-1].Text) == 2 {
			return zipCode.MatchString(r.Text)
		}
	}
	return false
}

// Dates returns the dates on the sheet, in order.
func (s *Sheet) Dates() []Date {
	var written []figures.Date
	var dates []Date
	for _, row := range s.Rows {
		for _, date := range figures.Dates(row.Text) {
			if !date.Compact {
				written, dates = append(written, date), append(dates, Date{Spot: row.Spot(date.Start, date.End)})
			}
		}
	}
	order, habit := figures.OrderOf(written), figures.UnknownOrder
	if order == figures.UnknownOrder {
		habit = s.Habit()
	}
	for i, date := range written {
		dates[i].ISO, dates[i].Certainty = Settle(date, order, habit)
	}
	return dates
}

// Settle reads a date in the order that the document shows or, failing that, in its country's. It also returns the
// highest confidence that the reading allows.
func Settle(date figures.Date, shown, habit figures.Order) (iso string, certainty float64) {
	if iso, settled := date.In(shown); settled {
		return iso, 1
	}
	iso, settled := date.In(habit)
	if settled {
		return iso, byCountry
	}
	return iso, byChance
}

// DateField returns the date as a field.
func (d Date) DateField(label Spot, confidence float64) document.Field {
	return d.Field(document.Value{Text: d.ISO}, label, min(confidence, d.Certainty))
}
