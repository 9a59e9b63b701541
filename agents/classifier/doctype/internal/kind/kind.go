// Package kind tells what kind of document a sheet is. Each kind gathers points for its signs, and the best wins if
// it has enough of them and a lead. Words count only where that kind of document puts them, so a text that talks about
// invoices or passports gathers few.
package kind

import (
	"math"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// enough is the points that a kind needs, and lead how far it must be ahead of the next.
	enough, lead = 4, 0.5
	// titleRows is how far down a title may stand. An invoice's comes after two addresses.
	titleRows = 30
)

type score struct {
	kind   document.Type
	points float64
}

// Of returns the kind of document, with the confidence in it. zoned says that it has a machine-readable zone.
func Of(s *sheet.Sheet, zoned bool) (document.Type, float64) {
	scores := weigh(s, zoned)
	slices.SortStableFunc(scores, func(a, b score) int { return int(math.Round(100 * (b.points - a.points))) })
	best, margin := scores[0], scores[0].points-scores[1].points
	var confidence float64
	switch {
	case best.points < enough:
		best.kind, confidence = document.Other, 0.95-0.05*max(0, best.points)
	case margin < lead:
		best.kind, confidence = document.Other, 0.5
	default:
		confidence = min(0.99, 0.56+0.06*best.points, 0.62+0.08*margin)
	}
	return best.kind, math.Round(confidence*100) / 100
}

func weigh(s *sheet.Sheet, zoned bool) []score {
	form := shapeOf(s)
	bill := weighBill(s, form)
	statement, identity, letter := statements.points(s.Rows), identities.points(s.Rows), letters.points(s.Rows)
	certificate, contract := certificates.points(s.Rows), contracts.points(s.Rows)
	if form.sums < 2 {
		statement /= 2
	}
	if zoned {
		identity = max(identity, 0) + 8
	} else if form.zoneRows > 0 {
		identity += 4
	}
	if contract >= 3 && s.ContractTitle().Found() {
		contract += 3
	}
	// A form that is set in running text is an example in it.
	if form.essay(s.Web) {
		// Small print can outweigh a real bill or statement, but that has its title and sums on its first page.
		if s.Web || form.openingSums < 2 || !invoices.titled(s) && !receipts.titled(s) && !statements.titled(s) {
			bill.points, statement = bill.points/3, statement/3
		}
		identity /= 3
	}
	if zoned && form.prose > 3000 {
		identity = min(identity, enough-1)
	}
	// Bills come as letters and quote terms, certificates use the language of contracts, and statements have totals.
	if max(bill.points, statement, contract) >= 10 {
		letter /= 2
	}
	if bill.points >= 10 || certificate >= 9 {
		contract /= 2
	}
	if statement >= 9 && statement > bill.points {
		bill.points /= 2
	}
	article := articles.points(s.Rows) + form.prosePoints(s.Web)
	if form.prose < 200 || max(contract, certificate) >= 10 || max(letter, contract, certificate, bill.points) >= 7 && article <= 6 {
		article /= 2
	}
	return []score{
		bill, {document.BankStatement, statement}, {document.IdentityDocument, identity}, {document.Contract, contract},
		{document.IncorporationCertificate, certificate}, {document.Letter, letter}, {document.Article, article},
	}
}

// weighBill decides between invoice and receipt. Many tills print "tax invoice", so the paper's shape counts too.
func weighBill(s *sheet.Sheet, form shape) score {
	invoice, receipt := invoices.points(s.Rows), receipts.points(s.Head(form.openingRows))
	points := bills.points(s.Rows) + max(invoice, receipt)
	switch {
	case form.sums == 0:
		points /= 2
	case s.Scanned && form.narrow && (form.sums >= 3 || form.clock):
		points += 2
	}
	if s.Scanned && form.narrow {
		receipt += 5
	}
	if s.Scanned && form.clock {
		receipt += 2
	}
	// Sums alone make a table, not a bill.
	if invoice < 2 && receipt < 4 {
		points = min(points, enough-1)
	}
	if receipt > invoice {
		return score{document.Receipt, points}
	}
	return score{document.Invoice, points}
}

func (p profile) points(rows []*sheet.Row) float64 {
	seen := make([]bool, len(p.cues))
	var points float64
	for _, row := range rows {
		for _, match := range p.vocabulary.Find(row.All()) {
			if c := p.cues[match.Meaning]; !seen[match.Meaning] && stands(match.Spot, c.place) {
				seen[match.Meaning], points = true, points+c.points
			}
		}
	}
	return points
}

func (p profile) titled(s *sheet.Sheet) bool {
	for _, row := range s.Head(titleRows) {
		for _, match := range p.vocabulary.Find(row.All()) {
			if p.cues[match.Meaning].place == title && stands(match.Spot, title) {
				return true
			}
		}
	}
	return false
}

func stands(phrase sheet.Spot, where place) bool {
	cell := phrase.Cell()
	before, after := phrase.Row.Spot(cell.Start, phrase.Start).Words(), phrase.Row.Spot(phrase.End, cell.End).Words()
	capital := phrase.Row.Capital(phrase.Words()[0])
	switch where {
	case label:
		return cell.Terse() && len(cell.Words()) < 16 || strings.HasPrefix(strings.TrimSpace(phrase.After().Text()), ":") ||
			len(after) > 0 && after[0].Numeric() && capital
	case opening:
		return len(before) == 0 && capital && (len(after) <= 5 || strings.HasPrefix(phrase.After().Text(), ":"))
	case title:
		numbered := slices.ContainsFunc(after[:min(len(after), 4)], sheet.Word.Numeric)
		alone := len(before) == 0 && (len(after) <= 1 && !strings.HasSuffix(cell.Text(), ":") || len(after) == 0 || numbered || strings.HasPrefix(strings.TrimSpace(phrase.After().Text()), "/"))
		subject := numbered && len(before) == 1 && strings.HasSuffix(phrase.Before().Trim("").Text(), ":")
		return phrase.Row.Index < titleRows && (subject || alone && (capital || len(after) == 0) || phrase.Shouted() && len(before)+len(after) <= 6)
	}
	return true
}
