package match_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/agents/verification/internal/match"
)

// eachPair reads lines of "a = b" and "a ≠ b", and tries each in both orders.
func eachPair(t *testing.T, pairs string, same func(a, b string) bool) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(pairs)) {
		a, b, want := strings.Cut(strings.TrimSpace(line), " = ")
		if !want {
			a, b, _ = strings.Cut(a, " ≠ ")
		}
		assert.Equal(t, want, same(a, b), line)
		assert.Equal(t, want, same(b, a), "reversed: %s", line)
	}
}

func TestPeople(t *testing.T) {
	// A final ~ marks a name that filled its space.
	person := func(name string) match.Person {
		name, cut := strings.CutSuffix(name, "~")
		p := match.Written(name)
		p.Cut = cut
		return p
	}
	eachPair(t, `
		OKAFOR, ADA = Ada Okafor
		OKAFOR, ADA = Okafor Ada
		OKAFOR, ADA NGOZI = Dr. Ada Okafor, PhD
		OKAFOR, ADA NGOZI = Ada N. Okafor
		OKAFOR, ADA = Ms Ada Ngozi Okafor
		OKAFOR, ADA = Ada Okafor, Jr.
		MUELLER, JUERGEN = Jürgen Müller
		MULLER, JURGEN = Jürgen Müller
		MUXXLLER, JUXXRGEN = Jürgen Müller
		GROSS, AASE = Åse Groß
		SOERENSEN, BJOERN = Bjørn Sørensen
		MUNXXOZ GARCIA, JOSE = José Muñoz
		OBRIEN, MARY ANN = Mary-Ann O’Brien
		O BRIEN, MARYANN = Mary Ann O'Brien
		VANDERBERG, JAN = Jan van der Berg
		WALESA, LUKASZ = Łukasz Wałęsa
		YILMAZ, ISMAIL = İsmail Yılmaz
		NGUYEN, THI DUC = Nguyễn Thị Đức
		LE, AN = An Le
		IVANOV, IURII = Юрий Иванов
		IVANOV, IURII PETROVICH = Yuri Ivanov
		WANG, XIAOMING = 王小明
		WANG, XIAOMING = Wang Xiao Ming
		SUKARNO = Sukarno
		WOLFESCHLEGELSTEINHAUSEN, MAXIMI~ = Maximilian Wolfeschlegelsteinhausen
		FEATHERSTONEHAUGH, ALEXANDRA CHARLOTTE EL~ = Alexandra Charlotte Elizabeth Mary Featherstonehaugh
		WOLFESCHLEGELSTEINHAUSEN, MAXIMI ≠ Maximilian Wolfeschlegelsteinhausen
		OKAFOR, ADA ≠ Ida Okafor
		OKAFOR, ADA ≠ Adam Okafor
		OKAFOR, ADA ≠ A. Okafor
		OKAFOR, ADA ≠ Okafor
		OKAFOR, ADA ≠ Mr
		OKAFOR, ADA NGOZI ≠ Ada Ngozi
		OKAFOR, ADA NGOZI ≠ Ada Chioma Okafor
		GARCIA LOPEZ, MARIA ≠ Garcia Lopez
		ROSSI, MARIA ≠ Mario Rossi
		VAN DIJK, JAN ≠ Jan van
		VAN DIJK, JAN ≠ Jan van Dam
		IVANOV, IURII ≠ Юлия Иванова
		WANG, XIAOMING ≠ 李小明`,
		func(a, b string) bool { return match.People(person(a), person(b)) })
	assert.False(t, match.People(match.Person{}, match.Person{}))
}

func TestCompanies(t *testing.T) {
	eachPair(t, `
		SAMPLE LIMITED = Sample Ltd.
		SA EXEMPLE = Exemple S.A.
		SA EXEMPLE = Exemple
		NV Voorbeeld-Proef = Voorbeeld Proef N.V.
		MUSTER Aktiengesellschaft = Muster AG
		Müller & Söhne GmbH = MUELLER & SOEHNE GMBH
		Müller Gesellschaft mit beschränkter Haftung = Müller GmbH
		PRØVE A/S = Proeve
		ESEMPIO S.P.A. = Esempio SpA
		Próbka sp. z o.o. = PRÓBKA SPÓŁKA Z OGRANICZONĄ ODPOWIEDZIALNOŚCIĄ
		Muster AG ≠ Muster GmbH
		Muster AG ≠ Muster Ltd
		Muster AG ≠ Muster Holding AG
		AB Sample Ltd ≠ Sample Ltd
		Sample 1 BV ≠ Sample 2 BV
		Sample Ltd ≠ Sample PLC
		SA ≠ NV`, match.Company)
	assert.False(t, match.Company("", ""))
}

func TestNumbers(t *testing.T) {
	for country, pairs := range map[string]string{
		"GB": "00123456 = 123456\nSC012345 = sc 12345\nSC123456 ≠ 00123456\n00123456 ≠ 00123457",
		"DE": "HRB 1234 = 1234\nHRB 1234 B = HRB1234\nHRB 1234 ≠ HRA 1234\n600 400 200 = 600400200\nHRB ≠ B",
	} {
		eachPair(t, pairs, func(a, b string) bool { return match.Number(a, b, country) })
	}
}

func FuzzNamesMatchInEitherOrder(f *testing.F) {
	f.Add("MUELLER, JUERGEN", "Jürgen Müller")
	f.Add("SA", ", \xff&")
	f.Fuzz(func(t *testing.T, a, b string) {
		assert.Equal(t, match.Company(a, b), match.Company(b, a))
		assert.Equal(t, match.Number(a, b, ""), match.Number(b, a, ""))
		assert.False(t, match.People(match.Written(a), match.Person{}))
	})
}
