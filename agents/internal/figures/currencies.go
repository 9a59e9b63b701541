package figures

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Currency is a currency's code, sign or name, as written in text[Start:End].
type Currency struct {
	Start, End int
	// Readings holds the ISO 4217 codes that it can mean, likeliest first. There is at least one.
	Readings []string
}

var (
	// Codes that are also common words, such as ALL, CUP and TOP, are left out.
	codes = set(`EUR USD GBP CHF CAD AUD NZD JPY CNY HKD SGD MYR INR IDR THB PHP VND KRW TWD PKR BDT LKR SEK NOK DKK ISK PLN CZK
		HUF RON BGN HRK RSD RUB UAH TRY ILS AED SAR QAR KWD BHD OMR EGP MAD TND DZD ZAR NGN KES GHS XOF XAF XPF MXN BRL ARS CLP
		COP PEN UYU DOP CRC GTQ DEM FRF NLG`)
	dollars = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "ARS", "CLP", "COP", "MYR", "TWD"}
	rupees  = []string{"INR", "PKR", "LKR"}
	signs   = map[rune][]string{
		'€': {"EUR"}, '£': {"GBP"}, '$': dollars, '¥': {"JPY", "CNY"}, '￥': {"JPY", "CNY"}, '₹': {"INR"}, '₩': {"KRW"},
		'₽': {"RUB"}, '₺': {"TRY"}, '₪': {"ILS"}, '₱': {"PHP"}, '฿': {"THB"}, '₫': {"VND"}, '₦': {"NGN"}, '₴': {"UAH"},
	}
	dollarPrefixes = map[string]string{
		"US": "USD", "C": "CAD", "CA": "CAD", "CDN": "CAD", "A": "AUD", "AU": "AUD", "NZ": "NZD", "S": "SGD", "SG": "SGD",
		"HK": "HKD", "R": "BRL", "MX": "MXN", "NT": "TWD",
	}
	names = map[string][]string{
		"eur": {"EUR"}, "euro": {"EUR"}, "euros": {"EUR"}, "usd": {"USD"}, "dollar": dollars, "dollars": dollars,
		"dólares": dollars, "sterling": {"GBP"}, "franken": {"CHF"}, "sfr": {"CHF"}, "ringgit": {"MYR"}, "rupees": rupees,
		"pesos": {"MXN", "ARS", "CLP", "COP", "PHP"}, "zł": {"PLN"}, "kč": {"CZK"},
	}
	// These count only beside a number, or in brackets.
	abbreviations = map[string][]string{
		"RM": {"MYR"}, "Rs": rupees, "Rp": {"IDR"}, "kr": {"SEK", "NOK", "DKK"}, "Fr": {"CHF"}, "DM": {"DEM"},
	}
)

// Currencies returns the currencies that a text names, in order.
func Currencies(text string) []Currency {
	var found []Currency
	tokens := tokenise(text)
	for i, t := range tokens {
		if t.digits || len(t.text) > 8 {
			continue
		}
		readings := names[strings.ToLower(t.text)]
		if codes[t.text] {
			readings = []string{t.text}
		}
		if short := abbreviations[t.text]; short != nil && (before(text, t.start) == '(' || besideNumber(tokens, i)) {
			readings = short
		}
		if readings != nil {
			found = append(found, Currency{Start: t.start, End: t.end, Readings: slices.Clone(readings)})
		}
	}
	for at, r := range text {
		if r != '$' && r < utf8.RuneSelf || signs[r] == nil {
			continue
		}
		sign := Currency{Start: at, End: at + utf8.RuneLen(r), Readings: slices.Clone(signs[r])}
		from := at
		for from > 0 && at-from < 4 && text[from-1] >= 'A' && text[from-1] <= 'Z' {
			from--
		}
		if code := dollarPrefixes[text[from:at]]; r == '$' && code != "" && !unicode.IsLetter(before(text, from)) {
			sign.Start, sign.Readings = from, []string{code}
		}
		found = append(found, sign)
	}
	slices.SortFunc(found, func(a, b Currency) int { return a.Start - b.Start })
	return found
}

func besideNumber(t []token, i int) bool {
	return i+1 < len(t) && t[i+1].digits && strings.Trim(t[i+1].gap, " .:") == "" || i > 0 && t[i-1].digits && len(t[i].gap) <= 1
}
