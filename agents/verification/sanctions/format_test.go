package sanctions

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestOFACsQuirks(t *testing.T) {
	entries, err := readOFAC(ofacFiles())
	require.NoError(t, err)
	assert.Equal(t, []entry{{onboarding.ListedEntry{
		ID: "1", Name: "INVENTED FREIGHT, S.A.", Type: typeOrganisation, Programs: []string{"ONE", "TWO"}, Aliases: []string{"IMAGINARY CARGO LINES"},
		Countries: []string{"Nowhere"}, Addresses: []string{"1 Sample Street, Sampletown, Nowhere"},
		Identifiers: []string{"Registration Number 7654321 (Nowhere)"}, Remarks: "Registration Number 7654321 (Nowhere); a.k.a. 'IFSA'.",
	}, []string{"IFSA"}}, {onboarding.ListedEntry{
		ID: "2", Name: "MADEUPOV, Ivan Petrovich", Type: typePerson, Programs: []string{"ONE"}, BirthDates: []string{"02 Apr 1960", "1962"},
		Countries: []string{"Nowhere"}, Identifiers: []string{"Passport X1234567 (Nowhere)"},
		Remarks: "DOB 02 Apr 1960; nationality Nowhere; a.k.a. 'Big Vanya'; alt. DOB 1962; Passport X1234567 (Nowhere).",
	}, []string{"Big Vanya"}}}, entries)
}

func TestOFACsFilesAreRefusedWhereverTheyAreCut(t *testing.T) {
	for name, whole := range ofacFiles() {
		for length := range len(whole) {
			content := ofacFiles()
			content[name] = whole[:length]
			_, err := readOFAC(content)
			require.ErrorContains(t, err, name, length)
		}
	}
}

func TestNoRowOfOFACsIsLostInAnother(t *testing.T) {
	content := ofacFiles()
	content[sdnFile] = bytes.ReplaceAll(content[sdnFile], []byte("\r\n"), []byte("\r"))
	entries, err := readOFAC(content)
	require.NoError(t, err)
	assert.Len(t, entries, 2)

	content = ofacFiles()
	content[sdnFile] = bytes.Replace(content[sdnFile], []byte(`'IFSA'."`), []byte(`'IFSA'.`), 1)
	_, err = readOFAC(content)
	assert.ErrorContains(t, err, "sdn.csv line 1 has a quotation mark")
}

func TestTheSimpleFileAsPeopleSaveIt(t *testing.T) {
	const clean = "id,schema,name,aliases\np1,Person,Zoë Müller-Invented,Z. Müller;Zoe M\nv1,Vessel,Phantom,\nx1,LegalEntity,Either,\n"
	want := []entry{
		{ListedEntry: onboarding.ListedEntry{ID: "p1", Name: "Zoë Müller-Invented", Type: typePerson, Aliases: []string{"Z. Müller", "Zoe M"}}},
		{ListedEntry: onboarding.ListedEntry{ID: "x1", Name: "Either", Type: typeUnknown}},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	western, _ := charmap.Windows1252.NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, wide, western, strings.ReplaceAll(clean, "\n", "\r\n,,,\r\n"), strings.ReplaceAll(clean, ",", " , "),
		strings.Replace(clean, "id,schema,name", "ID,Schema,NAME", 1), strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r"),
	} {
		entries, err := readSimple(files{simpleFile: []byte(text)})
		require.NoError(t, err, text)
		assert.Equal(t, want, entries, text)
	}
	_, err := readSimple(files{simpleFile: []byte(strings.ReplaceAll(clean, ",", ";"))})
	assert.ErrorContains(t, err, "comma-separated header")
}

func TestAnyAliasesSurviveBothLayersOfQuoting(t *testing.T) {
	row := func(comma rune, cells ...string) string {
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = comma
		require.NoError(t, w.WriteAll([][]string{cells}))
		return b.String()
	}
	for seed := range uint64(300) {
		random, pieces := rand.New(rand.NewPCG(seed, 0)), []string{";", ",", `"`, "\n", " ", "é", "Ж", "name", "'"}
		var aliases []string
		for i := range 1 + random.IntN(4) {
			alias := pieces[random.IntN(3)]
			for range random.IntN(6) {
				alias += pieces[random.IntN(len(pieces))]
			}
			aliases = append(aliases, fmt.Sprint(alias, i))
		}
		text := row(',', "aliases", "name", "schema", "id") + row(',', strings.TrimSuffix(row(';', aliases...), "\n"), "Name", "Person", "p1")
		entries, err := readSimple(files{simpleFile: []byte(text)})
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, aliases, entries[0].Aliases, "seed %d", seed)
	}
}

// checkRead requires that whatever is accepted can be indexed, searched and shown.
func checkRead(t *testing.T, f format, content files) {
	entries, err := f.read(content)
	if err != nil {
		return
	}
	require.NotEmpty(t, entries)
	first := entries[0]
	require.NotEmpty(t, first.ID)
	for _, hit := range newList(f, "", entries).search(subject{Subject: onboarding.Subject{Name: first.Name, BirthDate: "1960-04-02"}, mayBeCompany: true}) {
		require.True(t, utf8.ValidString(hit.MatchedName+hit.Entry.Remarks))
		require.NotEmpty(t, hit.Reasons)
	}
}

func FuzzOFAC(f *testing.F) {
	seed := ofacFiles()
	f.Add(seed[sdnFile], seed[altFile], seed[addFile], seed[commentsFile])
	f.Fuzz(func(t *testing.T, sdn, alt, addresses, comments []byte) {
		checkRead(t, ofacFormat, files{sdnFile: sdn, altFile: alt, addFile: addresses, commentsFile: comments})
	})
}

func FuzzSimple(f *testing.F) {
	f.Add(sandboxCSV)
	f.Add(bytes.ReplaceAll(sandboxCSV, []byte("Blocked Example Exports"), []byte(`"""a;b"";c"`)))
	f.Fuzz(func(t *testing.T, text []byte) { checkRead(t, simpleFormat, files{simpleFile: text}) })
}
