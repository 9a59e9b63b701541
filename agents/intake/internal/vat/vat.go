// Package vat checks the form and check digits of the VAT numbers of every EU state, GB and XI. A number that passes
// is well formed; only a registry can say that it is in use.
package vat

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// Each error completes a sentence that starts with the field's name.
var (
	ErrNotCovered = errors.New("needs its country's prefix, such as DE or GB")
	errForm       = errors.New("does not have the length and form of its country's VAT numbers")
	errCheck      = errors.New("has the wrong check digits, so a character is mistyped")
)

type scheme struct {
	hasForm func(number string) bool

	// valid is only asked about a number that has the form.
	valid func(number string) bool
	// width is the length of the numbers that can start with a zero, and 0 where none can.
	width int
}

// form compiles its pattern when it is first needed, since most processes meet few of the states.
func form(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
	return func(number string) bool { return compiled().MatchString(number) }
}

var british = scheme{form(`\d{9}|\d{12}|(GD[0-4]|HA[5-9])\d\d|(GD8888[0-4]|HA8888[5-9])\d{4}`), britain, 9}

var schemes = map[string]scheme{
	"AT": {form(`U\d{8}`), austria, 0},
	"BE": {form(`[01]\d{9}`), func(n string) bool { return (value(n[:8])+value(n[8:]))%97 == 0 }, 10},
	"BG": {form(`\d{9,10}`), bulgaria, 9},
	"CY": {form(`\d{8}[A-Z]`), cyprus, 9},
	"CZ": {form(`[0-8]\d{7}|\d{9,10}`), czechia, 8},
	"DE": {form(`[1-9]\d{8}`), hybrid1110, 0},
	"DK": {form(`[1-9]\d{7}`), divisible(11, 2, 7, 6, 5, 4, 3, 2, 1), 0},
	"EE": {form(`\d{9}`), divisible(10, 3, 7, 1, 3, 7, 1, 3, 7, 1), 0},
	"EL": {form(`\d{9}`), func(n string) bool { return sum(n, 256, 128, 64, 32, 16, 8, 4, 2)%11%10 == last(n) }, 9},
	"ES": {form(`[0-9KLMXYZ]\d{7}[A-Z]|[A-HJNP-SUVW]\d{7}[0-9A-J]`), spain, 9},
	"EU": {form(`\d{9}`), func(string) bool { return true }, 0}, // the one-stop shop publishes no check
	"FI": {form(`\d{8}`), divisible(11, 7, 9, 10, 5, 8, 4, 2, 1), 8},
	"FR": {form(`[0-9A-HJ-NP-Z]{2}\d{9}`), france, 11},
	"GB": british,
	"HR": {form(`\d{11}`), hybrid1110, 11},
	"HU": {form(`\d{8}`), divisible(10, 9, 7, 3, 1, 9, 7, 3, 1), 0},
	"IE": {form(`\d{7}[A-W]{1,2}|\d[A-Z+*]\d{5}[A-W]`), ireland, 8},
	"IT": {form(`\d{7}(0\d\d|100|120|121|888|999)\d`), func(n string) bool { return value(n[:7]) > 0 && n[7:10] != "000" && luhn(n) == 0 }, 11},
	"LT": {form(`\d{7}1\d|\d{10}1\d`), lithuania, 0},
	"LU": {form(`\d{8}`), func(n string) bool { return value(n[:6])%89 == value(n[6:]) }, 0},
	"LV": {form(`\d{11}`), latvia, 11},
	"MT": {form(`[1-9]\d{7}`), divisible(37, 3, 4, 6, 7, 8, 9, 10, 1), 0},
	"NL": {form(`\d{9}B(0[1-9]|[1-9]\d)`), netherlands, 12},
	"PL": {form(`\d{10}`), func(n string) bool { return sum(n, 6, 5, 7, 2, 3, 4, 5, 6, 7)%11 == last(n) }, 0},
	"PT": {form(`[1-9]\d{8}`), func(n string) bool { return mod(-sum(n, 9, 8, 7, 6, 5, 4, 3, 2), 11)%10 == last(n) }, 0},
	"RO": {form(`[1-9]\d{1,9}|[1-9]\d{12}`), romania, 0},
	"SE": {form(`\d{10}01`), func(n string) bool { return luhn(n[:10]) == 0 }, 0},
	"SI": {form(`[1-9]\d{7}`), slovenia, 0},
	"SK": {form(`\d{10}`), slovakia, 0},
	"XI": british,
}

// Check takes a number in capitals with no separators, and returns it with its prefix. A number with no prefix is
// read as one of the given country, which may be empty.
func Check(number, country string) (string, error) {
	err := ErrNotCovered
	if len(number) > 2 {
		var whole string
		if whole, err = check(number[:2], number[2:], false); err == nil {
			return whole, nil
		}
	}
	// A French number's own first two characters can look like a prefix.
	whole, national := check(country, number, true)
	if national == nil || errors.Is(err, ErrNotCovered) {
		return whole, national
	}
	return "", err
}

// check restores the zeros that a spreadsheet drops from a bare number. After a prefix it does so only for the states
// whose older numbers were issued shorter.
func check(prefix, number string, bare bool) (string, error) {
	if prefix == "GR" {
		prefix = "EL"
	}
	s, covered := schemes[prefix]
	if !covered {
		return "", ErrNotCovered
	}
	lost := 0
	switch {
	case bare && !s.hasForm(number), prefix == "NL":
		lost = 3
	case prefix == "BE", prefix == "EL":
		lost = 1
	}
	if len(number) >= s.width-lost {
		number = padded(number, s.width)
	}
	switch {
	case !s.hasForm(number):
		return "", errForm
	case strings.Trim(number, "0") == "", !s.valid(number):
		return "", errCheck
	}
	return prefix + number, nil
}
