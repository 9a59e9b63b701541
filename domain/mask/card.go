package mask

import "slices"

const minCard, maxCard = 13, 19

// issuers lists the ranges of the first four digits that card networks use, and their numbers' lengths.
// Numbers that start with 1 are left out: they are airlines' own cards, and every Unix timestamp.
var issuers = []struct {
	low, high int
	lengths   []int
}{
	{2200, 2204, []int{16, 19}},         // Mir
	{2221, 2720, []int{16}},             // Mastercard
	{3000, 3059, []int{14, 16}},         // Diners Club
	{3095, 3095, []int{14, 16}},         // Diners Club
	{3400, 3499, []int{15}},             // American Express
	{3528, 3589, []int{16, 19}},         // JCB
	{3600, 3699, []int{14, 16}},         // Diners Club
	{3700, 3799, []int{15}},             // American Express
	{3800, 3999, []int{14, 16}},         // Diners Club
	{4000, 4999, []int{13, 16, 19}},     // Visa
	{5000, 6999, []int{16}},             // Mastercard, Maestro, Discover, RuPay and national networks
	{5000, 5099, []int{18, 19}},         // Maestro, Verve
	{6011, 6011, []int{19}},             // Discover
	{6200, 6799, []int{16, 17, 18, 19}}, // UnionPay, Discover, Maestro
	{8100, 8299, []int{16}},             // RuPay, UnionPay
	{9792, 9792, []int{16}},             // Troy
}

// appendCards tries each group as the start of a card, since other numbers may stand on either side of one.
func (r run) appendCards(spans []span) []span {
	if r.digits < minCard {
		return spans
	}
	fraction := false
	for i := r.from; ; {
		g := readGroup(r.text, i)
		if end := r.cardAt(i); end > 0 && (!fraction || end > g.end) {
			if last := len(spans) - 1; last >= 0 && spans[last].to > i {
				// Either reading may be the real card, so both are hidden.
				spans[last].to = max(spans[last].to, end)
			} else {
				spans = append(spans, newSpan("card", r.text, i, end))
			}
		}
		if g.separator == 0 {
			return spans
		}
		fraction, i = g.separator == '.' && g.end-i < minCard, g.next
	}
}

// cardAt returns the end of the shortest card that starts at from, or zero.
func (r run) cardAt(from int) int {
	var (
		digitSpace, separatorSpace [maxCard]byte
		sizeSpace                  [maxCard]int
	)
	digits, separators, sizes := digitSpace[:0], separatorSpace[:0], sizeSpace[:0]
	for i := from; ; {
		g := readGroup(r.text, i)
		if len(digits)+g.end-i > maxCard {
			return 0
		}
		digits, sizes = append(digits, r.text[i:g.end]...), append(sizes, g.end-i)
		if issued(digits) && luhn(digits) && !isSIRET(digits) {
			usual := usualGroups(sizes, separators)
			// A number that stands alone may be spaced in any way, since nothing else could be meant.
			alone := from == r.from && (g.separator == 0 || readGroup(r.text, g.next).separator == '/')
			spaced := alone && (len(digits) == 15 || len(digits) == 16) && allAre(separators, ' ')
			dialled := at(r.text, from-1) == '+' && !isAlnum(at(r.text, from-2))
			switch {
			case dialled && (len(digits) < 16 || !usual):
			case len(digits) == minCard && len(sizes) == 1 && (isBarCode(digits) || isPhone(digits)) && !mentionsCard(r.before):
			case !usual && !spaced:
			case r.isReference(from, g.end, len(digits), len(sizes) > 1):
			default:
				return g.end
			}
		}
		if g.separator == 0 {
			return 0
		}
		separators, i = append(separators, g.separator), g.next
	}
}

// usualGroups reports whether digits are grouped as a card prints them, or so with some gaps left out.
func usualGroups(sizes []int, separators []byte) bool {
	if len(sizes) == 1 {
		return true
	}
	// Spaces and dashes mix freely. Any other mark might be a decimal point or part of a date, unless it repeats.
	for _, s := range separators {
		if s != ' ' && s != '-' && (len(separators) < 2 || !allAre(separators, s)) {
			return false
		}
	}
	head, last := sizes[:len(sizes)-1], sizes[len(sizes)-1]
	return slices.Equal(head, []int{4, 6}) && (last == 4 || last == 5) ||
		allAre(head, 4) && last < 4 ||
		!slices.ContainsFunc(sizes, func(n int) bool { return n%4 != 0 })
}

func allAre[T comparable](items []T, want T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return item != want })
}

func issued(digits []byte) bool {
	if len(digits) < minCard {
		return false
	}
	prefix := 0
	for _, d := range digits[:4] {
		prefix = prefix*10 + int(d-'0')
	}
	for _, issuer := range issuers {
		if issuer.low <= prefix && prefix <= issuer.high && slices.Contains(issuer.lengths, len(digits)) {
			return true
		}
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, d := range digits {
		n := int(d - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}

// isSIRET recognises a French establishment's number, which always passes Luhn: a company number that passes
// it too, then a small serial number.
func isSIRET(digits []byte) bool {
	return len(digits) == 14 && luhn(digits[:9]) && digits[9] == '0' && digits[10] == '0'
}

// isBarCode checks the last of 13 digits as EAN does.
func isBarCode(digits []byte) bool {
	sum := 0
	for i, d := range digits {
		sum += int(d-'0') * (1 + i%2*2)
	}
	return sum%10 == 0
}

// isPhone recognises 13 digits as a German, Austrian or British number that has lost its plus. No other country code
// that starts as a Visa card does has numbers of that length.
func isPhone(digits []byte) bool {
	return digits[1] == '9' || digits[1] == '3' || digits[1] == '4' && digits[2] == '0'
}
