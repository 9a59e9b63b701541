package bill

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	no = "no|nr|n|num|number|nummer|numero|#|id|ref|reference|nro"
	// bareNumber is the confidence in a label that does not say what it numbers. It counts only at the start of a cell.
	bareNumber = 0.7
	// bareTitle is the confidence in a number that simply follows the document's title.
	bareTitle = 0.88
)

// numberLabels gives the confidence that a label lends. Those of other numbers are here to hide the words within them.
var numberLabels = sheet.NewVocabulary(map[float64]string{
	0.96: `invoice|inv|rechnung|rechnungs|rech|rg|re|facture|fact|factura|factuur|gutschrift|gutschrifts|avoir|creditnota ` + no + `,
		credit|debit note|memo ` + no + `, rechnungsnummer, rechnungsnr, gutschriftsnummer, gutschriftnummer, gutschriftsnr, factuurnummer,
		factuurnr, faktuurnummer, notanummer, creditnotanummer, n|no|num|numero|nro|ref|reference facture|factura|avoir,
		n|no|num|numero|nro|reference de facture|factura, n|no|numero de la facture|factura, n|no|numero d avoir,
		facture d acompte n|no, factura simplificada|rectificativa n|no|numero, nummer der rechnung, serie y numero`,
	0.92: `receipt|rcpt|bill|document|doc|beleg|bon|quittung|ticket|recibo|recu|kassabon|slip|nota|dokument ` + no + `, belegnummer, belegnr,
		bonnummer, bonnr, quittungsnummer, dokumentnummer, documentnummer, n|no|numero de ticket|recibo|recu|document|documento|piece`,
	bareTitle: `invoice, rechnung, handelsrechnung, teilrechnung, schlussrechnung, abschlagsrechnung, korrekturrechnung, rechnungskorrektur,
		stornorechnung, sammelrechnung, honorarrechnung, proformarechnung, abrechnung, gutschrift, facture, facture d acompte, avoir, factura, factura simplificada|rectificativa, factuur, creditnota,
		creditfactuur, credit note, receipt, quittung, recibo`,
	bareNumber: "no, nr, n, number, nummer, numero, num, #",
	0.6:        "transaction|trans|trn|check|chk|booking|confirmation " + no + ", reference, ref, referenz, referencia, kenmerk",
	0.5:        "order " + no,
	0: `customer|client|account|vat|tax|gst|phone|tel|fax|po|item|part|serial|company|reg|registration|page|table|member|card|kunden ` + no + `,
		kunde|steuer|artikel|auftrags|bestell|klant|btw|kvk ` + no + `, n|no|numero|ref|reference client|cliente|tva|siret|siren|commande|pedido,
		n|no|numero de client|cliente|tva|commande|pedido|compte|cuenta|telephone, original|previous|your invoice,
		original|previous invoice ` + no + `, zu|zur rechnung, zu|zur rechnung nr, invoice date|total|amount|address|period|to`,
})

// identifier is a code with a digit in it, with any series before it, as in "FA 2024/17" or "2024 / 17".
var identifier = sheet.Pattern(`^(?:[A-Z]{1,4} ?-? ?)?[\pL\d_./-]*\d[\pL\d_./-]*(?: [/-] [A-Z]*\d[\w/-]*)*(?:(?: \d{2,6})+$)?`)

// invoiceNumber also returns where the number stands.
func invoiceNumber(s *sheet.Sheet) (best document.Field, at sheet.Spot) {
	for _, row := range s.Rows {
		for _, label := range numberLabels.Find(row.All()) {
			confidence := label.Meaning
			if confidence == bareNumber && afterTitle(label.Spot) {
				confidence = 0.93
			}
			if confidence <= best.Confidence {
				continue
			}
			// Some series look like dates, and only a full label in the same cell makes one a number.
			beside := label.Beside()
			value := numberIn(beside, label.Meaning > 0.9 && beside.Start < label.Cell().End)
			// Within a cell, or with more after it, such a number is that of a house or of something else.
			if confidence == bareNumber && (label.Cell().Start != label.Start || value.Found() && value.End < value.Cell().End) {
				continue
			}
			if value.Found() && confidence == bareTitle && (value.Start-label.End > 4 || len(label.Cell().Words()) > 12) {
				confidence = 0.75
			}
			if rest := row.Spot(label.End, label.Cell().End); !value.Found() && (len(rest.Words()) <= 2 || len(row.Cells) == 1 && len(row.Words) < 10) {
				if value, confidence = numberUnder(label.Spot), confidence-0.03; label.Meaning == bareTitle {
					confidence = 0.72
				}
			}
			if value.Found() && confidence > best.Confidence {
				best, at = value.TextField(label.Spot, confidence), value
			}
		}
	}
	return best, at
}

// afterTitle reports whether the document's title stands shortly before a label, or over it.
func afterTitle(label sheet.Spot) bool {
	near := label.Before()
	if label.Cell().Start == label.Start && !numberLabels.In(near) {
		near = label.Above()
	}
	found := numberLabels.Find(near)
	if len(found) == 0 {
		return false
	}
	last := found[len(found)-1]
	between := near.Row.Spot(last.End, near.End).Words()
	return last.Meaning == bareTitle && len(between) <= 3 && !slices.ContainsFunc(between, sheet.Word.Numeric)
}

// numberUnder reads the cell under a label or, where several values share that cell, the one that is in line with it.
func numberUnder(label sheet.Spot) sheet.Spot {
	cell := label.Below()
	if !cell.Found() {
		return cell
	}
	if len(numberLabels.Find(label.Cell())) > 1 || label.Cell().Start < label.Start-8 {
		var parts []sheet.Spot
		at := cell.Start
		for part := range strings.SplitSeq(cell.Text(), " ") {
			parts, at = append(parts, cell.Row.Spot(at, at+len(part))), at+len(part)+1
		}
		cell = label.Nearest(parts)
	}
	value := numberIn(cell, false)
	if value.Found() && value.End < cell.End && !strings.ContainsAny(cell.Row.Text[value.End:cell.End], "0123456789") {
		return sheet.Spot{} // The start of an address.
	}
	return value
}

func numberIn(spot sheet.Spot, datesToo bool) sheet.Spot {
	if !spot.Found() {
		return spot
	}
	spot = spot.Trim("#:")
	length := len(strings.TrimRight(identifier().FindString(spot.Text()), "./-"))
	if length == 0 || length > 40 {
		return sheet.Spot{}
	}
	for _, date := range figures.Dates(spot.Text()) {
		if !date.Compact && (!datesToo || date.End > length) && date.Start <= 4 && date.Start < length && date.End >= length && (date.Start == 0 || spot.Text()[date.Start-1] == ' ') {
			return sheet.Spot{}
		}
	}
	if first := figures.Amounts(spot.Text())[0]; first.Cents && first.End >= length && first.End-first.Start < 7 {
		return sheet.Spot{}
	}
	return spot.Row.Spot(spot.Start, spot.Start+length)
}
