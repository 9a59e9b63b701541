package quality

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/agents/internal/grounding"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// checkSummary looks up every figure and name of a model's summary, and of any line of an excerpt that is no quotation.
func checkSummary(doc subject) (findings []finding, ran bool) {
	written := doc.summary.Text
	if doc.summary.Model == "" { // a model could quote "pay 10" from "pay 100"
		written = doc.unquoted(written)
	}
	if written == "" {
		return nil, doc.summary.Text != ""
	}
	source := factsOf(doc)
	strange, rest := source.strangeFigures(plainDigits(written))
	if len(strange) > 0 {
		findings = append(findings, found(scoreContradicted, "summary_figure_not_found", "",
			"The summary has figures that the document does not: %s. Do not rely on it without reading the document.", list(strange)))
	}
	if strange := source.strangeNames(rest, doc.language); len(strange) > 0 {
		findings = append(findings, found(scoreContradicted, "summary_name_not_found", "",
			"The summary has names that the document does not: %s. Do not rely on it without reading the document.", list(strange)))
	}
	return findings, true
}

// unquoted returns the lines of a summary that stand on no page.
func (s subject) unquoted(summary string) string {
	lines := strings.FieldsFunc(summary, func(r rune) bool { return r == '\n' })
	for _, page := range s.Pages {
		if len(lines) == 0 {
			break
		}
		text := plaintext.Squeeze(page.Text + page.Layout + strings.Join(page.MRZ, ""))
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return strings.Contains(text, plaintext.Squeeze(strings.TrimSuffix(line, "…")))
		})
	}
	return strings.Join(lines, "\n")
}

// facts is what a document says, ready to be looked up.
type facts struct {
	words                      grounding.Words
	dates, numbers, currencies map[string]bool
	// months holds the two digits of each month in which one of the dates may lie.
	months map[string]bool
}

func factsOf(doc subject) facts {
	texts := []string{doc.Title}
	for _, page := range doc.Pages {
		texts = append(append(texts, page.Text), page.MRZ...)
	}
	text := plainDigits(strings.Join(texts, "\n\n"))
	f := facts{words: grounding.Index(text), dates: map[string]bool{}, numbers: map[string]bool{}, currencies: map[string]bool{}, months: map[string]bool{}}
	for _, date := range figures.Dates(text) {
		for _, iso := range date.Readings {
			f.dates[iso], f.months[iso[5:7]], f.numbers[iso[:4]] = true, true, true
		}
	}
	for _, amount := range figures.Amounts(text) {
		for _, decimal := range amount.Readings {
			f.numbers[figures.Size(decimal)] = true
		}
	}
	for _, currency := range figures.Currencies(text) {
		for _, code := range currency.Readings {
			f.currencies[code] = true
		}
	}
	return f
}

// strangeFigures returns the dates, currencies and numbers that the document lacks, and the text with its dates and
// currencies blanked, since their words are no names.
func (f facts) strangeFigures(text string) (strange []string, rest string) {
	blanked := []byte(text)
	look := func(from, to int, known bool) {
		if !known && !slices.Contains(strange, text[from:to]) {
			strange = append(strange, text[from:to])
		}
	}
	blank := func(from, to int) { copy(blanked[from:to], strings.Repeat("_", to-from)) }
	for _, date := range figures.Dates(text) {
		look(date.Start, date.End, hasAny(f.dates, date.Readings) || f.words.Has(text[date.Start:date.End]))
		blank(date.Start, date.End)
	}
	for _, amount := range figures.Amounts(string(blanked)) {
		look(amount.Start, amount.End, f.hasNumber(amount, text[amount.Start:amount.End]))
	}
	for _, currency := range figures.Currencies(text) {
		look(currency.Start, currency.End, hasAny(f.currencies, currency.Readings) || f.words.Has(text[currency.Start:currency.End]))
		blank(currency.Start, currency.End)
	}
	return strange, string(blanked)
}

func (f facts) hasNumber(amount figures.Amount, written string) bool {
	known := func(decimal string) bool { return f.numbers[figures.Size(decimal)] }
	if strings.Contains(written, " ") && len(amount.Readings) > 1 {
		// The other readings are the parts of "2 150,00", of which one alone proves nothing.
		return known(amount.Readings[0]) || !slices.ContainsFunc(amount.Readings[1:], func(part string) bool { return !known(part) })
	}
	return slices.ContainsFunc(amount.Readings, known)
}

func hasAny(set map[string]bool, readings []string) bool {
	return slices.ContainsFunc(readings, func(reading string) bool { return set[reading] })
}

// plainDigits writes every script's digits as 0 to 9.
func plainDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= '9' || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, norm.NFKC.String(text))
}
