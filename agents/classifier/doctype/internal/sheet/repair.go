package sheet

import (
	"slices"
	"strings"
)

var (
	// keywords are the labels that matter most on a scan.
	keywords = strings.Fields(`total subtotal grandtotal nettotal totaal subtotaal invoice receipt received amount payable change cashier
		rounding rounded discount inclusive exclusive including excluding rechnung gesamt summe ruckgeld facture factura factuur`)
	// lookalikes are real words that are close to a keyword.
	lookalikes = strings.Fields("charge chance changed mount mounted founded founding grounded summer fracture gesamte playable")
)

// repair restores keywords of which recognition got a letter wrong, or two letters of a long one.
func repair(words []Word) {
	for i, word := range words {
		if len(word.Text) < 4 || len(word.Text) > longestKeyword || word.Numeric() || slices.Contains(lookalikes, word.Text) {
			continue
		}
		least := 3
		for _, keyword := range keywords {
			allowed := 1 + len(keyword)/8
			if max(len(keyword)-len(word.Text), len(word.Text)-len(keyword)) > allowed {
				continue
			}
			if edits := distance(word.Text, keyword); edits <= allowed && edits < least {
				words[i].Text, least = keyword, edits
			}
		}
	}
}

const longestKeyword = 11

// distance counts the letters that must be added, dropped or changed to make one word of another.
func distance(a, b string) int {
	var row [longestKeyword + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
