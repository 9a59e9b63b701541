package figures_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/figures"
)

func TestDatesAreReadAsFiveLanguagesWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"on 2024-03-05T10:00":                   "2024-03-05",
		"31.01.2024":                            "2024-01-31",
		"31. 1. 2024":                           "2024-01-31",
		"31,01.2024":                            "2024-01-31",
		"2O/O2/2O1809:15":                       "2018-02-20",
		"10Oct2018":                             "2018-10-10",
		"01/31/24":                              "2024-01-31",
		"05/03/2024 10:15":                      "2024-03-05|2024-05-03",
		"5-3-99":                                "1999-03-05|1999-05-03",
		"March 5th, 2024":                       "2024-03-05",
		"Sept. 5 2024":                          "2024-09-05",
		"this 22nd day of June,\n2001":          "2001-06-22",
		"the twenty-first day of May, A.D.":     "",
		"the twenty-first day of May, 2010":     "2010-05-21",
		"5. März 2024":                          "2024-03-05",
		"5. Ma\u0308rz 2024":                    "2024-03-05",
		"le 1er AOÛT 2023":                      "2023-08-01",
		"3 de septiembre del 2021":              "2021-09-03",
		"12 mrt. '22":                           "2022-03-12",
		"05-Mar-24":                             "2024-03-05",
		"05MAR2024":                             "2024-03-05",
		"14 JUL/JUIL 85":                        "1985-07-14",
		"2024年3月5日":                             "2024-03-05",
		">20240305<":                            "2024-03-05",
		"1 March to 31 March 2024":              "2024-03-01 2024-03-31",
		"du 1er au 31 mars 2024":                "2024-03-01 2024-03-31",
		"Dec 15 - Jan 14, 2024":                 "2023-12-15 2024-01-14",
		"01.03. bis 31.03.2024":                 "2024-03-01 2024-03-31",
		"13/03/2024-14/04/2024":                 "2024-03-13 2024-04-14",
		"30.02.2024, 10.1.12.4, 01.02.03.04.05": "",
		"March 2024, 5 May 12:30, 1.2.03":       "",
	} {
		var got []string
		for _, date := range figures.Dates(text) {
			got = append(got, strings.Join(date.Readings, "|"))
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func TestOtherDatesSettleTheOrder(t *testing.T) {
	for text, want := range map[string]string{
		"05/03/2024, due 19/03/2024":    "2024-03-05",
		"05/03/2024, due 05/17/2024":    "2024-05-03",
		"05/03/2024, sent May 3, 2024":  "2024-05-03",
		"05.03.2024":                    "2024-03-05",
		"05/03/2024, due 06/03/2024":    "",
		"05/03/2024, 13/1/24 & 1/13/24": "",
	} {
		dates := figures.Dates(text)
		got, settled := dates[0].In(figures.OrderOf(dates))
		if assert.Equal(t, want != "", settled, text) && settled {
			assert.Equal(t, want, got, text)
		}
	}
}

func TestAmountsAreReadAsFiveLanguagesWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"1.234,56 €":        "1234.56",
		"$1,234,567.89.":    "1234567.89",
		"1\u202f234,56":     "1234.56",
		"2 150,00":          "2150.00|150.00|2",
		"CHF 1'234.56":      "1234.56",
		"1,23,456.00":       "123456.00",
		"1.200,- und 12.–":  "1200 12",
		"1.234":             "1234|1.234",
		"0,125":             "0.125",
		"-€5.00 and 7,10- ": "-5.00 -7.10",
		"(12.00)":           "12.00|-12.00",
		"10-20":             "10 20",
		"RM12. 50":          "12.50|12|50",
		"12 50":             "12|12.50 50",
		"1O.6O":             "10.60",
		"12€50":             "12.50|12|50",
		"$.99":              "0.99|99",
		"$.9O":              "0.90|90",
		"05.03.2024":        "5 3 2024",
		"10.00 200.00":      "10.00 200.00",
	} {
		var got []string
		for _, amount := range figures.Amounts(text) {
			got = append(got, strings.Join(amount.Readings, "|"))
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func TestASizeLosesOnlyItsSignAndIdleZeros(t *testing.T) {
	for decimal, want := range map[string]string{"1200.50": "1200.5", "-12.00": "12", "120.05": "120.05", "100": "100"} {
		assert.Equal(t, want, figures.Size(decimal))
	}
}

func TestCurrencies(t *testing.T) {
	const text = "12 €, US$5, GBP 3, RM4.20, A$ 7, ten Euros, RM Holdings, ALL"
	var got []string
	for _, currency := range figures.Currencies(text) {
		got = append(got, text[currency.Start:currency.End]+"="+currency.Readings[0])
	}
	assert.Equal(t, []string{"€=EUR", "US$=USD", "GBP=GBP", "RM=MYR", "A$=AUD", "Euros=EUR"}, got)
}

func FuzzSpansLieInTheText(f *testing.F) {
	for _, seed := range []string{"", ".50", "-", "1,-", "\xff1 to 5 May 2020\xff", "$", "1 000 000 000 000 000 000 000 000,00", "May 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		check := func(start, end int, readings []string) {
			require.NotEmpty(t, text[start:end])
			require.NotEmpty(t, readings)
		}
		for _, d := range figures.Dates(text) {
			check(d.Start, d.End, d.Readings)
		}
		for _, a := range figures.Amounts(text) {
			check(a.Start, a.End, a.Readings)
			for _, reading := range a.Readings {
				require.Regexp(t, `^-?(0|[1-9]\d*)(\.\d+)?$`, reading)
			}
		}
		for _, c := range figures.Currencies(text) {
			check(c.Start, c.End, c.Readings)
		}
	})
}
