package bill

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

var (
	vatLabels = sheet.Phrases(`vat, vatin, gst, gstin, abn, tax id, ust, ustid, ustidnr, uid, mwst, umsatzsteuer, umsatzsteueridentifikationsnummer,
		tva, intracommunautaire, iva, nif, cif, btw, btwnummer, btwnr`)
	// prefixed is a European VAT number, which may be written in groups.
	prefixed = sheet.Pattern(`\b(?:ATU ?\d{8}|BE ?[01](?:[ .]?\d){9}|CHE[ -]?\d{3}[ .]?\d{3}[ .]?\d{3}|(?:DE|EE|EL|PT|GB|XI|EU)(?:[ -]?\d){9}|` +
		`(?:DK|FI|HU|LU|MT|SI)(?: ?\d){8}|ES[ -]?[A-Z\d]-?\d{7}-?[A-Z\d]|FR ?[A-Z\d]{2}(?: ?\d){9}|IE ?\d[A-Z\d]\d{5}[A-Z]{1,2}|(?:IT|HR|LV)(?: ?\d){11}|` +
		`NL(?:[ .]?\d){9}[ .]?B[ .]?\d\d|(?:PL|SK)(?:[ -]?\d){10}|SE(?: ?\d){12}|(?:BG|CZ|LT|RO) ?\d{8,12}|CY ?\d{8}[A-Z])\b`)
	// national is a number without its country, which only its label makes a VAT number.
	national = sheet.Pattern(`\b(?:[A-Z]-?\d{7}-?[A-Z\d]|\d{8}-?[A-Z]|\d{9}B\d\d|\d\d[A-Z]{5}\d{4}[A-Z\d]{4}|\d(?: ?\d){8,14})\b`)
)

// vatNumber returns the seller's, as written. Where the buyer's cannot be told from it, the first is a guess.
func vatNumber(s *sheet.Sheet) document.Field {
	var best document.Field
	scores := map[string]float64{}
	for _, row := range s.Rows {
		for _, cell := range row.Cells {
			value, confidence := vatIn(cell)
			if !value.Found() {
				continue
			}
			label := vatLabels.Find(value.Before())
			labelled := len(label) > 0 && len(row.Spot(label[len(label)-1].End, value.Start).Words()) <= 4 || vatLabels.In(value.Above()) && value == cell
			if !labelled {
				confidence -= 0.12
			}
			heading := sideOf(value, 0)
			if !heading.Found() {
				heading = sideOf(cell, 6)
			}
			if !labelled && confidence < 0.8 || heading.Meaning == buying {
				continue
			}
			if heading.Meaning == selling {
				confidence += 0.03
			} else if inFooter(s, row) {
				confidence += 0.02 // The footer is the seller's.
			}
			key := keyOf(value)
			if scores[key] = max(scores[key], confidence); confidence > best.Confidence+0.001 {
				best = value.TextField(cell, confidence)
			}
		}
	}
	rivals := 0
	for _, score := range scores {
		if score > best.Confidence-0.001 {
			rivals++
		}
	}
	if rivals > 1 {
		best.Confidence = 0.6
	}
	return best
}

func vatIn(cell sheet.Spot) (sheet.Spot, float64) {
	digits := 0
	for _, word := range cell.Words() {
		if word.Numeric() {
			digits += len(word.Text)
		}
	}
	if digits < 7 || strings.Contains(cell.Text(), "****") && digits < 11 {
		return sheet.Spot{}, 0
	}
	if at := prefixed().FindStringIndex(cell.Text()); at != nil {
		return cell.Row.Spot(cell.Start+at[0], cell.Start+at[1]), 0.94
	}
	if labels := vatLabels.Find(cell); len(labels) > 0 {
		cell.Start = labels[0].End
	}
	if at := national().FindStringIndex(cell.Text()); at != nil {
		return cell.Row.Spot(cell.Start+at[0], cell.Start+at[1]), 0.9
	}
	return sheet.Spot{}, 0
}
