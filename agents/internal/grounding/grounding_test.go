package grounding

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
)

func TestAValueIsFoundHoweverItIsWritten(t *testing.T) {
	text := func(s string) document.Value { return document.Value{Text: s} }
	for _, c := range []struct {
		name    document.FieldName
		value   document.Value
		yes, no string
	}{
		{document.FieldDate, text("2024-03-05"), "le 5 mars 2024", "le 15 mars 2024"},
		{document.FieldTotal, document.Value{Number: "1234.5"}, "Summe 1.234,50 €", "Summe 11.234,50 €"},
		{document.FieldTotal, document.Value{Number: "-8.79"}, "Credit 8.79", "Credit 879"},
		{document.FieldCurrency, text("EUR"), "12 €", "Europe 12 £"},
		{document.FieldCurrency, text("MYR"), "Total RM", "Total FIRM"},
		{document.FieldInvoiceNumber, text("INV-12"), "No.INV 12/", "INV-123"},
		{document.FieldVATNumber, text("DE123456789"), "DE 123 456 789", "DE 123 456 780"},
		{document.FieldSeller, text("Müller Straßenbau"), "MU\u0308LLER\nSTRASSENBAU", "Müller Straßenbauer"},
		{document.FieldSeller, text("样品公司"), "由北京样品公司开具", "由北京样本公司开具"},
		{document.FieldParties, document.Value{List: []string{"Ann", "Sample Ltd"}}, "Sample Ltd. and Ann", "Sample Ltd, annually"},
	} {
		assert.True(t, States(c.yes, c.name, c.value), c.yes)
		assert.False(t, States(c.no, c.name, c.value), c.no)
		assert.False(t, States(c.yes, c.name, document.Value{}), "nothing is not found in %s", c.yes)
	}
}

func TestLocateQuotesAShortPassageInWholeWords(t *testing.T) {
	filler := strings.Repeat("größere ", 50)
	read := document.Content{Pages: []document.Page{{Text: "Cover"}, {Text: "Suite 12\n" + filler + "Total 12.00 " + filler}}}
	page, source, found := Locate(read, document.FieldTotal, document.Value{Number: "12"})
	assert.True(t, found)
	assert.Equal(t, 2, page)
	assert.Regexp(t, `^(größere ){5,10}Total 12\.00( größere){5,10}$`, source)
}
