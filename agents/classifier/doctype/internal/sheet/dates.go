package sheet

import (
	"strings"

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
	byChance  = 0.45
)

var (
	zipCode = Pattern(`\b(A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]),? \d{5}(-\d{4})?\b`)
	// habits gives 1 for a sign of a country that puts the day first, and -1 for one of the United States.
	habits = NewVocabulary(map[int]string{
		-1: "usa, united states, sales tax, fdic, zip, routing number, checking, llc",
		1: `vat, gst, sst, gstin, abn, iban, sort code, ltd, plc, pty, bhd, united kingdom, ireland, australia, new zealand,
			india, malaysia, singapore, eur, gbp, rm, myr, inr, rs, companies house, datum, rechnung, mwst, ust, gmbh, und, facture, tva, ttc,
			siret, siren, compte, societe, fecha, factura, iva, cuenta, factuur, btw, kvk, totaal, van,
			der, het, een, les, du, del, saldo, solde, mercantil, domicilio`,
	})
)

// habit is the order of day and month in the country that a document seems to come from.
type habit struct {
	order     figures.Order
	certainty float64
}

// American reports whether the document shows signs of the United States, beyond a dollar sign.
func (s *Sheet) American() bool { return s.habit() == habit{figures.MonthFirst, byCountry} }

func (s *Sheet) findHabit() habit {
	seen := map[string]bool{}
	balance, dollars := 0, 0
	for _, row := range s.Rows {
		for _, match := range habits.Find(row.All()) {
			if first := match.Words()[0].Text; !seen[first] {
				seen[first] = true
				balance += match.Meaning
			}
		}
		if !seen["€"] && strings.ContainsAny(row.Text, "€£₹") {
			seen["€"] = true
			balance++
		}
		dollars += strings.Count(row.Text, "$")
		if !seen["ZIP"] && row.hasZipCode() {
			seen["ZIP"] = true
			balance -= 2
		}
	}
	switch {
	case balance > 0:
		return habit{figures.DayFirst, byCountry}
	case balance < 0:
		return habit{figures.MonthFirst, byCountry}
	case dollars > 1:
		return habit{figures.MonthFirst, byChance}
	}
	return habit{figures.DayFirst, byChance}
}

func (r *Row) hasZipCode() bool {
	for i := 1; i < len(r.Words); i++ {
		if len(r.Words[i].Text) == 5 && r.Words[i].Numeric() && len(r.Words[i-1].Text) == 2 {
			return zipCode().MatchString(r.Text)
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
	order := figures.OrderOf(written)
	for i, date := range written {
		dates[i].ISO, dates[i].Certainty = s.Settle(date, order)
	}
	return dates
}

// Settle reads a date in the order that the document shows or, failing that, in its country's. It also returns the
// highest confidence that the reading allows.
func (s *Sheet) Settle(date figures.Date, shown figures.Order) (iso string, certainty float64) {
	if iso, settled := date.In(shown); settled {
		return iso, 1
	}
	iso, _ = date.In(s.habit().order)
	return iso, s.habit().certainty
}

// DateField returns the date as a field.
func (d Date) DateField(label Spot, confidence float64) document.Field {
	return d.Field(document.Value{Text: d.ISO}, label, min(confidence, d.Certainty))
}
