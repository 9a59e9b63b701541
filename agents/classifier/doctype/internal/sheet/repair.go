package sheet

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/plaintext"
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
	const shortest, longest = 4, 11
	for i, word := range words {
		if len(word.Text) < shortest || len(word.Text) > longest || word.Numeric() || slices.Contains(lookalikes, word.Text) {
			continue
		}
		least := 3
		for _, keyword := range keywords {
			allowed := 1 + len(keyword)/8
			if max(len(keyword)-len(word.Text), len(word.Text)-len(keyword)) > allowed {
				continue
			}
			if edits := plaintext.Edits([]byte(word.Text), []byte(keyword)); edits <= allowed && edits < least {
				words[i].Text, least = keyword, edits
			}
		}
	}
}
