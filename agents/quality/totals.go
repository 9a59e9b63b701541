package quality

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// roundingCents allows for tax that is rounded line by line, and for cash rounded to five cents.
	roundingCents = 3
	// maxSteps bounds the amounts between a net amount and a total whose sums are tried.
	maxSteps = 6
	// maxReckonings bounds the work on a page that repeats its total.
	maxReckonings = 16
)

var (
	netLabel = regexp.MustCompile(`\b(sub[ -]?tota+l|net|netto\w*|neto|zwischensumme|sous[ -]total|ht|base imponible|(total|totaal) excl?\w*)\b`)
	taxLabel = regexp.MustCompile(`\b(tax|vat|gst|hst|mwst|ust|\w*steuer|tva|iva|btw)\b`)
)

// checkTotals adds up the fields or, where the net amount or the tax is not among them, the rows above the total.
func checkTotals(doc subject) ([]finding, bool) {
	net, tax, total := doc.fields[document.FieldNet].Value.Number, doc.fields[document.FieldTax].Value.Number, doc.fields[document.FieldTotal]
	if total.Value.Number == "" {
		return nil, false
	}
	whole := cents(string(total.Value.Number))
	reckonings := doc.reckonings(total)
	if net != "" && tax != "" {
		gap := whole - cents(string(net)) - cents(string(tax))
		closes := func(r reckoning) bool {
			return explained(gap, slices.DeleteFunc(r.steps, func(step float64) bool { return step == cents(string(tax)) }))
		}
		if explained(gap, nil) || slices.ContainsFunc(reckonings, closes) {
			return nil, true
		}
		return []finding{found(scoreContradicted, "totals_disagree", document.FieldTotal,
			"The net amount %s and the tax %s do not add up to the total %s. Check all three against the document.", net, tax, total.Value.Number)}, true
	}
	taxed := slices.IndexFunc(reckonings, func(r reckoning) bool { return r.taxed })
	if taxed < 0 || total.Origin == document.FromReviewer || total.Origin == document.FromModel {
		return nil, false
	}
	if slices.ContainsFunc(reckonings, func(r reckoning) bool { return explained(whole-r.net, r.steps) }) {
		return nil, true
	}
	return []finding{found(scoreContradicted, "totals_disagree", document.FieldTotal,
		"The amounts from %q down do not add up to the total %s. Check them against the document.", reckonings[taxed].row, total.Value.Number)}, true
}

// cents drops the sign, which a credit note may show on some of its amounts alone.
func cents(decimal string) float64 {
	amount, _ := strconv.ParseFloat(decimal, 64)
	return math.Round(math.Abs(amount) * 100)
}

// explained reports whether adding or taking away some of the steps closes a gap. Some may be left out, as is a tax
// that the prices include.
func explained(gap float64, steps []float64) bool {
	if len(steps) == 0 {
		return math.Abs(gap) <= roundingCents
	}
	first, rest := steps[0], steps[1:]
	return explained(gap, rest) || explained(gap-first, rest) || explained(gap+first, rest)
}

// reckoning is the way from a row with a net amount down to a row with the total.
type reckoning struct {
	row string
	net float64
	// steps holds the amounts between them: tax, shipping, discounts.
	steps []float64
	taxed bool
}

// reckonings reads the total's page, or the last one for a total that stands on none.
func (s subject) reckonings(total document.Field) []reckoning {
	page := total.Page
	if page < 1 || page > len(s.Pages) {
		page = len(s.Pages)
	}
	if page == 0 {
		return nil
	}
	whole := cents(string(total.Value.Number))
	var open, closed []reckoning
	for row := range strings.Lines(s.Pages[page-1].Rows()) {
		amounts := moneyIn(row)
		if len(amounts) == 0 {
			continue
		}
		lower := strings.ToLower(row)
		for _, r := range open {
			if slices.Contains(amounts, whole) {
				r.steps = slices.Concat(r.steps, slices.DeleteFunc(slices.Clone(amounts), func(a float64) bool { return a == whole }))
				if len(r.steps) <= maxSteps {
					closed = append(closed, r)
				}
			}
		}
		if len(closed) >= maxReckonings {
			break
		}
		for i := range open {
			open[i].steps, open[i].taxed = append(open[i].steps, amounts...), open[i].taxed || taxLabel.MatchString(lower)
		}
		open = slices.DeleteFunc(open, func(r reckoning) bool { return len(r.steps) > maxSteps })
		if netLabel.MatchString(lower) && len(amounts) == 1 {
			open = append(open, reckoning{row: plaintext.Tidy(row), net: amounts[0]})
		}
	}
	return closed
}

// moneyIn returns the amounts of a row that have cents and are no rates.
func moneyIn(row string) []float64 {
	var all []float64
	for _, amount := range figures.Amounts(row) {
		if amount.Cents && !strings.HasPrefix(strings.TrimLeft(row[amount.End:], " \u00a0"), "%") {
			all = append(all, cents(amount.Readings[0]))
		}
	}
	return all
}
