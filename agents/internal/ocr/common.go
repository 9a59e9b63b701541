package ocr

import (
	"slices"
	"strings"
	"unicode"
)

// common holds words that business papers are full of. They decide between readings, and never replace one.
var common = strings.Fields(`
	account address adjustment again amount and any are balance bank bill card cash cashier change charge code come
	company copy credit customer date description disc discount due email exchange excl fax for from goods gross gst incl
	included inclusive invoice item items member name net no not number order paid payable payment phone please price qty
	quantity rate receipt received ref refund reg return round rounding sale sales service sold statement sub subtotal
	summary table tax tel thank the time total unit vat with you your
	betrag brutto datum gesamt menge mwst netto preis rechnung summe
	facture montant prix ttc tva
	cantidad factura fecha importe iva precio
	aantal bedrag btw factuur prijs totaal`)

func isCommon(text string) bool {
	return slices.Contains(common, strings.ToLower(strings.TrimFunc(text, unicode.IsPunct)))
}
