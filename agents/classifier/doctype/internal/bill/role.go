package bill

import (
	"slices"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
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
