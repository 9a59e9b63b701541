package figures

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Amount is a number, as written in text[Start:End].
type Amount struct {
	Start, End int
	// Readings holds the plain decimals that it can mean, such as "-1234.50", likeliest first. There is at least one.
	// Where a space might part two numbers instead, as in "2 150,00", the last of them is the second reading.
	Readings []string
	// Cents is set where it is written with two decimals, or with a dash in their place.
	Cents bool
	// Pointless is what it means together with the two digits after it, if a scan has lost the point of "12 50".
	Pointless string
}

// maxGroups bounds the groups of digits in one number.
const maxGroups = 7

// Size returns a plain decimal without its sign and its idle zeros, so that sizes can be compared as text.
func Size(decimal string) string {
	if strings.Contains(decimal, ".") {
		decimal = strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
	}
	return strings.TrimPrefix(decimal, "-")
}

// Amounts returns every number in a text, in order, whether or not it is money. Digits that are joined as in no
// number, such as 1.2.3 or a date, are returned group by group.
func Amounts(text string) []Amount {
	var amounts []Amount
	tokens := tokenise(text)
	for i := 0; i < len(tokens); {
		if !tokens[i].digits {
			i++
			continue
		}
		amount, used := amountAt(tokens[i:])
		if amount.Readings != nil {
			amounts = append(amounts, signed(text, amount))
		} else {
			for _, group := range tokens[i : i+used] {
				amounts = append(amounts, Amount{Start: group.start, End: group.end, Readings: []string{decimal(group.text, "")}})
			}
		}
		i += used
	}
	return amounts
}

func tight(gap string) bool { return gap == "." || gap == "," || gap == "'" || gap == "’" }

func spaced(gap string) bool {
	return gap == " " || gap == "\u00a0" || gap == "\u202f" || gap == "\u2009"
}

// amountAt reads the number that starts with the first token. It has no readings if the tokens used are no number.
func amountAt(t []token) (Amount, int) {
	n := 1
	for len(t[0].text) <= 3 && t[0].text[0] != '0' && n < min(len(t), maxGroups) && t[n].digits && len(t[n].text) == 3 && spaced(t[n].gap) {
		n++
	}
	bySpace := n
	for n < len(t) && t[n].digits && tight(t[n].gap) {
		n++
	}
	amount := Amount{Start: t[0].start, End: t[n-1].end}
	amount.Readings, amount.Cents = readings(t[:n])
	if bySpace > 1 {
		if amount.Readings == nil {
			return Amount{}, bySpace - 1
		}
		if t[1].gap == " " {
			rest, _ := readings(t[1:n])
			amount.Readings = append(append(amount.Readings, rest...), t[0].text)
		}
	}
	if amount.Readings != nil && !strings.Contains(amount.Readings[0], ".") && looseCents(t[n:]) {
		amount.Readings = append([]string{amount.Readings[0] + "." + t[n].text}, append(amount.Readings, decimal(t[n].text, ""))...)
		amount.End, amount.Cents = t[n].end, true
		n++
	} else if n == 1 && len(t) > 1 && t[1].digits && len(t[1].text) == 2 && t[1].gap == " " && (len(t) == 2 || !tight(t[2].gap)) {
		amount.Pointless = decimal(t[0].text, t[1].text)
		amount.Readings = append(amount.Readings, amount.Pointless)
	}
	return amount, n
}

// looseCents reports whether the tokens start with cents that stand apart: 12€50, or the "12. 50" of a scan.
func looseCents(t []token) bool {
	if len(t) == 0 || !t[0].digits || len(t[0].text) != 2 || len(t) > 1 && t[1].digits && len(t[1].gap) <= 2 && !strings.Contains(t[1].gap, "\n") && strings.TrimSpace(t[1].gap) != "" {
		return false
	}
	return slices.Contains([]string{"€", ". ", " .", ", ", " ,", " . "}, t[0].gap)
}

func readings(t []token) (all []string, cents bool) {
	if len(t) > maxGroups {
		return nil, false
	}
	if whole, ok := integer(t); ok {
		all = append(all, decimal(whole, ""))
	}
	if last := t[len(t)-1]; len(t) > 1 && (last.gap == "." || last.gap == ",") {
		// A scan may show the same mark for thousands and for cents.
		if whole, ok := integer(t[:len(t)-1]); ok && (len(t) == 2 || t[1].gap != last.gap || len(last.text) == 2) {
			all, cents = append(all, decimal(whole, last.text)), len(last.text) == 2
		}
	}
	return all, cents
}

// integer joins groups of thousands, or of lakhs.
func integer(t []token) (string, bool) {
	digits := t[0].text
	for i, group := range t[1:] {
		lakh := len(group.text) == 2 && group.gap == "," && i < len(t)-2
		if len(t[0].text) > 3 || t[0].text[0] == '0' || group.gap != t[1].gap || len(group.text) != 3 && !lakh {
			return "", false
		}
		digits += group.text
	}
	return digits, true
}

func decimal(whole, fraction string) string {
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// signed takes in what stands around the digits: a bare decimal point, a dash for no cents, a minus or brackets.
func signed(text string, a Amount) Amount {
	if a.End-a.Start == 2 && before(text, a.Start) == '.' && strings.ContainsRune(" $£-", before(text, a.Start-1)) {
		a.Readings = append([]string{"0." + strings.ReplaceAll(text[a.Start:a.End], "O", "0")}, a.Readings...)
		a.Start, a.Cents = a.Start-1, true
	}
	if mark := after(text, a.End); !a.Cents && (mark == ',' || mark == '.') && isDash(after(text, a.End+1)) {
		for a.End++; isDash(after(text, a.End)); {
			a.End += utf8.RuneLen(after(text, a.End))
		}
		a.Readings, a.Cents = a.Readings[:1], true
	}
	lead := a.Start
	if symbol := before(text, lead); unicode.Is(unicode.Sc, symbol) {
		lead -= utf8.RuneLen(symbol)
	}
	negative := make([]string, len(a.Readings))
	for i, reading := range a.Readings {
		negative[i] = "-" + reading
	}
	switch sign := before(text, lead); {
	case (sign == '-' || sign == '−' || sign == '–') && standsApart(before(text, lead-utf8.RuneLen(sign))):
		a.Start, a.Readings = lead-utf8.RuneLen(sign), negative
	case a.Cents && after(text, a.End) == '-' && standsApart(after(text, a.End+1)):
		a.End, a.Readings = a.End+1, negative
	case a.Cents && sign == '(' && after(text, a.End) == ')':
		a.Readings = append(a.Readings, negative...)
	}
	return a
}

func standsApart(r rune) bool { return !unicode.IsLetter(r) && !isDigit(r) && !isDash(r) && r != '%' }
