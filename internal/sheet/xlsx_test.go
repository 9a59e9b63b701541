package sheet

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	sharedTexts = `<sst><si><t>Company</t></si><si/><si><r><t>Sample </t></r><r><t>&amp; Co_x000D_</t></r><rPh><t>aid</t></rPh></si></sst>`
	sheetRows   = `<x:worksheet><x:sheetData><x:row r="2"><x:c r="B2" t="s"><x:v>0</x:v></x:c><x:c r="C2" t="s"><x:v>1</x:v></x:c></x:row><row r="3"/>
		<row><c t="s"><v>2</v></c><c t="inlineStr"><is><t>inline</t></is></c><c><v>9.0000001E7</v></c><c s="1"><v>1234</v></c>
		<c s="2"><v>29313</v></c><c t="str"><f>A1</f><v>worked out</v></c><c t="b"><v>1</v></c><c><v>1.23456789012346E+17</v></c></row></x:sheetData></x:worksheet>`
)

func workbook(t *testing.T, texts, rows string) *io.SectionReader {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="Lists" state="hidden" r:id="a"/><sheet name="Leads" r:id="b"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="gone.xml"/>
			<Relationship Id="b" Type="x/worksheet" Target="/xl/Leads.xml"/><Relationship Id="c" Type="x/sharedStrings" Target="texts.xml"/>
			<Relationship Id="d" Type="x/styles" Target="styles.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000000"/></numFmts>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/texts.xml": texts, "xl/leads.xml": rows,
	} {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = io.WriteString(part, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return section(file.String())
}

func TestCellsReadAsTheyAreShown(t *testing.T) {
	tables, err := XLSX(workbook(t, sharedTexts, sheetRows))
	require.NoError(t, err)
	require.Len(t, tables, 2)
	assert.True(t, tables[0].Hidden)
	assert.Equal(t, "Leads", tables[1].Name)
	rows, err := collect(tables[1])
	require.NoError(t, err)
	assert.Equal(t, []Row{
		{2, []string{"", "Company"}},
		{4, []string{"Sample & Co\r", "inline", "90000001", "00001234", "1980-04-02", "worked out", "true", "1.23456789012346E+17"}},
	}, rows)
}

func TestADamagedSheetIsAnErrorAndNoShorterSheet(t *testing.T) {
	for _, rows := range []string{
		strings.TrimSuffix(sheetRows, "</x:worksheet>"), `<row><c t="s"><v>3</v></c></row>`, `<row><c r="ZZZZZZ1"><v>1</v></c></row>`,
		`<row><c t="str"><v>` + strings.Repeat("x", 2*MaxRowBytes) + `</v></c></row>`,
	} {
		tables, err := XLSX(workbook(t, sharedTexts, rows))
		require.NoError(t, err)
		_, err = collect(tables[1])
		assert.ErrorIs(t, err, errDamaged)
	}
}

func FuzzXLSX(f *testing.F) {
	f.Add(sharedTexts, sheetRows)
	f.Fuzz(func(t *testing.T, texts, rows string) {
		tables, err := XLSX(workbook(t, texts, rows))
		if err != nil {
			return
		}
		read, _ := collect(tables[1])
		for _, row := range read {
			require.LessOrEqual(t, len(row.Cells), MaxColumns)
			require.Positive(t, row.Filled())
		}
	})
}
