package intake

import (
	"errors"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
	"golang.org/x/text/unicode/norm"
)

// aliases holds the names in common use that differ from CLDR's English ones.
var aliases = map[string]string{
	"AE": "UAE",
	"BN": "Brunei Darussalam",
	"BO": "Bolivia, Plurinational State of",
	"CD": "Democratic Republic of the Congo|DR Congo|DRC",
	"CG": "Republic of the Congo",
	"CH": "Schweiz|Suisse",
	"CI": "Ivory Coast",
	"CN": "People's Republic of China|PRC",
	"CV": "Cabo Verde",
	"CZ": "Czech Republic",
	"DE": "Deutschland",
	"ES": "España",
	"GB": "UK|Great Britain|Britain|England|Scotland|Wales|Northern Ireland|England and Wales|" +
		"United Kingdom of Great Britain and Northern Ireland",
	"HK": "Hong Kong|Hong Kong SAR",
	"IE": "Republic of Ireland|Éire",
	"IR": "Iran, Islamic Republic of",
	"IT": "Italia",
	"KR": "Republic of Korea|Korea, Republic of",
	"MD": "Republic of Moldova|Moldova, Republic of",
	"MK": "North Macedonia",
	"MM": "Myanmar|Burma",
	"MO": "Macau|Macao",
	"NL": "Holland|Nederland",
	"PS": "Palestine",
	"RU": "Russian Federation",
	"SK": "Slovak Republic",
	"SY": "Syrian Arab Republic",
	"SZ": "Eswatini",
	"TL": "East Timor",
	"TR": "Türkiye",
	"TZ": "Tanzania, United Republic of",
	"US": "United States of America",
	"VA": "Holy See|Vatican",
	"VG": "BVI",
}

// countries maps each code and name, as countryKey writes it, to its ISO 3166-1 alpha-2 code.
var countries = sync.OnceValue(func() map[string]string {
	// CLDR also knows places that ISO only reserves, and countries that have split up.
	const notCountries = "AC AN CP CS DG EA EU EZ FQ IC NT PC SU TA UN YU"
	codes := map[string]string{}
	for i := range 26 * 26 {
		code := string([]byte{'A' + byte(i/26), 'A' + byte(i%26)})
		region, err := language.ParseRegion(code)
		if err != nil || !region.IsCountry() || region.Canonicalize() != region || strings.Contains(notCountries, code) {
			continue
		}
		name := display.English.Regions().Name(region)
		if name == "" {
			continue
		}
		for _, known := range append(strings.Split(aliases[code], "|"), code, region.ISO3(), name) {
			codes[countryKey(known)] = code
		}
	}
	delete(codes, "")
	return codes
})

// countryKey keeps only the letters that tell countries apart.
func countryKey(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKD.String(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r) && r != '/'
	})
	var key strings.Builder
	for _, word := range words {
		switch {
		case len(words) > 1 && (word == "the" || word == "and"):
		case len(words) > 1 && word == "st":
			key.WriteString("saint")
		default:
			for _, r := range word {
				if !unicode.IsMark(r) {
					key.WriteRune(r)
				}
			}
		}
	}
	return key.String()
}

func country(value string) (string, error) {
	if code, ok := countries()[countryKey(value)]; ok {
		return code, nil
	}
	return "", errors.New("is not a known country; use its two-letter ISO code")
}
