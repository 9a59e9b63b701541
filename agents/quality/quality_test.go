package quality

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

const (
	threshold   = 0.8
	invoiceText = `Sample Paper Ltd
Invoice INV-17
Date: 05.03.2024
Bill to: Okafor Trading, Germany
Net 1.000,00
VAT 19% 190,00
Total 1.190,00 €`
)

// paper is a document with its result so far.
type paper struct {
	document.Content
	document.State
}

func text(s string) document.Value   { return document.Value{Text: s} }
func number(s string) document.Value { return document.Value{Number: json.Number(s)} }

func field(value document.Value, source string) document.Field {
	return document.Field{Value: value, Evidence: document.Evidence{Page: 1, Source: source, Confidence: 0.9, Origin: document.FromPage}}
}

func plain(pages ...document.Page) paper {
	return paper{document.Content{Pages: pages}, document.State{
		Classification: &document.Classification{Type: document.Other, Fields: document.Fields{}}, Language: &document.Language{Code: "en"},
	}}
}

func invoice() paper {
	p := plain(document.Page{Text: invoiceText})
	p.Classification.Type, p.Classification.Fields = document.Invoice, document.Fields{
		document.FieldSeller:        field(text("Sample Paper Ltd"), "Sample Paper Ltd"),
		document.FieldInvoiceNumber: field(text("INV-17"), "Invoice   INV-17"),
		document.FieldDate:          field(text("2024-03-05"), "Date: 05.03.2024"),
		document.FieldNet:           field(number("1000.00"), "Net 1.000,00"),
		document.FieldTax:           field(number("190.00"), "VAT 19% 190,00"),
		document.FieldTotal:         field(number("1190.00"), "Total 1.190,00 €"),
		document.FieldCurrency:      field(text("EUR"), "Total 1.190,00 €"),
	}
	return p
}

func (p paper) edit(name document.FieldName, change func(*document.Field)) {
	f := p.Classification.Fields[name]
	change(&f)
	p.Classification.Fields[name] = f
}

// total prints another total, after any further rows, and reports it as read.
func (p paper) total(rows, printed, value string) {
	p.Pages[0].Text = strings.Replace(invoiceText, "Total 1.190,00", rows+"Total "+printed, 1)
	p.Classification.Fields[document.FieldTotal] = field(number(value), "Total "+printed)
	p.Classification.Fields[document.FieldCurrency] = field(text("EUR"), "€")
}

// embed makes the total come from an embedded invoice.
func (p *paper) embed(total string) {
	p.InvoiceXML = "<Invoice><GrandTotal>" + total + "</GrandTotal></Invoice>"
	p.Classification.Fields[document.FieldTotal] = document.Field{Value: number(total), Evidence: document.Evidence{
		Source: "<GrandTotal>" + total + "</GrandTotal>", Confidence: 1, Origin: document.FromXML,
	}}
	delete(p.Classification.Fields, document.FieldNet)
}

func (p paper) check(t testing.TB) (document.Quality, agents.Result) {
	t.Helper()
	result, err := New().Skills[document.CanCheck](t.Context(), agenttest.Reading(t, p.Content, p.State))
	require.NoError(t, err)
	quality := *agenttest.Delta(t, result).Quality
	assert.Equal(t, quality.Score, result.Confidence)
	return quality, result
}

// expect asserts the one problem that sends a document to review, or with no code that it passes.
func (p paper) expect(t *testing.T, code, says string) {
	t.Helper()
	quality, result := p.check(t)
	failed := slices.ContainsFunc(result.Checks, func(c message.Check) bool { return c.Outcome != message.Confirmed && c.Outcome != message.NotRun })
	assert.Equal(t, code != "", failed, "%v", result.Checks)
	if code == "" {
		assert.GreaterOrEqual(t, quality.Score, threshold, "%v", quality.Problems)
		return
	}
	assert.Less(t, quality.Score, threshold)
	require.Len(t, quality.Problems, 1)
	assert.Equal(t, code, quality.Problems[0].Code)
	assert.Contains(t, quality.Problems[0].Message, says)
}

func TestASoundInvoiceScoresOne(t *testing.T) {
	quality, result := invoice().check(t)
	assert.Equal(t, document.Quality{Score: 1}, quality)
	assert.Contains(t, result.Checks, message.Check{Name: "totals", Outcome: message.Confirmed})
	assert.Contains(t, result.Checks, message.Check{Name: "check_digits", Outcome: message.NotRun})
}

func TestAModelsValueIsAlwaysPointedOut(t *testing.T) {
	for name, passes := range map[document.FieldName]bool{document.FieldTotal: false, document.FieldTax: true} {
		p := invoice()
		p.edit(name, func(f *document.Field) { f.Origin = document.FromModel })
		quality, _ := p.check(t)
		require.Len(t, quality.Problems, 1)
		assert.Equal(t, "field_from_model", quality.Problems[0].Code)
		assert.Equal(t, passes, quality.Score >= threshold)
	}
}

