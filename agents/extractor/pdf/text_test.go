package pdf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
)

func TestAnInvoiceKeepsItsRowsAndColumns(t *testing.T) {
	s := newSample()
	s.catalog, s.trailer = "/Lang(de-DE)", "/Info"+s.add("<</Title( Sample  invoice )>>")
	s.page(at(60, 700, "Green tea")+at(180, 700, "4,50 \x80")+at(60, 688, "Total")+at(180, 688, "4,50 \x80"), "", "")
	s.page("", "", "")
	assert.Equal(t, document.Content{Title: "Sample invoice", DeclaredLanguage: "de-DE", Pages: []document.Page{
		{Text: "Green tea 4,50 €\nTotal 4,50 €", Layout: "Green tea           4,50 €\nTotal               4,50 €"}, {},
	}}, extract(t, s.bytes()))
}

func TestColumnsAreReadInOrderHoweverTheyWereDrawn(t *testing.T) {
	left := []string{"the first column starts here", "and it goes on downwards", "until it comes to rest"}
	right := []string{"the second one then follows", "with more of the story", "which ends on this line"}
	var a, b, rows []string
	for i := range left {
		y := 700 - 12*float64(i)
		a, b = append(a, at(60, y, left[i])), append(b, at(260, y, right[i]))
		rows = append(rows, a[i], b[i])
	}
	head, foot := []string{at(60, 760, "A headline that is wide enough for both columns")}, []string{at(60, 60, "Footer")}
	want := strings.Join(slices.Concat([]string{"A headline that is wide enough for both columns"}, left, right, []string{"Footer"}), "\n")
	for name, drawn := range map[string][]string{
		"in order": slices.Concat(head, a, b, foot), "backwards": slices.Concat(foot, b, a, head), "row by row": slices.Concat(head, rows, foot),
	} {
		assert.Equal(t, want, extract(t, of(strings.Join(drawn, ""))).Text(), name)
	}
}

func TestTurnedPagesReadAsUprightOnes(t *testing.T) {
	text := at(60, 500, "Invoice") + at(108, 500, "number") + at(240, 500, "17") + at(60, 488, "Total") + at(240, 488, "4.50")
	want := extract(t, of(text)).Pages
	for _, turn := range []string{"1 0 0 1 0 0", "0 1 -1 0 595 0", "-1 0 0 -1 595 842", "0 -1 1 0 0 842"} {
		for _, shown := range []int{0, 90, 180, 270} {
			s := newSample()
			s.page(turn+" cm "+text, "", fmt.Sprintf("/Rotate %d", shown))
			assert.Equal(t, want, extract(t, s.bytes()).Pages, "drawn at %s, shown at %d", turn, shown)
		}
	}
}

func TestAWatermarkStaysOutOfTheRows(t *testing.T) {
	mark := "BT /F 40 Tf .7 .7 -.7 .7 60 650 Tm (COPY) Tj ET\n"
	assert.Equal(t, "Total 4.50\nThank you\nCOPY", extract(t, of(at(60, 700, "Total 4.50")+mark+at(60, 688, "Thank you"))).Text())
}

func TestScripts(t *testing.T) {
	down := ""
	for i, code := range "ABCDEFGH" {
		down += at(float64(300-i/4*14), float64(700-i%4*10), string(code))
	}
	for name, c := range map[string]struct{ characters, content, want string }{
		"Hebrew with a figure":       {"שלוםע", at(60, 700, ".DBCE 1,250 \\(DCBA\\)"), "(שלום) 1,250 עולם."},
		"a full stop on the right":   {"שלוםע", at(60, 700, "DBCE DCBA."), "שלום עולם."},
		"Latin words in Hebrew":      {"שלוםע", at(60, 700, "DBCE DCBA sample ltd DCBA"), "שלום sample ltd שלום עולם"},
		"shaped Arabic":              {"\ufeb3\ufefc\ufee1", at(60, 700, "CBA"), "سلام"},
		"Chinese":                    {"发票号码", at(60, 700, "ABCD"), "发票号码"},
		"Japanese written downwards": {"請求書を送ります", down, "請求書を\n送ります"},
		"a Thai vowel drawn late":    {"ทก\u0e38", at(60, 700, "AB") + at(60, 700, "C"), "ทุก"},
		"an accent drawn by itself":  {"¨", "BT /F 10 Tf 60 700 Td [(fA) 600 (ur)] TJ ET", "für"},
		"a ligature":                 {"ﬁ", at(60, 700, "Anal"), "final"},
		"a wide heading":             {"ABCDEFGHIJKLMNOPQRSTUVWXYZ", at(60, 700, "I N V O I C E"), "INVOICE"},
	} {
		s := newSample()
		s.page(c.content, s.mapped(c.characters), "")
		assert.Equal(t, c.want, extract(t, s.bytes()).Text(), name)
	}
}

