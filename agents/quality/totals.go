package quality

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// roundingCents allows for tax that is rounded line by line, and for cash rounded to five cents.
	roundingCents = 3
	// maxAdjustments bounds the rows whose sums are tried.
	maxAdjustments = 6
)

// adjustment marks a row that may stand between the net amount with its tax and the total.
var adjustment = regexp.MustCompile(`shipping|postage|freight|delivery|discount|round|\btip\b|gratuity|service charge|surcharge|deposit|prepaid|withh|` +
	`versand|porto|fracht|rabatt|skonto|nachlass|rundung|trinkgeld|pfand|anzahlung|zuschlag|` +
	`\bport\b|livraison|remise|escompte|arrondi|pourboire|acompte|` +
	`env[ií]o|portes|descuento|redondeo|propina|anticipo|retenci|irpf|recargo|` +
	`verzend|korting|afronding|fooi|statiegeld|aanbetaling`)

func checkTotals(doc subject) ([]finding, bool) {
	net, tax, total := doc.fields[document.FieldNet].Value, doc.fields[document.FieldTax].Value, doc.fields[document.FieldTotal].Value
	if net.Number == "" || tax.Number == "" || total.Number == "" {
		return nil, false
	}
	gap := cents(string(total.Number)) - cents(string(net.Number)) - cents(string(tax.Number))
	if explained(gap, nil) || explained(gap, doc.adjustments()) {
		return nil, true
	}
	return []finding{found(scoreContradicted, "totals_disagree", document.FieldTotal,
		"The net amount %s and the tax %s do not add up to the total %s. Check all three against the document.", net.Number, tax.Number, total.Number)}, true
}

// cents drops the sign, which a credit note may show on some of its amounts alone.
func cents(decimal string) float64 {
	amount, _ := strconv.ParseFloat(decimal, 64)
	return math.Round(math.Abs(amount) * 100)
}

// explained reports whether adding or taking away some of the adjustments closes a gap.
func explained(gap float64, adjustments []float64) bool {
	if len(adjustments) == 0 {
		return math.Abs(gap) <= roundingCents
	}
	first, rest := adjustments[0], adjustments[1:]
	return explained(gap, rest) || explained(gap-first, rest) || explained(gap+first, rest)
}

// adjustments returns the last amount of each row for shipping, a discount and the like on the total's page.
func (s subject) adjustments() []float64 {
	page := s.fields[document.FieldTotal].Page
	if page < 1 || page > len(s.Pages) {
		page = len(s.Pages)
	}
	var all []float64
	for _, p := range s.Pages[max(page-1, 0):page] {
		for row := range strings.Lines(p.Rows()) {
			if !adjustment.MatchString(strings.ToLower(row)) {
				continue
			}
			if amounts := slices.DeleteFunc(figures.Amounts(row), func(a figures.Amount) bool { return !a.Cents }); len(amounts) > 0 {
				all = append(all, cents(amounts[len(amounts)-1].Readings[0]))
			}
		}
	}
	return all[max(0, len(all)-maxAdjustments):]
}
