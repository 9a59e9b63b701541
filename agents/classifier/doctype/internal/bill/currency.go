package bill

import (
	"slices"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
)

var (
	currencyLabels = sheet.Phrases("currency, wahrung, rechnungswahrung, devise, monnaie, moneda, divisa, valuta, amounts|prices|betrage|bedragen in, montants exprimes en")
	// homes tells apart the currencies that share a sign.
	homes = sheet.NewVocabulary(map[string]string{
		"USD": "usa, united states", "CAD": "canada, hst, ontario, quebec, alberta, british columbia", "AUD": "australia, abn, nsw, qld",
		"NZD": "new zealand, auckland", "SGD": "singapore", "HKD": "hong kong", "MXN": "mexico, rfc", "ARS": "argentina, cuit", "CLP": "chile",
		"COP": "colombia", "MYR": "malaysia, bhd", "TWD": "taiwan", "JPY": "japan", "CNY": "china", "INR": "india, gstin", "PKR": "pakistan",
		"LKR": "sri lanka", "SEK": "sweden, sverige", "NOK": "norway, norge", "DKK": "denmark, danmark", "PHP": "philippines",
	})
)

// mark is a currency on the page.
type mark struct {
	sheet.Spot
	readings []string
}

// currency prefers the one beside the total, then one that is declared, then the one that most sums have.
func currency(s *sheet.Sheet, sums []sum, whole sum) document.Field {
	votes := map[string]float64{}
	for _, one := range sums {
		if one.currency != nil {
			votes[one.currency.Readings[0]]++
		}
	}
	var marks []mark
	mentions := map[string]int{}
	for _, row := range s.Rows {
		for _, c := range figures.Currencies(row.Text) {
			marks = append(marks, mark{row.Spot(c.Start, c.End), c.Readings})
			mentions[c.Readings[0]]++
		}
	}
	var best mark
	var confidence, most float64
	for _, m := range marks {
		code, sure := m.readings[0], 0.7
		switch {
		case m.Row == whole.Row && whole.currency != nil && whole.currency.Start == m.Start:
			sure = 0.97
		case m.Row == whole.Row || m.Row == whole.label.Row:
			sure = 0.95
		case currencyLabels.In(m.Before()):
			sure = 0.93
		case votes[code] > 0:
			sure = 0.85
		}
		// A speck on a scan easily reads as a currency, but seldom twice as the same one.
		if s.Scanned && mentions[code] < 2 && (sure < 0.9 || len(m.Words()) == 0) {
			sure = min(sure, 0.6)
		}
		if rank := sure + votes[code]/1e5; rank > most {
			best, confidence, most = m, sure, rank
		}
	}
	if !best.Found() {
		return document.Field{}
	}
	if !s.Scanned && !slices.ContainsFunc(marks, func(m mark) bool { return !slices.Contains(m.readings, best.readings[0]) }) {
		confidence = max(confidence, 0.9)
	}
	if len(best.readings) == 1 {
		return best.Field(document.Value{Text: best.readings[0]}, sheet.Spot{}, confidence)
	}
	return whichOf(s, best, marks, confidence)
}

// whichOf settles a sign that several currencies share, by a code elsewhere or by the country.
func whichOf(s *sheet.Sheet, sign mark, marks []mark, confidence float64) document.Field {
	for _, m := range marks {
		if len(m.readings) == 1 && slices.Contains(sign.readings, m.readings[0]) {
			return m.Field(document.Value{Text: m.readings[0]}, sheet.Spot{}, min(confidence, 0.92))
		}
	}
	var named []string
	if sign.readings[0] == "USD" && s.American() {
		named = append(named, "USD")
	}
	for _, row := range s.Rows {
		for _, home := range homes.Find(row.All()) {
			if slices.Contains(sign.readings, home.Meaning) && !slices.Contains(named, home.Meaning) {
				named = append(named, home.Meaning)
			}
		}
	}
	if len(named) != 1 {
		confidence = min(confidence, 0.7)
	}
	return sign.Field(document.Value{Text: append(named, sign.readings[0])[0]}, sheet.Spot{}, min(confidence, 0.88))
}