func TestBrokenWordsAreMended(t *testing.T) {
	var content string
	for i, line := range []string{"a non-profit pay-", "ment to a non-", "profit, pre-", "and post-tax, by Smith-", "Jones"} {
		content += at(60, 700-12*float64(i), line)
	}
	page := extract(t, of(content)).Pages[0]
	assert.Equal(t, "a non-profit payment to a non-profit, pre-\nand post-tax, by Smith-\nJones", page.Text)
	assert.Contains(t, page.Layout, "pay-\nment")
}

func TestFormValuesStandBesideTheirLabels(t *testing.T) {
	s := newSample()
	var fields, labels string
	for i, c := range [][2]string{
		{"Name:", "/FT/Tx/V<FEFF005A006F00EB>"},
		{"Country:", "/FT/Ch/Ff 131072/Opt[[(GB)(Britain)][(NL)(Netherlands)]]/V(NL)"},
		{"Agreed:", "/FT/Btn/V/Yes/AS/Yes"},
		{"Listed:", "/FT/Btn/AS/Off"},
		{"Hidden:", "/FT/Tx/F 2/V(unseen)"},
	} {
		y := 700 - 14*i
		labels += at(60, float64(y), c[0])
		fields += s.add(fmt.Sprintf("<</Type/Annot/Subtype/Widget/T(f%d)/Rect[150 %d 300 %d]%s>>", i, y-3, y+10, c[1]))
	}
	s.page(labels, "", "/Annots["+fields+s.add("<</Subtype/FreeText/Rect[60 600 300 624]/Contents(Typed\\ron top)>>")+"]")
	assert.Contains(t, extract(t, s.bytes()).Text(), "Name: Zoë", "without a list of fields")

	s.catalog = "/AcroForm<</Fields[" + fields + "]>>"
	page := extract(t, s.bytes()).Pages[0]
	assert.Equal(t, "Name: Zoë\nCountry: Netherlands\nAgreed: ☒\nListed: ☐\nHidden:\nTyped\non top", page.Text)
	assert.Regexp(t, `^Name: {2,}Zoë\nCountry: {2,}Netherlands\n`, page.Layout)
}

func TestTheEmbeddedInvoiceIsFoundAndInUTF8(t *testing.T) {
	const want = `<?xml version="1.0" encoding="UTF-8"?><r:CrossIndustryInvoice xmlns:r="x">Müller</r:CrossIndustryInvoice>`
	wide := "\xff\xfe"
	for _, r := range strings.Replace(want, "UTF-8", "UTF-16", 1) {
		wide += string([]byte{byte(r), 0})
	}
	for _, xml := range []string{want, "\ufeff" + want, wide, strings.NewReplacer("UTF-8", "ISO-8859-1", "ü", "\xfc").Replace(want)} {
		s := newSample()
		attach := func(name, data string) string {
			return fmt.Sprintf("(%s)<</Type/Filespec/F(%s)/EF<</F%s>>>>", name, name, s.stream("", data))
		}
		s.catalog = "/Names<</EmbeddedFiles<</Names[" + attach("a.xml", "<timesheet/>") + attach("b.xml", "<CrossIndustryInvoice/>") +
			attach("factur-x.xml", xml) + "]>>>>"
		s.page(at(60, 700, "Invoice"), "", "")
		assert.Equal(t, want, extract(t, s.bytes()).InvoiceXML)
	}
}
