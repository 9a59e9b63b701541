package summarizer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
)

const report = `Harbour News
Page 1 of 2

The harbour ferry will stop running in winter, because the landing
stage needs repairs. Dr. Sample of the harbour office said the ferry
repairs would cost 1.5 million. Yesterday brought lovely weather, and
many anglers enjoyed themselves. The ferry should return to the landing
stage in spring, when the harbour reopens.
`

func excerptOf(t *testing.T, class document.Classification, pages ...string) []string {
	t.Helper()
	return strings.Split(summaryOf(t, newRole(t, Config{}), taskFor(t, class, pages...)).Text, "\n")
}

func TestProseGivesItsCentralSentencesWholeAndInOrder(t *testing.T) {
	want := []string{
		note,
		"Dr. Sample of the harbour office said the ferry repairs would cost 1.5 million.",
		"The ferry should return to the landing stage in spring, when the harbour reopens.",
	}
	assert.Equal(t, want, excerptOf(t, letter, report))
	assert.Equal(t, want, excerptOf(t, letter, strings.ReplaceAll(report, "\n", "\r\n"), report), "a repeated page adds nothing")
}

func TestSentencesEndAsTheirScriptEndsThem(t *testing.T) {
	for text, want := range map[string][]string{
		"港の渡し船は桟橋の修理のため、冬の\n間は運航を止めます。修理には三か月\nほどかかる見込みです。":              {"港の渡し船は桟橋の修理のため、冬の間は運航を止めます。", "修理には三か月ほどかかる見込みです。"},
		"सर्दियों में नौका सेवा बंद रहेगी। मरम्मत में तीन महीने लगेंगे।": {"सर्दियों में नौका सेवा बंद रहेगी।", "मरम्मत में तीन महीने लगेंगे।"},
		"هل ستتوقف العبارة في فصل الشتاء؟ ستستغرق الإصلاحات ثلاثة أشهر.": {"هل ستتوقف العبارة في فصل الشتاء؟", "ستستغرق الإصلاحات ثلاثة أشهر."},
		"Die Fähre stellt am 3. November ihren Betrieb ein. Die Reparatur kostet ca. 9.000 Euro und dauert lange.": {
			"Die Fähre stellt am 3. November ihren Betrieb ein.", "Die Reparatur kostet ca. 9.000 Euro und dauert lange.",
		},
	} {
		assert.Equal(t, want, excerptOf(t, letter, text))
	}
}

func TestAnEndlessSentenceIsCutBetweenWords(t *testing.T) {
	got := excerptOf(t, letter, strings.Repeat("Another harbour payment of 1234567 ", 5000))
	assert.Len(t, got, 1)
	assert.Regexp(t, `^(Another harbour payment of 1234567 ){11}Another…$`, got[0])
}

func TestAnInvoiceGivesTheRowsOfItsFields(t *testing.T) {
	page := "Sample Ltd\nInvoice 17 of 5 March 2024\nPaper   2   50.00\nTotal      120.00\nGoods remain our property until they are paid for in full."
	onPage := func(source string) document.Field {
		return document.Field{Evidence: document.Evidence{Page: 1, Source: source, Origin: document.FromPage}}
	}
	class := document.Classification{Type: document.Invoice, Fields: document.Fields{
		document.FieldSeller: onPage("Sample Ltd"), document.FieldInvoiceNumber: onPage("Invoice 17 of 5 March 2024"),
		document.FieldDate:  onPage("5 March 2024"),
		document.FieldTotal: {Value: document.Value{Number: "120"}, Evidence: document.Evidence{Source: "<Total>120</Total>", Origin: document.FromXML}},
	}}
	assert.Equal(t, []string{"Sample Ltd", "Invoice 17 of 5 March 2024", "Total 120.00"}, excerptOf(t, class, page))
	assert.Equal(t, "Sample Ltd", excerptOf(t, document.Classification{Type: document.Invoice}, page)[0], "with no fields, the first rows")
}

func TestAContractNamesItsPartiesAndItsLaw(t *testing.T) {
	const law = "English law applies to whatever follows from this document."
	class := document.Classification{Type: document.Contract, Fields: document.Fields{
		document.FieldTitle:        {Value: document.Value{Text: "Repair Agreement"}},
		document.FieldParties:      {Value: document.Value{List: []string{"Sample Works Ltd", "the harbour office"}}},
		document.FieldGoverningLaw: {Evidence: document.Evidence{Source: "English law"}},
	}}
	got := excerptOf(t, class, "Repair Agreement\n\nSample Works Ltd\n\n"+report, law)
	assert.Equal(t, []string{"Repair Agreement", "Sample Works Ltd", note}, got[:3])
	assert.Equal(t, law, got[len(got)-1])
}

func TestAnIdentityDocumentGivesItsNameAndZone(t *testing.T) {
	zone := []string{"P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", "L898902C36UTO7408122F1204159ZE184226B<<<<<10"}
	class := document.Classification{Type: document.IdentityDocument, Fields: document.Fields{
		document.FieldMRZ:     {Value: document.Value{List: zone}},
		document.FieldSurname: {Value: document.Value{Text: "ERIKSSON"}, Evidence: document.Evidence{Origin: document.FromMRZ}},
	}}
	assert.Equal(t, append([]string{"Surname Eriksson"}, zone...), excerptOf(t, class, "Utopia\nSurname Eriksson\n"+strings.Join(zone, "\n")))
}

func BenchmarkExcerpt(b *testing.B) {
	for _, pages := range []int{10, 2000} {
		doc := subject{Content: document.Content{Pages: make([]document.Page, pages)}}
		for i := range doc.Pages {
			doc.Pages[i].Text = strings.Repeat(report, 9)
		}
		b.Run(fmt.Sprint(pages, " pages"), func(b *testing.B) {
			for b.Loop() {
				excerpt(doc)
			}
		})
	}
}
