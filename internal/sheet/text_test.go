package sheet

import (
	"encoding/csv"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func collect(t Table) (rows []Row, err error) {
	for row, err := range t.Rows {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func split(text string) ([]Row, error) {
	return collect(CSV(func() io.Reader { return strings.NewReader(text) })[0])
}

func section(content string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
}

var loosely = map[string][]string{
	`a, "b, c" ,d`: {"a", "b, c", "d"}, `5" disk,x`: {`5" disk`, "x"}, `"Kettle" Ltd,x`: {`"Kettle" Ltd`, "x"},
	`"The "Kettle" Ltd",x`: {`The "Kettle" Ltd`, "x"}, `"The "Kettle"",x`: {`The "Kettle"`, "x"},
	`"The \"Kettle\", Ltd",x`: {`The "Kettle", Ltd`, "x"}, `"C:\",x`: {`C:\`, "x"}, "sep=;\na,b;c": {"a,b", "c"},
}

func TestQuotationMarksAsPeopleWriteThem(t *testing.T) {
	for text, want := range loosely {
		rows, err := split(text)
		require.NoError(t, err, text)
		assert.Equal(t, []Row{{1, want}}, rows, text)
	}
}

func TestRowsAreNumberedAsInASpreadsheet(t *testing.T) {
	rows, err := split("a\r\n\r\n\"b\r\nb\"\r , \nc")
	require.NoError(t, err)
	assert.Equal(t, []Row{{1, []string{"a"}}, {3, []string{"b\nb"}}, {5, []string{"c"}}}, rows)
}

func TestAnOpenQuoteNeverSwallowsRows(t *testing.T) {
	for _, text := range []string{"a\n\"b,c\nd,e", "a\n\"b,c\n\"d\",e\n", "a\n\"" + strings.Repeat("b\n", MaxRowBytes)} {
		_, err := split(text)
		assert.ErrorContains(t, err, "row 2: ")
		assert.ErrorContains(t, err, "never closed")
	}
}

func TestWhateverIsWrittenAsCSVIsReadBack(t *testing.T) {
	random, marks := rand.New(rand.NewPCG(1, 2)), []string{"a", "é", `"`, ",", ";", "\n", " ", `\`}
	for range 3000 {
		cells := []string{"first", "", ""}
		for range random.IntN(12) {
			cells[1+random.IntN(2)] += marks[random.IntN(len(marks))]
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.UseCRLF = random.IntN(2) == 0
		require.NoError(t, w.WriteAll([][]string{cells, cells}))
		rows, err := split(text.String())
		require.NoError(t, err, text.String())
		require.Equal(t, []Row{{1, cells}, {2, cells}}, rows, text.String())
	}
}

func TestEncodingsAreToldApart(t *testing.T) {
	for _, c := range [][2]string{
		{"utf-8", "Żurawinka"}, {"utf-16le", "Żurawinka"}, {"utf-16be", "Żurawinka"}, {"utf-16le", "\ufeff株式会社"}, {"utf-8", "\ufeffé"},
		{"windows-1252", "Cœur d’Été;Søndervig;Größe;São João;Müller–Lüdenscheidt €5"}, {"windows-1252", "à Genève"},
		{"windows-1250", "Małgorzata;Łódź"}, {"windows-1250", "Dvořák;Modřínek"}, {"windows-1251", "ООО Пример;Иван"},
		{"windows-1254", "Örnek Yazılım A.Ş.;Çağrı"}, {"macintosh", "Müller;Société Générale;Größe"}, {"cp850", "Müller;Société;Käse"},
		{"shift_jis", "株式会社サンプル;山田"}, {"gbk", "示例有限公司;张伟"}, {"windows-1253", "Παράδειγμα Εταιρεία;Γιώργος"},
	} {
		e, err := Encoding(c[0])
		require.NoError(t, err)
		want := c[1] + ";Company;Email\n"
		saved, err := e.NewEncoder().String(want)
		require.NoError(t, err)
		open, _, err := Text(section(saved), "")
		require.NoError(t, err, c)
		got, err := io.ReadAll(open())
		require.NoError(t, err)
		assert.Equal(t, strings.TrimPrefix(want, "\ufeff"), string(got), c[0])
	}
	_, _, err := Text(section("Müller\nKäse\nGr\xf6sse"), "")
	assert.ErrorContains(t, err, "line 3")
}

func FuzzCSV(f *testing.F) {
	for text := range loosely {
		f.Add(text)
	}
	f.Add("\xff\xfea\x00")
	f.Fuzz(func(t *testing.T, content string) {
		open, _, err := Text(section(content), "")
		if err != nil {
			return
		}
		for _, table := range CSV(open) {
			rows, _ := collect(table)
			for i, row := range rows {
				require.Positive(t, row.Filled())
				require.Greater(t, row.Number, i)
			}
		}
	})
}
