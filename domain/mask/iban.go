package mask

import "strings"

// ibanLengths holds the length of each country's IBAN, by its two letters.
var ibanLengths = func() (lengths [26][26]uint8) {
	for length, countries := range map[uint8]string{
		15: "NO",
		16: "BE",
		18: "DK FI FK FO GL NL SD",
		19: "MK SI",
		20: "AT BA EE KZ LT LU MN XK",
		21: "CH HR LI LV",
		22: "BG BH CR DE GB GE IE ME RS VA",
		23: "AE GI IL IQ OM SO TL",
		24: "AD CZ ES MD PK RO SA SE SK TN VG",
		25: "LY PT ST",
		26: "IS TR",
		27: "BI DJ FR GR IT MC MR SM",
		28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
		29: "BR EG PS QA UA",
		30: "JO KW MU YE",
		31: "MT SC",
		32: "LC",
		33: "RU",
	} {
		for country := range strings.FieldsSeq(countries) {
			lengths[country[0]-'A'][country[1]-'A'] = length
		}
	}
	return lengths
}()

// ibanAt returns the end of the IBAN that starts at from, or zero.
func ibanAt(text []byte, from int) int {
	first, second := text[from], at(text, from+1)
	if !isLetter(first) || !isLetter(second) || isLetter(at(text, from+2)) {
		return 0
	}
	length := int(ibanLengths[upper(first)-'A'][upper(second)-'A'])
	if length == 0 {
		return 0
	}
	// The country may be the end of a word, or a word of its own, as in "order no 1234567890123".
	doubtful := isAlnum(at(text, from-1)) || !isDigit(at(text, from+2)) && (isLower(second) || first == 'N' && second == 'O')
	if doubtful && !followsIBAN(text[:from]) {
		return 0
	}
	var space [33]byte
	iban, end := space[:0], from
	for len(iban) < length {
		if _, end = readSeparator(text, end); len(iban)%4 == 0 {
			end = skipColumnGap(text, end)
		}
		if !isAlnum(at(text, end)) {
			return 0
		}
		iban, end = append(iban, upper(text[end])), end+1
	}
	// Asking for mostly digits keeps out prose, of which one stretch in 97 has the right remainder.
	if isDigit(at(text, end)) || countDigits(iban[2:4]) < 2 || 2*countDigits(iban[4:]) < length-4 {
		return 0
	}
	remainder := 0
	for i := range iban {
		if c := iban[(i+4)%length]; isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	// One that is mistyped or misread still gives its account away, but only its label says so.
	if remainder != 1 && (isAlnum(at(text, end)) || !followsIBAN(text[:from])) {
		return 0
	}
	return end
}
