package identity

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// rareNumber is the length from which two companies in different registers seldom have one number.
	rareNumber = 6
	minVAT     = 5
	leiLength  = 20
)

// compact keeps letters and digits, in upper case.
func compact(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, norm.NFKD.String(text))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// filled reports whether an identifier is more than "n/a", "TBC" or zeros.
func filled(number string) bool { return strings.ContainsAny(number, "123456789") }

// registrationNumber drops the zeros that pad a number, since spreadsheets lose them.
func registrationNumber(text string) string {
	number := compact(strings.TrimSuffix(strings.TrimSpace(text), ".0"))
	if !filled(number) {
		return ""
	}
	start := strings.IndexFunc(number, isDigit)
	return number[:start] + strings.TrimLeft(number[start:], "0")
}

// vatPrefixes holds the prefixes that are not their country's code.
var vatPrefixes = map[string]string{"EL": "GR", "XI": "GB", "UK": "GB"}

// vatNumber puts the country's code in front of a number that lacks its prefix.
func vatNumber(text, country string) string {
	number := compact(text)
	if len(number) < minVAT || !filled(number) {
		return ""
	}
	if code, ok := vatPrefixes[number[:2]]; ok {
		country, number = code, number[2:]
	} else if strings.IndexFunc(number, isDigit) >= 2 {
		country, number = number[:2], number[2:]
	}
	return country + strings.TrimLeft(number, "0")
}

func lei(text string) string {
	if number := compact(text); len(number) == leiLength && filled(number) {
		return number
	}
	return ""
}
