package bill

import (
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
)

// role is what a label says a sum is.
type role int

const (
	unknown role = iota
	gross
	due
	total
	net
	tax
	paid
	tendered
	change
	// adjustment is added to one total, or taken from it, to give the next.
	adjustment
	unrelated
	// These only qualify another word.
	including
	excluding
	amount
	count
	rounding
)

var sumWords = sheet.NewVocabulary(map[role]string{
	gross: `grandtotal, grand|gross|invoice|final|rounded|bill total, total|amount gross|rounded|invoiced|invoice, gross|invoice amount|value, gross, total after rounding|adj|adjustment,
		total for this invoice, total with|after tax|vat|gst, gesamtbetrag, rechnungsbetrag, rechnungssumme, endbetrag, endsumme, gesamtsumme, bruttobetrag,
		bruttosumme, brutto, gesamtbrutto, rechnungsendbetrag, rechnungstotal, gutschriftsbetrag, ttc, tvac, toutes taxes comprises, total general,
		total|importe factura|facture, total|montant de la facture|factura, importe total, factuurbedrag, totaalbedrag, factuurtotaal, eindtotaal, eindbedrag`,
	due: `amount|balance|total|amt|payment due|payable, to pay, please pay, payable, zahlbetrag, zahlungsbetrag, zu zahlen|zahlender|bezahlen|uberweisen,
		falliger betrag, restbetrag, a payer|regler|pagar|abonar, net a payer|regler, montant|total|somme|solde du|due, te betalen|voldoen`,
	total: "total, totals, totaal, totale, totaux, summe, gesamt, gesamtpreis, somme, jumlah, ttl, tot, nett, nettotal, total after discount",
	net: `subtotal, sub total|ttl, net, taxable, netto, nettobetrag, nettosumme, nettowert, gesamtnetto, zwischensumme, zwischentotal, warenwert,
		positionssumme, ht, htva, sous total, hors taxe|taxes|tva, base, base imponible, neto, subtotaal, grondslag, untaxed`,
	tax: `tax, taxes, vat, gst, hst, sst, igst, mwst, ust, umsatzsteuer, mehrwertsteuer, steuer, steuern, steuerbetrag, tva, taxe, iva, igic,
		impuesto, impuestos, cuota, btw, omzetbelasting`,
	paid: `paid, payment, visa, mastercard, master, amex, card, debit, charged, bezahlt, kartenzahlung, ec, girocard, karte, paye, regle, carte, cb,
		pagado, tarjeta, betaald, pin, pinnen`,
	tendered: "cash, tender, tendered, received, tunai, bar, gegeben, bargeld, especes, recu, efectivo, entregado, contant, ontvangen",
	change:   "change, change due, baki, ruckgeld, zuruck, wechselgeld, rendu, monnaie, cambio, devolucion, wisselgeld, terug",
	adjustment: `discount, disc, coupon, voucher, shipping, postage, freight, handling, tip, gratuity, service|svc|serv charge|chg|chrg, surcharge, rabatt, nachlass,
		abschlage, zuschlage, versandkosten, versand, porto, pfand, remise, remises, frais, port, descuento, envio, portes, irpf, retencion, korting,
		verzendkosten`,
	unrelated: `saving, savings, saved, points, weight, previous, deposit, prepaid, advance, unit price, average, skonto, anzahlung,
		gewicht, gesamtgewicht, stammkapital, einzelpreis, ubertrag, acompte, acomptes, escompte, capital, poids, indemnite,
		prix unitaire`,
	count:     "qty, quantity, item count, total item|items, menge, quantite, cantidad, aantal",
	including: "incl, inc, including, inclusive, with, inkl, inklusive, einschl, einschliesslich, mit, incluido, incluidos, con, inclus, incluse, compris, comprise, inclusief, met",
	excluding: "excl, ex, exc, excluding, exclusive, before, without, exkl, exklusive, ohne, vor, hors, sin, exclusief, zonder",
	amount:    "amount, amt, betrag, montant, importe, bedrag, balance",
	rounding:  "rounding, round, rnd, adj, adjustment, rundung, arrondi, redondeo, afronding",
})

// contained marks a tax that is named as a part of the total: "total includes VAT of".
var contained = sheet.Phrases("includes, included in, enthalt, enthalten, enthaltene, davon, dont, waarvan, incluye")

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

// roleOf composes the words of a label: "total" is a total, "total VAT" a tax, and "total incl. VAT" the gross sum.
func roleOf(label sheet.Spot) role {
	var has [rounding + 1]bool
	matches := sumWords.Find(label)
	for _, match := range matches {
		has[match.Meaning] = true
		// "Total qty" labels a count, unless the count follows it.
		if match.Meaning == count && !slices.ContainsFunc(label.Row.Spot(match.End, label.End).Words(), sheet.Word.Numeric) {
			has[unrelated] = true
		}
	}
	summing := has[total] || has[amount] || has[gross] || has[due]
	switch {
	case len(matches) == 0:
		return unknown
	case has[change]:
		return change
	case has[unrelated] && (!has[including] || !summing):
		return unrelated
	case has[adjustment] && (!has[including] && !has[excluding] || !summing), has[rounding] && !has[total] && !has[gross] && !has[due]:
		return adjustment
	case has[tax] && contained.In(label):
		return tax
	case has[excluding] && (summing || has[tax]):
		return net
	case has[including] && summing && matches[0].Meaning != including && matches[0].Meaning != tax:
		return gross
	case has[net] && !has[due] && !has[gross]:
		return net
	case has[tax] && (!has[gross] || matches[0].Meaning == tax):
		return tax
	case has[gross], has[rounding] && has[total]:
		return gross
	}
	for _, found := range []role{due, tendered, paid, total, amount} {
		if has[found] {
			return found
		}
	}
	return unknown
}
