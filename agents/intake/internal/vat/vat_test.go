package vat

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// made holds made-up numbers, at least one for each state.
var made = strings.Fields(`ATU12345675 BE0123456749 BG123456786 BG7501020018 CY10234567S CZ12345679 CZ00123455 CZ7501021231 DE123456788 DK12345674
	EE101234568 EL123456783 ESB12345674 ES12345678Z ESX1234567L ESQ1234567D FI12345671 FR11123456782 GB123456782 GB123456727 HR12345678903
	HU12345676 IE1234567T IE1234567FA IE1A23456W IT01234560017 LT123456715 LU12345613 LV40001234561 MT12345634 NL123456782B01 NL123456789B13
	PL1234563218 PT123456789 RO1234565 SE123456789701 SI12345679 SK2022234566 XI123456782`)

func TestEveryStateTakesItsOwnNumbersWithOrWithoutTheirPrefix(t *testing.T) {
	covered := map[string]bool{}
	for _, number := range made {
		covered[number[:2]] = true
		for _, typed := range []string{number, number[2:], strings.TrimLeft(number[2:], "0")} {
			got, err := Check(typed, number[:2])
			assert.NoError(t, err, typed)
			assert.Equal(t, number, got)
		}
	}
	assert.Len(t, covered, 29, "27 states, GB and XI")
}

func TestMostMistypedDigitsAreCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, number := range made {
		tried, passed := 0, 0
		for range 200 {
			typed, i := []byte(number), 2+random.IntN(len(number)-2)
			if digit := byte('0' + random.IntN(10)); typed[i] <= '9' && typed[i] != digit {
				typed[i], tried = digit, tried+1
				if _, err := Check(string(typed), ""); err == nil {
					passed++
				}
			}
		}
		assert.Less(t, passed, tried/4, number)
	}
}

func TestForms(t *testing.T) {
	for typed, want := range map[string]error{
		"GR123456783": nil, "EU123456789": nil, "GBGD123": nil, "GBHA567": nil, "GB123456782001": nil, "BE123456749": nil,
		"GBGD567": errForm, "DE12345678": errForm, "DE012345678": errForm, "NL123456782B00": errForm, "GB000000000": errCheck,
		"CHE123456789": ErrNotCovered, "123456782": ErrNotCovered, "": ErrNotCovered,
	} {
		_, err := Check(typed, "")
		assert.Equal(t, want, err, typed)
	}
}

func FuzzCheck(f *testing.F) {
	for _, number := range made {
		f.Add(number[2:], number[:2])
	}
	f.Fuzz(func(t *testing.T, number, country string) {
		if whole, err := Check(number, country); err == nil {
			again, err := Check(whole, "")
			require.NoError(t, err)
			require.Equal(t, whole, again)
		}
	})
}
