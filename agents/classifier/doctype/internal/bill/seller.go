package bill

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

// side is whose details a heading introduces.
type side int

const (
	nobody side = iota
	selling
	buying
	banking
)

var sides = sheet.NewVocabulary(map[side]string{
	selling: `seller, supplier, vendor, from, sold|issued|billed by, bill|invoice from, remit|payable to, merchant, verkaufer, lieferant,
		rechnungssteller, aussteller, absender, verkauft von, kontoinhaber, vendeur, fournisseur, emetteur, prestataire, vendu par, vendedor, proveedor,
		emisor, vendido por, verkoper, leverancier, afzender, verkocht door, tnv`,
	buying: `buyer, customer, client, to, bill|billed|ship|sold|deliver|invoice|invoiced to, billing|shipping|delivery|invoice address, attn, your, kaufer,
		kunde, kunden, empfanger, rechnungsempfanger, leistungsempfanger, warenempfanger, rechnungsadresse, rechnungsanschrift, lieferadresse, lieferanschrift, ihre,
		acheteur, destinataire, facture|adresse a, adresse de facturation|livraison, votre, cliente, comprador, destinatario, facturar a, receptor,
		klant, koper, afnemer, factuuradres, afleveradres, aan, tav, uw`,
	banking: "bank, bankverbindung, banque, banco, domiciliation, sparkasse, volksbank, postbank, commerzbank, rabobank",
})

// sideOf returns the heading that stands before a spot, or at most the given number of cells over it.
func sideOf(spot sheet.Spot, cells int) sheet.Match[side] {
	if found := sides.Find(spot.Before()); len(found) > 0 {
		if last := found[len(found)-1]; spot.Start-last.End <= 24 && len(spot.Row.Spot(last.End, spot.Start).Words()) <= 3 && !strings.ContainsAny(spot.Row.Text[last.End:spot.Start], "0123456789") {
			return last
		}
	}
	for over := spot.Above(); over.Found() && cells > 0; over, cells = over.Above(), cells-1 {
		words := over.Words()
		if _, n := sides.At(words); n > 0 && (len(words) <= n+2 && !slices.ContainsFunc(words, sheet.Word.Numeric)) {
			return sides.Find(over)[0]
		}
	}
	return sheet.Match[side]{}
}

var (
	domain = sheet.Pattern(`(?i)(?:@|www\.|//)([a-z0-9-]+)\.`)
	// notNames are the words of a heading that names no one.
	notNames = sheet.Phrases(`invoice, receipt, rechnung, facture, factura, factuur, quittung, recibo, ticket, kassabon, kassenbon, gutschrift, avoir,
		credit note, welcome, thank, page, seite, date, datum, fecha, copy, original, tel, nummer, number, no, nr, name, address, total`)
)

// maxNames bounds the names that are weighed against each other.
const maxNames = 60

// seller prefers a name under a seller's heading, then one that the web address or the footer repeats, then the first.
func seller(s *sheet.Sheet) document.Field {
	names, domains := sellerNames(s)
	var best sheet.Spot
	var bestLabel sheet.Match[side]
	var most float64
	distinct := map[string]bool{}
	for _, name := range names {
		key, heading := keyOf(name), sideOf(name.Cell(), 2)
		if own := sideOf(name, 0); own.Found() {
			heading = own
		}
		if heading.Meaning == buying || heading.Meaning == banking || name.Row.Index > 5 && slices.ContainsFunc(sides.Find(name), func(m sheet.Match[side]) bool { return m.Meaning == banking }) {
			continue
		}
		distinct[key] = true
		points := 0.55
		if heading.Meaning == selling {
			points += 0.36
		}
		if name.Row.Index < 3 || len(distinct) == 1 && s.Scanned && name.Row.Index < 8 {
			points += 0.2
		}
		if slices.ContainsFunc(domains, func(d string) bool {
			return strings.HasPrefix(key, d) || strings.HasPrefix(d, name.Words()[0].Text) && len(name.Words()[0].Text) > 3
		}) {
			points += 0.3
		}
		if slices.ContainsFunc(names, func(other sheet.Spot) bool {
			return other != name && other.Row.Page == name.Row.Page && keyOf(other) == key
		}) {
			points += 0.15
		}
		if len(sheet.Companies(name)) == 0 {
			points -= 0.2
		} else if inFooter(s, name.Row) {
			points += 0.1
		}
		if points > most {
			best, bestLabel, most = name, heading, points
		}
	}
	if !best.Found() {
		return document.Field{}
	}
	if most > 0.7 && len(distinct) == 1 || bestLabel.Meaning == selling {
		most = max(most, 0.85)
	}
	return best.TextField(bestLabel.Spot, min(most, 0.95))
}

// sellerNames returns the companies on the bill, what follows a seller's heading and, unless a company heads the
// page, its first line. It also returns the names in web and mail addresses.
func sellerNames(s *sheet.Sheet) (names []sheet.Spot, domains []string) {
	for _, row := range s.Rows {
		if strings.Contains(row.Text, "@") || strings.Contains(row.Text, "//") || strings.Contains(strings.ToLower(row.Text), "www.") {
			for _, found := range domain().FindAllStringSubmatch(row.Text, 2) {
				domains = append(domains, strings.ReplaceAll(strings.ToLower(found[1]), "-", ""))
			}
		}
		for _, cell := range row.Cells {
			names = append(names, sheet.Companies(cell)...)
			if meaning, n := sides.At(cell.Words()); meaning == selling && (n == len(cell.Words()) || row.Text[cell.Words()[n-1].End] == ':') {
				heading := sides.Find(cell)[0]
				name := heading.Beside()
				if !name.Found() || name.Start > cell.End && (sides.In(name) || name.Start-cell.End > 12) {
					name = heading.Below()
				}
				if nameLike(name) {
					names = append(names, name.Trim(","))
				}
			}
		}
	}
	if len(names) == 0 || names[0].Row.Index > 5 {
		for _, row := range s.Head(6) {
			if i := slices.IndexFunc(row.Cells, letterhead); i >= 0 {
				names = slices.Insert(names, 0, row.Cells[i].Trim(`"“”*=~-_`))
				break
			}
		}
	}
	return names[:min(len(names), maxNames)], domains[:min(len(domains), maxNames)]
}

// letterhead reports whether a cell could be the name that heads a page, rather than the specks of a scanned logo.
func letterhead(cell sheet.Spot) bool {
	words := cell.Words()
	return nameLike(cell) && cell.Terse() && cell.Row.Capital(words[0]) && len(keyOf(cell)) >= 4*len(words)
}

func inFooter(s *sheet.Sheet, row *sheet.Row) bool {
	const footerRows = 6
	return row.Index+footerRows >= len(s.Rows) || s.Rows[row.Index+footerRows].Page != row.Page
}

func nameLike(spot sheet.Spot) bool {
	words := spot.Words()
	return len(words) > 0 && len(words) <= 6 && len(keyOf(spot)) >= 3 && !slices.ContainsFunc(words, sheet.Word.Numeric) &&
		!notNames.In(spot) && !sides.In(spot) && len(sheet.Companies(spot)) == 0
}

func keyOf(name sheet.Spot) string {
	var key strings.Builder
	for _, word := range name.Words() {
		key.WriteString(word.Text)
	}
	return key.String()
}
