package ocr

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// common holds words that business papers are full of, in English, German, French, Spanish and Dutch.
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

// mended undoes the slips that tesseract makes on worn print: stray strokes, a near miss of a common word, and a
// space after the decimal point of an amount that ends the line.
func (p phrase) mended() phrase {
	var out phrase
	for _, w := range p {
		if w.confidence < sureConfidence {
			w.text = strings.Trim(w.text, "_~|—")
		}
		if strings.Trim(w.text, `|\!'‘’"“”_~`) != "" {
			out = append(out, w.respelt())
		}
	}
	if n := len(out); n >= 2 && splitAmount.MatchString(out[n-2:].text()) && out[n-1].box.Min.X-out[n-2].box.Max.X < letterPixels {
		out = append(out[:n-2], word{out[n-2].text + out[n-1].text, out[n-2:].box(), out[n-2:].confidence()})
	}
	return out
}

var splitAmount = regexp.MustCompile(`\d(\. | \.)\d\d$`)

// shape spells a text so that characters which worn print confuses are the same.
var shape = strings.NewReplacer(
	"rn", "m", "rm", "m", "a", "o", "e", "o", "c", "o", "0", "o", "i", "l", "1", "l", "!", "l", "]", "l", "|", "l",
	"5", "s", "6", "g").Replace

// respelt returns the common word for a doubtful one that has its shape and nearly its letters: "Total" for "Tota]".
func (w word) respelt() word {
	const leastLetters, leastLikeness = 5, 0.7
	text := strings.TrimRight(w.text, ":.,;")
	if w.confidence >= fairConfidence || len(text) < leastLetters || isCommon(text) {
		return w
	}
	want := shape(strings.ToLower(text))
	for _, known := range common {
		if shape(known) != want || likeness(known, text) < leastLikeness {
			continue
		}
		switch {
		case text == strings.ToUpper(text):
			known = strings.ToUpper(known)
		case unicode.IsUpper(rune(text[0])):
			known = strings.ToUpper(known[:1]) + known[1:]
		}
		w.text = known + w.text[len(text):]
		break
	}
	return w
}
