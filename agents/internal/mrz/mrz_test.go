package mrz

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The specimens of ICAO Doc 9303.
var (
	td1  = []string{"I<UTOD231458907<<<<<<<<<<<<<<<", "7408122F1204159UTO<<<<<<<<<<<6", "ERIKSSON<<ANNA<MARIA<<<<<<<<<<"}
	td2  = []string{"I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "D231458907UTO7408122F1204159<<<<<<<6"}
	td3  = []string{"P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", "L898902C36UTO7408122F1204159ZE184226B<<<<<10"}
	mrvA = []string{"V<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", "L8988901C4XXX4009078F96121096ZE184226B<<<<<<"}
	mrvB = []string{"V<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "L8988901C4XXX4009078F9612109<<<<<<<<"}
)

func replaced(lines []string, old, with string) []string {
	return strings.Split(strings.Replace(strings.Join(lines, "\n"), old, with, 1), "\n")
}

func TestEveryLayoutIsParsed(t *testing.T) {
	for _, c := range []struct {
		lines                              []string
		layout                             Layout
		number, nationality, birth, expiry string
	}{
		{td1, TD1, "D23145890", "UTO", "740812", "120415"},
		{td2, TD2, "D23145890", "UTO", "740812", "120415"},
		{td3, TD3, "L898902C3", "UTO", "740812", "120415"},
		{mrvA, MRVA, "L8988901C", "XXX", "400907", "961210"},
		{mrvB, MRVB, "L8988901C", "XXX", "400907", "961210"},
	} {
		zone, err := Parse(c.lines)
		require.NoError(t, err)
		assert.Equal(t, Zone{
			Layout: c.layout, IssuingState: "UTO", DocumentNumber: c.number, Surname: "ERIKSSON",
			GivenNames: "ANNA MARIA", Nationality: c.nationality, BirthDate: c.birth, ExpiryDate: c.expiry,
		}, zone)
		repaired, err := Repair(seen(c.lines))
		require.NoError(t, err)
		assert.Equal(t, c.lines, repaired)
	}
}

func TestLongNumberGoesOnInTheOptionalData(t *testing.T) {
	zone, err := Parse([]string{"I<UTOD23145890<7349<<<<<<<<<<<", "3407127M9507122UTO<<<<<<<<<<<2", "STEVENSON<<PETER<JOHN<<<<<<<<<"})
	require.NoError(t, err)
	assert.Equal(t, "D23145890734", zone.DocumentNumber)
	assert.Empty(t, zone.Failed)
}

func TestWrongCheckDigitsAreNamed(t *testing.T) {
	for _, c := range []struct{ old, with, check string }{
		{"L898", "L899", CheckDocumentNumber},
		{"740812", "740813", CheckBirthDate},
		{"120415", "320415", CheckExpiryDate},
		{"1204159", "120415<", CheckExpiryDate},
		{"ZE18", "ZE19", CheckPersonalNumber},
	} {
		zone, err := Parse(replaced(td3, c.old, c.with))
		require.NoError(t, err)
		assert.Equal(t, []string{c.check, CheckComposite}, zone.Failed)
	}
}

func TestOtherShapesAreRefused(t *testing.T) {
	for _, lines := range [][]string{nil, {""}, td1[:2], {td3[0], td2[1]}, replaced(td3, "ANNA", "anna"), replaced(td3, "AN", "Å")} {
		_, err := Parse(lines)
		assert.ErrorIs(t, err, ErrShape, lines)
	}
	_, err := Repair(seen(td1[:2]))
	assert.ErrorIs(t, err, ErrShape)
}

func TestDatesGetTheirCenturies(t *testing.T) {
	today := time.Date(2026, 6, 15, 0, 0, 0, 0, time.UTC)
	for printed, want := range map[string][2]string{
		"260615": {"2026-06-15", "2026-06-15"},
		"260616": {"1926-06-16", "2026-06-16"},
		"961210": {"1996-12-10", "1996-12-10"},
		"000229": {"2000-02-29", "2000-02-29"},
		"74<<<<": {},
		"741301": {},
	} {
		birth, expiry := Zone{BirthDate: printed, ExpiryDate: printed}.Dates(today)
		assert.Equal(t, want, [2]string{birth, expiry}, printed)
	}
}

// seen returns the cells of a picture in which every character is clear.
func seen(lines []string) [][]Cell {
	cells := make([][]Cell, len(lines))
	for i, line := range lines {
		for _, character := range []byte(line) {
			var cell Cell
			for j := range cell {
				cell[j] = 8
			}
			*cell.of(character) = 0
			cells[i] = append(cells[i], cell)
		}
	}
	return cells
}

func TestRepair(t *testing.T) {
	const clearly, doubtfully = 8, 1
	for name, c := range map[string]struct {
		old, read string
		// truth is the cost of the true characters.
		truth    float32
		repaired bool
	}{
		"a digit in a name":           {"ERIKSSON", "ER1KS50N", clearly, true},
		"a letter in a date":          {"7408122", "74O8I22", clearly, true},
		"a letter for a check digit":  {"<10", "<IO", clearly, true},
		"a letter O in the number":    {"L898902", "L8989O2", clearly, true},
		"a letter after the name":     {"MARIA<<<<<", "MARIA<<<K<", clearly, true},
		"a doubtful country":          {"P<UTO", "P<UTQ", doubtfully, true},
		"a doubtful digit":            {"L898902", "L893902", doubtfully, true},
		"two doubtful digits":         {"7408122F1204", "7403122F7204", doubtfully, true},
		"a clear digit stays":         {"740812", "840812", clearly, false},
		"a clear country stays":       {"P<UTO", "P<UTQ", clearly, false},
		"a check digit is never made": {"7408122", "7408127", doubtfully, false},
	} {
		read := replaced(td3, c.old, c.read)
		cells := seen(read)
		for i, line := range td3 {
			for j := range line {
				if read[i][j] != line[j] {
					*cells[i][j].of(line[j]) = c.truth
				}
			}
		}
		got, err := Repair(cells)
		require.NoError(t, err)
		if c.repaired {
			assert.Equal(t, td3, got, name)
		} else {
			assert.Equal(t, read, got, name)
		}
	}
}