func TestOneBadFieldSendsAnInvoiceToReview(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(*paper)
		code, says string
	}{
		"an invented passage": {func(p *paper) {
			p.edit(document.FieldSeller, func(f *document.Field) { *f = field(text("Globex"), "Globex") })
		},
			"source_not_found", "Globex"},
		"no passage":   {func(p *paper) { p.edit(document.FieldSeller, func(f *document.Field) { f.Source = "" }) }, "source_not_found", "seller"},
		"no such page": {func(p *paper) { p.edit(document.FieldSeller, func(f *document.Field) { f.Page = 2 }) }, "source_not_found", "page 2"},
		"another date": {func(p *paper) { p.edit(document.FieldDate, func(f *document.Field) { f.Value = text("2024-03-06") }) }, "value_not_in_source", "05.03.2024"},
		"half a number": {func(p *paper) {
			p.edit(document.FieldInvoiceNumber, func(f *document.Field) { f.Value = text("INV-1") })
		}, "value_not_in_source", "INV-17"},
		"a doubt":   {func(p *paper) { p.edit(document.FieldTotal, func(f *document.Field) { f.Confidence = 0.3 }) }, "field_doubtful", "Total 1.190,00"},
		"no total":  {func(p *paper) { delete(p.Classification.Fields, document.FieldTotal) }, "field_missing", "No total"},
		"no seller": {func(p *paper) { delete(p.Classification.Fields, document.FieldSeller) }, "", ""},

		"a wrong sum":            {func(p *paper) { p.total("", "2.190,00", "2190.00") }, "totals_disagree", "2190.00"},
		"a cent of rounding":     {func(p *paper) { p.total("", "1.190,01", "1190.01") }, "", ""},
		"shipping and discount":  {func(p *paper) { p.total("Shipping 12,00\nDiscount 2,00\n", "1.200,00", "1200.00") }, "", ""},
		"shipping that is short": {func(p *paper) { p.total("Shipping 5,00\n", "1.200,00", "1200.00") }, "totals_disagree", "1200.00"},

		"XML like the page":   {func(p *paper) { p.embed("1190.00") }, "", ""},
		"XML unlike the page": {func(p *paper) { p.embed("9190.00") }, "xml_differs_from_page", "9190.00"},

		"a reviewer's value": {func(p *paper) {
			delete(p.Classification.Fields, document.FieldDate)
			p.Corrections = map[document.FieldName]document.Value{document.FieldDate: text("2024-01-01"), document.FieldInvoiceNumber: {}}
		}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := invoice()
			c.change(&p)
			p.expect(t, c.code, c.says)
		})
	}
}

func TestTheRowsAboveATotalMustAddUpToIt(t *testing.T) {
	for rows, code := range map[string]string{
		"Subtotal 1.000,00\nVAT 19,00 % 190,00":                          "totals_disagree",
		"Summe netto 1.000,00\nUmsatzsteuer 190,00\nVersand 5,00":        "totals_disagree",
		"Subtotal 1.000,00\nVAT 190,00\nHandling 12,00\nVoucher 2,00":    "",
		"Total HT 1.000,00\nTVA 10% 500,00 50,00\nTVA 30% 500,00 150,00": "",
		"Subtotal 1.200,00\nIncludes VAT 200,00":                         "",
		"Subtotal 400,00\nVAT 80,00\nSubtotal 600,00\nVAT 120,00":        "",
		"Paper 1.000,00\nInk 50,00":                                      "",
	} {
		t.Run(rows, func(t *testing.T) {
			p := invoice()
			p.total("", "1.200,00", "1200.00")
			p.Pages[0].Text = strings.Replace(p.Pages[0].Text, "Net 1.000,00\nVAT 19% 190,00", rows, 1)
			delete(p.Classification.Fields, document.FieldNet)
			delete(p.Classification.Fields, document.FieldTax)
			p.expect(t, code, "1.000,00")
		})
	}
}

func TestAZoneMustMeetItsCheckDigits(t *testing.T) {
	passport := func(second, birth string) paper {
		zone := []string{"P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", second}
		p := plain(document.Page{Text: "~|; xq", OCR: &document.OCR{Confidence: 0.9}, MRZ: zone})
		evidence := document.Evidence{Page: 1, Source: strings.Join(zone, "\n"), Confidence: 1, Origin: document.FromMRZ}
		p.Classification.Type, p.Classification.Fields = document.IdentityDocument, document.Fields{
			document.FieldMRZ:        {Value: document.Value{List: zone}, Evidence: evidence},
			document.FieldGivenNames: {Value: text("ANNA MARIA"), Evidence: evidence},
			document.FieldBirthDate:  {Value: text(birth), Evidence: evidence},
		}
		return p
	}
	const sound = "L898902C36UTO7408122F1204159ZE184226B<<<<<10"
	p := passport(sound, "1974-08-12")
	p.Pages[0].OCR.Confidence = 0.3
	p.expect(t, "", "")
	passport(sound, "2012-04-15").expect(t, "value_not_in_source", "birth date")
	passport(strings.Replace(sound, "740812", "750812", 1), "1975-08-12").expect(t, "mrz_check_digit", "birth date")
	p.Corrections = map[document.FieldName]document.Value{document.FieldMRZ: {List: []string{"P<UTO"}}}
	p.expect(t, "mrz_malformed", "Type it again")
}

func BenchmarkJudge(b *testing.B) {
	for _, pages := range []int{10, 2000} {
		for _, model := range []string{"", "sample"} {
			p := invoice()
			p.Summary = &document.Summary{Text: "Sample Paper Ltd", Model: model}
			for range pages - 1 {
				p.Pages = append(p.Pages, document.Page{Text: strings.Repeat(prose, 15)})
			}
			b.Run(fmt.Sprintf("%d pages, model %q", pages, model), func(b *testing.B) {
				for b.Loop() {
					judge(subjectOf(p.State, p.Content))
				}
			})
		}
	}
}
