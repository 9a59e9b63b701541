package bill

import (
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// preposition is the confidence in a word that comes before any date.
	preposition = 0.62
	unlabelled  = 0.6
)

// dateLabels gives the confidence that a label lends to a date as the day of issue.
var dateLabels = sheet.NewVocabulary(map[float64]string{
	0.96: `invoice|inv|issue|issued|billing|bill|receipt|document|doc|tax|invoicing date, date of issue|invoice|issuance, date issued, issued,
		issued|invoiced|billed on, tax point, credit note date, rechnungsdatum, rechnungs|rech|rg|re|beleg datum, belegdatum, ausstellungsdatum,
		gutschriftsdatum, rechnungstag, ausgestellt am, datum der rechnung, rechnung|gutschrift vom, date de facture|facturation,
		date facture|facturation, date de la facture, date d emission, date de l avoir, emise|emis|etablie le, facture|avoir du,
		fecha de factura|emision|expedicion|facturacion, fecha factura|emision|expedicion, fecha de la factura, factuurdatum,
		factuur datum, datum factuur, notadatum, faktuurdatum, documentdatum`,
	0.9:         "date, dated, datum, fecha, tarikh, date time, dd",
	0.8:         "date paid, paid on, transaction|purchase|sale|statement date, date of purchase|sale, kaufdatum, aankoopdatum, created, erstellt am",
	preposition: "vom, den, am, du, le, on, op, del, van",
	0.45: `order|payment|booking|print|delivery|ship|shipping|service|supply|po date, date of supply|delivery|order|service, date shipped|ordered,
		ordered|shipped|delivered|printed on, lieferdatum, leistungsdatum, bestelldatum, auftragsdatum, versanddatum, liefer|leistungs datum,
		bestellung|auftrag|lieferung|lieferschein vom|am, date de livraison|commande|vente|paiement|reglement|prestation,
		date livraison|commande, commande du, livre le, fecha de entrega|pedido|pago|operacion, fecha entrega|pedido|operacion,
		leverdatum, besteldatum, orderdatum, afleverdatum, betaaldatum`,
	0.1: `due, due|expiry|expiration|start|end|birth date, date due, due on|by, pay|payable by|before, valid, until, expires, exp, period, from, to,
		check in|out, arrival, departure, since, before, fallig, fallig am, falligkeit, falligkeitsdatum, zahlbar, zahlungsziel, bis, bis zum, zeitraum,
		leistungszeitraum, abrechnungszeitraum, echeance, date d echeance, date echeance, date limite, date limite de paiement|reglement, avant le,
		periode, periode du, au, a partir du, vencimiento, fecha de vencimiento, fecha vencimiento, periodo, hasta, vervaldatum, verval datum,
		uiterste betaaldatum, voor, tot, t m`,
})

var timeOfDay = sheet.Pattern(`\b[012]?\d ?: ?[0-5]\d(\D|$)`)

func issueDate(dates []sheet.Date, number sheet.Spot) document.Field {
	numberRow := number.Row
	var best sheet.Date
	var bestLabel sheet.Spot
	scores := map[string]float64{}
	for i, date := range dates {
		if date.Row == numberRow && date.Start < number.End && number.Start < date.End {
			continue
		}
		label := dateLabels.Label(date.Spot)
		score := label.Meaning
		if !label.Found() || label.Row != date.Row && score == preposition {
			score, label.Spot = unlabelled, sheet.Spot{}
		}
		switch {
		case score < unlabelled || score > preposition:
		case i+1 < len(dates) && dates[i+1].Row == date.Row && dates[i+1].Start-date.End <= 9,
			i > 0 && dates[i-1].Row == date.Row && date.Start-dates[i-1].End <= 5:
			score = 0.2 // One end of a period.
		case date.Row == numberRow:
			score = 0.9
		case timeOfDay().MatchString(date.Row.Text):
			score = 0.85
		case dateline(date):
			score = 0.82
		case numberRow != nil && numberRow.Page == date.Row.Page && max(numberRow.Index-date.Row.Index, date.Row.Index-numberRow.Index) <= 3:
			score = 0.75
		}
		// A bare "Date" over a column heads a list of deliveries or calls as often as the invoice's own details.
		if label.Found() && label.Row != date.Row && score == 0.9 && date.Row != numberRow {
			score = 0.81
		}
		if date.ISO < "1990" {
			score /= 4
		}
		if score > scores[best.ISO] {
			best, bestLabel = date, label.Spot
		}
		scores[date.ISO] = max(scores[date.ISO], score)
	}
	confidence := scores[best.ISO]
	if confidence < 0.3 {
		return document.Field{}
	}
	delete(scores, best.ISO)
	var rival float64
	for _, score := range scores {
		rival = max(rival, score)
	}
	switch {
	case rival == confidence:
		confidence = min(confidence, 0.7)
	case rival < unlabelled && confidence >= unlabelled:
		confidence = max(confidence, 0.85)
	}
	return best.DateField(bestLabel, confidence)
}

// placeName is what stands before the date of a letter: "Berlin, den " or "Lyon, le ".
var placeName = sheet.Pattern(`^\p{Lu}[\pL .-]{1,30}, (den |le |a )?$`)

func dateline(date sheet.Date) bool {
	cell := date.Cell()
	return cell.End-date.End <= 1 && placeName().MatchString(date.Row.Text[cell.Start:date.Start])
}
