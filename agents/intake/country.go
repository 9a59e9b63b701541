package intake

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
	"golang.org/x/text/unicode/norm"
)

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
	words := strings.FieldsFunc(plainLetters.Replace(strings.ToLower(norm.NFKD.String(name))), func(r rune) bool {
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

// translated maps the countries' names in the languages of most CRMs. A name that two countries share is left out.
var translated = sync.OnceValue(func() map[string]string {
	const languages = "ar bg ca cs da de de-CH el es es-419 et fi fr fr-CA ga he hi hr hu id is it ja ko lt lv ms mt nl no pl pt pt-PT " +
		"ro ru sk sl sr sr-Latn sv th tr uk vi zh zh-Hant"
	umlauts := strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "Ä", "Ae", "Ö", "Oe")
	codes := map[string]string{}
	for tag := range strings.FieldsSeq(languages) {
		namer := display.Regions(language.MustParse(tag))
		for key, code := range countries() {
			if key != strings.ToLower(code) {
				continue
			}
			name := namer.Name(language.MustParseRegion(code))
			for _, key := range []string{countryKey(name), countryKey(umlauts.Replace(name))} {
				if other, taken := codes[key]; taken && other != code {
					codes[key] = ""
				} else {
					codes[key] = code
				}
			}
		}
	}
	delete(codes, "")
	return codes
})

func isCountry(code string) bool { return len(code) == 2 && countries()[strings.ToLower(code)] == code }

func countryNamed(name string) string {
	key := countryKey(name)
	if code, ok := countries()[key]; ok {
		return code
	}
	return translated()[key]
}

var (
	// countryParts separates two names of one country, as in "Germany (DE)" and "Schweiz / Suisse".
	countryParts = regexp.MustCompile(`[()\[\]/|,:]| [-–] `)
	// plainLetters covers those that Unicode does not split into a letter and an accent.
	plainLetters = strings.NewReplacer("ß", "ss", "ø", "o", "ł", "l", "ı", "i", "æ", "ae", "đ", "d")
)

func country(value string) (string, error) {
	if code := countryNamed(value); code != "" {
		return code, nil
	}
	var codes []string
	for _, part := range countryParts.Split(value, -1) {
		if strings.TrimSpace(part) != "" {
			codes = append(codes, countryNamed(part))
		}
	}
	if codes = slices.Compact(codes); len(codes) == 1 && codes[0] != "" {
		return codes[0], nil
	}
	// "Korea, Republic of" and "Virgin Islands (British)" put the name's start last.
	if end, start, ok := strings.Cut(strings.Replace(value, "(", ",", 1), ","); ok {
		if code := countryNamed(start + " " + end); code != "" {
			return code, nil
		}
	}
	return "", errors.New("is not a known country; use its two-letter ISO code")
}
